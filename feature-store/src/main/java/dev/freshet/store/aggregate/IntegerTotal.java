package dev.freshet.store.aggregate;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Numbers;
import dev.freshet.store.value.Values;
import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/** A sum or mean of 64-bit integers, added up in 128 bits so that it cannot overflow. */
final class IntegerTotal implements Accumulator {
    private final int column;
    private final boolean mean;
    private long count;

    // The sum is wraps * 2^64 + low.
    private long low;
    private long wraps;

    IntegerTotal(int column, boolean mean) {
        this.column = column;
        this.mean = mean;
    }

    @Override
    public void add(Cells row) {
        ByteReader cell = row.at(column);
        if (Values.enter(cell)) {
            count++;
            plus(cell.readSigned());
        }
    }

    @Override
    public void merge(ByteReader partial) {
        count += partial.readUnsigned();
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
    public void writePartial(ByteWriter out) {
        out.writeUnsigned(count).writeSigned(low).writeSigned(wraps);
    }

    @Override
    public @Nullable Object finish() {
        Number total = low;
        if (wraps != 0) {
            total = Numbers.whole(BigInteger.valueOf(wraps).shiftLeft(Long.SIZE).add(BigInteger.valueOf(low)));
        }
        return mean ? Numbers.finite(total.doubleValue() / (double) count) : total;
    }
}
