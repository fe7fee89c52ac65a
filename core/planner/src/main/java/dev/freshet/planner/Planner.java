package dev.freshet.planner;

import static java.util.Objects.requireNonNull;

import dev.freshet.api.DefinitionException;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Expression;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.IndexSpec;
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
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Turns one revision's definitions into sources, timelines and triggers, where earlier revisions have none that will do. */
final class Planner {
    final SourceGraph graph;
    final List<ScorerPlan> scorers = new ArrayList<>();

    /** By name, the trigger of each publication. */
    final Map<String, Trigger> publishers = new TreeMap<>();

    private final Pieces pieces;
    private final Map<String, ServiceSpec> services = new HashMap<>();

    Planner(PipelineSpec pipeline, Pieces pieces) {
        this.pieces = pieces;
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
                                                joins.stream().flatMap(side -> side.lookups().features().stream()),
                                                pipeline.indexes().stream().flatMap(IndexSpec::features))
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
        graph = new SourceGraph(pipeline, enrichment, pieces);
        List<Runnable> outputs = Stream.of(
                        StoredIds.inTriggerOrder(pipeline.scorers(), ScorerSpec::name).stream()
                                .map(this::planScorer),
                        publications.stream()
                                .filter(spec -> spec.service() != null)
                                .map(this::planForEvents),
                        ofKeys.stream().map(this::planForKeys))
                .flatMap(steps -> steps)
                .toList();
        graph.build();
        outputs.forEach(Runnable::run);
        joins.stream()
                .filter(side -> graph.built.contains(graph.source(side.target(), 0)))
                .forEach(side -> add(
                        side.action(graph), side.inputs(graph), side.lookups().selection(graph, graph::own)));
        for (SourcePlan source : graph.built) {
            if (source.level() > 0) {
                addEnricher(source);
            } else if (source.origin() instanceof Origin.Changes changes) {
                addWatcher(source, changes);
            }
        }
        graph.noteSources();
    }

    /** The names of the pieces that the revision needs. */
    List<String> uses() {
        List<String> direct = Stream.of(
                        graph.declared.values().stream()
                                .filter(SourcePlan::readsTopics)
                                .map(SourcePlan::piece),
                        graph.enrichment.stored().stream()
                                .map(value -> graph.serving(value).pieceOf(value)),
                        scorers.stream().map(ScorerPlan::piece),
                        publishers.values().stream().map(Trigger::piece))
                .flatMap(names -> names)
                .toList();
        return List.copyOf(Lineage.withDependencies(direct, pieces.all.stream()));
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

    /** A scorer's service, followed by what it also reads and by the condition of each rule. */
    private ServiceSpec withRules(ScorerSpec scorer) {
        ServiceSpec service = service(scorer.service());
        if (service.source() == null
                && !(scorer.rules().isEmpty() && scorer.alsoRead().isEmpty())) {
            throw new DefinitionException(
                    "scorer '" + scorer.name() + "'", "it ranks candidates, so it has no decisions for rules to take");
        }
        return new ServiceSpec(
                service.name(),
                service.source(),
                service.joins(),
                Stream.of(
                                service.features().stream(),
                                alsoRead(scorer).stream(),
                                scorer.rules().stream()
                                        .map(rule -> new FeatureSpec(
                                                ScorerPlan.conditionOf(rule.reason()), rule.condition())))
                        .flatMap(part -> part)
                        .toList());
    }

    private List<FeatureSpec> alsoRead(ScorerSpec scorer) {
        return scorer.alsoRead().stream()
                .filter(feature -> !service(scorer.service()).features().contains(feature))
                .toList();
    }

    /** This and the next two say what an output needs built, and return what adds it after that. */
    private Runnable planScorer(ScorerSpec spec) {
        ServiceSpec service = withRules(spec);
        List<String> meanings = graph.meanings.of(service);
        String identity = spec.name()
                + namesOf(service(spec.service()))
                + Signature.of(spec.score()).toList()
                + meanings
                + alsoRead(spec).stream().map(FeatureSpec::name).collect(Collectors.joining(" "));
        Optional<ScorerPlan> known = pieces.scorers.stream()
                .filter(scorer -> scorer.identity.equals(identity) && pieces.isUsable(scorer.piece()))
                .findAny();
        if (known.isPresent()) {
            return () -> scorers.add(known.get());
        }
        SourcePlan events = service.source() == null ? null : graph.eventsFor(EventLookups.of(service));
        return () -> {
            Selection selection = events == null
                    ? new Selection(graph, graph::serving, service.features(), null)
                    : EventLookups.of(service).selection(graph, graph.besides(events));
            ScorerPlan scorer = new ScorerPlan(
                    pieces.revision(),
                    spec,
                    events,
                    selection,
                    service(spec.service()).features().size(),
                    meanings);
            scorer.identity = identity;
            scorers.add(scorer);
            pieces.scorers.add(scorer);
            if (events == null) {
                note(scorer.piece(), Piece.Kind.SCORER, List.of(), selection);
            } else {
                scorer.trigger = add(new Action.Score(scorer), inputOf(events), selection);
            }
        };
    }

    private Runnable planForEvents(PublicationSpec spec) {
        ServiceSpec service = service(requireNonNull(spec.service()));
        return planPublication(spec, "" + namesOf(service) + graph.meanings.of(service), () -> {
            EventLookups lookups = EventLookups.of(service);
            SourcePlan events = graph.eventsFor(lookups);
            return () -> add(
                    new Action.PublishEvent(spec.name()),
                    inputOf(events),
                    lookups.selection(graph, graph.besides(events)));
        });
    }

    private Runnable planForKeys(KeyPublication keyed) {
        ServiceSpec read = new ServiceSpec("", null, Map.of(), keyed.features());
        return planPublication(keyed.spec(), "" + namesOf(read) + graph.meanings.of(read), () -> () -> {
            Trigger trigger = add(
                    keyed.action(), keyed.inputs(graph), new Selection(graph, graph::serving, keyed.features(), null));
            trigger.timers = keyed.timers();
            trigger.timersOwner = pieces.triggers.stream()
                    .filter(other -> other.timers.equals(trigger.timers))
                    .findFirst()
                    .orElseThrow();
            return trigger;
        });
    }

    private Runnable planPublication(PublicationSpec spec, String features, Supplier<Supplier<Trigger>> planning) {
        String identity = spec.name() + " " + spec.when() + features;
        Trigger known = pieces.publishers.get(identity);
        Supplier<Trigger> adding = known != null && pieces.isUsable(known.piece()) ? () -> known : planning.get();
        return () -> {
            Trigger trigger = adding.get();
            pieces.publishers.put(identity, trigger);
            publishers.put(spec.name(), trigger);
        };
    }

    private static List<String> namesOf(ServiceSpec service) {
        return service.features().stream().map(FeatureSpec::name).toList();
    }

    private void addEnricher(SourcePlan target) {
        String name = target.declared().name();
        SourcePlan below = graph.source(name, target.level() - 1);
        // A source that reads topics may have gained columns since.
        List<ColumnSpec> columns = below.level() > 0
                ? below.spec().columns()
                : graph.enrichment.specOf(name).columns();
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
                new EventLookups(name, features, Map.of(), "source '" + name + "'").selection(graph, graph::own));
    }

    private void addWatcher(SourcePlan target, Origin.Changes changes) {
        Expression.Stored row = rowOf(changes);
        TimelinePlan table = graph.own(row);
        table.changeTriggers.add(add(
                new Action.Changes(target, table.cellOf(row.measure().input()), changes.timeToLive()),
                inputOf(table.source()),
                new Selection(graph, graph::own, List.of(), null),
                table.piece()));
    }

    private Trigger add(Action action, List<Trigger.Input> inputs, Selection selection, String... alsoNeeds) {
        Trigger trigger = new Trigger(
                pieces.triggers.size(), pieces.revision(), StoredIds.triggerName(action), action, inputs, selection);
        pieces.triggers.add(trigger);
        if (!trigger.isOutput()) {
            trigger.awaitedSources().forEach(source -> source.feedsOthers = true);
        }
        note(
                trigger.piece(),
                action instanceof Action.Score ? Piece.Kind.SCORER : Piece.Kind.TRIGGER,
                Stream.concat(
                                Stream.of(alsoNeeds),
                                inputs.stream().map(input -> input.source().piece()))
                        .toList(),
                selection);
        Optional.ofNullable(trigger.target()).ifPresent(target -> target.producers.add(trigger));
        return trigger;
    }

    private void note(String piece, Piece.Kind kind, List<String> inputs, Selection selection) {
        Stream<Expression> computed = Stream.concat(
                selection.features().stream().map(FeatureSpec::expression),
                selection.lookups().stream().flatMap(lookup -> lookup.computed().values().stream()));
        pieces.note(
                piece,
                kind,
                StoredIds.readsOf(selection),
                Stream.concat(inputs.stream(), selection.pieces()),
                UserCode.namesIn(computed));
    }

    private ServiceSpec service(String name) {
        return requireNonNull(services.get(name));
    }

    private static List<Trigger.Input> inputOf(SourcePlan source) {
        return List.of(new Trigger.Input(source, List.of(), false));
    }

    static Expression.Stored rowOf(Origin.Changes changes) {
        return new Expression.Stored(changes.table(), new Measure.Latest(Operations.row(changes.columns()), 0, false));
    }
}
