package dev.freshet.planner;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.api.Definitions;
import dev.freshet.api.Pipeline;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Expression;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.Origin;
import dev.freshet.definition.PipelineSpec;
import dev.freshet.definition.ProtobufSpec;
import dev.freshet.definition.PublicationSpec;
import dev.freshet.definition.ScorerSpec;
import dev.freshet.definition.ServiceSpec;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A pipeline, checked and worked out. Its features, services, scorers and publications are its own. Its sources, timelines and
 * triggers are those of all the revisions of the version that it runs on, and messages between stages use their numbers.
 */
public final class Plan {
    private final PipelineSpec spec;
    private final SourceGraph graph;
    private final Pieces pieces;
    private final Planner planner;
    private List<SourcePlan> inputs = List.of();
    private final Map<String, ColumnSpec> entities;
    private final Map<String, FeatureSpec> features;
    private final Map<String, ServiceSpec> services;
    private final Map<String, ScorerPlan> scorers;
    private final Map<String, PublicationSpec> publications;

    private Map<String, IndexPlan> indexes = Map.of();
    private final Map<String, Roles> roles = new HashMap<>();
    private final Roles ownRoles;
    private final int revision;
    private int revisions;
    private List<String> lost = List.of();

    /** Plans the next revision. Only the one that is {@linkplain #finished finished} may run. */
    Plan(PipelineSpec spec, Pieces pieces) {
        this.spec = spec;
        this.pieces = pieces;
        revision = pieces.revision();
        planner = new Planner(spec, pieces);
        graph = planner.graph;
        planner.scorers.stream()
                .filter(scorer -> scorer.revision() == revision)
                .forEach(scorer -> scorer.pipeline = this);
        entities = byName(spec.entities(), ColumnSpec::name);
        features = byName(spec.features(), FeatureSpec::name);
        services = byName(spec.services(), ServiceSpec::name);
        scorers = byName(planner.scorers, ScorerPlan::name);
        publications = byName(spec.publications(), PublicationSpec::name);
        ownRoles = Roles.withinSources(graph.enrichment);
        spec.services()
                .forEach(service -> roles.put(
                        service.name(), service.source() == null ? ownRoles : Roles.of(service, graph.enrichment)));
    }

    /**
     * Has its own scorer or publication stand in for another revision's that needs code which it lacks, as after a function's version
     * is raised. That works, and it says so, if both read the same.
     */
    boolean standsInFor(String piece) {
        Optional<Trigger> trigger =
                triggers().stream().filter(any -> any.piece().equals(piece)).findAny();
        Optional<ScorerPlan> scorer =
                pieces.scorers.stream().filter(any -> any.piece().equals(piece)).findAny();
        Optional<Trigger> ownTrigger = trigger.flatMap(other -> Stream.concat(
                        planner.publishers.values().stream(),
                        scorers().stream().flatMap(own -> Stream.ofNullable(own.trigger())))
                .filter(other::readsAs)
                .findAny());
        Optional<ScorerPlan> ownScorer = scorer.map(other -> scorers.get(other.name()))
                .filter(own -> trigger.isPresent()
                        ? ownTrigger.isPresent()
                        : own.selection().readsAs(scorer.orElseThrow().selection()));
        ownTrigger.ifPresent(own -> trigger.orElseThrow().takeFormulasOf(own));
        ownScorer.ifPresent(own -> scorer.orElseThrow().takeFormulasOf(own));
        return ownTrigger.isPresent() || ownScorer.isPresent();
    }

    /** Makes it the plan of an instance, once all of some number of revisions are planned. */
    Plan finished(int count, List<String> lacking) {
        lost = lacking;
        revisions = count;
        inputs = sources().stream()
                .filter(source -> source.readsTopics() && !source.isBackfill())
                .toList();

        for (ScorerPlan any : pieces.scorers) {
            ScorerPlan own = scorers.get(any.name());
            any.modelsKey = own != null && StoredIds.inputsOf(own).equals(StoredIds.inputsOf(any))
                    ? any.name()
                    : any.name() + " " + StoredIds.inputsOf(any);
        }
        pieces.finish();
        indexes = byName(
                spec.indexes().stream().map(index -> IndexPlan.of(this, index)).toList(), IndexPlan::name);
        return this;
    }

    /** The plan of definitions that have no deployment. */
    static Plan of(PipelineSpec spec) {
        return new Plan(spec, new Pieces()).finished(1, List.of());
    }

