package dev.freshet.store.state;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Keeps recent records on the heap and holds writes back until {@link #flush}, so that a key written many times in a
 * transaction costs one changelog record. The owner must flush before every commit.
 */
public final class WriteBackCache implements RecordStore {
    private static final int BYTES_PER_SLOT = 144;

    /** A key, with a hash that spreads keys which differ only in their last bytes, as most do. */
    private static final class Key {
        final byte[] bytes;
        final int hash;

        Key(byte[] bytes) {
            this.bytes = bytes;
            int mixed = 0;
            for (byte next : bytes) {
                mixed = (mixed ^ next) * 0x01000193;
            }
            hash = mixed;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Key key && Arrays.equals(bytes, key.bytes);
        }

        @Override
        public int hashCode() {
            return hash;
        }
    }

    private static final class Slot {
        final byte[] key;
        byte @Nullable [] value;
        boolean dirty;

        Slot(byte[] key, byte @Nullable [] value) {
            this.key = key;
            this.value = value;
        }

        int weight() {
            return BYTES_PER_SLOT + key.length + (value == null ? 0 : value.length);
        }
    }

    private final RecordStore store;
    private final long capacity;
    private final Map<Key, Slot> slots = new LinkedHashMap<>(1024, 0.75f, true);
    private final List<Slot> dirty = new ArrayList<>();
    private long weight;

    /** A cache that takes about {@code capacity} bytes of heap. */
    public WriteBackCache(RecordStore store, long capacity) {
        this.store = store;
        this.capacity = capacity;
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        Slot slot = slots.get(new Key(key));
        if (slot == null) {
            slot = add(key, store.get(key));
            evict();
        }
        return slot.value;
    }

    @Override
    public void put(byte[] key, byte[] value) {
        write(key, value);
    }

    @Override
    public void delete(byte[] key) {
        write(key, null);
    }

    public void flush() {
        dirty.forEach(this::writeThrough);
        dirty.clear();
    }

    private void write(byte[] key, byte @Nullable [] value) {
        Slot slot = slots.get(new Key(key));
        if (slot == null) {
            slot = add(key, value);
        } else {
            weight -= slot.weight();
            slot.value = value;
            weight += slot.weight();
        }
        if (!slot.dirty) {
            slot.dirty = true;
            dirty.add(slot);
        }
        evict();
    }

    private Slot add(byte[] key, byte @Nullable [] value) {
        Slot slot = new Slot(key, value);
        slots.put(new Key(key), slot);
        weight += slot.weight();
        return slot;
    }

    private void evict() {
        while (weight > capacity) {
            Iterator<Slot> eldest = slots.values().iterator();
            Slot slot = eldest.next();
            if (slot.dirty) {
                flush();
            }
            weight -= slot.weight();
            eldest.remove();
        }
    }

    private void writeThrough(Slot slot) {
        if (slot.value == null) {
            store.delete(slot.key);
        } else {
            store.put(slot.key, slot.value);
        }
        slot.dirty = false;
    }
}
