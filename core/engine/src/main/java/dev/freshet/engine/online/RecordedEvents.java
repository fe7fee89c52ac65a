package dev.freshet.engine.online;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.control.InForce;
import dev.freshet.engine.keep.Replica;
import dev.freshet.engine.online.RecentRows.Recorded;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.time.Progress;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.error.RequestException;
import dev.freshet.planner.Lookup;
import dev.freshet.planner.MappedEvents;
import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.TimelinePlan;
import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.timeline.ChunkGoneException;
import dev.freshet.store.timeline.Layout;
import dev.freshet.store.timeline.Position;
import dev.freshet.store.timeline.Query;
import dev.freshet.store.timeline.ReadBudget;
import dev.freshet.store.timeline.Row;
import dev.freshet.store.timeline.Ties;
import dev.freshet.store.timeline.TimelineReader;
import dev.freshet.store.timeline.WindowSpec;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The overlay: the events that have been decided lately for the keys of this instance, so that the next decision counts
 * them without waiting for the pipeline. It is on the heap alone: Kafka has the events.
 *
 * <p>A row must stay until its store has it. After that it only tells a call that is dated earlier to count it, so it
 * stays for the {@linkplain Timing#recordedHold hold} only while there is room to spare.
 */
final class RecordedEvents {
    private static final int LOCKS = 4096;

    /** About what a row takes besides its bytes, if it is its key's only one. */
    private static final int BYTES_PER_ROW = 480;

    private final StageContext context;
    private final IntFunction<@Nullable Replica> replicas;
    private final Supplier<InForce> inForce;
    private final long room;
    private final Map<RecentRows.Key, RecentRows> recent = new ConcurrentHashMap<>();
    private final Deque<Recorded> byAge = new ArrayDeque<>();
    private final Lock[] locks =
            Stream.generate(ReentrantLock::new).limit(LOCKS).toArray(Lock[]::new);
    private long bytes;
    private volatile long refusedAt = Progress.NEVER;

    RecordedEvents(StageContext context, Supplier<InForce> inForce, IntFunction<@Nullable Replica> replicas) {
        this.context = context;
        this.replicas = replicas;
        this.inForce = inForce;
        room = context.limits().recordedBytes();
    }

    /**
     * The values for a scored event, which is added first if it was recorded. Calls for one key take turns, and
     * {@code beforeWaiting} may refuse to wait for one.
     */
    @Nullable
    Object[] read(
            Replica replica,
            KeyRequest request,
            KeyRequest.ScoredEvent event,
            ReadBudget budget,
            Runnable beforeWaiting) {
        Lock turn = takeTurn(request, beforeWaiting);
        try {
            add(request, event);
            return Lookup.join(request.reads(), read -> read(replica, read, request, event, budget));
        } finally {
            turn.unlock();
        }
    }

    /** Adds a recorded event whose request this instance cannot answer. */
    void remember(KeyRequest request, KeyRequest.ScoredEvent event) {
        Lock turn = takeTurn(request, () -> {});
        try {
            add(request, event);
        } finally {
            turn.unlock();
        }
    }

    /** The wall time at which it last had no room for an event, which Kafka has all the same. */
    long refusedAt() {
        return refusedAt;
    }

    private Lock takeTurn(KeyRequest request, Runnable beforeWaiting) {
        expire();
        Lock turn = lockOf(ByteBuffer.wrap(request.key()));
        if (!turn.tryLock()) {
            beforeWaiting.run();
            turn.lock();
        }
        return turn;
    }

    private @Nullable Object[] read(
            Replica replica, Lookup.Read read, KeyRequest request, KeyRequest.ScoredEvent event, ReadBudget budget) {
        TimelinePlan timeline = read.timeline();
        Position own = MappedEvents.positionIn(timeline.source(), sourceOf(event), request.time(), event.tie());
        RecentRows known = recent.get(keyOf(timeline, request));
        if (known == null) {
            return TimelineReader.read(
                    replica.committed(), read.query(), request.key(), rowsOf(timeline, request, event), own, budget);
        }
        boolean table = timeline.layout().keepsLatest();
        Position at = table ? own : new Position(request.time(), Ties.afterParts(Ties.last()), own.own());
        Set<Row> later = table ? Set.of() : known.after(request.time());
        return known.read(replica, timeline.layout(), (records, unstored) -> {
            // Deduplication keeps the first row with an id, so recorded rows go before the scored event.
            List<Row> rows = new ArrayList<>(unstored);
            if (event.recorded().isEmpty()) {
                rows.addAll(rowsOf(timeline, request, event));
            }
            boolean byCount = read.query().hasWindowByCount();
            boolean tied = byCount && hasTieAfter(records, timeline.layout().headKey(request.key()), rows, own);
            // Without a tie the two positions hold the same, and at its own none that is stored meanwhile can push it
            // out.
            Position last = byCount && !tied ? own : at;
            return later.isEmpty() && !tied
                    ? TimelineReader.read(records, read.query(), request.key(), rows, last, budget)
                    : readBurst(records, read.query(), request.key(), rows, later, own, at, tied, budget);
        });
    }

    /** Whether a row of a position's time may follow it. */
    private static boolean hasTieAfter(RecordReader records, byte[] headKey, List<Row> inHand, Position at) {
        for (Row row : inHand) {
            if (row.time() == at.time() && Arrays.compareUnsigned(row.tie(), at.tie()) > 0) {
                return true;
            }
        }
        try {
            Row next = TimelineReader.rowAfter(records, headKey, at);
            return next != null && next.time() == at.time();
        } catch (ChunkGoneException replaced) {
            return true;
        }
    }

    /** The rows that an event adds to one timeline of the requested key. */
    private List<Row> rowsOf(TimelinePlan timeline, KeyRequest request, KeyRequest.ScoredEvent event) {
        List<Row> rows = new ArrayList<>(1);
        for (MappedEvents.Part part : MappedEvents.partsIn(
                timeline.source(),
                sourceOf(event),
                request.time(),
                new MappedEvents.Part(event.tie(), event.cells()))) {
            Cells cells = new Cells().moveTo(part.cells(), 0);
            if (Arrays.equals(timeline.keyOf(cells), request.key())) {
                rows.add(new Row(request.time(), part.tie(), timeline.cellsOf(cells)));
            }
        }
        return rows;
    }

    /**
     * A recorded event dated after the scored one counts in each window that would hold both, as a tie. It
     * never takes another's place in a window by count, where the scored event would be among the first to go.
     *
     * @param tied whether rows may lie between the two positions
     */
    private static @Nullable Object[] readBurst(
            RecordReader records,
            Query query,
            byte[] key,
            List<Row> extraRows,
            Set<Row> later,
            Position own,
            Position at,
            boolean tied,
            ReadBudget budget) {
        return query.windows().stream()
                .flatMap(window -> {
                    ToLongFunction<Position> roomAt =
                            place -> roomIn(records, query.layout(), window.windowSpec(), key, extraRows, place);
                    long room = roomAt.applyAsLong(at);
                    boolean full = room == 0 && (!tied || roomAt.applyAsLong(own) == 0);
                    List<Row> rows = new ArrayList<>(extraRows);
                    // No real tie starts with this byte.
                    later.stream()
                            .takeWhile(row -> window.windowSpec().holds(at.time(), row.time()))
                            .limit(room)
                            .forEach(row -> rows.add(new Row(
                                    at.time(),
                                    new ByteWriter(32)
                                            .writeByte(0xFE)
                                            .writeOrderedLong(row.time())
                                            .writeRaw(row.tie())
                                            .toBytes(),
                                    row.cells())));
                    return Arrays.stream(TimelineReader.read(
                            records,
                            new Query(query.layout(), List.of(window), List.of()),
                            key,
                            rows,
                            full ? own : at,
                            budget));
                })
                .toArray();
    }

    /** How many more events a window could take. One that goes by count alone says nothing of which are near. */
    private static long roomIn(
            RecordReader records, Layout layout, WindowSpec window, byte[] key, List<Row> inHand, Position at) {
        if (window.most() == 0) {
            return Long.MAX_VALUE;
        }
        int count = layout.aggregates().indexOf(Aggregate.COUNT);
        if (window.shape() == WindowSpec.Shape.LIFETIME || count < 0) {
            return 0;
        }
        Query query = new Query(layout, List.of(new Query.Window(window, List.of(count))), List.of());
        // As a read by key, it leaves no event out.
        Position withAll = new Position(at.time(), at.tie(), Ties.afterParts(Ties.last()));
        return window.most()
                - (Long) requireNonNull(
                        TimelineReader.read(records, query, key, inHand, withAll, ReadBudget.unlimited())[0]);
    }

    private void add(KeyRequest request, KeyRequest.ScoredEvent event) {
        if (event.recorded().isEmpty()) {
            return;
        }
        // Another scorer may read other timelines of this key.
        for (TimelinePlan timeline : inForce.get().fedTimelines()) {
            for (Row row : rowsOf(timeline, request, event)) {
                add(
                        keyOf(timeline, request),
                        request.partition(),
                        row,
                        context.topics().offsetsIn(timeline.source(), event.recorded()));
            }
        }
    }

    private void add(RecentRows.Key key, int partition, Row row, Map<SourcePartition, Long> offsets) {
        synchronized (byAge) {
            if (bytes >= room) {
                refusedAt = context.now();
                throw RequestException.tryAgain("too many recorded events are waiting for the pipeline; try again");
            }
            RecentRows known = recent.computeIfAbsent(key, any -> new RecentRows(key, partition));
            Recorded recorded = new Recorded(known, row, offsets, context.now());
            if (known.add(recorded)) {
                byAge.addLast(recorded);
                bytes += bytesOf(row);
            }
        }
    }

    /** A row whose key is being read stays for now, since that read may be a costly one. */
    private void expire() {
        long heldSince = context.now() - context.timing().recordedHold().toMillis();
        synchronized (byAge) {
            for (Recorded oldest = byAge.peekFirst();
                    oldest != null && (oldest.at() < heldSince || bytes > room / 4) && isStored(oldest);
                    oldest = byAge.peekFirst()) {
                Lock turn = lockOf(oldest.of().key.entity());
                if (!turn.tryLock()) {
                    return;
                }
                try {
                    bytes -= bytesOf(byAge.removeFirst().row());
                    if (oldest.of().remove(oldest)) {
                        recent.remove(oldest.of().key);
                    }
                } finally {
                    turn.unlock();
                }
            }
        }
    }

    private boolean isStored(Recorded recorded) {
        Replica holder = replicas.apply(recorded.of().partition);
        int source = context.plan()
                .timelines()
                .get(recorded.of().key.timeline())
                .source()
                .index();
        // A topic that is made again may never come back to the offset.
        return holder == null
                || holder.visible().covers(recorded.offsets())
                || holder.caughtUpAt(source)
                        > recorded.at() + context.timing().recordedHold().toMillis();
    }

    private static int bytesOf(Row row) {
        return BYTES_PER_ROW + row.tie().length + row.cells().length;
    }

    private SourcePlan sourceOf(KeyRequest.ScoredEvent event) {
        return context.plan().sources().get(event.source());
    }

    private static RecentRows.Key keyOf(TimelinePlan timeline, KeyRequest request) {
        return new RecentRows.Key(timeline.index(), ByteBuffer.wrap(request.key()));
    }

    private Lock lockOf(ByteBuffer entity) {
        return locks[Math.floorMod(entity.hashCode(), LOCKS)];
    }
}
