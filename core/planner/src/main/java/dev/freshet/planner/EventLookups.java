package dev.freshet.planner;

import static java.util.Objects.requireNonNull;

import dev.freshet.definition.Expression;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.ServiceSpec;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** The features of each event of a source, with the key of each stored value taken from the event. */
record EventLookups(String source, List<FeatureSpec> features, Map<String, Expression> joins, String subject) {
    static EventLookups of(ServiceSpec service) {
        return new EventLookups(
                requireNonNull(service.source()),
                service.features(),
                service.joins(),
                "service '" + service.name() + "'");
    }

    /** Every stored value, with its keys. */
    Stream<Expression.Stored> bound(Enrichment enrichment) {
        return Expression.stored(features.stream()
                .flatMap(feature -> enrichment
                        .bind(source, feature.expression(), joins, subject)
                        .leaves()));
    }

    /** The values that are read for each event. */
    Stream<Expression.Stored> values() {
        return Expression.stored(
                features.stream().flatMap(feature -> feature.expression().leaves()));
    }

    /** By entity, what gives a value's key in an event. */
    Map<String, Expression> keysOf(Expression.Stored value, Enrichment enrichment) {
        return ((Expression.Stored) enrichment.bind(source, value, joins, subject)).keys();
    }

    /** Has the keys that are themselves looked up added to the events. */
    void prepare(Enrichment enrichment) {
        bound(enrichment)
                .toList()
                .forEach(value -> value.keys().values().forEach(key -> enrichment.require(source, key)));
    }

    /** The events with the columns for those keys, and for the timelines that will count them. */
    SourcePlan events(SourceGraph graph) {
        Enrichment enrichment = graph.enrichment;
        return graph.source(
                source,
                bound(enrichment)
                        .mapToInt(value -> Math.max(
                                enrichment.levelFor(source, value.keys().values().stream()),
                                value.scope().source().equals(source) ? enrichment.timelineLevel(value) : 0))
                        .max()
                        .orElse(0));
    }

    Selection selection(SourceGraph graph, Function<Expression.Stored, TimelinePlan> timelines) {
        return new Selection(graph, timelines, features, value -> {
            Map<String, Expression> keys = new TreeMap<>(keysOf(value, graph.enrichment));
            keys.replaceAll((entity, key) -> graph.enrichment.toColumns(source, key));
            return keys;
        });
    }
}
