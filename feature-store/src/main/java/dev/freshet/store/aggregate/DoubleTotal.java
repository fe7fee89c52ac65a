package dev.freshet.store.aggregate;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Numbers;
import dev.freshet.store.value.Values;
import org.jspecify.annotations.Nullable;

/** A sum or mean of doubles. It carries what each addition rounded away, so small values survive beside huge ones. */
final class DoubleTotal implements Accumulator {
    private final int column;
    private final boolean mean;
    private long count;
    private double sum;
    private double roundedAway;

    DoubleTotal(int column, boolean mean) {
        this.column = column;
        this.mean = mean;
    }

    @Override
    public void add(Cells row) {
        ByteReader cell = row.at(column);
        if (Values.enter(cell)) {
            count++;
            plus(cell.readDouble());
        }
    }

    @Override
    public void merge(ByteReader partial) {
        count += partial.readUnsigned();
        plus(partial.readDouble());
        roundedAway += partial.readDouble();
    }

    private void plus(double value) {
        double next = sum + value;
        double taken = next - sum;
        roundedAway += (sum - (next - taken)) + (value - taken);
        sum = next;
    }

    @Override
    public void writePartial(ByteWriter out) {
        out.writeUnsigned(count).writeDouble(sum).writeDouble(roundedAway);
    }

    @Override
    public @Nullable Object finish() {
        double total = sum + roundedAway;
        return Numbers.finite(mean ? total / (double) count : total);
    }
}
