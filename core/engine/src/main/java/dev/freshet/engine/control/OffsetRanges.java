package dev.freshet.engine.control;

import org.jspecify.annotations.Nullable;

/**
 * One partition's part of a {@link TopicAssignment}.
 *
 * @param handovers the offsets at which the version starts and stops being the publisher, alternately
 * @param scoredFrom those below were there before the deployment
 * @param readFrom those below come from the archive
 * @param ofArchive if the partition is an archive's, the offsets of the original topic below which its records count
 * @param starts the offset at which each revision after the first has started
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record OffsetRanges(
        long[] handovers,
        long scoredFrom,
        long readFrom,
        boolean archived,
        @Nullable Offsets ofArchive,
        long[] starts) {
    public static final OffsetRanges ALL = new OffsetRanges(new long[] {0}, 0, 0, false, null, new long[0]);

    public boolean publishes(long offset) {
        return offset >= scoredFrom && owns(offset);
    }

    public boolean archives(long offset) {
        return archived && owns(offset);
    }

    /** The last revision whose pieces route feeds with a record. */
    public int revisionAt(long offset) {
        int revision = starts.length;
        while (revision > 0 && offset < starts[revision - 1]) {
            revision--;
        }
        return revision;
    }

    public boolean isArchive() {
        return ofArchive != null;
    }

    /** Those of an earlier topic of the same name are nowhere else. */
    public boolean takesFromArchive(long topicId, int partition, long offset) {
        return ofArchive != null && (topicId != ofArchive.topicId() || offset < ofArchive.of(topicId, partition));
    }

    private boolean owns(long offset) {
        int passed = 0;
        while (passed < handovers.length && handovers[passed] <= offset) {
            passed++;
        }
        return passed % 2 == 1;
    }
}
