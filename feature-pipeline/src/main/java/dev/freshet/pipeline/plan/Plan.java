package dev.freshet.pipeline.plan;

import static java.util.Objects.requireNonNull;

import dev.freshet.api.DefinitionException;
import dev.freshet.api.Definitions;
import dev.freshet.api.Pipeline;
import dev.freshet.pipeline.definition.ColumnSpec;
import dev.freshet.pipeline.definition.Expression;
import dev.freshet.pipeline.definition.FeatureSpec;
import dev.freshet.pipeline.definition.Names;
import dev.freshet.pipeline.definition.PipelineSpec;
import dev.freshet.pipeline.definition.ScorerSpec;
import dev.freshet.pipeline.definition.ServiceSpec;
import dev.freshet.pipeline.definition.SourceSpec;
import dev.freshet.pipeline.error.Messages;
import dev.freshet.pipeline.error.RequestException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A pipeline, checked and worked out. Sources, timelines and scorers are numbered in the order of their names, and
 * records between stages use those numbers; {@link #fingerprint} covers all that they and the stored state depend on.
 */
public final class Plan {
    private final Map<String, ColumnSpec> entities = new LinkedHashMap<>();
    private final Map<String, SourcePlan> sources = new LinkedHashMap<>();
    private final Map<TimelinePlan.Identity, TimelinePlan> timelinesByIdentity = new LinkedHashMap<>();
    private final Map<String, FeatureSpec> features = new LinkedHashMap<>();
    private final Map<String, ServiceSpec> services = new LinkedHashMap<>();
    private final Map<String, ScorerPlan> scorers = new LinkedHashMap<>();
    private final List<SourcePlan> sourceList = new ArrayList<>();
    private final List<TimelinePlan> timelines = new ArrayList<>();
    private final List<ScorerPlan> scorerList = new ArrayList<>();

    private Plan() {}

    public static Plan of(Pipeline pipeline) {
        PipelineSpec spec = Definitions.collect(pipeline);
        Plan plan = new Plan();
        spec.entities().forEach(entity -> plan.entities.put(entity.name(), entity));
        spec.features().forEach(feature -> plan.features.put(feature.name(), feature));
        spec.sources().stream().sorted(Comparator.comparing(SourceSpec::name)).forEach(plan::addSource);
        spec.services().forEach(plan::addService);
        spec.scorers().stream().sorted(Comparator.comparing(ScorerSpec::name)).forEach(plan::addScorer);
        requireDistinct(plan.timelines, timeline -> timeline.layout().id(), TimelinePlan::name);
        requireDistinct(plan.sourceList, source -> Names.hash(source.name()), SourcePlan::name);
        requireDistinct(plan.scorerList, scorer -> Names.hash(scorer.name()), ScorerPlan::name);
        return plan;
    }

    private void addSource(SourceSpec source) {
        List<Expression.Stored> stored = features.values().stream()
                .flatMap(feature -> feature.expression().leaves())
                .filter(Expression.Stored.class::isInstance)
                .map(Expression.Stored.class::cast)
                .filter(value -> value.source().equals(source.name()))
                .toList();
        Map<TimelinePlan.Identity, List<Expression.Stored>> grouped =
                new TreeMap<>(Comparator.comparing(identity -> identity.describe(source)));
        stored.forEach(value -> grouped.computeIfAbsent(TimelinePlan.Identity.of(value), identity -> new ArrayList<>())
                .add(value));
        int first = timelines.size();
        grouped.forEach((identity, values) -> {
            TimelinePlan timeline = new TimelinePlan(timelines.size(), sourceList.size(), source, identity, values);
            timelines.add(timeline);
            timelinesByIdentity.put(identity, timeline);
        });
        long longestWindow = stored.stream()
                .mapToLong(value -> value instanceof Expression.Windowed window ? window.size() : 0)
                .max()
                .orElse(0);
        SourcePlan plan = new SourcePlan(
                sourceList.size(), source, List.copyOf(timelines.subList(first, timelines.size())), longestWindow);
        sources.put(source.name(), plan);
        sourceList.add(plan);
    }

    private void addService(ServiceSpec service) {
        services.put(service.name(), service);
        if (service.source() != null) {
            for (Expression.Field field : forEvents(service).fields()) {
                if (!field.source().equals(service.source())) {
                    throw new DefinitionException(
                            "service '" + service.name() + "'",
                            "it describes '" + service.source() + "', but uses the field '"
                                    + columnOf(field).name() + "' of '" + field.source() + "'; take that from a table");
                }
            }
        }
    }

    private void addScorer(ScorerSpec scorer) {
        ServiceSpec service = service(scorer.service());
        ScorerPlan plan = new ScorerPlan(
                scorerList.size(), scorer, source(requireNonNull(service.source())), forEvents(service), sourceList);
        scorers.put(scorer.name(), plan);
        scorerList.add(plan);
    }

    private Selection forEvents(ServiceSpec service) {
        return new Selection(
                this, service.features(), new EventKeys(service, source(requireNonNull(service.source()))));
    }

    private static <T> void requireDistinct(List<T> all, Function<T, Integer> hash, Function<T, String> name) {
        Map<Integer, T> seen = new HashMap<>();
        for (T one : all) {
            T other = seen.put(hash.apply(one), one);
            if (other != null) {
                throw new DefinitionException(
                        "'" + name.apply(one) + "'",
                        "its name has the same hash as '" + name.apply(other) + "'; rename one");
            }
        }
    }

    /** Features to be read by keys that a request gives. */
    public Selection select(List<FeatureSpec> chosen) {
        return new Selection(this, chosen, timeline -> List.of());
    }

    /** The entities whose key an event of the service may lack. */
    public Set<String> optionalKeysOf(ServiceSpec service) {
        Set<String> optional = new HashSet<>();
        if (service.source() != null) {
            List<ColumnSpec> columns = source(service.source()).spec().columns();
            for (Lookup lookup : forEvents(service).lookups()) {
                for (int part = 0; part < lookup.entities().size(); part++) {
                    if (!columns.get(lookup.eventColumns().get(part)).required()) {
                        optional.add(lookup.entities().get(part));
                    }
                }
            }
        }
        return optional;
    }

    public List<SourcePlan> sources() {
        return sourceList;
    }

    public List<TimelinePlan> timelines() {
        return timelines;
    }

    public List<ScorerPlan> scorers() {
        return scorerList;
    }

    public Collection<ServiceSpec> services() {
        return services.values();
    }

    public Collection<FeatureSpec> features() {
        return features.values();
    }

    public ColumnSpec entity(String name) {
        return find(entities, "entity", name);
    }

    public SourcePlan source(String name) {
        return find(sources, "source", name);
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

    public ColumnSpec columnOf(Expression.Field field) {
        return source(field.source()).spec().columns().get(field.column());
    }

    /** Lines that two plans must share for one to take over the other's state. */
    public List<String> fingerprint() {
        return Stream.of(
                        sourceList.stream().map(SourcePlan::describe),
                        timelines.stream().map(TimelinePlan::describe),
                        scorerList.stream().map(ScorerPlan::describe))
                .flatMap(lines -> lines)
                .toList();
    }

    TimelinePlan timelineOf(Expression.Stored value) {
        return requireNonNull(timelinesByIdentity.get(TimelinePlan.Identity.of(value)));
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
