package dev.freshet.engine.admit;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.control.InForce;
import dev.freshet.engine.event.RoutedEvent;
import dev.freshet.engine.progress.Frontier;
import dev.freshet.engine.stage.Stage;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.time.Progress;
import dev.freshet.planner.Plan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.store.state.OrderedStore;
import dev.freshet.store.value.ByteWriter;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One admit partition's {@link Deduplicator}s. A source that reads topics has one for good. Its backfill has another until it is
 * whole, since an event may then reach it both from route and from below the cut.
 */
final class SeenEvents {
    private final StageContext context;
    private final AdmitWatermarks watermarks;
    private final Map<SourcePlan, Deduplicator> deduplicators = new LinkedHashMap<>();
    private final Set<SourcePlan> cleared = new HashSet<>();

    /** By source, the time before which ids may have been forgotten. */
    private final long[] rememberedFrom;

    SeenEvents(StageContext context, OrderedStore store, AdmitWatermarks watermarks, Stage.@Nullable Saved saved) {
        this.context = context;
        this.watermarks = watermarks;
        Plan plan = context.plan();
        long cacheBytes =
                context.limits().cacheBytes() / 2 / plan.topicSources().size();
        plan.sources().stream()
                .filter(SourcePlan::readsTopics)
                .forEach(source -> deduplicators.put(
                        source, new Deduplicator(store, source, source.isBackfill() ? cacheBytes / 4 : cacheBytes)));
        rememberedFrom = (saved == null || saved.format() == 1
                        ? plan.sources().stream().map(watermarks::horizonOf)
                        : saved.perSource(plan, saved.in()::readLong, Progress.NEVER).stream())
                .mapToLong(Long::longValue)
                .toArray();
    }

    Deduplicator of(SourcePlan source) {
        return requireNonNull(deduplicators.get(source));
    }

    /** Remembers an event for a backfill, and tells whether that has not had it. */
    boolean isNewTo(SourcePlan backfill, RoutedEvent event) {
        return of(backfill).add(event.time(), event.tie(), event.cells()) == Deduplicator.Verdict.NEW;
    }

    /** Whether an event from below the cut counts. Where the live source still knows how it judged the event, that stands. */
    boolean admitsOld(RoutedEvent event) {
        SourcePlan live = event.source().live();
        Deduplicator.Verdict verdict = of(live).check(event.time(), event.tie(), event.cells());
        if (verdict == Deduplicator.Verdict.NEW) {
            // A later source has not read below its cut, and a clock gives another time now.
            if (live.revision() == 0 && !live.spec().timedByClock() && event.time() >= rememberedFrom[live.index()]) {
                return false;
            } else if (event.time() >= keptFrom(live)) {
                var unused = isNewTo(live, event);
            }
        }
        return verdict != Deduplicator.Verdict.CONFLICT && isNewTo(event.source(), event);
    }

    /** The earliest time whose events' ids are remembered, which is the earliest that a window can still see. */
    long keptFrom(SourcePlan source) {
        return source.retention().deduplicatesForever()
                ? Progress.NEVER
                : watermarks.horizonOf(source) - Math.max(0, source.retention().reach() - 1);
    }

    /** Ids are forgotten also in a partition that gets no more events. */
    boolean hasWork(Frontier frontier, InForce inForce) {
        return deduplicators.keySet().stream()
                .anyMatch(source -> isNeedless(source, inForce)
                        ? !cleared.contains(source)
                        : !source.retention().deduplicatesForever()
                                && frontier.of(source).horizon() - watermarks.horizonOf(source)
                                        > Math.max(
                                                (source.retention().reach()
                                                                + source.retention()
                                                                        .history())
                                                        / 4,
                                                SourcePlan.LEAST_QUIET_PERIOD));
    }

    private boolean isNeedless(SourcePlan source, InForce inForce) {
        return inForce.isGone(source, context.clock()) || (source.isBackfill() && inForce.isWhole(source));
    }

    void save(InForce inForce, ByteWriter out) {
        deduplicators.forEach((source, deduplicator) -> {
            if (cleared.contains(source)) {
                return;
            }
            if (isNeedless(source, inForce)) {
                deduplicator.shrink();
                if (deduplicator.isEmpty()) {
                    cleared.add(source);
                }
            }
            deduplicator.flush(keptFrom(source));
            rememberedFrom[source.index()] = Math.max(rememberedFrom[source.index()], keptFrom(source));
        });
        Arrays.stream(rememberedFrom).forEach(out::writeLong);
    }
}
