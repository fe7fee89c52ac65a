package dev.freshet.engine.time;

import dev.freshet.planner.SourcePlan;
import java.util.List;

/**
 * Says when a lookup may be answered, which is why a score waits: an earlier event may still be on its way in any
 * partition of a source that it reads. Each of those partitions must meet one of two conditions.
 *
 * <ul>
 *   <li>Its watermark, which is its greatest event time less the source's grace, is past the lookup's time.
 *   <li>It had nothing left to read a whole quiet period after the lookup's event was routed.
 * </ul>
 *
 * <p>Silence meets neither, so a slow or paused partition delays scores and does not change them, unless
 * the scorer has a time-out.
 */
public final class ReleaseRule {
    private final List<SourceProgress> sources;

    public ReleaseRule(List<SourceProgress> sources) {
        this.sources = sources;
    }

    /** How long after its routing a lookup waits on these sources at most, once they are caught up. */
    public static long longestQuietPeriod(List<SourcePlan> sources) {
        return sources.stream().mapToLong(SourcePlan::quietPeriod).reduce(SourcePlan.LEAST_QUIET_PERIOD, Math::max);
    }

    /** Lookups that were routed at this wall time are released if their event time is less than the result. */
    public long releasesBefore(long routedAt) {
        long bound = Long.MAX_VALUE;
        for (SourceProgress source : sources) {
            bound = Math.min(bound, source.leastWatermarkOfBusy(routedAt));
        }
        return bound;
    }

    /** Every partition meets the second condition for events that were routed before this wall time. */
    public long quietBefore() {
        return sources.stream().mapToLong(SourceProgress::quietBefore).min().orElseThrow();
    }
}
