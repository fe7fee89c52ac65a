package dev.freshet.store.aggregate;

import static java.util.Objects.requireNonNull;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import java.util.Arrays;
import java.util.List;

/**
 * Counts the rows that complete a sequence: each step on a later row than the one before, and the last within some time
 * of the first. Its column is a list that says which steps a row fits. It needs its rows in order.
 *
 * <p>Earlier rows can change the outcome only for the rows within that time of a run's first, its <i>opening</i>. So a
 * partial has those rows to go through again, and for the others just their count and the state that they leave.
 */
final class Sequences implements Accumulator {
    private static final long NONE = Long.MIN_VALUE;

    private final Aggregate aggregate;
    private final long within;
    private final ByteWriter opening = new ByteWriter(16);

    /** For each step, the latest time at which a sequence began that has come so far. */
    private long[] begun = {};

    private long first = NONE;
    private long lastOfOpening;
    private boolean pastOpening;
    private long inOpening;
    private long afterOpening;

    Sequences(Aggregate aggregate) {
        this.aggregate = aggregate;
        within = (long) aggregate.parameter();
    }

    @Override
    public void add(Cells row, Place place) {
        List<?> flags = (List<?>) requireNonNull(Values.read(row.at(aggregate.column())));
        long steps = 0;
        for (int step = 0; step < flags.size(); step++) {
            steps |= Boolean.TRUE.equals(flags.get(step)) ? 1L << step : 0;
        }
        if (steps != 0) {
            expect(flags.size());
            take(place.time(), steps);
        }
    }

    private void expect(int length) {
        if (begun.length < length) {
            begun = new long[length];
            Arrays.fill(begun, NONE);
        }
    }

    private void take(long time, long steps) {
        first = first == NONE ? time : first;
        pastOpening = time - first > within;
        // Past this size the partial is left out, so the rest need not be held.
        if (!pastOpening && opening.size() <= aggregate.largestPartial()) {
            opening.writeSigned(time - lastOfOpening).writeUnsigned(steps);
            lastOfOpening = time;
        }
        int last = begun.length - 1;
        if (has(steps, last) && begun[last - 1] >= time - within) {
            inOpening += pastOpening ? 0 : 1;
            afterOpening += pastOpening ? 1 : 0;
        }
        // Backwards, so that a row takes one step of a sequence at most.
        for (int step = last - 1; step >= 0; step--) {
            if (has(steps, step)) {
                begun[step] = Math.max(begun[step], step == 0 ? time : begun[step - 1]);
            }
        }
    }

    private static boolean has(long steps, int step) {
        return (steps & (1L << step)) != 0;
    }

    @Override
    public void merge(ByteReader partial) {
        expect(partial.readCount());
        long time = 0;
        for (ByteReader rows = new ByteReader(partial.readSized()); rows.hasMore(); ) {
            time += rows.readSigned();
            take(time, rows.readUnsigned());
        }
        if (partial.readBoolean()) {
            pastOpening = true;
            afterOpening += partial.readUnsigned();
            Arrays.setAll(begun, step -> partial.readLong());
        }
    }

    @Override
    public void writePartial(ByteWriter out) {
        out.writeUnsigned(begun.length).writeSized(opening).writeBoolean(pastOpening);
        if (pastOpening) {
            out.writeUnsigned(afterOpening);
            Arrays.stream(begun).forEach(out::writeLong);
        }
    }

    @Override
    public Object finish(long now) {
        return inOpening + afterOpening;
    }
}
