package dev.freshet.planner;

import static java.util.Objects.requireNonNull;

import dev.freshet.api.DefinitionException;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Expression;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.Measure;
import dev.freshet.definition.Operations;
import dev.freshet.definition.Origin;
import dev.freshet.definition.PipelineSpec;
import dev.freshet.definition.PublicationSpec;
import dev.freshet.definition.ScorerSpec;
import dev.freshet.definition.ServiceSpec;
import dev.freshet.definition.Signature;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns a pipeline's definitions into sources, timelines and triggers. */
final class Planner {
    final SourceGraph graph;
    final List<ScorerPlan> scorers = new ArrayList<>();
    final List<Trigger> triggers = new ArrayList<>();

    private final Map<String, ServiceSpec> services = new HashMap<>();

    Planner(PipelineSpec pipeline, @Nullable FormatOneManifest stored) {
        pipeline.services().forEach(service -> services.put(service.name(), service));
        List<PublicationSpec> publications = StoredIds.inTriggerOrder(pipeline.publications(), PublicationSpec::name);
        List<KeyPublication> ofKeys = publications.stream()
                .filter(spec -> spec.service() == null)
                .map(KeyPublication::of)
                .toList();
        Map<String, Origin> origins = new TreeMap<>(pipeline.origins());
        List<JoinSide> joins = StoredIds.inTriggerOrder(origins.entrySet(), Map.Entry::getKey).stream()
                .flatMap(origin -> origin.getValue() instanceof Origin.Joined join
                        ? JoinSide.of(origin.getKey(), join)
                        : Stream.empty())
                .toList();

        Enrichment enrichment = new Enrichment(
                pipeline,
                Stream.of(
                                Stream.of(
                                                pipeline.features().stream(),
                                                pipeline.scorers().stream()
                                                        .flatMap(scorer -> withRules(scorer).features().stream()),
                                                ofKeys.stream().flatMap(keyed -> keyed.features().stream()),
                                                joins.stream().flatMap(side -> side.lookups().features().stream()))
                                        .flatMap(features -> features)
                                        .map(FeatureSpec::expression),
                                joins.stream().flatMap(JoinSide::perEvent),
                                origins.values().stream()
                                        .filter(Origin.Changes.class::isInstance)
                                        .<Expression>map(changes -> rowOf((Origin.Changes) changes)))
                        .flatMap(expressions -> expressions));
        joins.forEach(side -> side.perEvent()
                .forEach(value -> enrichment.require(side.lookups().source(), value)));
        Stream.concat(pipeline.services().stream(), pipeline.scorers().stream().map(this::withRules))
                .filter(service -> service.source() != null)
                .forEach(service -> check(service, enrichment));
        Stream.concat(
                        pipeline.scorers().stream().map(this::withRules),
                        publications.stream()
                                .flatMap(spec -> Stream.ofNullable(spec.service()))
                                .map(this::service))
                .filter(service -> service.source() != null)
                .forEach(service -> EventLookups.of(service).prepare(enrichment));
        graph = new SourceGraph(pipeline, enrichment, stored);

        StoredIds.inTriggerOrder(pipeline.scorers(), ScorerSpec::name).forEach(this::addScorer);
        publications.stream()
                .filter(spec -> spec.service() != null)
                .forEach(spec -> addForEvents(
                        new Action.PublishEvent(spec.name()),
                        EventLookups.of(service(requireNonNull(spec.service())))));
        ofKeys.forEach(keyed -> add(keyed.action(), keyed.inputs(graph), new Selection(graph, keyed.features(), null)));

        joins.forEach(side ->
                add(side.action(graph), side.inputs(graph), side.lookups().selection(graph)));
        for (SourcePlan source : graph.sources) {
            if (source.level() > 0) {
                addEnricher(source);
            } else if (source.origin() instanceof Origin.Changes changes) {
                addWatcher(source, changes);
            }
        }
        graph.sources.forEach(SourcePlan::finish);
        scorers.forEach(ScorerPlan::finish);
    }

