package dev.freshet.store.state;

import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Records on the heap. */
public final class MemoryStore implements OrderedStore {
    private final NavigableMap<byte[], byte[]> records = new TreeMap<>(Arrays::compareUnsigned);

    @Override
    public byte @Nullable [] get(byte[] key) {
        return records.get(key);
    }

    @Override
    public void put(byte[] key, byte[] value) {
        records.put(key, value);
    }

    @Override
    public void delete(byte[] key) {
        records.remove(key);
    }

    @Override
    public List<Entry> scan(byte[] from, byte[] to, int limit) {
        return records.subMap(from, true, to, true).entrySet().stream()
                .limit(limit)
                .map(record -> new Entry(record.getKey(), record.getValue()))
                .toList();
    }
}
