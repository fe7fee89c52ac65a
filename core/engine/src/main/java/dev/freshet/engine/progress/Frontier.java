package dev.freshet.engine.progress;

import dev.freshet.engine.time.ProgressTable;
import dev.freshet.engine.time.Watermark;
import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.Trigger;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * How far every source partition had come at one place in the progress log, with the watermarks that follow. A stage
 * may rely on it once it has taken every envelope that these events caused. An instance's stages share each one, on any
 * thread.
 */
public final class Frontier {
    private final long number;
    private final long position;
    private final long caughtUpAt;
    private final ProgressTable table;
    private final List<Source> sources;
    private final List<Watermark.Reading> triggers;
    private final Function<Frontier, Coverage> coverages;
    private volatile @Nullable Coverage coverage;

    /**
     * One source's part.
     *
     * @param watermark the time before which it is settled
     * @param horizon the earliest instant that can be read
     * @param caughtUpAt the latest wall time at which all its partitions were caught up
     * @param inboxCaughtUpAt the same for its inbox alone
     */
    public record Source(long watermark, long horizon, long caughtUpAt, long inboxCaughtUpAt) {}

    Frontier(
            long number,
            long position,
            long caughtUpAt,
            ProgressTable table,
            List<Source> sources,
            List<Watermark.Reading> triggers,
            Function<Frontier, Coverage> coverages) {
        this.number = number;
        this.position = position;
        this.caughtUpAt = caughtUpAt;
        this.table = table;
        this.sources = sources;
        this.triggers = triggers;
        this.coverages = coverages;
    }

    /** False for the one that stands for knowing nothing. */
    public boolean hasBegun() {
        return number > 0;
    }

    Frontier orNewer(@Nullable Frontier other) {
        return other != null && other.number > number ? other : this;
    }

    /** The offset in the progress log below which it sums up every entry. */
    long position() {
        return position;
    }

    public ProgressTable table() {
        return table;
    }

    public Source of(SourcePlan source) {
        return of(source.index());
    }

    public Source of(int source) {
        return sources.get(source);
    }

    public Watermark.Reading of(Trigger trigger) {
        return triggers.get(trigger.index());
    }

    /** Whether a source in use that reads topics was last caught up before a wall time. A backfill does not count. */
    public boolean isBehind(long time) {
        return caughtUpAt < time;
    }

    public Coverage coverage() {
        Coverage known = coverage;
        if (known == null) {
            known = coverages.apply(this);
            coverage = known;
        }
        return known;
    }
}
