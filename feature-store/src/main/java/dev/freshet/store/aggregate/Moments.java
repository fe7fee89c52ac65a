package dev.freshet.store.aggregate;

import static java.util.Objects.requireNonNull;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Numbers;
import dev.freshet.store.value.Values;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The skewness or the excess kurtosis, of the population. Its sums are exact, as those of {@link Variance} are. */
final class Moments implements Accumulator {
    private final int column;

    /** Of each power of the values, from the zeroth. */
    private final BigDecimal[] sums;

    Moments(Aggregate aggregate) {
        column = aggregate.column();
        sums = new BigDecimal[aggregate.kind() == Aggregate.Kind.SKEWNESS ? 4 : 5];
        Arrays.fill(sums, BigDecimal.ZERO);
    }

    @Override
    public void add(Cells row, Place place) {
        if (Values.read(row.at(column)) instanceof Number number) {
            BigDecimal value = Numbers.decimal(number);
            Arrays.setAll(sums, power -> sums[power].add(value.pow(power)));
        }
    }

    @Override
    public void merge(ByteReader partial) {
        Arrays.setAll(sums, power -> sums[power].add((BigDecimal) requireNonNull(Values.read(partial))));
    }

    @Override
    public void writePartial(ByteWriter out) {
        Arrays.stream(sums).forEach(sum -> Values.write(out, sum));
    }

    @Override
    public @Nullable Object finish(long now) {
        BigDecimal spread = central(2);
        if (spread.signum() == 0) {
            return null;
        }
        BigDecimal ratio = sums.length == 4
                ? central(3).divide(spread.pow(3).sqrt(MathContext.DECIMAL128), MathContext.DECIMAL64)
                : central(4).divide(spread.pow(2), MathContext.DECIMAL128).subtract(BigDecimal.valueOf(3));
        return ratio.doubleValue();
    }

    /** A central moment, times that power of the count, so that nothing is divided. */
    private BigDecimal central(int order) {
        BigDecimal total = sums[1].negate().pow(order);
        long binomial = 1;
        for (int power = 1; power <= order; power++) {
            binomial = binomial * (order - power + 1) / power;
            total = total.add(BigDecimal.valueOf(binomial)
                    .multiply(sums[power])
                    .multiply(sums[0].pow(power - 1))
                    .multiply(sums[1].negate().pow(order - power)));
        }
        return total;
    }
}
