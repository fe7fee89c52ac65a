package dev.freshet.engine.progress;

import dev.freshet.engine.time.Progress;
import dev.freshet.engine.time.ProgressTable;
import dev.freshet.engine.time.ReleaseRule;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.engine.time.SourceTopics;
import dev.freshet.planner.Trigger;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;

/**
 * Follows frontiers through one trigger: until keep has answered their lookups, and then until score has taken the
 * answers. That tells a token's holder that its events are scored, and gives the progress of the source that the
 * trigger makes.
 */
final class TriggerTracker {
    /**
     * @param table it has fired for every event within this
     * @param arrived what the watermark comes from. Its times of routing go with the watermark: with earlier ones,
     *     other sources would seem to have been quiet since
     * @param watermark it produces no more events before this time, late ones aside
     * @param overdue the time of its earliest timer, or the greatest long
     */
    private record Fired(ProgressTable table, ProgressTable arrived, long watermark, long overdue) {}

    private final Trigger trigger;
    private final int partitions;
    private final OffsetQueue<ProgressTable> answering;
    private final OffsetQueue<Fired> scoring;
    private volatile Fired finished =
            new Fired(ProgressTable.EMPTY, ProgressTable.EMPTY, Progress.NEVER, Long.MAX_VALUE);

    TriggerTracker(Trigger trigger, int partitions) {
        this.trigger = trigger;
        this.partitions = partitions;
        answering = new OffsetQueue<>(partitions);
        scoring = new OffsetQueue<>(partitions);
    }

    /** Moves on, given the newest frontier whose envelopes every keep partition has taken. */
    void advance(OffsetQueue.Item<Frontier> arrived, ReportSum sum) {
        answering.add(arrived.value().table(), arrived.offsets());
        ProgressTable answered =
                answering.pass(partition -> answeredBy(sum, partition).below());
        long earliest = IntStream.range(0, partitions)
                .mapToLong(partition -> answeredBy(sum, partition).earliest())
                .min()
                .orElseThrow();
        scoring.add(
                new Fired(
                        Objects.requireNonNullElse(answered, ProgressTable.EMPTY),
                        arrived.value().table(),
                        Math.min(arrived.value().of(trigger).time(), earliest),
                        trigger.isTimed() ? earliest : Long.MAX_VALUE),
                sum.sentTo(Hop.SCORE));
        finished = Objects.requireNonNullElse(scoring.pass(sum.readBy(Hop.SCORE)), finished);
    }

    private Report.Answered answeredBy(ReportSum sum, int partition) {
        // The partition's last owner may not have known the trigger.
        List<Report.Answered> all = sum.keptBy(partition).byTrigger();
        return trigger.index() < all.size() ? all.get(trigger.index()) : new Report.Answered(0, Progress.NEVER);
    }

    /** The events whose results are all committed, but for those whose time is still to come. It is for any thread. */
    ProgressTable finished() {
        return finished.table();
    }

    /** Moves the mirrors of the source that the trigger makes, and tells whether any has moved. */
    boolean mirrorInto(Map<SourcePartition, Progress> mirrors, SourceTopics topics, Watermarks watermarks) {
        if (trigger.target() == null) {
            return false;
        }
        Fired fired = finished;
        // A timer fires up to two waits after its sources were caught up past its time.
        long behind = trigger.isTimed() ? 2 * ReleaseRule.longestQuietPeriod(trigger.awaitedSources()) : 0;
        // Until then the offsets say nothing of what it has made.
        ProgressTable table = watermarks.hasHistory(trigger, fired.table()) ? fired.table() : ProgressTable.EMPTY;
        boolean moved = false;
        for (SourcePartition partition : topics.progressPartitionsOf(trigger)) {
            Progress sent = table.of(partition);
            SourcePartition mirror = partition.mirrorIn(trigger);
            Progress before = mirrors.getOrDefault(mirror, Progress.SILENT);
            // Events that come steadily behind the clock leave timers overdue, whose pairs are still to be made.
            long caughtUpAt = Math.min(sent.caughtUpAt() - behind, fired.overdue());
            Progress after = before.advancedBy(new Progress(
                    sent.topicId(),
                    sent.nextOffset(),
                    fired.watermark(),
                    fired.arrived().of(partition).routedAt(),
                    caughtUpAt,
                    sent.firstTime()));
            mirrors.put(mirror, after);
            moved |= !after.equals(before);
        }
        return moved;
    }
}
