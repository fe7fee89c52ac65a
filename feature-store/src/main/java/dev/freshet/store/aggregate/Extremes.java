package dev.freshet.store.aggregate;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Numbers;
import dev.freshet.store.value.Values;
import java.util.Comparator;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** The few largest or smallest numbers, the most extreme first. Equal ones each take a place. */
final class Extremes implements Accumulator {
    private final Aggregate aggregate;
    private final Comparator<Number> leastExtremeFirst;
    private final PriorityQueue<Number> kept;

    Extremes(Aggregate aggregate) {
        this.aggregate = aggregate;
        Comparator<Number> rising = Numbers::compare;
        leastExtremeFirst = aggregate.kind() == Aggregate.Kind.LARGEST ? rising : rising.reversed();
        kept = new PriorityQueue<>(leastExtremeFirst);
    }

    @Override
    public void add(Cells row, Place place) {
        take(Values.read(row.at(aggregate.column())));
    }

    @Override
    public void merge(ByteReader partial) {
        for (int left = partial.readCount(); left > 0; left--) {
            take(Values.read(partial));
        }
    }

    private void take(@Nullable Object value) {
        if (value != null && kept.add((Number) Values.canonical(value)) && kept.size() > aggregate.parameter()) {
            kept.remove();
        }
    }

    @Override
    public void writePartial(ByteWriter out) {
        out.writeUnsigned(kept.size());
        kept.forEach(number -> Values.write(out, number));
    }

    @Override
    public Object finish(long now) {
        return kept.stream().sorted(leastExtremeFirst.reversed()).toList();
    }
}
