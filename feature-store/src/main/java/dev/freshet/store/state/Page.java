package dev.freshet.store.state;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Format;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A run of a {@link PagedMap}'s entries, sorted by key. */
final class Page {
    /** No other page holds a key from here up to {@link #end}. The page's true range may start lower. */
    byte[] start;

    /** Greater than every key of this page. It names the page in the store. */
    final byte[] end;

    /** Since it was last stored. */
    int changes;

    boolean stored;

    private final List<Entry> entries = new ArrayList<>();

    /** The first eight bytes of each key, so that a search seldom has to follow a pointer. */
    private long[] prefixes = new long[16];

    private int bytes;

    Page(byte[] start, byte[] end) {
        this.start = start;
        this.end = end;
    }

    static Page decode(byte[] end, byte[] record) {
        Page page = new Page(end, end);
        ByteReader in = Format.reader(record);
        byte[] key = new byte[0];
        while (in.hasMore()) {
            int shared = in.readCount();
            byte[] rest = in.readSized();
            key = Arrays.copyOf(key, shared + rest.length);
            System.arraycopy(rest, 0, key, shared, rest.length);
            page.add(page.size(), new Entry(key, in.readSized()));
        }
        page.start = page.size() == 0 ? end : page.get(0).key();
        page.stored = true;
        return page;
    }

    /** Each key is written without the start that it shares with the one before. */
    byte[] encode() {
        ByteWriter out = Format.writer(bytes + 4 * size() + 16);
        byte[] previous = new byte[0];
        for (Entry entry : entries) {
            byte[] key = entry.key();
            int shared = Math.max(0, Arrays.mismatch(previous, key));
            out.writeUnsigned(shared).writeUnsigned(key.length - shared).writeRaw(key, shared, key.length);
            out.writeSized(entry.value());
            previous = key;
        }
        return out.toBytes();
    }

    /** The key's index, or {@code -1 - index} of the place where it would go. */
    int find(byte[] key) {
        long prefix = prefixOf(key);
        int low = 0;
        int high = size() - 1;
        // Most keys come in order, so the first probe is at the end.
        for (int probe = high; low <= high; probe = (low + high) >>> 1) {
            int order = prefixes[probe] != prefix
                    ? Long.compareUnsigned(prefixes[probe], prefix)
                    : Arrays.compareUnsigned(get(probe).key(), key);
            if (order == 0) {
                return probe;
            } else if (order < 0) {
                low = probe + 1;
            } else {
                high = probe - 1;
            }
        }
        return -1 - low;
    }

    Entry get(int index) {
        return entries.get(index);
    }

    int size() {
        return entries.size();
    }

    int bytes() {
        return bytes;
    }

    void add(int index, Entry entry) {
        if (size() == prefixes.length) {
            prefixes = Arrays.copyOf(prefixes, 2 * size());
        }
        System.arraycopy(prefixes, index, prefixes, index + 1, size() - index);
        prefixes[index] = prefixOf(entry.key());
        entries.add(index, entry);
        bytes += entry.key().length + entry.value().length;
    }

    Entry remove(int index) {
        Entry entry = entries.remove(index);
        System.arraycopy(prefixes, index + 1, prefixes, index, size() - index);
        bytes -= entry.key().length + entry.value().length;
        return entry;
    }

    /** Moves the lower half of the entries to a new page. */
    Page splitOffLowerHalf() {
        List<Entry> moved = entries.subList(0, size() / 2);
        Page lower = new Page(start, get(moved.size()).key());
        moved.forEach(entry -> lower.add(lower.size(), entry));
        moved.clear();
        System.arraycopy(prefixes, lower.size(), prefixes, 0, size());
        bytes -= lower.bytes;
        start = lower.end;
        return lower;
    }

    private static long prefixOf(byte[] key) {
        return new ByteReader(key.length < Long.BYTES ? Arrays.copyOf(key, Long.BYTES) : key).readLong();
    }
}
