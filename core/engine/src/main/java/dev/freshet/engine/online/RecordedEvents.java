package dev.freshet.engine.online;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.keep.Replica;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.time.ProgressTable;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.error.RequestException;
import dev.freshet.planner.Lookup;
import dev.freshet.planner.MappedEvents;
import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.TimelinePlan;
import dev.freshet.store.timeline.Position;
import dev.freshet.store.timeline.Query;
import dev.freshet.store.timeline.ReadBudget;
import dev.freshet.store.timeline.Row;
import dev.freshet.store.timeline.Ties;
import dev.freshet.store.timeline.TimelineReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The events that Score calls have recorded lately for the keys of this instance, so that the next call counts them
 * without waiting for the pipeline. It is on the heap alone: Kafka has the events.
 */
final class RecordedEvents {

    private static final int LOCKS = 4096;
    private static final int MOST_ROWS = 500_000;
    /** Every call for a key scans the rows that its store lacks, so their number is bounded. */
    private static final int MOST_UNSTORED = 5000;

    private static final Comparator<Row> ORDER =
            Comparator.comparingLong(Row::time).thenComparing(Row::tie, Arrays::compareUnsigned);

    private record Key(int timeline, ByteBuffer entity) {}

    private record Recorded(Key key, int partition, Row row, Map<SourcePartition, Long> offsets, long at) {}

    /** One timeline's rows: all of them in order, and those that its store may lack. */
    private static final class Recent {
        final NavigableSet<Row> rows = new TreeSet<>(ORDER);
        final List<Recorded> unstored = new ArrayList<>();

        void forget(ProgressTable stored) {
            unstored.removeIf(recorded -> stored.covers(recorded.offsets()));
        }
    }

    private final StageContext context;
    private final Map<Key, Recent> recent = new ConcurrentHashMap<>();
    private final Deque<Recorded> byAge = new ArrayDeque<>();
    private final Lock[] locks =
            Stream.generate(ReentrantLock::new).limit(LOCKS).toArray(Lock[]::new);

    RecordedEvents(StageContext context) {
        this.context = context;
    }

    /**
     * The values for a scored event, which is added first if it was recorded. Calls for one key take turns, and {@code
     * beforeWaiting} may refuse to wait for one.
     */
    @Nullable
    Object[] read(
            Replica replica,
            KeyRequest request,
            KeyRequest.ScoredEvent event,
            long now,
            ReadBudget budget,
            Runnable beforeWaiting) {
        SourcePlan scored = context.plan().sources().get(event.source());
        Lock turn = lockOf(ByteBuffer.wrap(request.key()));
        if (!turn.tryLock()) {
            beforeWaiting.run();
            turn.lock();
        }
        try {
            if (!event.recorded().isEmpty()) {
                // Another scorer may read other timelines of this key.
                for (TimelinePlan timeline : context.plan().timelines()) {
                    for (Row row : rowsOf(timeline, scored, request, event)) {
                        add(
                                new Recorded(
                                        new Key(timeline.index(), ByteBuffer.wrap(request.key())),
                                        request.partition(),
                                        row,
                                        context.topics().offsetsIn(List.of(timeline.source()), event.recorded()),
                                        now),
                                replica.visible());
                    }
                }
            }
            return Lookup.join(request.reads(), read -> {
                TimelinePlan timeline = read.timeline();
                Position at = MappedEvents.positionIn(timeline.source(), scored, request.time(), event.tie());
                Key key = new Key(timeline.index(), ByteBuffer.wrap(request.key()));
                List<Row> extraRows = rowsOf(timeline, scored, request, event);
                Recent known = recent.get(key);
                if (known == null) {
                    return TimelineReader.read(replica.committed(), read.query(), request.key(), extraRows, at, budget);
                }
                known.forget(replica.visible());
                // Deduplication keeps the first row with an id, so recorded rows go before the scored event.
                extraRows.addAll(0, known.unstored.stream().map(Recorded::row).toList());
                boolean table = timeline.layout().keepsLatest();
                return readBurst(
                        replica,
                        read.query(),
                        request,
                        extraRows,
                        table ? Set.of() : known.rows.tailSet(new Row(request.time(), Ties.last(), new byte[0]), false),
                        table ? at : new Position(request.time(), Ties.afterParts(Ties.last()), at.own()),
                        budget);
            });
        } finally {
            turn.unlock();
        }
    }

