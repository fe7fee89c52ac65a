package dev.freshet.engine.admit;

import dev.freshet.engine.progress.Frontier;
import dev.freshet.engine.stage.Stage;
import dev.freshet.engine.time.Progress;
import dev.freshet.planner.Plan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.Trigger;
import dev.freshet.store.value.ByteWriter;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One admit partition's watermarks and horizons. They follow the newest {@link Frontier} that holds for it, and are
 * stored, so that they never go back on an instance that knows less.
 */
final class AdmitWatermarks {
    private final Plan plan;
    private final long[] horizons;
    private final long[] ofTriggers;
    private Frontier frontier;

    /** Starts from what {@link #writeTo} wrote, or from nothing. */
    AdmitWatermarks(Plan plan, Frontier frontier, Stage.@Nullable Saved saved) {
        this(
                plan,
                frontier,
                saved == null ? List.of() : saved.perSource(plan, saved.in()::readLong, Progress.NEVER),
                saved);
    }

    /** The same, given the horizons that it begins with. */
    AdmitWatermarks(Plan plan, Frontier frontier, List<Long> horizons, Stage.@Nullable Saved saved) {
        this.plan = plan;
        this.frontier = frontier;
        this.horizons = fitted(horizons, plan.sources().size());
        ofTriggers = fitted(
                saved == null
                        ? List.of()
                        : Stream.generate(saved.in()::readLong)
                                .limit(saved.triggersIn(plan))
                                .toList(),
                plan.triggers().size());
    }

    private static long[] fitted(List<Long> times, int count) {
        return Stage.Saved.fitted(times, count, Progress.NEVER).stream()
                .mapToLong(Long::longValue)
                .toArray();
    }

    void advance(Frontier next) {
        frontier = next;
        Arrays.setAll(
                horizons, source -> Math.max(horizons[source], next.of(source).horizon()));
        Arrays.setAll(
                ofTriggers,
                trigger -> Math.max(
                        ofTriggers[trigger],
                        next.of(plan.triggers().get(trigger)).time()));
    }

    /** The time before which a source is settled. */
    long watermarkOf(SourcePlan source) {
        return frontier.of(source).watermark();
    }

    long horizonOf(SourcePlan source) {
        return horizons[source.index()];
    }

    /** The earliest time for which the trigger's features are still whole. */
    long horizonOf(Trigger trigger) {
        long latest = Progress.NEVER;
        for (SourcePlan source : trigger.awaitedSources()) {
            latest = Math.max(latest, horizonOf(source));
        }
        return latest;
    }

    /** Whether a lookup for this time could already have been released. */
    boolean isLate(Trigger trigger, long time) {
        return time < ofTriggers[trigger.index()];
    }

    void writeTo(ByteWriter out) {
        Arrays.stream(horizons).forEach(out::writeLong);
        Arrays.stream(ofTriggers).forEach(out::writeLong);
    }
}