    public static Plan of(Pipeline pipeline) {
        try {
            Method collect = Definitions.class.getDeclaredMethod("collect", Pipeline.class);
            collect.setAccessible(true);
            return of((PipelineSpec) collect.invoke(null, pipeline));
        } catch (ReflectiveOperationException failure) {
            throw failure.getCause() instanceof RuntimeException wrong ? wrong : new IllegalStateException(failure);
        }
    }

    PipelineSpec spec() {
        return spec;
    }

    /** Which of its version's revisions it is. */
    public int revision() {
        return revision;
    }

    /** How many of those it knows. */
    public int revisions() {
        return revisions;
    }

    /** The pieces of other revisions that it cannot run, since they need code that its pipeline does not have. */
    public List<String> lost() {
        return lost;
    }

    /** What lookups are stamped with. The first release raised it whenever it changed what they read. */
    public int stamp() {
        return pieces.first == null ? 0 : pieces.first.revision();
    }

    /** Gives its scorers its own thresholds, whatever later revisions say. */
    void useOwnScorers() {
        spec.scorers().forEach(own -> scorer(own.name()).spec = own);
    }

    /** What the control topic is to hold of it, given its definitions in both forms. */
    Manifest manifest(JsonNode pipeline, Map<String, String> definitions) {
        Map<String, Manifest.Scorer> ofScorers = new TreeMap<>();
        scorers.forEach(
                (name, scorer) -> ofScorers.put(name, new Manifest.Scorer(scorer.piece(), StoredIds.inputsOf(scorer))));
        Map<String, String> publishers = new TreeMap<>();
        planner.publishers.forEach((name, trigger) -> publishers.put(name, trigger.piece()));
        return new Manifest(
                Manifest.FORMAT,
                pipeline,
                definitions,
                pieces.all.stream()
                        .filter(piece -> piece.revision() == revision)
                        .toList(),
                planner.uses(),
                ofScorers,
                publishers);
    }

    /** The names of the pieces that a feature is read from. */
    public Stream<String> piecesOf(FeatureSpec feature) {
        return Expression.stored(feature.expression().deepLeaves())
                .map(value -> graph.serving(value).pieceOf(value));
    }

    private static <T> Map<String, T> byName(List<T> all, Function<T, String> name) {
        Map<String, T> named = new LinkedHashMap<>();
        all.forEach(one -> named.put(name.apply(one), one));
        return named;
    }

    /** Features to be read by keys that a request gives. */
    public Selection select(List<FeatureSpec> chosen) {
        return new Selection(graph, graph::serving, chosen, null);
    }

    /** The entities whose key an event of the service may lack. Call it at start-up. */
    public Set<String> optionalKeysOf(ServiceSpec service) {
        return service.source() == null
                ? Set.of()
                : EventLookups.of(service)
                        .bound(graph.enrichment)
                        .flatMap(value -> Expression.stored(value.deepLeaves()))
                        .flatMap(value -> value.keys().entrySet().stream())
                        .filter(key -> key.getValue() instanceof Expression.Field field
                                && !columnOf(field).required())
                        .map(Map.Entry::getKey)
                        .collect(Collectors.toSet());
    }

    /** What keys a service's features in its events. */
    public Roles rolesOf(ServiceSpec service) {
        return find(roles, "service", service.name());
    }

    /** The same for features that are chosen by name, as in the services of events that have them all, or else as in their sources. */
    public Roles rolesOf(List<FeatureSpec> chosen) {
        List<Roles> candidates = services().stream()
                .filter(service ->
                        service.source() != null && service.features().containsAll(chosen))
                .map(this::rolesOf)
                .toList();
        return candidates.stream().map(one -> one.in(chosen)).distinct().count() == 1
                ? new Roles(candidates.get(0).keys(), false)
                : ownRoles;
    }

    /** All, with those that are made from others. */
    public List<SourcePlan> sources() {
        return pieces.sources;
    }

    /** The sources that read topics, without their backfills. */
    public List<SourcePlan> topicSources() {
        return inputs;
    }

    public List<TimelinePlan> timelines() {
        return pieces.timelines;
    }

    public List<Trigger> triggers() {
        return pieces.triggers;
    }

    public Collection<ScorerPlan> scorers() {
        return scorers.values();
    }

