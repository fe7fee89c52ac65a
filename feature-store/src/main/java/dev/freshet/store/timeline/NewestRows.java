package dev.freshet.store.timeline;

import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** Counts a timeline's rows backwards from a place. It passes a chunk by its link's count, where there is one. */
final class NewestRows {
    /** The rows of an item that count, or -1 for a chunk that must be opened to tell. */
    private record Step(int offset, long rows, boolean link, long chunk) {}

    private final RecordReader store;
    private final int countSlot;
    private final Position end;
    private final Cells cells = new Cells();
    private long wanted;

    private NewestRows(RecordReader store, Layout layout, Position end, int wanted) {
        this.store = store;
        this.end = end;
        this.wanted = wanted;
        countSlot = layout.aggregates().indexOf(Aggregate.COUNT);
    }

    /** The place of the oldest among so many newest rows up to another, or null if there are fewer. */
    static @Nullable Position startOf(RecordReader store, Layout layout, byte[] head, Position end, int rows) {
        return new NewestRows(store, layout, end, rows).findIn(head);
    }

    private @Nullable Position findIn(byte[] node) {
        Deque<Step> steps = new ArrayDeque<>();
        for (Cursor cursor = new Cursor(node); cursor.next() && cursor.firstTime <= end.time(); ) {
            boolean whole = cursor.compareTo(end.time(), end.tie()) <= 0;
            if (whole || cursor.isLink()) {
                steps.push(new Step(cursor.offset(), whole ? rowsOf(cursor) : -1, cursor.isLink(), cursor.chunk));
            }
            if (!whole) {
                break;
            }
        }
        for (Step step : steps) {
            if (step.rows() >= 0 && step.rows() < wanted) {
                wanted -= step.rows();
            } else {
                Position found =
                        step.link() ? findIn(ChunkGoneException.open(store, step.chunk())) : placeOf(node, step);
                if (found != null) {
                    return found;
                }
            }
        }
        return null;
    }

    private long rowsOf(Cursor item) {
        if (!item.isLink()) {
            return 1;
        }
        return countSlot < 0 || item.lacks(countSlot, item.cells(cells))
                ? -1
                : Values.enterGroup(cells.at(countSlot)).readUnsigned();
    }

    private static Position placeOf(byte[] node, Step row) {
        Cursor cursor = new Cursor(node);
        do {
            cursor.next();
        } while (cursor.offset() < row.offset());
        return Position.of(cursor.time, cursor.tie());
    }
}
