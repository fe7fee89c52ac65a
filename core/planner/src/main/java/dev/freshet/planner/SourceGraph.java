package dev.freshet.planner;

import static java.util.Objects.requireNonNull;

import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Expression;
import dev.freshet.definition.Origin;
import dev.freshet.definition.PipelineSpec;
import dev.freshet.definition.Signature;
import dev.freshet.definition.SourceSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One revision's sources, with their levels, and the timeline that each of its values is read from. It builds only what no earlier
 * revision has. What it builds is numbered in the order of its names.
 *
 * <p>A new level or join looks values up as of old events' times, for which the timelines in use have been pruned. So it gets
 * timelines of its own, which are backfilled along with it.
 */
final class SourceGraph {
    final Enrichment enrichment;
    final Meanings meanings;

    /** The sources that it has built. */
    final List<SourcePlan> built = new ArrayList<>();

    /** By name. One that reads topics is the live one. */
    final Map<String, SourcePlan> declared = new LinkedHashMap<>();

    private final PipelineSpec pipeline;
    private final Pieces pieces;
    private final Map<String, SourcePlan> own = new LinkedHashMap<>();
    private final Set<SourcePlan> neededSources = new HashSet<>();
    private final Set<Expression.Stored> neededValues = new HashSet<>();
    private final Map<Expression.Stored, TimelinePlan> serving = new HashMap<>();
    private final Map<TimelinePlan.Identity, TimelinePlan> byIdentity = new HashMap<>();

    SourceGraph(PipelineSpec pipeline, Enrichment enrichment, Pieces pieces) {
        this.pipeline = pipeline;
        this.enrichment = enrichment;
        this.pieces = pieces;
        meanings = new Meanings(pipeline, enrichment);
        pipeline.sources().stream().sorted(StoredIds.SOURCE_ORDER).forEach(this::addSource);
        for (SourcePlan source : own.values()) {
            Optional.ofNullable(source.origin())
                    .ifPresent(origin -> origin.parents().forEach(parent -> source.parents.add(source(parent, 0))));
            if (pieces.revision() == 0) {
                neededSources.addAll(source.levels);
            }
        }
        enrichment.stored().stream()
                .filter(value -> earliestFor(value, any -> true).isEmpty())
                .forEach(this::need);
    }

    private void addSource(SourceSpec spec) {
        Origin origin = pipeline.origins().get(spec.name());
        SourcePlan base = newSource(spec, origin);
        if (origin == null && pieces.revision() > 0) {
            base.live = pieces.sources.stream()
                    .filter(source -> source.readsTopics()
                            && !source.isBackfill()
                            && source.name().equals(spec.name())
                            && pieces.isUsable(source.piece()))
                    .findAny()
                    .orElseGet(() -> newSource(spec, null));
        }
        own.put(spec.name(), base);
        declared.put(spec.name(), base.live);
        base.meaning = meanings.ofSource(spec.name())
                + spec.columns().stream().map(Signature::of).toList();
        List<Expression.Stored> added = enrichment.columnsOf(spec.name());
        for (int level : added.stream().mapToInt(enrichment::levelOf).distinct().toArray()) {
            List<Expression.Stored> values = added.stream()
                    .filter(value -> enrichment.levelOf(value) <= level)
                    .toList();
            SourceSpec wider = spec.with(
                    StoredIds.levelName(spec.name(), level),
                    values.stream()
                            .map(value -> ColumnSpec.added(
                                    StoredIds.lookedUpColumnName(value), value.type(), ColumnSpec.Part.VALUE))
                            .toList());
            new SourcePlan(pieces.revision(), wider, pieces.columns, null, base, level).meaning =
                    base.meaning + values.stream().map(meanings::of).toList();
        }
    }

    private SourcePlan newSource(SourceSpec spec, @Nullable Origin origin) {
        SourceSpec used = origin == null ? pieces.columns.inUse(spec) : spec;
        return new SourcePlan(pieces.revision(), used, pieces.columns, origin, null, 0);
    }

    /** The source whose events a new scorer or publication takes. Call it before {@link #build}. */
    SourcePlan eventsFor(EventLookups lookups) {
        SourcePlan wanted = lookups.events(this);
        if (wanted.readsTopics()) {
            return wanted.live();
        }
        List<Expression.Stored> ofLevels =
                lookups.values().filter(value -> isOfLevel(value, wanted)).toList();
        return pieces.sources.stream()
                .filter(source -> pieces.isUsable(source.piece())
                        && source.meaning.equals(wanted.meaning)
                        && ofLevels.stream()
                                .allMatch(value -> earliestFor(
                                                value,
                                                timeline -> timeline.source().declared() == source.declared())
                                        .isPresent()))
                .findFirst()
                .orElseGet(() -> {
                    need(wanted);
                    ofLevels.forEach(this::need);
                    return wanted;
                });
    }

    /** A Score call adds its event to such a value's timeline, and has only the columns of one revision's levels. */
    private boolean isOfLevel(Expression.Stored value, SourcePlan events) {
        return value.scope().source().equals(events.declared().name())
                && identityOf(value).level() > 0;
    }

