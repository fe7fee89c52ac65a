package dev.freshet.store.aggregate;

import static java.util.Objects.requireNonNull;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;

/** How often each value occurs, exactly. The commonest come first, and of two as common, the lesser. */
final class Frequencies implements Accumulator {
    private final Aggregate aggregate;
    private final Map<Object, Long> counts = new HashMap<>();

    Frequencies(Aggregate aggregate) {
        this.aggregate = aggregate;
    }

    @Override
    public void add(Cells row, Place place) {
        Object value = Values.read(row.at(aggregate.column()));
        if (value != null) {
            counts.merge(Values.canonical(value), 1L, Long::sum);
        }
    }

    @Override
    public void merge(ByteReader partial) {
        for (int left = partial.readCount(); left > 0; left--) {
            counts.merge(requireNonNull(Values.read(partial)), partial.readUnsigned(), Long::sum);
        }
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
    public Object finish(long now) {
        if (aggregate.kind() == Aggregate.Kind.DISTINCT) {
            return (long) counts.size();
        }
        Stream<Map.Entry<Object, Long>> ranked = counts.entrySet().stream()
                .sorted(Map.Entry.<Object, Long>comparingByValue()
                        .reversed()
                        .thenComparing(Map.Entry::getKey, Values::compare));
        if (aggregate.kind() == Aggregate.Kind.TOP) {
            return ranked.limit((long) aggregate.parameter())
                    .map(Map.Entry::getKey)
                    .toList();
        }
        Map<String, Long> named = new LinkedHashMap<>();
        ranked.forEach(entry -> named.put(Values.text(entry.getKey()), entry.getValue()));
        return named;
    }
}
