package dev.freshet.engine.control;

import dev.freshet.engine.time.Progress;
import dev.freshet.engine.time.ProgressTable;
import dev.freshet.engine.time.SourcePartition;

/**
 * One partition that a revision's backfill reads: of a source's topic, or of that topic's archive.
 *
 * @param original the partition of the source's topic
 * @param cutAt the wall time of the revision's cut
 */
public record BackfillPart(int revision, SourcePartition original, Cut.Topic topic, long cutAt, boolean ofArchive) {
    /** The one that is read. */
    public SourcePartition partition() {
        return ofArchive ? new SourcePartition(topic.archive(), original.partition()) : original;
    }

    public long topicId() {
        return topic.ends().topicId();
    }

    /** The first offset that is wanted of that. */
    public long from() {
        return ofArchive ? 0 : topic.archivedBelow().of(topicId(), original.partition());
    }

    /** The offset after the last that is wanted of the original. */
    public long below() {
        return (ofArchive ? topic.archivedBelow() : topic.ends()).of(topicId(), original.partition());
    }

    /** Under this name the progress log has how far it has been read. It counts as caught up once it is done. */
    public SourcePartition progress() {
        return partition().inBackfill(revision);
    }

    /** Under this one, as its event time, the time before which it has lost or left out events. */
    public SourcePartition loss() {
        return new SourcePartition("loss of " + progress().topic(), original.partition());
    }

    /** About how many records it has. Markers of transactions, and what compaction has removed, count too. */
    public long size() {
        return Math.max(0, below() - first());
    }

    /** About how many of those have come through. */
    public long readIn(ProgressTable table) {
        return isDoneIn(table)
                ? size()
                : Math.max(0, Math.min(size(), table.of(progress()).nextOffset() - first()));
    }

    private long first() {
        return ofArchive ? 0 : Math.max(from(), topic.starts().of(topicId(), original.partition()));
    }

    public boolean isDoneIn(ProgressTable table) {
        return table.of(progress()).caughtUpAt() > Progress.NEVER;
    }
}
