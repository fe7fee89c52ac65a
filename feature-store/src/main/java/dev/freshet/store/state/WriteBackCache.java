package dev.freshet.store.state;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Keeps recent records on the heap and holds writes back until {@link #flush}, so that a key written many times in a
 * transaction costs one changelog record. The owner must flush before a commit, or be able to repeat the writes.
 *
 * <p>A hit only sets a mark, which spares the slot once when its turn to leave comes. Keeping the slots in the order of
 * use cost more than the lookups did.
 */
public final class WriteBackCache implements RecordStore {
    private static final int BYTES_PER_SLOT = 120;

    /** A record, which is its own key in the map. */
    private static final class Slot {
        final byte[] key;
        final int hash;
        byte @Nullable [] value;

        /** The value that other threads may see, or null if they must ask the store. */
        volatile byte @Nullable [] committed;

        boolean dirty;
        boolean used;

        /** Known not to be in the store beneath, so a delete need not reach it. */
        boolean unstored;

        Slot(byte[] key) {
            this.key = key;
            // This spreads keys that differ only in their last bytes, as most do.
            int mixed = 0;
            for (byte next : key) {
                mixed = (mixed ^ next) * 0x01000193;
            }
            hash = mixed;
        }

        int weight() {
            return BYTES_PER_SLOT + key.length + (value == null ? 0 : value.length);
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Slot slot && Arrays.equals(key, slot.key);
        }

        @Override
        public int hashCode() {
            return hash;
        }
    }

    private final RecordStore store;
    private final long capacity;
    private final Map<Slot, Slot> slots = new ConcurrentHashMap<>();
    private final Deque<Slot> turns = new ArrayDeque<>();
    private final List<Slot> dirty = new ArrayList<>();
    private final List<Slot> flushed = new ArrayList<>();
    private long weight;
    private boolean spilled;

    /** A cache that takes about {@code capacity} bytes of heap. */
    public WriteBackCache(RecordStore store, long capacity) {
        this.store = store;
        this.capacity = capacity;
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        Slot wanted = new Slot(key);
        Slot slot = slots.get(wanted);
        if (slot != null) {
            slot.used = true;
            return slot.value;
        }
        byte[] value = store.get(key);
        wanted.value = value;
        wanted.committed = flushed.isEmpty() ? value : null;
        add(wanted);
        evict();
        return value;
    }

    @Override
    public void put(byte[] key, byte[] value) {
        write(key, value, false);
    }

    @Override
    public void create(byte[] key, byte[] value) {
        write(key, value, true);
    }

    @Override
    public void delete(byte[] key) {
        write(key, null, false);
    }

    /** Whether lack of room has made it write to the store since the owner last flushed it. */
    public boolean hasSpilled() {
        return spilled;
    }

    public void flush() {
        for (Slot slot : dirty) {
            slot.committed = null;
            if (slot.value != null) {
                store.put(slot.key, slot.value);
            } else if (!slot.unstored) {
                store.delete(slot.key);
            }
            slot.unstored = slot.value == null;
            slot.dirty = false;
        }
        flushed.addAll(dirty);
        dirty.clear();
        spilled = false;
    }

    /** Call it when what has been flushed is committed. */
    public void committed() {
        for (Slot slot : flushed) {
            slot.committed = slot.dirty ? null : slot.value;
        }
        flushed.clear();
    }

    /** A view for any thread that saves reads of the store's committed view, and gives the same values. */
    public RecordReader over(RecordReader committed) {
        return key -> {
            Slot slot = slots.get(new Slot(key));
            byte[] value = slot == null ? null : slot.committed;
            return value != null ? value : committed.get(key);
        };
    }

    private void write(byte[] key, byte @Nullable [] value, boolean isNew) {
        Slot wanted = new Slot(key);
        wanted.unstored = isNew;
        Slot slot = slots.get(wanted);
        slot = slot != null ? slot : add(wanted);
        weight -= slot.weight();
        slot.value = value;
        weight += slot.weight();
        if (!slot.dirty) {
            slot.dirty = true;
            dirty.add(slot);
        }
        evict();
    }

    private Slot add(Slot slot) {
        slots.put(slot, slot);
        turns.addLast(slot);
        weight += slot.weight();
        return slot;
    }

    private void evict() {
        while (weight > capacity) {
            Slot slot = turns.removeFirst();
            if (slot.used) {
                slot.used = false;
                turns.addLast(slot);
                continue;
            }
            if (slot.dirty) {
                flush();
                spilled = true;
            }
            weight -= slot.weight();
            slots.remove(slot);
            // It may stay among the flushed for a while.
            slot.value = null;
        }
    }
}
