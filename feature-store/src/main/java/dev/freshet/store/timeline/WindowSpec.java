package dev.freshet.store.timeline;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Which rows a window holds at the time of a read. Durations are in milliseconds.
 *
 * @param size for a session, its gap
 * @param hop between the ends of fixed windows
 * @param zone whose midnights are those ends; null to count from 1970 in UTC
 * @param completed whether to take the last fixed window that has ended, and not the one that ends next
 * @param withoutOwn whether to leave out the event that is being scored
 * @param most how many of its newest rows it takes, the scored one among them; 0 for all
 */
public record WindowSpec(
        Shape shape,
        long size,
        long delay,
        long hop,
        @Nullable ZoneId zone,
        boolean completed,
        boolean withoutOwn,
        int most) {
    public static final long DAY = Duration.ofDays(1).toMillis();
    public static final WindowSpec LIFETIME = new WindowSpec(Shape.LIFETIME, 0, 0, 0, null, false, false);

    /** Calendar windows count from a Monday, so that those of seven days are weeks. */
    private static final long FIRST_MONDAY = LocalDate.of(1970, 1, 5).toEpochDay();

    /** The kinds of window. */
    public enum Shape {
        SLIDING,
        FIXED,
        SESSION,
        LIFETIME
    }

    /** One that takes any number of rows. */
    public WindowSpec(
            Shape shape,
            long size,
            long delay,
            long hop,
            @Nullable ZoneId zone,
            boolean completed,
            boolean withoutOwn) {
        this(shape, size, delay, hop, zone, completed, withoutOwn, 0);
    }

    /** The rows with {@code t - delay - size < time <= t - delay}. */
    public static WindowSpec sliding(long size, long delay) {
        return new WindowSpec(Shape.SLIDING, size, delay, 0, null, false, false);
    }

    /** The time of the last rows that a read at some time takes. */
    public long through(long time) {
        return completed ? beforeEndAfter(time, hop) - 1 : time - delay;
    }

    /** The time before the first rows of the window that goes through some time. A session's depends on its rows. */
    public long after(long through) {
        return switch (shape) {
            case SLIDING -> through - size;
            case FIXED -> beforeEndAfter(through, size) - 1;
            case SESSION, LIFETIME -> Long.MIN_VALUE;
        };
    }

    /** Whether the window of a read at some time begins before another time. A lifetime has no beginning. */
    public boolean beginsBefore(long time, long start) {
        return shape != Shape.LIFETIME
                && time - reach() < start
                && (shape == Shape.SESSION ? time - size : after(through(time))) + 1 < start;
    }

    /** Whether the window at a later time still holds an event. */
    public boolean holds(long event, long later) {
        return shape == Shape.SESSION ? later - event < size : event > after(later);
    }

    /** Whether the window at a later time has lost at most a hundredth of its span. */
    public boolean hasBarelyMoved(long time, long later) {
        return later >= time
                && most == 0
                && switch (shape) {
                    case SLIDING, SESSION -> later - time <= size / 100;
                    case FIXED, LIFETIME -> after(through(later)) == after(through(time));
                };
    }

    /**
     * The last millisecond of each fixed window that holds an event, or of its session unless another event follows.
     */
    public LongStream closings(long event) {
        return shape == Shape.SESSION
                ? LongStream.of(event + size - 1)
                : LongStream.iterate(endAfter(event), end -> after(end - 1) < event, this::endAfter)
                        .map(end -> end - 1);
    }

    /** How far before the time of a read it needs single rows. */
    public long reach() {
        return size + lag();
    }

    /** How far before the time of a read it may end. */
    public long lag() {
        return delay + (completed ? hop : 0) + (zone == null ? 0 : DAY);
    }

    private long endAfter(long time) {
        return beforeEndAfter(time, 0);
    }

    /** The time some whole hops before the first end of a fixed window that follows another time. */
    private long beforeEndAfter(long time, long by) {
        if (zone == null) {
            return time - Math.floorMod(time, hop) + hop - by;
        }
        long day = LocalDate.ofInstant(Instant.ofEpochMilli(time), zone).toEpochDay();
        long end = day - Math.floorMod(day - FIRST_MONDAY, hop / DAY) + hop / DAY;
        // Where clocks go back across midnight, a time can lie past the first start of the next day.
        while (midnight(end, zone) <= time) {
            end += hop / DAY;
        }
        // Counted from the day and not from its midnight, which a skipped day shares with the next.
        return midnight(end - by / DAY, zone);
    }

    private static long midnight(long epochDay, ZoneId zone) {
        return LocalDate.ofEpochDay(epochDay).atStartOfDay(zone).toInstant().toEpochMilli();
    }

    public ByteWriter writeTo(ByteWriter out) {
        return out.writeString(shape.name())
                .writeUnsigned(size)
                .writeUnsigned(delay)
                .writeUnsigned(hop)
                .writeString(zone == null ? "" : zone.getId())
                .writeBoolean(completed)
                .writeBoolean(withoutOwn)
                .writeUnsigned(most);
    }

    public static WindowSpec read(ByteReader in) {
        return new WindowSpec(
                Shape.valueOf(in.readString()),
                in.readUnsigned(),
                in.readUnsigned(),
                in.readUnsigned(),
                zoneOf(in.readString()),
                in.readBoolean(),
                in.readBoolean(),
                in.readCount());
    }

    private static @Nullable ZoneId zoneOf(String id) {
        return id.isEmpty() ? null : ZoneId.of(id);
    }
}