    ScorerSpec scorerSpec(String name) {
        return spec.scorers().stream()
                .filter(scorer -> scorer.name().equals(name))
                .findAny()
                .orElseThrow();
    }

    /** Those of all revisions. */
    public List<ScorerPlan> allScorers() {
        return pieces.scorers;
    }

    /** Whether its own pipeline has a source, and not only another revision. */
    public boolean defines(SourcePlan source) {
        return graph.declared.get(source.name()) == source;
    }

    /** The source of a name that reads topics, in whichever revision. */
    public SourcePlan liveSource(String name) {
        return inputs.stream()
                .filter(source -> source.name().equals(name))
                .reduce((earlier, later) -> later)
                .orElseGet(() -> topicSource(name));
    }

    public Collection<ServiceSpec> services() {
        return services.values();
    }

    public Collection<FeatureSpec> features() {
        return features.values();
    }

    public Collection<PublicationSpec> publications() {
        return publications.values();
    }

    /** Those of its own pipeline. */
    public Collection<IndexPlan> indexes() {
        return indexes.values();
    }

    public IndexPlan index(String name) {
        return find(indexes, "index", name);
    }

    /** By source, the users' own topologies. */
    public Map<String, Function<?, ?>> feeds() {
        return spec.feeds();
    }

    /** By source, the message of its plain Protobuf. */
    public Map<String, ProtobufSpec> protobufs() {
        return spec.protobufs();
    }

    /** Whether the scorer or publication of a name is written for Kafka Connect too. */
    public boolean isConnected(String name) {
        return spec.connected().contains(name);
    }

    public List<ColumnSpec> entities() {
        return spec.entities();
    }

    /** What the user has said of a feature, or nothing. */
    public String descriptionOf(FeatureSpec feature) {
        return spec.descriptions().getOrDefault(feature.name(), "");
    }

    public ColumnSpec entity(String name) {
        return find(entities, "entity", name);
    }

    public SourcePlan source(String name) {
        return find(graph.declared, "source", name);
    }

    /** A source that can be given events. */
    public SourcePlan topicSource(String name) {
        if (!source(name).readsTopics()) {
            throw RequestException.badInput(
                    "the source '" + name + "' is made from others, so it cannot be given events");
        }
        return source(name);
    }

    public FeatureSpec feature(String name) {
        return find(features, "feature", name);
    }

    public ServiceSpec service(String name) {
        return find(services, "service", name);
    }

    public ScorerPlan scorer(String name) {
        return find(scorers, "scorer", name);
    }

    public PublicationSpec publication(String name) {
        return find(publications, "publication", name);
    }

    public ColumnSpec columnOf(Expression.Field field) {
        return graph.columnOf(field);
    }

    /**
     * The features of each event of a service's source. A key that is itself looked up needs a scorer or a publication.
     */
    public Trigger triggerFor(ServiceSpec service) {
        EventLookups lookups = EventLookups.of(service);
        return new Trigger(
                triggers().size(),
                revision,
                "service " + service.name(),
                new Action.PublishEvent(service.name()),
                List.of(new Trigger.Input(lookups.events(graph), List.of(), false)),
                lookups.selection(graph, graph::serving));
    }

    /** This plan, with all that the events of a service need looked up. It is for work without a deployment. */
    public Plan describing(ServiceSpec service) {
        if (service.source() == null) {
            throw RequestException.badInput("the service '" + service.name()
                    + "' describes no source's events; give a file of keys and times with --rows");
        }
        List<PublicationSpec> more = Stream.concat(
                        spec.publications().stream(),
                        Stream.of(new PublicationSpec(
                                " " + service.name(), PublicationSpec.When.EVERY_EVENT, service.name(), List.of())))
                .toList();
        return of(new PipelineSpec(
                spec.entities(),
                spec.sources(),
                spec.features(),
                spec.services(),
                spec.scorers(),
                more,
                spec.origins(),
                spec.feeds(),
                spec.protobufs(),
                spec.connected(),
                spec.descriptions(),
                spec.indexes()));
    }

    private static <T> T find(Map<String, T> known, String what, String name) {
        T found = known.get(name);
        if (found == null) {
            throw new RequestException(
                    RequestException.Kind.UNKNOWN_NAME, Messages.unknown(what, name, known.keySet()));
        }
        return found;
    }

    /** How a source is made from others, or null if it reads topics. */
    public @Nullable Origin originOf(String source) {
        return spec.origins().get(source);
    }
}
