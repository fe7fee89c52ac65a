package dev.freshet.offline.replay;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.control.Erasures;
import dev.freshet.planner.Lookup;
import dev.freshet.planner.TimelinePlan;
import dev.freshet.store.state.Memo;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.timeline.Position;
import dev.freshet.store.timeline.ReadBudget;
import dev.freshet.store.timeline.Row;
import dev.freshet.store.timeline.TimelineReader;
import dev.freshet.store.timeline.TimelineWriter;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The timelines of a share of the keys. In its store nothing is pruned, so any instant can be read. */
final class Shard implements AutoCloseable {

    private final Erasures erasures;
    private final boolean followsArrivals;
    private final SpillStore store;
    private final RecordReader reader;
    private final TimelineWriter writer;
    private final Sweeps sweeps;
    private final Sweeps.Overflow toStore = this::store;
    private final Cells cells = new Cells();

    /** Those of the read in hand. */
    private @Nullable Object[] values = {};

    /**
     * A shard with its share of the heap.
     *
     * @param inOrder all its reads, if they and its rows come in the order of time; else none
     */
    Shard(long heap, List<Lookup.Read> inOrder, Erasures erasures, boolean followsArrivals) {
        this.erasures = erasures;
        this.followsArrivals = followsArrivals;
        store = new SpillStore(heap / 5);
        reader = new Memo(heap / 16).over(store);
        sweeps = new Sweeps(inOrder, heap / 4);
        writer = new TimelineWriter(store, new AtomicLong()::getAndIncrement);
    }

    RecordReader records() {
        return store;
    }

    void add(TimelinePlan timeline, byte[] key, ReplayEvent event) {
        if (erasures.covers(timeline, key, event.time())) {
            return;
        }
        Row row = new Row(event.time(), event.tie(), timeline.cellsOf(cells.moveTo(event.cells(), 0)));
        if (!sweeps.add(timeline, key, row, toStore)) {
            store(timeline, key, row);
        }
        PointInTimeQuery.Suspect last = followsArrivals ? lastToArrive(timeline, key, event.time()) : null;
        if (followsArrivals && (last == null || last.arrivedAt() <= event.arrivedAt())) {
            store.put(
                    arrivalKey(timeline, key),
                    Values.encode(new Object[] {event.label(), event.time(), event.arrivedAt()}));
        }
    }

    private void store(TimelinePlan timeline, byte[] key, Row row) {
        writer.add(timeline.layout(), timeline.layout().headKey(key), row);
    }

    /** Puts the values of one of a lookup's keys among a query's inputs. */
    void read(PointInTimeQuery query, Lookup lookup, byte[] key, int link) {
        if (values.length < lookup.width()) {
            values = new Object[lookup.width()];
        }
        int filled = 0;
        for (Lookup.Read read : lookup.reads()) {
            Position at = query.positions.apply(read.timeline().source());
            int width = read.query().width();
            if (!sweeps.read(read, key, at, values, filled)) {
                System.arraycopy(
                        TimelineReader.read(reader, read.query(), key, List.of(), at, ReadBudget.unlimited()),
                        0,
                        values,
                        filled,
                        width);
            }
            filled += width;
        }
        lookup.put(query.inputs, link, values);
        Arrays.fill(values, 0, filled, null);
        if (erasures.count() > 0 && query.event.time() <= erasures.timeOf(lookup.entities(), key)) {
            query.markErased();
        }
        if (followsArrivals) {
            lookup.reads()
                    .forEach(read -> Optional.ofNullable(lastToArrive(read.timeline(), key, query.event.time()))
                            .ifPresent(query::suspect));
        }
    }

    /** The key's event that arrived last so far, or null if it is outside every window at this time. */
    private PointInTimeQuery.@Nullable Suspect lastToArrive(TimelinePlan timeline, byte[] key, long time) {
        byte[] stored = store.get(arrivalKey(timeline, key));
        if (stored == null) {
            return null;
        }
        @Nullable Object[] parts = Values.decode(stored, 3);
        PointInTimeQuery.Suspect last = new PointInTimeQuery.Suspect(
                timeline.source().declared().name(), parts[0], (Long) requireNonNull(parts[1]), (Long)
                        requireNonNull(parts[2]));
        return timeline.layout().keepsOnlyWindows() && last.time() < time - timeline.reach() ? null : last;
    }

    private static byte[] arrivalKey(TimelinePlan timeline, byte[] key) {
        return new ByteWriter(32)
                .writeByte(0)
                .writeRaw(timeline.layout().headKey(key))
                .toBytes();
    }

    @Override
    public void close() {
        store.close();
    }
}
