package dev.freshet.store.state;

import dev.freshet.store.value.ByteWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * A sorted map of any size for entries that come and go roughly in key order, such as a queue by event time.
 *
 * <p>Entries are stored many to a record, so an entry costs a fraction of a store write, and none if it leaves before
 * the next {@link #flush}. A page is stored under its upper bound, which makes the store the index: the heap holds only
 * the pages in use. The owner must flush before every commit.
 */
public final class PagedMap {
    private static final byte[] LOWEST = {};
    private static final int PAGE_BYTES = 8192;
    private static final int SMALL_PAGE_ENTRIES = 24;
    private static final int FEW_CHANGES = 4;

    /** Keys must be less than this. Those that start with an ordered long below the greatest are. */
    private static final byte[] HIGHEST = new ByteWriter(8).writeLong(-1).toBytes();

    private final OrderedStore store;
    private final byte[] prefix;
    private final int pageEntries;
    private final int cachedPages;
    private final Semaphore spare;
    private int borrowed;
    private final NavigableMap<byte[], Page> cache = new TreeMap<>(Arrays::compareUnsigned);
    private final List<Page> dirty = new ArrayList<>();

    /** No page that ends at or below this has entries. Searches start here, past the store's tombstones. */
    private byte[] emptyThrough = LOWEST;

    /** The cached page that was used last, which the next key is usually in too. */
    private @Nullable Page recent;

    /** A map that takes up to about {@code cacheBytes} of heap. */
    public PagedMap(OrderedStore store, byte[] prefix, long cacheBytes) {
        this(store, prefix, cacheBytes, spareOf(0));
    }

    /**
     * One that also borrows from some spare heap while it is large. Its owner must {@link #release} that at its end.
     */
    public PagedMap(OrderedStore store, byte[] prefix, long cacheBytes, Semaphore spare) {
        this(store, prefix, 128, (int) Math.max(16, cacheBytes / (2 * PAGE_BYTES)), spare);
    }

    /** Heap that the maps of many partitions share, so that the one with a hot key is not held to its even part. */
    public static Semaphore spareOf(long bytes) {
        return new Semaphore((int) (bytes / (2 * PAGE_BYTES)));
    }

    /** Gives back what it has borrowed. */
    public void release() {
        spare.release(borrowed);
        borrowed = 0;
    }

    PagedMap(OrderedStore store, byte[] prefix, int pageEntries, int cachedPages, Semaphore spare) {
        this.spare = spare;
        this.store = store;
        this.prefix = prefix;
        this.pageEntries = pageEntries;
        this.cachedPages = cachedPages;
    }

    /** The value of a key in what a map with this prefix has flushed. It is for any thread that the reader is. */
    public static byte @Nullable [] get(OrderedReader store, byte[] prefix, byte[] key) {
        Page page = load(store, prefix, key);
        int index = page.find(key);
        return index < 0 ? null : page.get(index).value();
    }

    /** Whether such a map may have a key at or above this one. */
    public static boolean mayReach(OrderedReader store, byte[] prefix, byte[] key) {
        Page page = load(store, prefix, key);
        return !Arrays.equals(page.end, HIGHEST) || page.find(key) != -1 - page.size();
    }

    /** Adds the entry and returns null, or returns the value that the key already has. */
    public byte @Nullable [] putIfAbsent(byte[] key, byte[] value) {
        Page page = pageFor(key);
        int index = page.find(key);
        if (index >= 0) {
            return page.get(index).value();
        }
        changing(page).add(-1 - index, new Entry(key, value));
        if (Arrays.compareUnsigned(key, emptyThrough) < 0) {
            emptyThrough = key;
        }
        if (page.size() > pageEntries || (page.bytes() > PAGE_BYTES && page.size() > 1)) {
            split(page);
        }
        return null;
    }

    private void split(Page page) {
        Page lower = changing(page.splitOffLowerHalf());
        cache.put(lower.end, lower);
    }

    public byte @Nullable [] get(byte[] key) {
        Page page = pageFor(key);
        int index = page.find(key);
        return index < 0 ? null : page.get(index).value();
    }

    public boolean contains(byte[] key) {
        return pageFor(key).find(key) >= 0;
    }

    /** Removes the key and returns the value that it had. */
    public byte @Nullable [] remove(byte[] key) {
        Page page = pageFor(key);
        int index = page.find(key);
        return index < 0 ? null : changing(page).remove(index).value();
    }

    /** The entry with the least key. */
    public @Nullable Entry first() {
        Page page = pageFor(emptyThrough);
        while (page.size() == 0 && !Arrays.equals(page.end, HIGHEST)) {
            emptyThrough = page.end;
            page = pageFor(emptyThrough);
        }
        return page.size() == 0 ? null : page.get(0);
    }

    /** Removes the first entries, up to a limit. */
    public void discardFirst(int limit) {
        Entry first = first();
        for (int left = limit; left > 0 && first != null; left--) {
            remove(first.key());
            first = first();
        }
    }

    /** Removes whole pages of keys below the bound, up to a limit. Some such keys may stay. */
    public void discardBelow(byte[] bound, int pageLimit) {
        for (int pages = 0; pages < pageLimit; pages++) {
            Page page = pageFor(emptyThrough);
            if (Arrays.compareUnsigned(page.end, bound) > 0) {
                return;
            }
            while (page.size() > 0) {
                changing(page).remove(page.size() - 1);
            }
            emptyThrough = page.end;
        }
    }

    public void flush() {
        recent = null;
        for (Page page : List.copyOf(dirty)) {
            // Under light traffic a page is written again for every entry, so it is kept small.
            if (page.changes <= FEW_CHANGES && page.size() > SMALL_PAGE_ENTRIES) {
                split(page);
            }
        }
        for (Page page : dirty) {
            if (page.size() > 0) {
                store.put(storeKey(prefix, page.end), page.encode());
            } else {
                if (page.stored) {
                    store.delete(storeKey(prefix, page.end));
                }
                if (!Arrays.equals(page.end, HIGHEST)) {
                    cache.remove(page.end);
                }
            }
            page.stored = page.size() > 0;
            page.changes = 0;
        }
        dirty.clear();
        if (cache.size() <= cachedPages) {
            release();
        }
    }

    private Page changing(Page page) {
        if (page.changes++ == 0) {
            dirty.add(page);
        }
        return page;
    }

    private Page pageFor(byte[] key) {
        while (cache.size() > cachedPages + borrowed) {
            if (spare.tryAcquire()) {
                borrowed++;
            } else {
                flush();
                cache.clear();
            }
        }
        if (recent == null
                || Arrays.compareUnsigned(key, recent.start) < 0
                || Arrays.compareUnsigned(key, recent.end) >= 0) {
            recent = find(key);
        }
        return recent;
    }

    private Page find(byte[] key) {
        Map.Entry<byte[], Page> cached = cache.higherEntry(key);
        if (cached != null && Arrays.compareUnsigned(cached.getValue().start, key) <= 0) {
            return cached.getValue();
        }
        Page page = load(store, prefix, key);
        if (cached != null && Arrays.compareUnsigned(cached.getKey(), page.end) <= 0) {
            page = cached.getValue();
        }
        if (Arrays.compareUnsigned(key, page.start) < 0) {
            page.start = key;
        }
        cache.put(page.end, page);
        return page;
    }

    /** The first stored page that ends above the key. */
    private static Page load(OrderedReader store, byte[] prefix, byte[] key) {
        byte[] justAbove = storeKey(prefix, Arrays.copyOf(key, key.length + 1));
        List<Entry> found = store.scan(justAbove, storeKey(prefix, HIGHEST), 1);
        if (found.isEmpty()) {
            return new Page(key, HIGHEST);
        }
        byte[] name = found.get(0).key();
        return Page.decode(
                Arrays.copyOfRange(name, prefix.length, name.length),
                found.get(0).value());
    }

    private static byte[] storeKey(byte[] prefix, byte[] end) {
        return new ByteWriter(prefix.length + end.length)
                .writeRaw(prefix)
                .writeRaw(end)
                .toBytes();
    }
}
