package dev.freshet.store.timeline;

import dev.freshet.store.state.RecordReader;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Problem;
import dev.freshet.store.value.Values;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The one read function. Every feature value, however it is asked for, comes from here. */
public final class TimelineReader {
    private static final int ATTEMPTS = 100;

    private TimelineReader() {}

    /** Answers a query, whatever it costs, as of an event's place, or with {@link Ties#last}, as of a time. */
    public static @Nullable Object[] read(
            RecordReader store, Query query, byte[] entityKey, List<Row> inHand, long time, byte[] tie) {
        return read(store, query, entityKey, inHand, Position.of(time, tie), ReadBudget.unlimited());
    }

    /**
     * Answers a query as of a position. It is safe beside a writer whose commits are atomic.
     *
     * @param inHand rows to count as if they were stored, unless they are
     * @throws OverBudgetException in place of any value, if the budget does not reach
     */
    public static @Nullable Object[] read(
            RecordReader store, Query query, byte[] entityKey, List<Row> inHand, Position at, ReadBudget budget) {
        byte[] headKey = query.layout().headKey(entityKey);
        for (int attempt = 1; ; attempt++) {
            try {
                if (query.layout().hasBuckets()) {
                    // A row in hand is at the read's time, so its bucket is not complete.
                    return answer(
                            store,
                            query,
                            headKey,
                            store.get(headKey),
                            Position.after(Buckets.lastCompleteAt(query.layout(), at.time())),
                            budget);
                }
                RecordReader view = inHand.isEmpty() ? store : Draft.with(store, query.layout(), headKey, inHand);
                return answer(view, query, headKey, view.get(headKey), at, budget);
            } catch (ChunkGoneException replaced) {
                if (attempt == ATTEMPTS) {
                    throw replaced;
                }
            }
        }
    }

    /** The last row at or before a position. It is for the writer's thread. */
    public static @Nullable Row rowThrough(RecordReader store, byte[] headKey, Position at) {
        byte[] head = store.get(headKey);
        return head == null ? null : through(store, head, at);
    }

    /** The first row after a position. It is for the writer's thread. */
    public static @Nullable Row rowAfter(RecordReader store, byte[] headKey, Position at) {
        byte[] head = store.get(headKey);
        return head == null ? null : after(store, head, at);
    }

    /**
     * In a timeline of sessions, the time of the last row of the session that a row of some time is in. It is for the
     * writer's thread.
     */
    public static long endOfSession(RecordReader store, Layout layout, byte[] headKey, long time) {
        byte[] head = store.get(headKey);
        return head == null ? time : WindowScan.endOfSession(store, layout, head, time);
    }

    /**
     * A key's newest rows up to a time, the newest first. Only what {@code shown} makes of each is held, since rows can
     * be large. It is safe beside a writer, as a read is.
     */
    public static <T> List<T> newest(RecordReader store, byte[] headKey, long time, int limit, Function<Row, T> shown) {
        for (int attempt = 1; ; attempt++) {
            try {
                List<T> rows = new ArrayList<>();
                byte[] head = store.get(headKey);
                if (head != null) {
                    addNewest(store, head, time, limit, shown, rows);
                }
                return rows;
            } catch (ChunkGoneException replaced) {
                if (attempt == ATTEMPTS) {
                    throw replaced;
                }
            }
        }
    }

    private static <T> void addNewest(
            RecordReader store, byte[] node, long time, int limit, Function<Row, T> shown, List<T> rows) {
        Deque<Runnable> items = new ArrayDeque<>();
        for (Cursor cursor = new Cursor(node); cursor.next() && cursor.firstTime <= time; ) {
            long chunk = cursor.chunk;
            if (cursor.isLink()) {
                items.push(() -> addNewest(store, ChunkGoneException.open(store, chunk), time, limit, shown, rows));
            } else if (cursor.time != Base.TIME) {
                Row row = cursor.row();
                items.push(() -> rows.add(shown.apply(row)));
            }
        }
        while (!items.isEmpty() && rows.size() < limit) {
            items.pop().run();
        }
    }

    private static @Nullable Object[] answer(
            RecordReader store, Query query, byte[] headKey, byte @Nullable [] head, Position at, ReadBudget budget) {
        @Nullable Object[] values = new Object[query.width()];
        int filled = WindowScan.read(store, query, headKey, head, at, budget, values);
        Row latest = head == null || query.latest().isEmpty() ? null : through(store, head, at);
        if (latest != null) {
            Cells cells = new Cells().moveTo(latest.cells(), 0);
            for (Query.Latest wanted : query.latest()) {
                Object value = Values.read(cells.at(wanted.cell()));
                boolean expired = wanted.timeToLive() > 0 && at.time() - latest.time() >= wanted.timeToLive();
                values[filled++] = value != null && expired ? Problem.EXPIRED : value;
            }
        }
        return values;
    }

    private static @Nullable Row through(RecordReader store, byte[] node, Position at) {
        int before = 0;
        Cursor cursor = new Cursor(node);
        for (; cursor.next(); before++) {
            if (cursor.compareTo(at.time(), at.tie()) > 0) {
                Row inside = cursor.isLink() && cursor.firstTime <= at.time()
                        ? through(store, ChunkGoneException.open(store, cursor.chunk), at)
                        : null;
                if (inside != null) {
                    return inside;
                }
                break;
            }
        }
        if (before == 0) {
            return null;
        }
        for (cursor = new Cursor(node); before > 0; before--) {
            cursor.next();
        }
        return cursor.isLink() ? through(store, ChunkGoneException.open(store, cursor.chunk), at) : cursor.row();
    }

    private static @Nullable Row after(RecordReader store, byte[] node, Position at) {
        for (Cursor cursor = new Cursor(node); cursor.next(); ) {
            if (cursor.compareTo(at.time(), at.tie()) > 0) {
                return cursor.isLink() ? after(store, ChunkGoneException.open(store, cursor.chunk), at) : cursor.row();
            }
        }
        return null;
    }
}
