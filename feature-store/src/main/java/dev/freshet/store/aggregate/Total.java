package dev.freshet.store.aggregate;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Numbers;
import org.jspecify.annotations.Nullable;

/** A sum or a mean. A subclass adds up one type of number, and this counts the inputs. */
abstract class Total implements Accumulator {
    private final int column;
    private final boolean mean;
    private long count;

    Total(Aggregate aggregate) {
        column = aggregate.column();
        mean = aggregate.kind() == Aggregate.Kind.MEAN;
    }

    /** Adds the value that the reader is at, and tells whether there was one. */
    abstract boolean addValue(ByteReader cell);

    abstract void mergeSum(ByteReader partial);

    abstract void writeSum(ByteWriter out);

    abstract @Nullable Number sum();

    @Override
    public final void add(Cells row, Place place) {
        count += addValue(row.at(column)) ? 1 : 0;
    }

    @Override
    public final void merge(ByteReader partial) {
        count += partial.readUnsigned();
        mergeSum(partial);
    }

    @Override
    public final void writePartial(ByteWriter out) {
        writeSum(out.writeUnsigned(count));
    }

    @Override
    public final @Nullable Object finish(long now) {
        Number sum = sum();
        return mean && sum != null ? Numbers.finite(sum.doubleValue() / (double) count) : sum;
    }
}
