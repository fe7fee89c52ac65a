package dev.freshet.store.timeline;

import static java.util.Objects.requireNonNull;

import dev.freshet.store.aggregate.Accumulator;
import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.aggregate.Frequencies;
import dev.freshet.store.aggregate.Sessions;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.value.Cells;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One pass over a timeline for all of a query's windows. It opens a chunk only where a window's edge falls in it, or
 * where its link lacks a partial that {@link Tallies} cannot stand in for.
 */
final class WindowScan {
    private static final byte[] ALL_TIES = Ties.last();

    /** One window, placed at the time of the read. */
    private static final class Span {
        final WindowSpec windowSpec;
        final long through;
        final byte[] throughTie;
        final int[] aggregates;
        final Accumulator[] accumulators;
        /** The event to leave out, if any. */
        final @Nullable Position skipped;

        long after;

        /** The first row of a window that its count has cut short. */
        @Nullable
        Position first;
        /** Whether links and rows within its edges need a second look. */
        boolean wary;

        /** Whether it has met a link that lacks the counts of values. */
        boolean busy;

        /** By accumulator, once it has needed any. */
        @Nullable
        Tallies @Nullable [] tallies;

        boolean complete;
        boolean tookEvents;

        Span(Layout layout, WindowSpec windowSpec, List<Integer> wanted, Position at) {
            this.windowSpec = windowSpec;
            through = windowSpec.through(at.time());
            after = windowSpec.after(through);
            throughTie = through == at.time() ? at.tie() : ALL_TIES;
            skipped = windowSpec.withoutOwn() ? at : null;
            wary = skipped != null || layout.revised();
            aggregates = new int[wanted.size()];
            accumulators = new Accumulator[aggregates.length];
            for (int i = 0; i < aggregates.length; i++) {
                aggregates[i] = wanted.get(i);
                Aggregate aggregate = layout.aggregates().get(aggregates[i]);
                accumulators[i] = aggregate.start();
                wary |= aggregate.largestPartial() < Integer.MAX_VALUE;
            }
        }

        /** Leaves it only as many of its newest rows as it may have. */
        void cap(RecordReader store, Layout layout, byte[] head) {
            Position start =
                    NewestRows.startOf(store, layout, head, Position.of(through, throughTie), windowSpec.most());
            if (start != null && start.time() > after) {
                first = start;
                after = start.time() - 1;
            }
        }

        boolean isPast(Cursor item) {
            return item.time <= after || (first != null && item.compareTo(first.time(), first.tie()) < 0);
        }

        /** A link does not give the tie of its first row. */
        boolean startsBefore(Cursor item) {
            return item.firstTime > (first != null && item.isLink() ? first.time() : after);
        }

        void noteIfBusy(Cursor link, Cells cells) {
            for (int i = 0; !busy && i < aggregates.length; i++) {
                busy = accumulators[i] instanceof Frequencies && link.lacks(aggregates[i], cells);
            }
        }

        boolean isTallied(int index, Cursor item) {
            return busy && item.isLink() && accumulators[index] instanceof Frequencies;
        }

        boolean canTakeWhole(Cursor cursor, Cells cells) {
            for (int i = 0; i < aggregates.length; i++) {
                if (!isTallied(i, cursor) && cursor.lacks(aggregates[i], cells)) {
                    return false;
                }
            }
            return skipped == null
                    || (cursor.isLink()
                            ? cursor.time < skipped.time()
                            : !cursor.belongsTo(skipped.time(), skipped.own()));
        }
    }

    private final RecordReader store;
    private final Layout layout;
    private final ReadBudget budget;
    private final Span[] all;
    private final Cells cells = new Cells();

    /** The key of the timeline's head, in a read that may use a memo. */
    private byte @Nullable [] headKey;

    private WindowScan(RecordReader store, Layout layout, ReadBudget budget, Span... all) {
        this.store = store;
        this.layout = layout;
        this.budget = budget;
        this.all = all;
    }

    /** Puts the windows' values at the start of {@code values}, and returns how many there are. */
    static int read(
            RecordReader store,
            Query query,
            byte[] headKey,
            byte @Nullable [] head,
            Position at,
            ReadBudget budget,
            @Nullable Object[] values) {
        Span[] spans = new Span[query.windows().size()];
        for (int i = 0; i < spans.length; i++) {
            Query.Window window = query.windows().get(i);
            spans[i] = new Span(query.layout(), window.windowSpec(), window.aggregates(), at);
            if (head != null && window.windowSpec().shape() == WindowSpec.Shape.SESSION) {
                spans[i].after = beforeSession(store, query.layout(), head, at.time(), at.tie());
            }
            if (head != null && window.windowSpec().most() > 0) {
                spans[i].cap(store, query.layout(), head);
            }
        }
        if (head != null && spans.length > 0) {
            WindowScan scan = new WindowScan(store, query.layout(), budget, spans);
            scan.headKey = store.memo() == null ? null : headKey;
            scan.scan(head);
        }
        int filled = 0;
        for (Span span : spans) {
            for (Accumulator accumulator : span.accumulators) {
                values[filled++] = accumulator.finish(at.time());
            }
        }
        return filled;
    }

