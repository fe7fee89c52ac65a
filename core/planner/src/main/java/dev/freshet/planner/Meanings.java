package dev.freshet.planner;

import dev.freshet.definition.Expression;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.Origin;
import dev.freshet.definition.PipelineSpec;
import dev.freshet.definition.Scope;
import dev.freshet.definition.ServiceSpec;
import dev.freshet.definition.Signature;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Texts that are equal in two pipelines only where a definition has the same values in both. A {@link Signature} is not enough
 * for that: it leaves out what a derived source is made from, and the keys that an event gives by itself.
 */
record Meanings(PipelineSpec pipeline, Enrichment enrichment) {
    /** Of a source's events. Columns may come and go without changing it. */
    String ofSource(String name) {
        Origin origin = pipeline.origins().get(name);
        if (origin instanceof Origin.Mapped mapped) {
            return name + "@" + mapped.version() + " from " + ofSource(mapped.parent());
        } else if (origin instanceof Origin.Union union) {
            return name + " of " + union.members().stream().map(this::ofSource).toList();
        } else if (origin instanceof Origin.Joined join) {
            return name + " "
                    + Stream.of(join.left(), join.right())
                            .map(side -> of(side.scope()) + " " + side.keepsUnmatched())
                            .toList()
                    + " " + join.before() + " " + join.after();
        }
        return origin instanceof Origin.Changes changes ? name + " " + of(changes.table()) : name;
    }

    String of(Scope scope) {
        return Signature.of(scope) + " " + ofSource(scope.source())
                + scope.perEvent().map(part -> ofPerEvent(scope.source(), part)).toList();
    }

    /** Of what is worked out for each event of a source. */
    String ofPerEvent(String source, Expression expression) {
        return of(enrichment.bind(source, expression, Map.of(), "source '" + source + "'"));
    }

    /** Of each of a service's features, in their order and without their names. */
    List<String> of(ServiceSpec service) {
        String source = service.source();
        return service.features().stream()
                .map(FeatureSpec::expression)
                .map(feature -> source == null
                        ? of(feature)
                        : of(enrichment.bind(source, feature, service.joins(), service.name())) + " for "
                                + ofSource(source))
                .toList();
    }

    String of(Expression expression) {
        return Signature.of(expression) + " " + Signature.typeOf(expression)
                + Expression.stored(expression.deepLeaves())
                        .map(value -> of(value.scope())
                                + Stream.ofNullable(value.measure().input())
                                        .map(input -> ofPerEvent(value.scope().source(), input))
                                        .toList())
                        .toList();
    }
}
