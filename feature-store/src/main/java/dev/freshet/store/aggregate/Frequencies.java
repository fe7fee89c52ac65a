package dev.freshet.store.aggregate;

import static java.util.Objects.requireNonNull;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** How often each value occurs, exactly. The commonest come first, and of two as common, the lesser. */
public final class Frequencies implements Accumulator {
    private static final int BYTES_PER_ENTRY = 96;
    private static final Comparator<Map.Entry<Object, Long>> COMMONEST_FIRST =
            Map.Entry.<Object, Long>comparingByValue().reversed().thenComparing(Map.Entry::getKey, Values::compare);

    private final Aggregate aggregate;
    private final Map<Object, Long> counts = new HashMap<>();
    private long held;

    /** The counts that have come by the values' numbers, which cost no hashing. */
    private long[] numbered = {};

    private int numbersSeen;
    private @Nullable Dictionary dictionary;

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

    /** Takes pairs of a value's number and its count. Every call must give the same dictionary. */
    public void merge(Dictionary values, int[] pairs) {
        dictionary = values;
        long[] all = numbered.length < values.size() ? Arrays.copyOf(numbered, values.size()) : numbered;
        int seen = numbersSeen;
        for (int i = 0; i < pairs.length; i += 2) {
            seen += all[pairs[i]] == 0 ? 1 : 0;
            all[pairs[i]] += pairs[i + 1];
        }
        numbered = all;
        numbersSeen = seen;
    }

    static long bytesOf(Object value) {
        return BYTES_PER_ENTRY + Values.roughSize(value);
    }

    /** Gives the counts that have come by number their values. */
    private void settle() {
        for (int number = 0; dictionary != null && number < numbered.length; number++) {
            if (numbered[number] > 0) {
                take(dictionary.valueOf(number), numbered[number]);
            }
        }
        numbered = new long[0];
        numbersSeen = 0;
    }

    private long distinct() {
        long all = numbersSeen;
        for (Object value : counts.keySet()) {
            int number = dictionary == null ? -1 : dictionary.find(value);
            all += number >= 0 && number < numbered.length && numbered[number] > 0 ? 0 : 1;
        }
        return all;
    }

    private void take(Object value, long count) {
        if (counts.merge(value, count, Long::sum) == count) {
            held += bytesOf(value);
        }
    }

    @Override
    public long heldBytes() {
        return dictionary == null || numbersSeen == 0
                ? held
                : held + numbersSeen * dictionary.bytes() / dictionary.size();
    }

    @Override
    public void writePartial(ByteWriter out) {
        settle();
        out.writeUnsigned(counts.size());
        counts.forEach((value, count) -> {
            Values.write(out, value);
            out.writeUnsigned(count);
        });
    }

    @Override
    public @Nullable Object finish(long now) {
        if (aggregate.kind() == Aggregate.Kind.DISTINCT) {
            return distinct();
        }
        settle();
        if (aggregate.kind() == Aggregate.Kind.ENTROPY) {
            double all = counts.values().stream().mapToDouble(Long::doubleValue).sum();
            return counts.isEmpty()
                    ? null
                    : counts.values().stream()
                                    .mapToDouble(count -> count / all * Math.log(all / count))
                                    .sum()
                            / Math.log(2);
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