    /** The time before the first row of the session that is open at a place, or that place's time if none is. */
    static long beforeSession(RecordReader store, Layout layout, byte[] head, long time, byte[] tie) {
        return ((Sessions) upTo(store, layout, head, List.of(0), Position.of(time, tie)).accumulators[0])
                .beforeOpenAt(time);
    }

    /** The time of the last row of the session that a row of some time is in. */
    static long endOfSession(RecordReader store, Layout layout, byte[] head, long time) {
        Span span = new Span(layout, WindowSpec.LIFETIME, List.of(0), Position.after(Long.MAX_VALUE));
        span.after = time - 1;
        new WindowScan(store, layout, ReadBudget.unlimited(), span).scan(head);
        return ((Sessions) span.accumulators[0]).firstEndOr(time);
    }

    /** The base for all rows up to a cutoff, or null if the timeline has that already. */
    static @Nullable Row fold(RecordReader store, Layout layout, byte[] head, long cutoff) {
        Span span = upTo(
                store,
                layout,
                head,
                IntStream.range(0, layout.aggregates().size()).boxed().toList(),
                Position.after(cutoff));
        return span.tookEvents ? Base.of(span.accumulators) : null;
    }

    private static Span upTo(RecordReader store, Layout layout, byte[] head, List<Integer> aggregates, Position at) {
        Span span = new Span(layout, WindowSpec.LIFETIME, aggregates, at);
        new WindowScan(store, layout, ReadBudget.unlimited(), span).scan(head);
        return span;
    }

    private void scan(byte[] head) {
        scan(head, all, all.length);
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
            Span wanting = null;
            cursor.cells(cells);
            for (int s = 0; s < count; s++) {
                Span span = spans[s];
                if (span.isPast(cursor) || cursor.firstTime > span.through || span.complete) {
                    continue;
                }
                if (span.wary && headKey != null && cursor.isLink()) {
                    span.noteIfBusy(cursor, cells);
                }
                boolean within = span.startsBefore(cursor) && cursor.compareTo(span.through, span.throughTie) <= 0;
                if (within && (!span.wary || span.canTakeWhole(cursor, cells))) {
                    for (int i = 0; i < span.aggregates.length; i++) {
                        if (span.isTallied(i, cursor)) {
                            talliesOf(span, i).feed((Frequencies) span.accumulators[i], cursor);
                        } else {
                            cursor.feed(layout, span.accumulators[i], span.aggregates[i], cells);
                        }
                    }
                    span.tookEvents = cursor.time != Base.TIME;
                } else if (cursor.isLink()) {
                    cut[cutCount++] = span;
                    wanting = within ? span : wanting;
                } else {
                    span.complete = !within;
                }
            }
            if (cutCount > 0) {
                byte[] chunk = ChunkGoneException.open(store, cursor.chunk);
                if (wanting != null) {
                    charge(chunk.length, wanting, cursor);
                }
                scan(chunk, cut, cutCount);
            }
        }
    }

    private Tallies talliesOf(Span span, int index) {
        if (span.tallies == null) {
            span.tallies = new Tallies[span.aggregates.length];
        }
        Tallies known = span.tallies[index];
        if (known == null) {
            int slot = span.aggregates[index];
            known = new Tallies(
                    store, requireNonNull(store.memo()), layout, requireNonNull(headKey), slot, (bytes, added) -> {
                        long held = held();
                        if (!budget.allows(bytes, Math.max(held, added))) {
                            throw held > ReadBudget.MOST_HELD
                                    ? heldTooMuch()
                                    : new OverBudgetException(
                                            layout, span.windowSpec, slot, added > ReadBudget.MOST_HELD);
                        }
                    });
            span.tallies[index] = known;
        }
        return known;
    }

    private long held() {
        long held = 0;
        for (Span span : all) {
            for (Accumulator accumulator : span.accumulators) {
                held += accumulator.heldBytes();
            }
        }
        return held;
    }

    /** Pays for a chunk that lies within a span, which cannot take its link. */
    private void charge(int bytes, Span wanting, Cursor link) {
        long held = held();
        if (!budget.allows(bytes, held)) {
            throw held > ReadBudget.MOST_HELD ? heldTooMuch() : scannedTooMuch(wanting, link);
        }
    }

    private OverBudgetException heldTooMuch() {
        Span largest = all[0];
        int index = 0;
        for (Span span : all) {
            for (int i = 0; i < span.accumulators.length; i++) {
                if (span.accumulators[i].heldBytes() > largest.accumulators[index].heldBytes()) {
                    largest = span;
                    index = i;
                }
            }
        }
        return new OverBudgetException(layout, largest.windowSpec, largest.aggregates[index], true);
    }

    private OverBudgetException scannedTooMuch(Span span, Cursor link) {
        int lacking = IntStream.of(span.aggregates)
                .filter(aggregate -> link.lacks(aggregate, cells))
                .findFirst()
                .orElse(span.aggregates[0]);
        return new OverBudgetException(layout, span.windowSpec, lacking, false);
    }
}
