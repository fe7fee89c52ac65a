package dev.freshet.engine.keep;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.message.Firing;
import dev.freshet.engine.message.LookupRequest;
import dev.freshet.engine.time.Progress;
import dev.freshet.engine.time.Watermark;
import dev.freshet.planner.Action;
import dev.freshet.planner.StoredIds;
import dev.freshet.planner.Trigger;
import dev.freshet.store.state.KeySpace;
import dev.freshet.store.state.OrderedStore;
import dev.freshet.store.state.PagedMap;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * One timed trigger's lookups in one keep partition. They fire in the order of their times, and one that is set twice
 * fires once.
 *
 * <p>A timer fires when the watermark passes it. If the sources go quiet, it fires once the wall clock has passed it by
 * their grace. That closes only the times of the timers that fired, so old events can be loaded in several parts.
 */
final class Timers {
    /** In place of the sequence number of a timer that no token waits for, since its time is still to come. */
    private static final long UNAWAITED = -1;

    private final Trigger trigger;
    private final AnsweredOffset answered;
    private final PagedMap queue;
    private final @Nullable SessionFinder sessions;
    /** Results for all earlier times are out, or in the queue. */
    private long closed = Progress.NEVER;

    private long lastRouted = Progress.NEVER;
    private long missed;

    Timers(
            OrderedStore store,
            RecordReader timelines,
            Trigger trigger,
            AnsweredOffset answered,
            long cacheBytes,
            @Nullable ByteReader saved) {
        this.trigger = trigger;
        this.answered = answered;
        sessions = SessionFinder.of(trigger, timelines);
        queue = new PagedMap(
                store, KeySpace.TIMERS.key().writeInt(StoredIds.of(trigger)).toBytes(), cacheBytes);
        if (saved != null) {
            closed = saved.readLong();
            lastRouted = saved.readLong();
            missed = saved.readUnsigned();
        }
    }

    /** Sets a timer. No time before the horizon can be read. */
    void add(LookupRequest request, long horizon) {
        Firing firing = request.firing();
        lastRouted = Math.max(lastRouted, request.routedAt());
        long open = Math.max(closed, horizon);
        if (sessions != null && sessions.eventOf(firing) < open) {
            addLate(sessions, request, open, horizon);
        } else if (firing.time() >= open) {
            set(request, firing.time(), firing.late());
        } else if (!isSet(request, firing.time())) {
            if (!(trigger.action() instanceof Action.PublishKey publish)) {
                set(request, firing.time(), true);
            } else if (publish.closing() != null) {
                missed++;
            } else if (!isSet(request, open)) {
                // A key's last update must be its newest, so a late event brings an update as of now.
                set(request, open, true);
            }
        }
    }

    /** A late event counts if its session is still to be published, or if it prolongs one whose rows are all kept. */
    private void addLate(SessionFinder sessions, LookupRequest request, long open, long horizon) {
        long event = sessions.eventOf(request.firing());
        long closing = sessions.closingOf(request.key(), event);
        SessionFinder.Effect effect = sessions.effectOf(request.key(), event);
        if (closing >= open
                || isSet(request, closing)
                || (effect == SessionFinder.Effect.PROLONGS && request.firing().time() >= horizon)) {
            set(request, closing, effect != SessionFinder.Effect.NONE);
        } else {
            missed++;
        }
    }

    private boolean isSet(LookupRequest request, long time) {
        return queue.contains(keyOf(time, request));
    }

    /** Sets a request's timer for some time. If that is set already, it can only become late. */
    private void set(LookupRequest request, long time, boolean late) {
        byte[] key = keyOf(time, request);
        byte[] before = late ? queue.remove(key) : null;
        if (!queue.contains(key)) {
            long sequence = before != null
                    ? new ByteReader(before).readSigned()
                    : time <= request.routedAt() ? answered.arrived() : UNAWAITED;
            Firing timed = Firing.timed(trigger.index(), time, request.firing().tie(), late);
            queue.putIfAbsent(
                    key,
                    new LookupRequest(timed, request.routedAt(), request.lookup(), request.key(), request.carried())
                            .writeFields(new ByteWriter(64).writeSigned(sequence))
                            .toBytes());
        }
    }

    void checkLate(long time) {
        missed += time < closed ? 1 : 0;
    }

    /** Whether {@link #release} would fire any. */
    boolean isDue(Watermark.Reading watermark) {
        return earliestTime() < Math.max(firesBefore(watermark), closed);
    }

    private long firesBefore(Watermark.Reading watermark) {
        long quietBefore = watermark.rule().quietBefore();
        boolean quiet = quietBefore > Math.max(lastRouted, watermark.lastRouted());
        return Math.max(watermark.time(), quiet ? quietBefore : Progress.NEVER);
    }

    void release(Watermark.Reading watermark, IntPredicate room, Consumer<LookupRequest> receiver) {
        long bound = firesBefore(watermark);
        closed = Math.max(closed, watermark.time());
        for (int released = 0; room.test(released) && earliestTime() < Math.max(bound, closed); released++) {
            ByteReader in = new ByteReader(
                    requireNonNull(queue.remove(requireNonNull(queue.first()).key())));
            long sequence = in.readSigned();
            LookupRequest request = LookupRequest.readFields(in);
            closed = Math.max(closed, request.firing().time() + 1);
            if (sessions != null && request.firing().late()) {
                // If the session has gone on since, it is the result at its new end that is late.
                long closing = sessions.closingOf(request.key(), sessions.eventOf(request.firing()));
                if (closing > request.firing().time()) {
                    set(request, closing, true);
                }
            }
            receiver.accept(request);
            if (sequence != UNAWAITED) {
                answered.left(sequence);
            }
        }
    }

    long earliestTime() {
        return WaitingLookups.firstTime(queue);
    }

    /** How many events came after a result that should have had them. */
    long missed() {
        return missed;
    }

    void save(ByteWriter out) {
        queue.flush();
        out.writeLong(closed).writeLong(lastRouted).writeUnsigned(missed);
    }

    private static byte[] keyOf(long time, LookupRequest request) {
        byte[] tie = request.firing().tie();
        return new ByteWriter(Long.BYTES + tie.length)
                .writeOrderedLong(time)
                .writeRaw(tie)
                .toBytes();
    }
}
