package dev.freshet.pipeline.stage;

import static java.util.Objects.requireNonNull;

import dev.freshet.pipeline.definition.Names;
import dev.freshet.pipeline.plan.Purpose;
import dev.freshet.pipeline.plan.Trigger;
import dev.freshet.pipeline.time.Frontier;
import dev.freshet.pipeline.time.Gate;
import dev.freshet.pipeline.time.Progress;
import dev.freshet.store.state.KeySpace;
import dev.freshet.store.state.OrderedStore;
import dev.freshet.store.state.PagedMap;
import dev.freshet.store.timeline.Extent;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One timed trigger's lookups in one keep partition. They fire in the order of their times, and one that is set twice
 * fires once.
 *
 * <p>A timer fires when the frontier passes it. If the sources go quiet, it fires once the wall clock has passed it by
 * their grace. That closes only the times of the timers that fired, so old events can be loaded in several parts.
 */
final class Timers {
    /** In place of the sequence number of a timer that no token waits for, since its time is still to come. */
    private static final long UNAWAITED = -1;

    private final Trigger trigger;
    private final AnsweredProgress answered;
    private final PagedMap queue;
    /** Results for all earlier times are out, or in the queue. */
    private long closed = Progress.NEVER;

    private long lastRouted = Progress.NEVER;
    private long missed;

    Timers(
            OrderedStore store,
            Trigger trigger,
            AnsweredProgress answered,
            long cacheBytes,
            @Nullable ByteReader saved) {
        this.trigger = trigger;
        this.answered = answered;
        queue = new PagedMap(
                store,
                KeySpace.TIMERS.key().writeInt(Names.hash(trigger.name())).toBytes(),
                cacheBytes);
        if (saved != null) {
            closed = saved.readLong();
            lastRouted = saved.readLong();
            missed = saved.readUnsigned();
        }
    }

    /** Sets a timer. No time before the horizon can be read. */
    void add(LookupRequest request, long horizon) {
        Ticket ticket = request.ticket();
        lastRouted = Math.max(lastRouted, request.routedAt());
        long open = Math.max(closed, horizon);
        boolean late = ticket.time() < open;
        if (queue.contains(keyOf(ticket))) {
            return;
        }
        long time = ticket.time();
        if (late && trigger.purpose() instanceof Purpose.PublishKey publish) {
            if (publish.closing() != null) {
                missed++;
                return;
            }
            // A key's last update must be its newest, so a late event brings an update as of now.
            time = open;
        }
        Ticket timed =
                Ticket.timed(ticket.trigger(), time, ticket.tie(), late || ticket.late() || mayReopenSession(time));
        if (!queue.contains(keyOf(timed))) {
            ByteWriter entry =
                    new ByteWriter(64).writeSigned(time <= request.routedAt() ? answered.arrived() : UNAWAITED);
            queue.putIfAbsent(
                    keyOf(timed),
                    new LookupRequest(timed, request.routedAt(), request.lookup(), request.key(), request.carried())
                            .writeTo(entry)
                            .toBytes());
        }
    }

    /** Whether the event that has set a timer is early enough to belong to a session that has closed. */
    private boolean mayReopenSession(long time) {
        Extent closing = trigger.purpose() instanceof Purpose.PublishKey publish ? publish.closing() : null;
        return closing != null && closing.shape() == Extent.Shape.SESSION && time - closing.size() + 1 < closed;
    }

    void watch(long time) {
        missed += time < closed ? 1 : 0;
    }

    void release(Frontier frontier, Gate gate, int limit, Consumer<LookupRequest> receiver) {
        boolean quiet = gate.coversRoutedBefore() > Math.max(lastRouted, frontier.lastRouted());
        long bound = Math.max(frontier.time(), quiet ? gate.coversRoutedBefore() : Progress.NEVER);
        closed = Math.max(closed, frontier.time());
        for (int released = 0; released < limit && earliestTime() < Math.max(bound, closed); released++) {
            ByteReader in = new ByteReader(
                    requireNonNull(queue.remove(requireNonNull(queue.first()).key())));
            long sequence = in.readSigned();
            LookupRequest request = LookupRequest.read(in);
            closed = Math.max(closed, request.ticket().time() + 1);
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

    private static byte[] keyOf(Ticket ticket) {
        return new ByteWriter(Long.BYTES + ticket.tie().length)
                .writeOrderedLong(ticket.time())
                .writeRaw(ticket.tie())
                .toBytes();
    }
}
