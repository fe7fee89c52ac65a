package dev.freshet.engine.time;

import dev.freshet.planner.SourcePlan;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** The progress of all of one source's partitions, arranged so that no question about it takes a pass over them. */
public final class SourceProgress {
    /** In ascending order, each partition's time of being caught up, less the quiet period. */
    private final long[] quietBefore;

    /** The least watermark among the partitions up to each place in that order. */
    private final long[] leastWatermarks;

    private final long caughtUpAt;
    private final long greatestTime;
    private final long lastRouted;

    /** @param partitions at least one */
    public SourceProgress(SourcePlan source, List<Progress> partitions) {
        List<Progress> sorted = new ArrayList<>(partitions);
        sorted.sort(Comparator.comparingLong(Progress::caughtUpAt));
        quietBefore = new long[sorted.size()];
        leastWatermarks = new long[sorted.size()];
        long least = Long.MAX_VALUE;
        long greatest = Progress.NEVER;
        long routed = Progress.NEVER;
        for (int i = 0; i < sorted.size(); i++) {
            Progress progress = sorted.get(i);
            least = Math.min(least, progress.watermarkOf(source));
            greatest = Math.max(greatest, progress.greatestTimeOf(source));
            routed = Math.max(routed, progress.routedAt());
            quietBefore[i] = progress.caughtUpAt() - source.quietPeriod();
            leastWatermarks[i] = least;
        }
        caughtUpAt = sorted.get(0).caughtUpAt();
        greatestTime = greatest;
        lastRouted = routed;
    }

    /** The latest wall time at which all the partitions were caught up. */
    public long caughtUpAt() {
        return caughtUpAt;
    }

    long greatestTime() {
        return greatestTime;
    }

    long lastRouted() {
        return lastRouted;
    }

    long quietBefore() {
        return quietBefore[0];
    }

    /** The least watermark of the partitions that have not been caught up a whole quiet period after a wall time. */
    long leastWatermarkOfBusy(long routedAt) {
        int low = 0;
        int high = quietBefore.length;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (quietBefore[middle] <= routedAt) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low == 0 ? Long.MAX_VALUE : leastWatermarks[low - 1];
    }
}
