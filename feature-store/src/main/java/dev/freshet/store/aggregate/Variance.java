package dev.freshet.store.aggregate;

import static java.util.Objects.requireNonNull;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Numbers;
import dev.freshet.store.value.Values;
import java.math.BigDecimal;
import java.math.MathContext;
import org.jspecify.annotations.Nullable;

/** The sample variance. Its sums are exact, so a small spread survives around a huge mean. */
final class Variance implements Accumulator {
    private final int column;
    private long count;
    private BigDecimal sum = BigDecimal.ZERO;
    private BigDecimal squares = BigDecimal.ZERO;

    Variance(int column) {
        this.column = column;
    }

    @Override
    public void add(Cells row, Place place) {
        if (Values.read(row.at(column)) instanceof Number number) {
            BigDecimal value = Numbers.decimal(number);
            count++;
            sum = sum.add(value);
            squares = squares.add(value.multiply(value));
        }
    }

    @Override
    public void merge(ByteReader partial) {
        count += partial.readUnsigned();
        sum = sum.add((BigDecimal) requireNonNull(Values.read(partial)));
        squares = squares.add((BigDecimal) requireNonNull(Values.read(partial)));
    }

    @Override
    public void writePartial(ByteWriter out) {
        Values.write(out.writeUnsigned(count), sum);
        Values.write(out, squares);
    }

    @Override
    public @Nullable Object finish(long now) {
        return of(count, sum, squares);
    }

    static @Nullable Double of(long count, BigDecimal sum, BigDecimal squares) {
        if (count < 2) {
            return null;
        }
        BigDecimal n = BigDecimal.valueOf(count);
        return Numbers.finite(squares.multiply(n)
                .subtract(sum.multiply(sum))
                .divide(n.multiply(n.subtract(BigDecimal.ONE)), MathContext.DECIMAL64)
                .doubleValue());
    }
}
