package dev.freshet.store.aggregate;

import static java.util.Objects.requireNonNull;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** How often each value occurs, exactly. The commonest come first, and of two as common, the lesser. */
final class Frequencies implements Accumulator {
    private static final int BYTES_PER_ENTRY = 96;
    private static final Comparator<Map.Entry<Object, Long>> COMMONEST_FIRST =
            Map.Entry.<Object, Long>comparingByValue().reversed().thenComparing(Map.Entry::getKey, Values::compare);

    private final Aggregate aggregate;
    private final Map<Object, Long> counts = new HashMap<>();
    private long held;

    Frequencies(Aggregate aggregate) {
        this.aggregate = aggregate;
    }

    @Override
    public void add(Cells row, Place place) {
        Object value = Values.read(row.at(aggregate.column()));
        if (value != null) {
            take(Values.canonical(value), 1);
        }
    }

    @Override
    public void merge(ByteReader partial) {
        for (int left = partial.readCount(); left > 0; left--) {
            take(requireNonNull(Values.read(partial)), partial.readUnsigned());
        }
    }

    private void take(Object value, long count) {
        if (counts.merge(value, count, Long::sum) == count) {
            held += BYTES_PER_ENTRY + Values.roughSize(value);
        }
    }

    @Override
    public long heldBytes() {
        return held;
    }

    @Override
    public void writePartial(ByteWriter out) {
        out.writeUnsigned(counts.size());
        counts.forEach((value, count) -> {
            Values.write(out, value);
            out.writeUnsigned(count);
        });
    }

    @Override
    public @Nullable Object finish(long now) {
        if (aggregate.kind() == Aggregate.Kind.ENTROPY) {
            double all = counts.values().stream().mapToDouble(Long::doubleValue).sum();
            return counts.isEmpty()
                    ? null
                    : counts.values().stream()
                                    .mapToDouble(count -> count / all * Math.log(all / count))
                                    .sum()
                            / Math.log(2);
        }
        if (aggregate.kind() == Aggregate.Kind.DISTINCT) {
            return (long) counts.size();
        }
        if (aggregate.kind() == Aggregate.Kind.TOP) {
            NavigableSet<Map.Entry<Object, Long>> top = new TreeSet<>(COMMONEST_FIRST);
            for (Map.Entry<Object, Long> entry : counts.entrySet()) {
                if (top.add(entry) && top.size() > aggregate.parameter()) {
                    top.pollLast();
                }
            }
            return top.stream().map(Map.Entry::getKey).toList();
        }
        Map<String, Long> named = new LinkedHashMap<>();
        counts.entrySet().stream()
                .sorted(COMMONEST_FIRST)
                .forEach(entry -> named.put(Values.text(entry.getKey()), entry.getValue()));
        return named;
    }
}
