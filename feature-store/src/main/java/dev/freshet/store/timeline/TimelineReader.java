package dev.freshet.store.timeline;

import dev.freshet.store.state.RecordReader;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The one read function. Every feature value, however it is asked for, comes from here. */
public final class TimelineReader {
    private static final int ATTEMPTS = 100;

    private TimelineReader() {}

    /**
     * Answers a query as of a position. It is safe beside a writer whose commits are atomic.
     *
     * @param inHand rows to count as if they were stored, unless they are
     * @param tie rows at {@code time} count up to and including this one; {@link Ties#last} takes them all
     */
    public static @Nullable Object[] read(
            RecordReader store, Query query, byte[] entityKey, List<Row> inHand, long time, byte[] tie) {
        byte[] headKey = query.layout().headKey(entityKey);
        for (int attempt = 1; ; attempt++) {
            try {
                if (query.layout().hasBuckets()) {
                    // A row in hand is at the read's time, so its bucket is not complete.
                    return answer(
                            store,
                            query,
                            store.get(headKey),
                            Buckets.lastCompleteAt(query.layout(), time),
                            Ties.last());
                }
                RecordReader view = inHand.isEmpty() ? store : Draft.with(store, query.layout(), headKey, inHand);
                return answer(view, query, view.get(headKey), time, tie);
            } catch (ChunkGoneException replaced) {
                if (attempt == ATTEMPTS) {
                    throw replaced;
                }
            }
        }
    }

    private static @Nullable Object[] answer(
            RecordReader store, Query query, byte @Nullable [] head, long time, byte[] tie) {
        @Nullable Object[] values = new Object[query.width()];
        int filled = WindowScan.read(store, query, head, time, tie, values);
        if (head != null && !query.latestColumns().isEmpty()) {
            Cells latest = latest(store, head, time, tie);
            for (int column : query.latestColumns()) {
                values[filled++] = latest == null ? null : Values.read(latest.at(column));
            }
        }
        return values;
    }

    /** The last row at or before the position. */
    private static @Nullable Cells latest(RecordReader store, byte[] node, long time, byte[] tie) {
        Cells row = null;
        Cells reused = new Cells();
        Long chunkBefore = null;
        for (Cursor cursor = new Cursor(node); cursor.next(); ) {
            if (cursor.compareTo(time, tie) > 0) {
                if (cursor.isLink() && cursor.firstTime <= time) {
                    row = latest(store, ChunkGoneException.open(store, cursor.chunk), time, tie);
                }
                break;
            } else if (cursor.isLink()) {
                chunkBefore = cursor.chunk;
            } else {
                row = cursor.cells(reused);
            }
        }
        return row != null || chunkBefore == null
                ? row
                : latest(store, ChunkGoneException.open(store, chunkBefore), time, tie);
    }
}
