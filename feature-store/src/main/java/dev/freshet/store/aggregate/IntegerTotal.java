package dev.freshet.store.aggregate;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Numbers;
import dev.freshet.store.value.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/** Adds up 64-bit integers in 128 bits, so that it cannot overflow. */
final class IntegerTotal extends Total {
    // The sum is wraps * 2^64 + low.
    private long low;
    private long wraps;
    /** The sum of the inputs that have themselves outgrown 64 bits, as a product can. */
    private @Nullable BigDecimal large;

    IntegerTotal(Aggregate aggregate) {
        super(aggregate);
    }

    @Override
    boolean addValue(ByteReader cell) {
        if (Values.enterInteger(cell)) {
            plus(cell.readSigned());
            return true;
        }
        return addLarge(cell);
    }

    private boolean addLarge(ByteReader cell) {
        if (Values.read(cell) instanceof BigDecimal value) {
            large = large == null ? value : large.add(value);
            return true;
        }
        return false;
    }

    @Override
    void mergeSum(ByteReader partial) {
        plus(partial.readSigned());
        wraps += partial.readSigned();
        addLarge(partial);
    }

    private void plus(long value) {
        long next = low + value;
        if (((low ^ next) & (value ^ next)) < 0) {
            wraps += Long.signum(value);
        }
        low = next;
    }

    @Override
    void writeSum(ByteWriter out) {
        Values.write(out.writeSigned(low).writeSigned(wraps), large);
    }

    @Override
    Number sum() {
        if (wraps == 0 && large == null) {
            return low;
        }
        return Numbers.whole(BigInteger.valueOf(wraps)
                .shiftLeft(Long.SIZE)
                .add(BigInteger.valueOf(low))
                .add(large == null ? BigInteger.ZERO : large.toBigInteger()));
    }
}
