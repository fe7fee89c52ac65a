package dev.freshet.store.aggregate;

import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Gives each value a small number, for good. It is safe for many threads. */
public final class Dictionary {
    private final Map<Object, Integer> numbers = new ConcurrentHashMap<>();
    private volatile Object[] values = new Object[64];
    private volatile long bytes;

    /** The number of a canonical value. */
    public int add(Object value) {
        Integer known = numbers.get(value);
        return known != null ? known : addNew(value);
    }

    private synchronized int addNew(Object value) {
        Integer known = numbers.get(value);
        if (known != null) {
            return known;
        }
        int number = numbers.size();
        Object[] room = number < values.length ? values : Arrays.copyOf(values, 2 * number);
        room[number] = value;
        values = room;
        bytes += Frequencies.bytesOf(value);
        numbers.put(value, number);
        return number;
    }

    /** About how much heap it takes. */
    public long bytes() {
        return bytes;
    }

    /** The number of a value, or -1. */
    int find(Object value) {
        return numbers.getOrDefault(value, -1);
    }

    Object valueOf(int number) {
        return values[number];
    }

    int size() {
        return numbers.size();
    }
}
