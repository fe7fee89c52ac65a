package dev.freshet.engine.online;

import dev.freshet.engine.keep.Replica;
import dev.freshet.engine.time.ProgressTable;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.state.StoreClosedException;
import dev.freshet.store.timeline.ChunkGoneException;
import dev.freshet.store.timeline.Draft;
import dev.freshet.store.timeline.Layout;
import dev.freshet.store.timeline.Row;
import dev.freshet.store.timeline.Ties;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** The rows that calls have recorded lately for one key of one timeline. It is for the holder of the key's lock. */
final class RecentRows {
    /** With more unstored rows than this, a draft of them is kept from one read to the next. */
    private static final int FEW = 4;

    private static final Comparator<Row> ORDER =
            Comparator.comparingLong(Row::time).thenComparing(Row::tie, Arrays::compareUnsigned);

    /**
     * A row, with where Kafka has its event.
     *
     * @param at the wall time at which it was recorded here
     */
    record Recorded(RecentRows of, Row row, Map<SourcePartition, Long> offsets, long at) {}

    /** What they are found by. */
    record Key(int timeline, ByteBuffer entity) {}

    final Key key;
    final int partition;
    private final NavigableSet<Row> rows = new TreeSet<>(ORDER);
    private final Deque<Recorded> unstored = new ArrayDeque<>(1);
    private @Nullable Kept kept;

    /** A draft with all the unstored rows, and what it was made from. */
    private static final class Kept {
        final RecordReader store;
        final byte @Nullable [] head;
        final Draft draft;
        ProgressTable visible;

        Kept(RecordReader store, byte @Nullable [] head, Draft draft, ProgressTable visible) {
            this.store = store;
            this.head = head;
            this.draft = draft;
            this.visible = visible;
        }
    }

    RecentRows(Key key, int partition) {
        this.key = key;
        this.partition = partition;
    }

    /** Adds a row, and tells whether it is new. As in deduplication, the first of a time and tie stands. */
    boolean add(Recorded recorded) {
        if (!rows.add(recorded.row())) {
            return false;
        }
        unstored.addLast(recorded);
        try {
            if (kept != null) {
                kept.draft.add(recorded.row());
            }
        } catch (ChunkGoneException | StoreClosedException outdated) {
            kept = null;
        }
        return true;
    }

    /** Removes its oldest row, and tells whether that was the last. */
    @SuppressWarnings("ReferenceEquality")
    boolean remove(Recorded oldest) {
        rows.remove(oldest.row());
        if (unstored.peekFirst() == oldest) {
            unstored.removeFirst();
            kept = null;
        }
        return rows.isEmpty();
    }

    /** The rows that are dated after a time, in order. */
    Set<Row> after(long time) {
        return rows.isEmpty() || rows.last().time() <= time
                ? Set.of()
                : rows.tailSet(new Row(time, Ties.last(), new byte[0]), false);
    }

    /**
     * Reads from a replica's timeline and these rows. The reading is given records, and the rows that those may lack.
     */
    <T> T read(Replica replica, Layout layout, BiFunction<RecordReader, List<Row>, T> reading) {
        // It is taken before the records, so that it never claims more than they hold.
        ProgressTable visible = replica.visible();
        if (unstored.size() > FEW && !layout.hasBuckets()) {
            try {
                return reading.apply(draftOver(replica.committed(), layout, visible), List.of());
            } catch (ChunkGoneException outdated) {
                // A commit has come between.
            }
        }
        kept = null;
        forget(visible);
        return reading.apply(
                replica.committed(), unstored.stream().map(Recorded::row).toList());
    }

    /** A hot key has thousands of unstored rows, so they are gone through at each commit and not at each call. */
    @SuppressWarnings("ReferenceEquality") // Each table is made once.
    private Draft draftOver(RecordReader store, Layout layout, ProgressTable visible) {
        byte[] headKey = layout.headKey(key.entity().array());
        byte[] head = store.get(headKey);
        if (kept != null
                && kept.store == store
                && Arrays.equals(kept.head, head)
                && (kept.visible == visible || !forget(visible))) {
            kept.visible = visible;
            return kept.draft;
        }
        kept = null;
        forget(visible);
        Draft draft = new Draft(store, layout, headKey);
        unstored.forEach(recorded -> draft.add(recorded.row()));
        kept = new Kept(store, head, draft, visible);
        return draft;
    }

    private boolean forget(ProgressTable stored) {
        return unstored.removeIf(recorded -> stored.covers(recorded.offsets()));
    }
}
