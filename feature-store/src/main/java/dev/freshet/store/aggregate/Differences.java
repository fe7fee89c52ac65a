package dev.freshet.store.aggregate;

import static java.util.Objects.requireNonNull;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Numbers;
import dev.freshet.store.value.Values;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A statistic of the differences from each value to the next, or without a column, of the seconds from each row to the
 * next. It needs its rows in order, and is exact until it finishes.
 */
final class Differences implements Accumulator {
    /** The differences within some rows. Their sum is the last value less the first. */
    private record Run(
            long count,
            BigDecimal first,
            BigDecimal last,
            BigDecimal squares,
            @Nullable BigDecimal least,
            @Nullable BigDecimal greatest) {
        Run then(Run next) {
            BigDecimal step = next.first.subtract(last);
            return new Run(
                    count + 1 + next.count,
                    first,
                    next.last,
                    squares.add(step.pow(2)).add(next.squares),
                    step.min(Objects.requireNonNullElse(least, step)).min(Objects.requireNonNullElse(next.least, step)),
                    step.max(Objects.requireNonNullElse(greatest, step))
                            .max(Objects.requireNonNullElse(next.greatest, step)));
        }
    }

    private final Aggregate aggregate;
    private @Nullable Run run;

    Differences(Aggregate aggregate) {
        this.aggregate = aggregate;
    }

    @Override
    public void add(Cells row, Place place) {
        Object value =
                aggregate.column() < 0 ? BigDecimal.valueOf(place.time(), 3) : Values.read(row.at(aggregate.column()));
        if (value instanceof Number number) {
            BigDecimal exact = Numbers.decimal(number);
            take(new Run(0, exact, exact, BigDecimal.ZERO, null, null));
        }
    }

    @Override
    public void merge(ByteReader in) {
        if (in.readBoolean()) {
            take(new Run(
                    in.readUnsigned(),
                    requireNonNull(read(in)),
                    requireNonNull(read(in)),
                    requireNonNull(read(in)),
                    read(in),
                    read(in)));
        }
    }

    private static @Nullable BigDecimal read(ByteReader in) {
        return (BigDecimal) Values.read(in);
    }

    private void take(Run next) {
        run = run == null ? next : run.then(next);
    }

    @Override
    public void writePartial(ByteWriter out) {
        out.writeBoolean(run != null);
        if (run != null) {
            out.writeUnsigned(run.count)
                    .writeRaw(Values.encode(
                            new @Nullable Object[] {run.first, run.last, run.squares, run.least, run.greatest}));
        }
    }

    @Override
    public @Nullable Object finish(long now) {
        if (run == null || run.least == null || run.greatest == null) {
            return null;
        }
        BigDecimal sum = run.last.subtract(run.first);
        return switch (aggregate.kind()) {
            case DIFFERENCE_VARIANCE -> Variance.of(run.count, sum, run.squares);
            case MIN_DIFFERENCE -> Numbers.finite(run.least.doubleValue());
            case MAX_DIFFERENCE -> Numbers.finite(run.greatest.doubleValue());
            case LARGEST_JUMP ->
                Numbers.finite(run.greatest.max(run.least.negate()).doubleValue());
            default ->
                Numbers.finite(sum.divide(BigDecimal.valueOf(run.count), MathContext.DECIMAL128)
                        .doubleValue());
        };
    }
}
