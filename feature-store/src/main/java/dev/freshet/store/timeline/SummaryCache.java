package dev.freshet.store.timeline;

import dev.freshet.store.state.KeySpace;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.value.ByteReader;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the chunks of links that readers have fetched, so that a read of a long timeline goes to the store only for its
 * head and for the rows at its windows' edges. A chunk never changes and its id is never used again, so nothing here
 * can be out of date. It is safe for many threads.
 */
public final class SummaryCache implements RecordReader {
    private static final int BYTES_PER_ENTRY = 80;
    private static final byte CHUNK = KeySpace.CHUNK.key().toBytes()[0];

    private final RecordReader committed;
    private final long capacity;
    private final Map<Long, byte[]> chunks = new ConcurrentHashMap<>();
    private final AtomicLong bytes = new AtomicLong();

    /** One of about {@code capacity} bytes, over a store's committed records. */
    public SummaryCache(RecordReader committed, long capacity) {
        this.committed = committed;
        this.capacity = capacity;
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        if (key[0] != CHUNK) {
            return committed.get(key);
        }
        Long chunk = new ByteReader(key).moveTo(key, 1).readLong();
        byte[] node = chunks.get(chunk);
        if (node == null) {
            node = committed.get(key);
            if (node != null && Cursor.hasLinks(node)) {
                keep(chunk, node);
            }
        }
        return node;
    }

    /** Replaced chunks pile up, so it starts again when it is full. Those in use are back after one read. */
    private void keep(Long chunk, byte[] node) {
        if (bytes.addAndGet(BYTES_PER_ENTRY + (long) node.length) > capacity) {
            chunks.clear();
            bytes.set(0);
        } else {
            chunks.put(chunk, node);
        }
    }
}
