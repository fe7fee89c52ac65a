package dev.freshet.store.aggregate;

import static java.util.Objects.requireNonNull;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Numbers;
import dev.freshet.store.value.Values;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** An exact sum of decimals, or their mean as a double. */
final class DecimalTotal implements Accumulator {
    private final int column;
    private final boolean mean;
    private long count;
    private BigDecimal sum = BigDecimal.ZERO;

    DecimalTotal(int column, boolean mean) {
        this.column = column;
        this.mean = mean;
    }

    @Override
    public void add(Cells row) {
        if (Values.read(row.at(column)) instanceof BigDecimal value) {
            count++;
            sum = sum.add(value);
        }
    }

    @Override
    public void merge(ByteReader partial) {
        count += partial.readUnsigned();
        sum = sum.add((BigDecimal) requireNonNull(Values.read(partial)));
    }

    @Override
    public void writePartial(ByteWriter out) {
        Values.write(out.writeUnsigned(count), sum);
    }

    @Override
    public @Nullable Object finish() {
        return mean ? Numbers.finite(sum.doubleValue() / (double) count) : sum;
    }
}
