package dev.freshet.store.timeline;

import dev.freshet.store.aggregate.Accumulator;
import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.aggregate.Place;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One key's timeline for a pass in which rows and reads both come in the timeline's order, as in a training set. It
 * gives what {@link TimelineReader} gives, at a cost that does not grow with a window, and holds only the rows that
 * windows can still reach. It is for one thread.
 */
public final class Sweep {
    /** A window of so few rows is cheaper added up than kept. */
    private static final int FEW = 6;

    private static final int BYTES_OF_OWN = 200;
    private static final byte[] NO_TIE = {};

    /** No aggregate that it takes asks where a row is. */
    private static final Place ANYWHERE = new Row(0, NO_TIE, NO_TIE);

    private static final Set<Aggregate.Kind> KINDS = EnumSet.of(
            Aggregate.Kind.COUNT,
            Aggregate.Kind.SUM,
            Aggregate.Kind.MEAN,
            Aggregate.Kind.MIN,
            Aggregate.Kind.MAX,
            Aggregate.Kind.VARIANCE);

    /** What all the sweeps of one timeline and one thread share. */
    public static final class Shared {
        private final Layout layout;
        private final List<Query> queries;
        private final int[] firstWindows;
        private final int windows;
        private final long reach;
        private final Cells cells = new Cells();
        private final ByteReader reader = new ByteReader(NO_TIE);
        private final ByteWriter partial = new ByteWriter(64);
        private long bytes;

        /** One for all the queries that will be made of a timeline, each of which it {@link #canAnswer}. */
        public Shared(List<Query> queries) {
            this.queries = queries;
            layout = queries.get(0).layout();
            firstWindows = new int[queries.size()];
            int count = 0;
            for (int i = 0; i < firstWindows.length; i++) {
                firstWindows[i] = count;
                count += queries.get(i).windows().size();
            }
            windows = count;
            reach = queries.stream()
                    .flatMap(query -> query.windows().stream())
                    .mapToLong(window -> window.windowSpec().reach())
                    .max()
                    .orElse(0);
        }

        /** About how much heap its sweeps hold. */
        public long bytes() {
            return bytes;
        }

        @SuppressWarnings("ReferenceEquality") // A query is made once, and comparing two is slow.
        private int firstWindowOf(Query query) {
            int index = 0;
            while (queries.get(index) != query) {
                index++;
            }
            return firstWindows[index];
        }
    }

    /**
     * A window as two stacks, so that nothing is ever subtracted. The older rows each have the partials from there to
     * the newer ones, which are in running accumulators. When the window has passed the older, all are stacked anew.
     */
    private static final class Stacks {
        final ByteWriter partials = new ByteWriter(0);
        int[] starts = new int[0];
        Accumulator[] newer = new Accumulator[0];
        int olderEnd;
        int newerEnd;
    }

    private final Shared shared;
    private final @Nullable Stacks[] stacks;

    /** For each window, its first row and the one after its last, as of the last read. */
    private final int[] edges;

    private long[] times = new long[4];

    /** Where each row's cells start. Its tie is before them, after the previous row's end. */
    private int[] bounds = new int[2 * 4 + 1];

    private byte[] data = new byte[64];
    private int size;

    public Sweep(Shared shared) {
        this.shared = shared;
        stacks = new Stacks[shared.windows];
        edges = new int[2 * shared.windows];
        shared.bytes += heldBytes();
    }

    /** Whether a query's windows only ever move forward, and its aggregates have small partials and need no order. */
    public static boolean canAnswer(Query query) {
        return !query.layout().hasBuckets()
                && query.latest().isEmpty()
                && query.windows().stream()
                        .allMatch(window -> (window.windowSpec().shape() == WindowSpec.Shape.SLIDING
                                        || window.windowSpec().shape() == WindowSpec.Shape.FIXED)
                                && window.windowSpec().zone() == null
                                && window.windowSpec().most() == 0
                                && !window.windowSpec().withoutOwn()
                                && window.aggregates().stream()
                                        .allMatch(index -> KINDS.contains(query.layout()
                                                .aggregates()
                                                .get(index)
                                                .kind())));
    }

    /** Adds a row that comes after all others. No later read may be for a time before it. */
    public void add(Row row) {
        requireOrder(size, row.time());
        int length = row.tie().length + row.cells().length;
        if (size == times.length || bounds[2 * size] + length > data.length) {
            makeRoom(length, row.time() - shared.reach);
        }
        int start = bounds[2 * size];
        System.arraycopy(row.tie(), 0, data, start, row.tie().length);
        System.arraycopy(row.cells(), 0, data, start + row.tie().length, row.cells().length);
        bounds[2 * size + 1] = start + row.tie().length;
        bounds[2 * size + 2] = start + length;
        times[size++] = row.time();
    }

