package dev.freshet.store.aggregate;

import static java.util.Objects.requireNonNull;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A sum or a mean for each category, in the order of those. Its column is a list of the category and the number. */
final class ByCategory implements Accumulator {
    private static final int BYTES_PER_ENTRY = 160;

    private final int column;
    private final Aggregate total;
    private final Map<Object, Accumulator> totals = new HashMap<>();
    private final Cells pair = new Cells();
    private long held;

    ByCategory(Aggregate aggregate) {
        column = aggregate.column();
        total = new Aggregate(
                aggregate.kind() == Aggregate.Kind.SUM_BY ? Aggregate.Kind.SUM : Aggregate.Kind.MEAN,
                1,
                aggregate.input());
    }

    @Override
    public void add(Cells row, Place place) {
        Object category = Values.read(row.itemsOf(column, pair).at(0));
        if (category != null && !pair.isNull(1)) {
            totalOf(Values.canonical(category)).add(pair, place);
        }
    }

    @Override
    public void merge(ByteReader partial) {
        for (int left = partial.readCount(); left > 0; left--) {
            totalOf(requireNonNull(Values.read(partial))).merge(partial);
        }
    }

    private Accumulator totalOf(Object category) {
        return totals.computeIfAbsent(category, any -> {
            held += BYTES_PER_ENTRY + Values.roughSize(category);
            return total.start();
        });
    }

    @Override
    public long heldBytes() {
        return held;
    }

    @Override
    public void writePartial(ByteWriter out) {
        out.writeUnsigned(totals.size());
        totals.forEach((category, one) -> {
            Values.write(out, category);
            one.writePartial(out);
        });
    }

    @Override
    public @Nullable Object finish(long now) {
        Map<String, Object> named = new LinkedHashMap<>();
        for (Object category : totals.keySet().stream().sorted(Values::compare).toList()) {
            Object value = requireNonNull(totals.get(category)).finish(now);
            if (value == null) {
                // It has overflowed. Left out, it would look like a category without events.
                return null;
            }
            named.put(Values.text(category), value);
        }
        return named;
    }
}
