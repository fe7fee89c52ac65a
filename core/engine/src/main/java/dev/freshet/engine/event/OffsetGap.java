package dev.freshet.engine.event;

import dev.freshet.engine.time.SourcePartition;
import dev.freshet.engine.time.SourceTopics;
import org.jspecify.annotations.Nullable;

/**
 * A place where a source partition does not continue what has been read of it.
 *
 * @param offset the first that is affected
 * @param firstNew records from this offset on have not been counted
 */
public record OffsetGap(SourcePartition partition, long offset, long firstNew, String detail) {
    /** What a reset means, if anything, where all below {@code seen} has been counted. */
    public static @Nullable OffsetGap at(OffsetReset reset, SourcePartition partition, long topicId, long seen) {
        long from = reset.from();
        long to = reset.to();
        return switch (reset.cause()) {
            case DELETED -> deleted(partition, from, to, seen);
            case DIVERGED ->
                new OffsetGap(
                        partition,
                        to,
                        to,
                        range(partition, to, from) + " were truncated after they had been counted. Their events stand,"
                                + " and those that take their offsets count too; any that came after them are lost");
            case SHORTENED -> shortened(partition, from, to);
            case UNREAD -> {
                if (reset.end() < seen) {
                    yield topicId == SourceTopics.NO_ID
                            ? madeAgain(partition, seen)
                            : shortened(partition, seen, reset.end());
                }
                if (0 < seen && seen < to) {
                    // The brokers have forgotten the committed offset, as after a stop of a week.
                    yield deleted(partition, seen, to, seen);
                }
                yield topicId != SourceTopics.NO_ID || seen <= to
                        ? null
                        : new OffsetGap(
                                partition,
                                to,
                                seen,
                                range(partition, to, seen) + " are skipped, since those offsets have been counted."
                                        + " The brokers give no topic id: if the topic was made again, load their events");
            }
        };
    }

    private static OffsetGap deleted(SourcePartition partition, long from, long to, long seen) {
        return new OffsetGap(
                partition,
                from,
                seen,
                range(partition, from, to)
                        + " were deleted before they had been counted, so windows may lack their events");
    }

    public static OffsetGap madeAgain(SourcePartition partition, long seen) {
        return new OffsetGap(
                partition,
                seen,
                0,
                "the topic of " + partition + " was made again, and is read from its start. If the earlier one had"
                        + " records from offset " + seen + " on, windows lack their events");
    }

    private static OffsetGap shortened(SourcePartition partition, long seen, long end) {
        return new OffsetGap(
                partition,
                end,
                end,
                "the log of " + partition + " was truncated or made again after it had been read up to offset " + seen
                        + ". It is read on from offset " + end + ", so windows lack any new events below that");
    }

    private static String range(SourcePartition partition, long from, long to) {
        return "offsets " + from + " to " + (to - 1) + " of " + partition;
    }

    public byte[] toLetter(String source, long now) {
        return new DeadLetter(source, DeadLetter.Reason.DELETED, detail, 0)
                .toJson(now, out -> DeadLetter.writeOrigin(out, partition, offset));
    }
}
