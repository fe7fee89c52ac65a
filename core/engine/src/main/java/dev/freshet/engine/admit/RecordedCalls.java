package dev.freshet.engine.admit;

import static java.util.Objects.requireNonNull;

import dev.freshet.decoding.Event;
import dev.freshet.engine.event.EventTags;
import dev.freshet.engine.event.Partitions;
import dev.freshet.engine.progress.Frontier;
import dev.freshet.engine.time.Timing;
import dev.freshet.planner.SourcePlan;
import dev.freshet.store.state.OrderedReader;
import dev.freshet.store.state.PagedMap;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.timeline.Ties;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Deduplicates recorded Score calls: tells each whether an earlier one had the same event id and time. There is one for each admit partition. Committed events are found in the partition's {@link Deduplicator} state; calls whose events have not got there yet are remembered on the heap.
 */
public final class RecordedCalls {
    private static final int MOST_IN_FLIGHT = 50_000;

    /**
     * A call that is about to record an event.
     *
     * @param checksum of the event's columns
     * @param stamp of its {@link EventTags}, or the bare wall time for an event of a topic, which is only checked for a
     *     conflict
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    public record Call(String source, long time, byte[] tie, byte[] checksum, long stamp) {
        public static Call of(SourcePlan source, long time, byte[] tie, byte[] cells, EventTags tags) {
            return new Call(source.name(), time, tie, Deduplicator.checksumOf(source, cells), tags.call());
        }

        /** That of an event that has an id. */
        public static Call of(SourcePlan source, Event event, long stamp) {
            return new Call(
                    source.name(),
                    event.time(),
                    Ties.ofId(requireNonNull(event.id())),
                    Deduplicator.checksumOf(source, event.cells()),
                    stamp);
        }

        /** The admit partition that remembers it. */
        public int partition(int partitions) {
            return Partitions.of(tie, partitions);
        }

        private boolean isOfTopic() {
            return EventTags.scorerOf(stamp) == 0;
        }

        private byte[] eventKey() {
            return Deduplicator.keyOf(time, tie);
        }

        private byte[] callKey() {
            return Deduplicator.keyOfCall(time, tie, stamp);
        }
    }

    /**
     * What came before a call.
     *
     * @param calledAt the wall times at which its scorer was called for the event
     */
    public record Earlier(Verdict verdict, List<Long> calledAt) {
        public static final Earlier UNKNOWN = new Earlier(Verdict.UNKNOWN, List.of());

        /** Whether the call is surely the first. */
        public boolean isNothing() {
            return verdict == Verdict.AGREES && calledAt.isEmpty();
        }
    }

    /** What is known of the events with a call's id and time. */
    public enum Verdict {
        /** There is none, or it has the same content. */
        AGREES,
        CONFLICTS,
        /** The partition has no owner that has caught up, so calls may have come before that it has not heard of. */
        UNKNOWN
    }

    private record Key(String source, ByteBuffer entry) {}

    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    private record InFlight(byte[] value, long since) {}

    private final long startedAt;
    private final long appendMillis;
    private final Map<Key, InFlight> inFlight = new LinkedHashMap<>();

    /** Admit does not tell when it has committed these, so they go once it has caught up to their reading. */
    private final Map<Key, InFlight> ofTopics = new LinkedHashMap<>();

    /** By source, a time from which the store was seen to have no event. State of format 1 does not tell its newest. */
    private final Map<SourcePlan, Long> emptyFrom = new HashMap<>();

    RecordedCalls(long startedAt, Timing timing) {
        appendMillis = timing.appendLimit().toMillis();
        this.startedAt = startedAt;
    }

    /**
     * Says what came before a call, and remembers the call. It is for any thread.
     *
     * @param admitted how far the store has caught up
     * @param newest gives the time of the newest event that this stage has committed
     */
    synchronized Earlier register(
            OrderedReader store, SourcePlan source, Frontier.Source admitted, LongSupplier newest, Call call) {
        RecordReader committed = entry -> PagedMap.get(store, Deduplicator.prefixOf(source), entry);
        long caughtUpAt = admitted.inboxCaughtUpAt();
        forgetThrough(inFlight, caughtUpAt - appendMillis, 2 * MOST_IN_FLIGHT);
        forgetThrough(ofTopics, admitted.caughtUpAt() - 1, MOST_IN_FLIGHT / 10);
        byte[] stored = call.time() > newest.getAsLong() && isEmptyFrom(store, source, call.time())
                ? null
                : committed.get(call.eventKey());
        byte[] checksum = stored != null ? stored : putIfAbsent(call, call.eventKey(), call.checksum());
        if (checksum != null && !Deduplicator.agree(checksum, call.checksum())) {
            return new Earlier(Verdict.CONFLICTS, List.of());
        }
        if (call.isOfTopic()) {
            return new Earlier(Verdict.AGREES, List.of());
        }
        // A store has no call without its event.
        byte[] times = stored == null ? null : committed.get(call.callKey());
        if (times == null) {
            times = putIfAbsent(
                    call, call.callKey(), Deduplicator.encodeTimes(List.of(EventTags.timeOf(call.stamp()))));
        }
        return times != null
                ? new Earlier(Verdict.AGREES, Deduplicator.decodeTimes(times))
                : new Earlier(caughtUpAt < startedAt ? Verdict.UNKNOWN : Verdict.AGREES, List.of());
    }

    private static void forgetThrough(Map<Key, InFlight> entries, long time, int most) {
        for (var oldest = entries.values().iterator(); oldest.hasNext(); oldest.remove()) {
            if (oldest.next().since() > time && entries.size() < most) {
                break;
            }
        }
    }

    /** A live event is newer than all that are stored, so most calls need no search. */
    private boolean isEmptyFrom(OrderedReader store, SourcePlan source, long time) {
        if (time >= emptyFrom.getOrDefault(source, Long.MAX_VALUE)) {
            return true;
        }
        if (PagedMap.mayReach(store, Deduplicator.prefixOf(source), Deduplicator.keyOf(time, new byte[0]))) {
            return false;
        }
        emptyFrom.put(source, time);
        return true;
    }

    /** Lets go of calls that the committed store has now. */
    synchronized void forget(List<Call> calls) {
        for (Call call : calls) {
            inFlight.remove(new Key(call.source(), ByteBuffer.wrap(call.eventKey())));
            inFlight.remove(new Key(call.source(), ByteBuffer.wrap(call.callKey())));
        }
    }

    private byte @Nullable [] putIfAbsent(Call call, byte[] entry, byte[] value) {
        Key key = new Key(call.source(), ByteBuffer.wrap(entry));
        InFlight earlier = (call.isOfTopic() ? inFlight : ofTopics).get(key);
        if (earlier == null || Arrays.equals(earlier.value(), value)) {
            earlier = (call.isOfTopic() ? ofTopics : inFlight)
                    .putIfAbsent(key, new InFlight(value, EventTags.timeOf(call.stamp())));
        }
        return earlier == null ? null : earlier.value();
    }
}
