package dev.freshet.store.aggregate;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Values;
import java.math.BigDecimal;

/** Adds up decimals exactly. */
final class DecimalTotal extends Total {
    private BigDecimal sum = BigDecimal.ZERO;

    DecimalTotal(Aggregate aggregate) {
        super(aggregate);
    }

    @Override
    boolean addValue(ByteReader cell) {
        if (Values.read(cell) instanceof BigDecimal value) {
            sum = sum.add(value);
            return true;
        }
        return false;
    }

    @Override
    void mergeSum(ByteReader partial) {
        addValue(partial);
    }

    @Override
    void writeSum(ByteWriter out) {
        Values.write(out, sum);
    }

    @Override
    Number sum() {
        return sum;
    }
}