    /** Drops the rows before a time, and leaves room for half as many again as remain. */
    private void makeRoom(int length, long keptFrom) {
        shared.bytes -= heldBytes();
        int dropped = 0;
        while (dropped < size && times[dropped] < keptFrom) {
            dropped++;
        }
        int droppedBytes = bounds[2 * dropped];
        int keptBytes = bounds[2 * size] - droppedBytes;
        size -= dropped;
        int capacity = size + size / 2 + 4;
        times = Arrays.copyOfRange(times, dropped, dropped + capacity);
        bounds = Arrays.copyOfRange(bounds, 2 * dropped, 2 * (dropped + capacity) + 1);
        data = Arrays.copyOfRange(data, droppedBytes, droppedBytes + keptBytes + keptBytes / 2 + 4 * length);
        for (int i = 0; i <= 2 * size; i++) {
            bounds[i] -= droppedBytes;
        }
        for (int i = 0; i < edges.length; i++) {
            edges[i] = Math.max(0, edges[i] - dropped);
        }
        for (Stacks window : stacks) {
            if (window != null) {
                window.olderEnd = Math.max(0, window.olderEnd - dropped);
                window.newerEnd -= dropped;
            }
        }
        shared.bytes += heldBytes();
    }

    /** Each window may come to hold a few partials for each row. */
    private long heldBytes() {
        return BYTES_OF_OWN + data.length + times.length * (16L + 32L * stacks.length);
    }

    /** The rows that it holds, in order. */
    public Stream<Row> rows() {
        return IntStream.range(0, size)
                .mapToObj(row -> new Row(
                        times[row],
                        Arrays.copyOfRange(data, bounds[2 * row], bounds[2 * row + 1]),
                        Arrays.copyOfRange(data, bounds[2 * row + 1], bounds[2 * row + 2])));
    }

    /** Puts a query's values into an array from a place on. No read of the query may be before an earlier one. */
    public void read(Query query, Position at, @Nullable Object[] values, int from) {
        int window = shared.firstWindowOf(query);
        int filled = from;
        for (Query.Window wanted : query.windows()) {
            long through = wanted.windowSpec().through(at.time());
            long after = wanted.windowSpec().after(through);
            int end = edges[2 * window + 1];
            requireOrder(end, through);
            while (end < size
                    && (times[end] < through
                            || (times[end] == through && (through != at.time() || isThrough(end, at.tie()))))) {
                end++;
            }
            int first = edges[2 * window];
            while (first < end && times[first] <= after) {
                first++;
            }
            edges[2 * window] = first;
            edges[2 * window + 1] = end;
            Accumulator[] totals = start(wanted);
            if (end - first <= FEW) {
                addRows(totals, first, end);
            } else {
                merge(totals, stacksOf(window, wanted, first, end), first);
            }
            for (Accumulator total : totals) {
                values[filled++] = total.finish(at.time());
            }
            window++;
        }
    }

    private void requireOrder(int rows, long next) {
        if (rows > 0 && times[rows - 1] > next) {
            throw new IllegalStateException("a sweep cannot go back in time");
        }
    }

    private boolean isThrough(int row, byte[] tie) {
        return Arrays.compareUnsigned(data, bounds[2 * row], bounds[2 * row + 1], tie, 0, tie.length) <= 0;
    }

    private Stacks stacksOf(int index, Query.Window wanted, int first, int end) {
        Stacks window = stacks[index] != null ? stacks[index] : new Stacks();
        stacks[index] = window;
        if (first < window.olderEnd) {
            addRows(window.newer, window.newerEnd, end);
        } else {
            Accumulator[] older = start(wanted);
            window.partials.clear();
            window.starts = window.starts.length < end - first ? new int[end - first] : window.starts;
            for (int row = end - 1; row >= first; row--) {
                addRows(older, row, row + 1);
                window.starts[end - 1 - row] = window.partials.size();
                writePartials(older, window.partials);
            }
            window.olderEnd = end;
            window.newer = start(wanted);
        }
        window.newerEnd = end;
        return window;
    }

    private void merge(Accumulator[] totals, Stacks window, int first) {
        mergePartials(totals, window.partials.readFrom(window.starts[window.olderEnd - 1 - first], shared.reader));
        writePartials(window.newer, shared.partial.clear());
        mergePartials(totals, shared.partial.readFrom(0, shared.reader));
    }

    private static void writePartials(Accumulator[] accumulators, ByteWriter out) {
        for (Accumulator accumulator : accumulators) {
            accumulator.writePartial(out);
        }
    }

    private static void mergePartials(Accumulator[] accumulators, ByteReader in) {
        for (Accumulator accumulator : accumulators) {
            accumulator.merge(in);
        }
    }

    private void addRows(Accumulator[] accumulators, int from, int to) {
        for (int row = from; row < to; row++) {
            shared.cells.moveTo(data, bounds[2 * row + 1]);
            for (Accumulator accumulator : accumulators) {
                accumulator.add(shared.cells, ANYWHERE);
            }
        }
    }

    private Accumulator[] start(Query.Window window) {
        Accumulator[] accumulators = new Accumulator[window.aggregates().size()];
        for (int i = 0; i < accumulators.length; i++) {
            accumulators[i] =
                    shared.layout.aggregates().get(window.aggregates().get(i)).start();
        }
        return accumulators;
    }
}