    private void need(Expression.Stored value) {
        if (neededValues.add(keyless(value))) {
            need(source(value.scope().source(), identityOf(value).level()));
        }
    }

    private void need(SourcePlan source) {
        if (!neededSources.add(source)) {
            return;
        }
        String name = source.declared().name();
        if (source.level() > 0) {
            need(source(name, source.level() - 1));
            enrichment.columnsOf(name).stream()
                    .filter(value -> enrichment.levelOf(value) == source.level())
                    .forEach(this::need);
        } else if (!source.parents.isEmpty()) {
            source.parents.forEach(this::need);
        } else if (source.origin() instanceof Origin.Changes changes) {
            need(Planner.rowOf(changes));
        } else if (source.origin() instanceof Origin.Joined join) {
            JoinSide.of(name, join).forEach(side -> {
                side.inputs(this).forEach(input -> need(input.source()));
                side.lookups().values().forEach(this::need);
            });
        }
    }

    /** Adds the sources and timelines that are needed to the version's. */
    void build() {
        for (SourcePlan base : own.values()) {
            if (base.isBackfill() && base.live().index < 0) {
                append(base.live());
            }
            base.levels.stream().filter(neededSources::contains).forEach(this::append);
        }
        Map<TimelinePlan.Identity, List<Expression.Stored>> grouped = new TreeMap<>(StoredIds.TIMELINE_ORDER);
        enrichment.stored().stream()
                .filter(value -> neededValues.contains(keyless(value)))
                .forEach(value -> grouped.computeIfAbsent(identityOf(value), identity -> new ArrayList<>())
                        .add(value));
        grouped.forEach((identity, values) -> {
            TimelinePlan timeline = new TimelinePlan(
                    pieces, source(identity.scope().source(), identity.level()), identity, values, meanings);
            pieces.timelines.add(timeline);
            timeline.source().timelines.add(timeline);
            byIdentity.put(identity, timeline);
        });
        enrichment
                .stored()
                .forEach(value -> serving.put(
                        keyless(value),
                        taking(value, earliestFor(value, any -> true).orElseThrow())));
    }

    private void append(SourcePlan source) {
        source.index = pieces.sources.size();
        pieces.sources.add(source);
        built.add(source);
        source.parents.forEach(parent -> parent.children.add(source));
        if (source.isBackfill()) {
            source.live().backfills.add(source);
        }
    }

    /** Describes the sources that it has built. Call it once they have their triggers. */
    void noteSources() {
        for (SourcePlan source : built) {
            Stream<String> from = Stream.concat(
                    source.producers.stream().map(Trigger::piece),
                    (source.isBackfill() ? Stream.of(source.live()) : source.parents.stream()).map(SourcePlan::piece));
            pieces.note(
                    source.piece(),
                    source.isBackfill() ? Piece.Kind.BACKFILL : Piece.Kind.SOURCE,
                    source.name(),
                    from,
                    source.level() > 0 ? List.of() : UserCode.namesOf(source.name(), pipeline));
        }
    }

    /** The earliest has the longest history. */
    private Optional<TimelinePlan> earliestFor(Expression.Stored value, Predicate<TimelinePlan> wanted) {
        return pieces.timelines.stream()
                .filter(timeline -> pieces.isUsable(timeline.piece())
                        && wanted.test(timeline)
                        && timeline.serves(value, identityOf(value), meanings, pieces))
                .findFirst();
    }

    private TimelinePlan taking(Expression.Stored value, TimelinePlan timeline) {
        timeline.take(value, pieces);
        return timeline;
    }

    /** A declared source's events with the columns of a level, or of the highest below it. It may not have been built. */
    SourcePlan source(String name, int level) {
        return requireNonNull(own.get(name)).levels.stream()
                .filter(source -> source.level() <= level)
                .reduce((lower, higher) -> higher)
                .orElseThrow();
    }

    /** Where reads find a value. */
    TimelinePlan serving(Expression.Stored value) {
        return requireNonNull(serving.get(keyless(value)));
    }

    /** Where the levels and joins of this revision find it. */
    TimelinePlan own(Expression.Stored value) {
        return taking(value, requireNonNull(byIdentity.get(identityOf(value))));
    }

    /** Where a scorer or a publication of some events finds it. */
    Function<Expression.Stored, TimelinePlan> besides(SourcePlan events) {
        return value -> isOfLevel(value, events)
                ? taking(
                        value,
                        earliestFor(value, timeline -> timeline.source().declared() == events.declared())
                                .orElseThrow())
                : serving(value);
    }

    ColumnSpec columnOf(Expression.Field field) {
        return source(field.source(), 0).spec().columns().get(field.column());
    }

    private static Expression.Stored keyless(Expression.Stored value) {
        return new Expression.Stored(value.scope(), value.measure());
    }

    private synchronized TimelinePlan.Identity identityOf(Expression.Stored value) {
        return TimelinePlan.Identity.of(value, enrichment.timelineLevel(value));
    }
}
