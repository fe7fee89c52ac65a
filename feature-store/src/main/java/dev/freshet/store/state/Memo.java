package dev.freshet.store.state;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Keeps what readers have worked out from records that never change, within a bound on the heap. It is safe for many threads.
 *
 * <p>It has two generations. When the young one is full, it becomes the old one, and what was there and has not been used since is forgotten.
 */
public final class Memo {
    /** Something to keep. */
    public interface Sized {
        /** About how much heap it takes. */
        long bytes();
    }

    private record Generations(Map<Key, Sized> young, Map<Key, Sized> old, AtomicLong youngBytes) {
        static Generations after(Map<Key, Sized> old) {
            return new Generations(new ConcurrentHashMap<>(), old, new AtomicLong());
        }
    }

    private record Key(Memo owner, Object name) {}

    private static final int BYTES_PER_ENTRY = 128;

    private final AtomicReference<Generations> generations;
    private final long generationBytes;

    public Memo(long bytes) {
        this(new AtomicReference<>(Generations.after(Map.of())), bytes / 2);
    }

    private Memo(AtomicReference<Generations> generations, long generationBytes) {
        this.generations = generations;
        this.generationBytes = generationBytes;
    }

    /** One for another store, which shares this one's room and none of its entries. */
    public Memo sibling() {
        return new Memo(generations, generationBytes);
    }

    /** A store's records, with this as their memo. */
    public RecordReader over(RecordReader records) {
        return new RecordReader() {
            @Override
            public byte @Nullable [] get(byte[] key) {
                return records.get(key);
            }

            @Override
            public Memo memo() {
                return Memo.this;
            }
        };
    }

    /** The entry of a name, unless it has been forgotten or has outgrown the room. */
    public @Nullable Sized get(Object name) {
        Generations now = requireNonNull(generations.get());
        Key key = new Key(this, name);
        Sized young = now.young().get(key);
        Sized found = young != null ? young : now.old().get(key);
        if (found == null || found.bytes() > generationBytes) {
            return null;
        } else if (young == null) {
            put(name, found);
        }
        return found;
    }

    public void put(Object name, Sized value) {
        grow(BYTES_PER_ENTRY + value.bytes());
        requireNonNull(generations.get()).young().put(new Key(this, name), value);
    }

    /** Takes note that an entry has grown. */
    public void grow(long bytes) {
        Generations now = requireNonNull(generations.get());
        if (now.youngBytes().addAndGet(bytes) > generationBytes) {
            Generations next = Generations.after(now.young());
            next.youngBytes().set(bytes);
            generations.compareAndSet(now, next);
        }
    }
}
