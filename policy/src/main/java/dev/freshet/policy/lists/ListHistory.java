package dev.freshet.policy.lists;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.definition.Names;
import dev.freshet.engine.time.PolicyTime;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Every change to one list. They are packed into arrays, at about 30 bytes each and the value's own, since a list may have
 * millions. One thread writes, and any may read.
 */
public final class ListHistory {
    /**
     * What a change says of a value. Neighbours that say the same share one.
     *
     * @param at the wall time from which it counts
     */
    public record Note(
            long at,
            String by,
            boolean removed,
            @Nullable String reason,
            @Nullable Long expires) {
        public boolean listsAt(long clock) {
            return !removed && (expires == null || clock < expires);
        }
    }

    /** One change, by its number. */
    public record Change(int number, String value, Note note) {}

    private static final int NOTE_BYTES = 96;

    private final ReadWriteLock lock = new ReentrantReadWriteLock();

    /** The values, one after another. */
    private byte[] values = new byte[64];

    // By number: where the value starts, the value's change before this one or -1, and what it says.
    private int[] starts = new int[9];
    private int[] earlier = new int[8];
    private Note[] notes = new Note[8];
    private final BitSet replaced = new BitSet();

    /** A hash table with linear probing, of one more than the number of each value's last change. */
    private int[] slots = new int[16];

    private int count;
    private volatile long bytes;

    /** Adds a change that is no older than any before it. */
    public void add(String text, Note given) {
        byte[] value = text.getBytes(UTF_8);
        boolean shared = count > 0 && notes[count - 1].equals(given);
        int[] table = count == notes.length ? rehashed(4 * count) : slots;
        lock.writeLock().lock();
        try {
            slots = table;
            makeRoom(value.length);
            System.arraycopy(value, 0, values, starts[count], value.length);
            starts[count + 1] = starts[count] + value.length;
            int slot = slotOf(slots, value, 0, value.length);
            earlier[count] = slots[slot] - 1;
            if (earlier[count] >= 0) {
                replaced.set(earlier[count]);
            }
            notes[count] = shared ? notes[count - 1] : given;
            slots[slot] = ++count;
        } finally {
            lock.writeLock().unlock();
        }
        long added = 2L * (value.length + 20)
                + (shared ? 0 : NOTE_BYTES + String.valueOf(given.reason()).length());
        bytes = bytes() + added;
    }

    /** Outside the lock, since it takes long and only the writer changes anything. */
    private int[] rehashed(int size) {
        int[] table = new int[size];
        for (int number = 0; number < count; number++) {
            table[slotOf(table, values, starts[number], starts[number + 1])] = number + 1;
        }
        return table;
    }

    private void makeRoom(int valueBytes) {
        if (starts[count] + valueBytes > values.length) {
            values = Arrays.copyOf(values, values.length + values.length / 2 + valueBytes);
        }
        if (count == notes.length) {
            starts = Arrays.copyOf(starts, 2 * count + 1);
            earlier = Arrays.copyOf(earlier, 2 * count);
            notes = Arrays.copyOf(notes, 2 * count);
        }
    }

    /** The value's slot, or the free one where it belongs. */
    private int slotOf(int[] table, byte[] value, int from, int to) {
        int mask = table.length - 1;
        for (int slot = Names.hash(value, from, to) & mask; ; slot = (slot + 1) & mask) {
            int number = table[slot] - 1;
            if (number < 0 || Arrays.equals(values, starts[number], starts[number + 1], value, from, to)) {
                return slot;
            }
        }
    }

    private int lastOf(String text) {
        byte[] value = text.getBytes(UTF_8);
        return slots[slotOf(slots, value, 0, value.length)] - 1;
    }

    /** Whether a value was on the list at some time. */
    public boolean has(String value, PolicyTime time) {
        lock.readLock().lock();
        try {
            int number = lastOf(value);
            while (number >= 0 && notes[number].at() > time.lastChange()) {
                number = earlier[number];
            }
            return number >= 0 && notes[number].listsAt(time.clock());
        } finally {
            lock.readLock().unlock();
        }
    }

    /** A value's changes, the newest first. */
    public List<Change> changesOf(String value, int limit) {
        return read(() -> IntStream.iterate(lastOf(value), number -> number >= 0, number -> earlier[number])
                .limit(limit)
                .mapToObj(this::changeOf)
                .toList());
    }

    /** The entries that count at a wall time, the newest first, from below some number. */
    public List<Change> entries(long clock, int below, int limit) {
        return read(() ->
                current(clock, below).limit(limit).mapToObj(this::changeOf).toList());
    }

    /** How many entries count at a wall time. */
    public long size(long clock) {
        return read(() -> current(clock, count).count());
    }

    /** About how much heap it takes, at most. */
    public long bytes() {
        return bytes;
    }

    private IntStream current(long clock, int below) {
        return IntStream.iterate(Math.min(below, count) - 1, number -> number >= 0, number -> number - 1)
                .filter(number -> !replaced.get(number) && notes[number].listsAt(clock));
    }

    private Change changeOf(int number) {
        return new Change(
                number, new String(values, starts[number], starts[number + 1] - starts[number], UTF_8), notes[number]);
    }

    private <T> T read(Supplier<T> reading) {
        lock.readLock().lock();
        try {
            return reading.get();
        } finally {
            lock.readLock().unlock();
        }
    }
}
