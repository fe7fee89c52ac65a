package dev.freshet.engine.admit;

import dev.freshet.engine.progress.Frontier;
import dev.freshet.engine.time.Progress;
import dev.freshet.planner.Plan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.Trigger;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import java.util.Arrays;
import java.util.List;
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
    AdmitWatermarks(Plan plan, Frontier frontier, @Nullable ByteReader saved) {
        this(
                plan,
                frontier,
                plan.sources().stream()
                        .map(source -> saved == null ? Progress.NEVER : saved.readLong())
                        .toList(),
                saved);
    }

    /** The same, given the horizons that it begins with. */
    AdmitWatermarks(Plan plan, Frontier frontier, List<Long> horizons, @Nullable ByteReader saved) {
        this.plan = plan;
        this.frontier = frontier;
        this.horizons = horizons.stream().mapToLong(Long::longValue).toArray();
        ofTriggers = plan.triggers().stream()
                .mapToLong(trigger -> saved == null ? Progress.NEVER : saved.readLong())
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
