package dev.freshet.engine.keep;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.message.LookupRequest;
import dev.freshet.engine.time.ReleaseRule;
import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.StoredIds;
import dev.freshet.planner.Trigger;
import dev.freshet.store.state.Entry;
import dev.freshet.store.state.KeySpace;
import dev.freshet.store.state.OrderedStore;
import dev.freshet.store.state.PagedMap;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One trigger's lookups that wait in one keep partition.
 *
 * <p>Most wait in the order of event time, and leave from the front as progress passes them. Late ones and those dated
 * ahead of the clock wait in the order of arrival instead: a steady trickle of late ones would otherwise hold the front
 * for ever, and one dated ahead would wait until the clock reached it. Where the wait is bounded,
 * the others are listed by arrival too, since a backlog keeps putting newer ones in front of those that are overdue.
 */
final class WaitingLookups {
    /** Takes a released lookup. */
    interface Receiver {
        void release(long sequence, LookupRequest request, boolean timedOut);
    }

    private record Waiting(long sequence, long addedAt, LookupRequest request) {
        static Waiting of(byte[] key, byte[] encoded) {
            ByteReader in = new ByteReader(encoded);
            return new Waiting(
                    new ByteReader(key).moveTo(key, Long.BYTES).readLong(),
                    in.readLong(),
                    LookupRequest.readFields(in));
        }

        boolean isHeldBy(ReleaseRule rule) {
            return request.firing().time() >= rule.releasesBefore(request.routedAt());
        }
    }

    private static final byte[] NO_BYTES = {};

    private final PagedMap byTime;
    private final PagedMap byArrival;
    private final PagedMap timesOfByArrival;
    private final @Nullable PagedMap byDeadline;

    WaitingLookups(OrderedStore store, Trigger trigger, long cacheBytes, Semaphore spare) {
        Function<KeySpace, PagedMap> open = space ->
                new PagedMap(store, space.key().writeInt(StoredIds.of(trigger)).toBytes(), cacheBytes, spare);
        byTime = open.apply(KeySpace.LOOKUPS_BY_TIME);
        byArrival = open.apply(KeySpace.LOOKUPS_BY_ARRIVAL);
        timesOfByArrival = open.apply(KeySpace.LOOKUP_TIMES);
        byDeadline = trigger.action().longestWait() == null ? null : open.apply(KeySpace.LOOKUPS_BY_DEADLINE);
    }

    void add(long sequence, LookupRequest request, long now) {
        long time = request.firing().time();
        byte[] encoded = request.writeFields(new ByteWriter(96).writeLong(now)).toBytes();
        if (request.firing().late() || time > request.routedAt() + SourcePlan.LEAST_QUIET_PERIOD) {
            byArrival.putIfAbsent(key(request.routedAt(), sequence), encoded);
            timesOfByArrival.putIfAbsent(key(time, sequence), NO_BYTES);
        } else {
            byTime.putIfAbsent(key(time, sequence), encoded);
            if (byDeadline != null) {
                byDeadline.putIfAbsent(key(now, sequence), key(time, sequence));
            }
        }
    }

    /**
     * Releases what the rule allows, and as timed out what was added before a wall time.
     *
     * @param room whether another may leave a queue, given how many have
     */
    void release(ReleaseRule rule, long addedBefore, IntPredicate room, Receiver receiver) {
        release(byTime, rule, addedBefore, room, receiver);
        release(byArrival, rule, addedBefore, room, (sequence, request, timedOut) -> {
            timesOfByArrival.remove(key(request.firing().time(), sequence));
            receiver.release(sequence, request, timedOut);
        });
        for (int released = 0;
                byDeadline != null && room.test(released) && firstTime(byDeadline) < addedBefore;
                released++) {
            Entry due = requireNonNull(byDeadline.first());
            byDeadline.remove(due.key());
            byte[] encoded = byTime.remove(due.value());
            if (encoded != null) {
                Waiting lookup = Waiting.of(due.value(), encoded);
                receiver.release(lookup.sequence(), lookup.request(), lookup.isHeldBy(rule));
            }
        }
    }

    /** Whether {@link #release} would release any. */
    boolean isDue(ReleaseRule rule, long addedBefore) {
        return isDue(byTime, rule, addedBefore)
                || isDue(byArrival, rule, addedBefore)
                || (byDeadline != null && firstTime(byDeadline) < addedBefore);
    }

    private static boolean isDue(PagedMap queue, ReleaseRule rule, long addedBefore) {
        Entry first = queue.first();
        Waiting lookup = first == null ? null : Waiting.of(first.key(), first.value());
        return lookup != null && (!lookup.isHeldBy(rule) || lookup.addedAt() < addedBefore);
    }

    private void release(PagedMap queue, ReleaseRule rule, long addedBefore, IntPredicate room, Receiver receiver) {
        for (int released = 0; room.test(released); released++) {
            Entry first = queue.first();
            if (first == null) {
                return;
            }
            Waiting lookup = Waiting.of(first.key(), first.value());
            boolean held = lookup.isHeldBy(rule);
            if (held && lookup.addedAt() >= addedBefore) {
                return;
            }
            queue.remove(first.key());
            if (byDeadline != null) {
                byDeadline.remove(key(lookup.addedAt(), lookup.sequence()));
            }
            receiver.release(lookup.sequence(), lookup.request(), held);
        }
    }

    /** The least event time among them, or the greatest long if none waits. */
    long earliestTime() {
        return Math.min(firstTime(byTime), firstTime(timesOfByArrival));
    }

    /** The same for those that wait in the order of event time. */
    long earliestInOrder() {
        return firstTime(byTime);
    }

    void flush() {
        queues().forEach(PagedMap::flush);
    }

    void releaseHeap() {
        queues().forEach(PagedMap::release);
    }

    private Stream<PagedMap> queues() {
        return Stream.of(byTime, byArrival, timesOfByArrival, byDeadline).filter(Objects::nonNull);
    }

    static long firstTime(PagedMap queue) {
        Entry first = queue.first();
        return first == null ? Long.MAX_VALUE : new ByteReader(first.key()).readOrderedLong();
    }

    private static byte[] key(long time, long sequence) {
        return new ByteWriter(2 * Long.BYTES)
                .writeOrderedLong(time)
                .writeLong(sequence)
                .toBytes();
    }
}
