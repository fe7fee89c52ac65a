package dev.freshet.store.aggregate;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Numbers;
import dev.freshet.store.value.Values;
import java.math.BigInteger;

/** Adds up 64-bit integers in 128 bits, so that it cannot overflow. */
final class IntegerTotal extends Total {
    // The sum is wraps * 2^64 + low.
    private long low;
    private long wraps;

    IntegerTotal(Aggregate aggregate) {
        super(aggregate);
    }

    @Override
    boolean addValue(ByteReader cell) {
        boolean present = Values.enter(cell);
        plus(present ? cell.readSigned() : 0);
        return present;
    }

    @Override
    void mergeSum(ByteReader partial) {
        plus(partial.readSigned());
        wraps += partial.readSigned();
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
        out.writeSigned(low).writeSigned(wraps);
    }

    @Override
    Number sum() {
        if (wraps == 0) {
            return low;
        }
        return Numbers.whole(BigInteger.valueOf(wraps).shiftLeft(Long.SIZE).add(BigInteger.valueOf(low)));
    }
}
