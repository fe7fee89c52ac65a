package dev.freshet.store.timeline;

import dev.freshet.store.aggregate.Accumulator;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.value.Cells;
import org.jspecify.annotations.Nullable;

/** One pass over a timeline for all of a query's windows. It opens a chunk only where a window's edge falls in it. */
final class WindowScan {
    private static final byte[] ALL_TIES = Ties.last();

    /** One window, placed at the time of the read. */
    private static final class Span {
        final long after;
        final long through;
        final byte[] throughTie;
        final int[] aggregates;
        final Accumulator[] accumulators;
        boolean complete;

        Span(Layout layout, Query.Window window, long time, byte[] tie) {
            through = time - window.delay();
            after = through - window.size();
            throughTie = window.delay() == 0 ? tie : ALL_TIES;
            aggregates = new int[window.aggregates().size()];
            accumulators = new Accumulator[aggregates.length];
            for (int i = 0; i < aggregates.length; i++) {
                aggregates[i] = window.aggregates().get(i);
                accumulators[i] = layout.aggregates().get(aggregates[i]).start();
            }
        }
    }

    private final RecordReader store;
    private final Layout layout;
    private final Cells cells = new Cells();

    private WindowScan(RecordReader store, Layout layout) {
        this.store = store;
        this.layout = layout;
    }

    /** Puts the windows' values at the start of {@code values}, and returns how many there are. */
    static int read(
            RecordReader store, Query query, byte @Nullable [] head, long time, byte[] tie, @Nullable Object[] values) {
        Span[] spans = new Span[query.windows().size()];
        for (int i = 0; i < spans.length; i++) {
            spans[i] = new Span(query.layout(), query.windows().get(i), time, tie);
        }
        if (head != null && spans.length > 0) {
            new WindowScan(store, query.layout()).scan(head, spans, spans.length);
        }
        int filled = 0;
        for (Span span : spans) {
            for (Accumulator accumulator : span.accumulators) {
                values[filled++] = accumulator.finish();
            }
        }
        return filled;
    }

    private void scan(byte[] node, Span[] spans, int count) {
        Span[] cut = new Span[count];
        long earliest = Long.MAX_VALUE;
        long latest = Long.MIN_VALUE;
        for (int s = 0; s < count; s++) {
            earliest = Math.min(earliest, spans[s].after);
            latest = Math.max(latest, spans[s].through);
        }
        for (Cursor cursor = new Cursor(node); cursor.next() && cursor.firstTime <= latest; ) {
            if (cursor.time <= earliest) {
                continue;
            }
            int cutCount = 0;
            cursor.cells(cells);
            for (int s = 0; s < count; s++) {
                Span span = spans[s];
                if (cursor.time <= span.after || cursor.firstTime > span.through || span.complete) {
                    continue;
                }
                if (cursor.firstTime > span.after && cursor.compareTo(span.through, span.throughTie) <= 0) {
                    for (int i = 0; i < span.aggregates.length; i++) {
                        cursor.feed(layout, span.accumulators[i], span.aggregates[i], cells);
                    }
                } else if (cursor.isLink()) {
                    cut[cutCount++] = span;
                } else {
                    span.complete = true;
                }
            }
            if (cutCount > 0) {
                scan(ChunkGoneException.open(store, cursor.chunk), cut, cutCount);
            }
        }
    }
}
