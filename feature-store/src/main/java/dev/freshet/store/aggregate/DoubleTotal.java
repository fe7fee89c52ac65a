package dev.freshet.store.aggregate;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Numbers;
import dev.freshet.store.value.Values;
import org.jspecify.annotations.Nullable;

/** Adds up doubles. It carries what each addition rounded away, so small values survive beside huge ones. */
final class DoubleTotal extends Total {
    private double sum;
    private double roundedAway;

    DoubleTotal(Aggregate aggregate) {
        super(aggregate);
    }

    @Override
    boolean addValue(ByteReader cell) {
        boolean present = Values.enter(cell);
        plus(present ? cell.readDouble() : 0);
        return present;
    }

    @Override
    void mergeSum(ByteReader partial) {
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
    void writeSum(ByteWriter out) {
        out.writeDouble(sum).writeDouble(roundedAway);
    }

    @Override
    @Nullable
    Number sum() {
        return Numbers.finite(sum + roundedAway);
    }
}
