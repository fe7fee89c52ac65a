package dev.freshet.planner;

import static java.util.Objects.requireNonNull;

import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Expression;
import dev.freshet.definition.Origin;
import dev.freshet.definition.PipelineSpec;
import dev.freshet.definition.SourceSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Every source of a pipeline, with its levels, and every timeline. Each is numbered in the order of its name. */
final class SourceGraph {
    final Enrichment enrichment;
    final List<SourcePlan> sources = new ArrayList<>();
    final List<TimelinePlan> timelines = new ArrayList<>();
    final Map<String, SourcePlan> declared = new LinkedHashMap<>();
    private final Map<TimelinePlan.Identity, TimelinePlan> byIdentity = new HashMap<>();

    SourceGraph(PipelineSpec pipeline, Enrichment enrichment, @Nullable FormatOneManifest stored) {
        this.enrichment = enrichment;
        pipeline.sources().stream()
                .sorted(StoredIds.SOURCE_ORDER)
                .forEach(spec -> addSource(spec, pipeline.origins().get(spec.name())));
        for (SourcePlan source : declared.values()) {
            if (source.origin() instanceof Origin.Mapped mapped) {
                source.parent = source(mapped.parent(), 0);
                source.parent.children.add(source);
            }
        }
        Map<TimelinePlan.Identity, List<Expression.Stored>> grouped = new TreeMap<>(StoredIds.TIMELINE_ORDER);
        enrichment
                .stored()
                .forEach(value -> grouped.computeIfAbsent(identityOf(value), identity -> new ArrayList<>())
                        .add(value));
        grouped.forEach((identity, values) -> {
            String name = identity.scope().source();
            TimelinePlan timeline = new TimelinePlan(
                    timelines.size(),
                    source(name, identity.level()),
                    identity,
                    values,
                    value -> enrichment.toColumns(name, value),
                    stored);
            timelines.add(timeline);
            timeline.source().timelines.add(timeline);
            byIdentity.put(identity, timeline);
        });
    }

    private void addSource(SourceSpec spec, @Nullable Origin origin) {
        SourcePlan base = new SourcePlan(sources.size(), spec, origin, null, 0);
        sources.add(base);
        declared.put(spec.name(), base);
        List<Expression.Stored> added = enrichment.columnsOf(spec.name());
        for (int level : added.stream().mapToInt(enrichment::levelOf).distinct().toArray()) {
            List<ColumnSpec> columns = added.stream()
                    .filter(value -> enrichment.levelOf(value) <= level)
                    .map(value ->
                            ColumnSpec.added(StoredIds.lookedUpColumnName(value), value.type(), ColumnSpec.Part.VALUE))
                    .toList();
            sources.add(new SourcePlan(
                    sources.size(), spec.with(StoredIds.levelName(spec.name(), level), columns), null, base, level));
        }
    }

    /** A declared source's events with the columns of a level, or of the highest below it. */
    SourcePlan source(String name, int level) {
        return requireNonNull(declared.get(name)).levels.stream()
                .filter(source -> source.level() <= level)
                .reduce((lower, higher) -> higher)
                .orElseThrow();
    }

    TimelinePlan timelineOf(Expression.Stored value) {
        return requireNonNull(byIdentity.get(identityOf(value)));
    }

    ColumnSpec columnOf(Expression.Field field) {
        return source(field.source(), 0).spec().columns().get(field.column());
    }

    private synchronized TimelinePlan.Identity identityOf(Expression.Stored value) {
        return TimelinePlan.Identity.of(value, enrichment.timelineLevel(value));
    }
}
