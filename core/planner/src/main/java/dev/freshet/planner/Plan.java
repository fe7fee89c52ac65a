package dev.freshet.planner;

import dev.freshet.api.DefinitionException;
import dev.freshet.api.Definitions;
import dev.freshet.api.Pipeline;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Expression;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.PipelineSpec;
import dev.freshet.definition.ProtobufSpec;
import dev.freshet.definition.PublicationSpec;
import dev.freshet.definition.ServiceSpec;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A pipeline, checked and worked out. Sources, timelines and triggers are numbered as {@link StoredIds} says, and
 * messages between stages use those numbers.
 */
public final class Plan {
    private final PipelineSpec spec;
    private final SourceGraph graph;
    private final List<Trigger> triggers;
    private final List<SourcePlan> inputs;
    private final Map<String, ColumnSpec> entities;
    private final Map<String, FeatureSpec> features;
    private final Map<String, ServiceSpec> services;
    private final Map<String, ScorerPlan> scorers;
    private final Map<String, PublicationSpec> publications;

    private final Map<String, Roles> roles = new HashMap<>();
    private final Roles ownRoles;
    private final int revision;

    private Plan(PipelineSpec spec, @Nullable FormatOneManifest stored) {
        this.spec = spec;
        revision = stored == null ? 0 : stored.revision();
        Planner planner = new Planner(spec, stored);
        graph = planner.graph;
        triggers = List.copyOf(planner.triggers);
        inputs = graph.sources.stream().filter(SourcePlan::readsTopics).toList();
        entities = byName(spec.entities(), ColumnSpec::name);
        features = byName(spec.features(), FeatureSpec::name);
        services = byName(spec.services(), ServiceSpec::name);
        scorers = byName(planner.scorers, ScorerPlan::name);
        publications = byName(spec.publications(), PublicationSpec::name);
        ownRoles = Roles.withinSources(graph.enrichment);
        spec.services()
                .forEach(service -> roles.put(
                        service.name(), service.source() == null ? ownRoles : Roles.of(service, graph.enrichment)));
        requireDistinct(timelines(), TimelinePlan::name);
        requireDistinct(sources(), SourcePlan::name);
        requireDistinct(triggers, Trigger::name);
    }

    public static Plan of(Pipeline pipeline) {
        try {
            Method collect = Definitions.class.getDeclaredMethod("collect", Pipeline.class);
            collect.setAccessible(true);
            return new Plan((PipelineSpec) collect.invoke(null, pipeline), null);
        } catch (ReflectiveOperationException failure) {
            throw failure.getCause() instanceof RuntimeException wrong ? wrong : new IllegalStateException(failure);
        }
    }

    /** This plan as it runs on stored state, which it must fit without a rebuild. */
    public Plan over(FormatOneManifest stored) {
        return new Plan(spec, Difference.between(stored, this).restart().isEmpty() ? stored : stored.revised());
    }

    /** How often the definitions have changed in a way that all instances had to take up together. */
    public int revision() {
        return revision;
    }

    private static <T> Map<String, T> byName(List<T> all, Function<T, String> name) {
        Map<String, T> named = new LinkedHashMap<>();
        all.forEach(one -> named.put(name.apply(one), one));
        return named;
    }

    private static <T> void requireDistinct(List<T> all, Function<T, String> name) {
        Map<Integer, T> seen = new HashMap<>();
        for (T one : all) {
            T other = seen.put(StoredIds.ofName(name.apply(one)), one);
            if (other != null) {
                throw new DefinitionException(
                        "'" + name.apply(one) + "'",
                        "its name has the same hash as '" + name.apply(other) + "'; rename one");
            }
        }
    }

    /** Features to be read by keys that a request gives. */
    public Selection select(List<FeatureSpec> chosen) {
        return new Selection(graph, chosen, null);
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
        return graph.sources;
    }

    /** The sources that read topics. */
    public List<SourcePlan> topicSources() {
        return inputs;
    }

    public List<TimelinePlan> timelines() {
        return graph.timelines;
    }

    public List<Trigger> triggers() {
        return triggers;
    }

    public Collection<ScorerPlan> scorers() {
        return scorers.values();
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
                triggers.size(),
                "service " + service.name(),
                new Action.PublishEvent(service.name()),
                List.of(new Trigger.Input(lookups.events(graph), List.of(), false)),
                lookups.selection(graph));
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
        return new Plan(
                new PipelineSpec(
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
                        spec.descriptions()),
                null);
    }

    private static <T> T find(Map<String, T> known, String what, String name) {
        T found = known.get(name);
        if (found == null) {
            throw new RequestException(
                    RequestException.Kind.UNKNOWN_NAME, Messages.unknown(what, name, known.keySet()));
        }
        return found;
    }
}