    /** The rows that an event adds to one timeline of the requested key. */
    private static List<Row> rowsOf(
            TimelinePlan timeline, SourcePlan scored, KeyRequest request, KeyRequest.ScoredEvent event) {
        List<Row> rows = new ArrayList<>();
        for (MappedEvents.Part part : MappedEvents.partsIn(
                timeline.source(), scored, request.time(), new MappedEvents.Part(event.tie(), event.cells()))) {
            Cells cells = new Cells().moveTo(part.cells(), 0);
            if (Arrays.equals(timeline.keyOf(cells), request.key())) {
                rows.add(new Row(request.time(), part.tie(), timeline.cellsOf(cells)));
            }
        }
        return rows;
    }

    /** A recorded event dated after the scored one counts in each window that would hold both, as a tie. */
    private static @Nullable Object[] readBurst(
            Replica replica,
            Query query,
            KeyRequest request,
            List<Row> extraRows,
            Set<Row> later,
            Position at,
            ReadBudget budget) {
        if (later.isEmpty()) {
            return TimelineReader.read(replica.committed(), query, request.key(), extraRows, at, budget);
        }
        return query.windows().stream()
                .flatMap(window -> {
                    List<Row> rows = new ArrayList<>(extraRows);
                    // No real tie starts with this byte.
                    later.stream()
                            .takeWhile(row -> window.windowSpec().holds(request.time(), row.time()))
                            .forEach(row -> rows.add(new Row(
                                    request.time(),
                                    new ByteWriter(32)
                                            .writeByte(0xFE)
                                            .writeOrderedLong(row.time())
                                            .writeRaw(row.tie())
                                            .toBytes(),
                                    row.cells())));
                    return Arrays.stream(TimelineReader.read(
                            replica.committed(),
                            new Query(query.layout(), List.of(window), List.of()),
                            request.key(),
                            rows,
                            at,
                            budget));
                })
                .toArray();
    }

    private void add(Recorded recorded, ProgressTable stored) {
        Recent before = recent.get(recorded.key());
        if (before != null && before.unstored.size() >= MOST_UNSTORED) {
            before.forget(stored);
        }
        synchronized (byAge) {
            if (byAge.size() >= MOST_ROWS || (before != null && before.unstored.size() >= MOST_UNSTORED)) {
                throw RequestException.tryAgain("too many recorded events are waiting for the pipeline; try again");
            }
            Recent known = recent.computeIfAbsent(recorded.key(), key -> new Recent());
            if (known.rows.add(recorded.row())) {
                known.unstored.add(recorded);
                byAge.addLast(recorded);
            }
        }
    }

    /** Lets go of old rows that their partition's store has, given a test for that. */
    void expire(long now, BiPredicate<Integer, Map<SourcePartition, Long>> isStored) {
        for (Recorded old = takeExpired(now, isStored); old != null; old = takeExpired(now, isStored)) {
            try {
                Recent known = requireNonNull(recent.get(old.key()));
                known.rows.remove(old.row());
                known.unstored.remove(old);
                if (known.rows.isEmpty()) {
                    recent.remove(old.key());
                }
            } finally {
                lockOf(old.key().entity()).unlock();
            }
        }
    }

    /** It takes the row's lock too. A row whose key is being read stays, since that read may be a costly one. */
    private @Nullable Recorded takeExpired(long now, BiPredicate<Integer, Map<SourcePartition, Long>> isStored) {
        synchronized (byAge) {
            Recorded oldest = byAge.peekFirst();
            return oldest != null
                            && now - oldest.at()
                                    > context.timing().recordedHold().toMillis()
                            && isStored.test(oldest.partition(), oldest.offsets())
                            && lockOf(oldest.key().entity()).tryLock()
                    ? byAge.removeFirst()
                    : null;
        }
    }

    private Lock lockOf(ByteBuffer entity) {
        return locks[Math.floorMod(entity.hashCode(), LOCKS)];
    }
}
