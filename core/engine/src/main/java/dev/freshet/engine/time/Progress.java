package dev.freshet.engine.time;

import dev.freshet.planner.SourcePlan;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;

/**
 * How far one source partition has been routed. Times are epoch milliseconds.
 *
 * @param topicId tells a topic from an earlier one of the same name, whose offsets mean nothing for it
 * @param nextOffset every record below it has been routed
 * @param eventTime the greatest event time, capped at the wall clock; a {@linkplain SourcePartition mirror} stores its
 *     trigger's watermark here. Read it through {@link #watermarkOf} or {@link #greatestTimeOf}
 * @param routedAt the wall time at which the last event was routed
 * @param caughtUpAt every record that the partition had at this wall time has been routed
 * @param firstTime the least event time, or the greatest long
 */
public record Progress(long topicId, long nextOffset, long eventTime, long routedAt, long caughtUpAt, long firstTime) {
    /** Minus infinity: before every time, with room to subtract durations from it. */
    public static final long NEVER = Long.MIN_VALUE / 2;

    /** That of a partition that has said nothing. */
    public static final Progress SILENT = new Progress(0, 0, NEVER, NEVER, NEVER, Long.MAX_VALUE);

    /** The time before which this partition of a source is expected to have no more events. */
    public long watermarkOf(SourcePlan source) {
        return source.isMadeByTriggers() ? eventTime : eventTime - source.grace();
    }

    /** The greatest time that this partition of a source has reached. */
    public long greatestTimeOf(SourcePlan source) {
        return source.isMadeByTriggers() ? eventTime - 1 : eventTime;
    }

    /** This, after a newer report. A route that restarts forgets what it has said, so no part moves back. */
    public Progress advancedBy(Progress newer) {
        return new Progress(
                newer.topicId,
                newer.topicId == topicId ? Math.max(nextOffset, newer.nextOffset) : newer.nextOffset,
                Math.max(eventTime, newer.eventTime),
                Math.max(routedAt, newer.routedAt),
                Math.max(caughtUpAt, newer.caughtUpAt),
                Math.min(firstTime, newer.firstTime));
    }

    public Progress withNextOffset(long offset) {
        return new Progress(topicId, offset, eventTime, routedAt, caughtUpAt, firstTime);
    }

    /** This, known to have been caught up at a wall time too. */
    public Progress alsoCaughtUpAt(long time) {
        return new Progress(topicId, nextOffset, eventTime, routedAt, Math.max(caughtUpAt, time), firstTime);
    }

    public void writeTo(ByteWriter out) {
        out.writeLong(topicId)
                .writeUnsigned(nextOffset)
                .writeLong(eventTime)
                .writeLong(routedAt)
                .writeLong(caughtUpAt)
                .writeLong(firstTime);
    }

    public static Progress read(ByteReader in) {
        return new Progress(
                in.readLong(), in.readUnsigned(), in.readLong(), in.readLong(), in.readLong(), in.readLong());
    }
}