    private static void check(ServiceSpec service, Enrichment enrichment) {
        EventLookups lookups = EventLookups.of(service);
        service.features().stream()
                .flatMap(feature -> enrichment
                        .bind(lookups.source(), feature.expression(), service.joins(), lookups.subject())
                        .deepLeaves())
                .forEach(leaf -> {
                    if (leaf instanceof Expression.Field field
                            && !field.source().equals(service.source())) {
                        throw new DefinitionException(
                                lookups.subject(),
                                "it describes '" + service.source() + "', but uses the field '" + field.name()
                                        + "' of '" + field.source() + "'; take that from a table");
                    }
                });
    }

    /** A scorer's service, with the condition of each rule after its features. */
    private ServiceSpec withRules(ScorerSpec scorer) {
        ServiceSpec service = service(scorer.service());
        if (service.source() == null && !scorer.rules().isEmpty()) {
            throw new DefinitionException(
                    "scorer '" + scorer.name() + "'", "it ranks candidates, so it has no decisions for rules to take");
        }
        return new ServiceSpec(
                service.name(),
                service.source(),
                service.joins(),
                Stream.concat(
                                service.features().stream(),
                                scorer.rules().stream()
                                        .map(rule -> new FeatureSpec("rule " + rule.reason(), rule.condition())))
                        .toList());
    }

    private void addScorer(ScorerSpec spec) {
        ServiceSpec service = withRules(spec);
        if (service.source() == null) {
            scorers.add(new ScorerPlan(spec, null, new Selection(graph, service.features(), null)));
            return;
        }
        EventLookups lookups = EventLookups.of(service);
        ScorerPlan scorer = new ScorerPlan(spec, lookups.events(graph), lookups.selection(graph));
        scorers.add(scorer);
        add(new Action.Score(scorer), inputOf(scorer.source()), scorer.selection());
    }

    private void addForEvents(Action action, EventLookups lookups) {
        add(action, inputOf(lookups.events(graph)), lookups.selection(graph));
    }

    private void addEnricher(SourcePlan target) {
        String name = target.declared().name();
        SourcePlan below = graph.source(name, target.level() - 1);
        List<ColumnSpec> columns = below.spec().columns();
        Stream<Expression> known = IntStream.range(0, columns.size())
                .mapToObj(index -> Expression.Field.of(name, index, columns.get(index)));
        List<FeatureSpec> features = Stream.concat(
                        known,
                        graph.enrichment.columnsOf(name).stream()
                                .filter(value -> graph.enrichment.levelOf(value) == target.level()))
                .map(value -> new FeatureSpec(Signature.of(value), value))
                .toList();
        add(
                new Action.Enrich(target),
                inputOf(below),
                new EventLookups(name, features, Map.of(), "source '" + name + "'").selection(graph));
    }

    private void addWatcher(SourcePlan target, Origin.Changes changes) {
        Expression.Stored row = rowOf(changes);
        TimelinePlan table = graph.timelineOf(row);
        table.changeTriggers.add(add(
                new Action.Changes(target, table.cellOf(row.measure().input()), changes.timeToLive()),
                inputOf(table.source()),
                new Selection(graph, List.of(), null)));
    }

    private Trigger add(Action action, List<Trigger.Input> inputs, Selection selection) {
        Trigger trigger = new Trigger(triggers.size(), StoredIds.triggerName(action), action, inputs, selection);
        triggers.add(trigger);
        Optional.ofNullable(trigger.target()).ifPresent(target -> target.producers.add(trigger));
        return trigger;
    }

    private ServiceSpec service(String name) {
        return requireNonNull(services.get(name));
    }

    private static List<Trigger.Input> inputOf(SourcePlan source) {
        return List.of(new Trigger.Input(source, List.of(), false));
    }

    private static Expression.Stored rowOf(Origin.Changes changes) {
        return new Expression.Stored(changes.table(), new Measure.Latest(Operations.row(changes.columns()), 0, false));
    }
}
