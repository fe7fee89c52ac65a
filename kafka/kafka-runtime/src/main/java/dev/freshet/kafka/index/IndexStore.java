package dev.freshet.kafka.index;

import dev.freshet.error.RequestException;
import dev.freshet.store.state.Entry;
import dev.freshet.store.state.OrderedReader;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.BiPredicate;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.CompressionType;
import org.rocksdb.FlushOptions;
import org.rocksdb.Options;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.Slice;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/**
 * Sorted keys on the local disk, with marks that say how far they have come. It has no log: after a crash it is as it was at some earlier write, marks included, and the topics give the rest. One thread writes, and any may read.
 */
public final class IndexStore implements OrderedReader, AutoCloseable {
    private static final byte[] MARKS = {0};
    private static final long WRITE_BUFFER = 16 << 20;

    /** What is written at once. */
    public static final class Changes {
        private final NavigableMap<byte[], Optional<byte[]>> byKey = new TreeMap<>(Arrays::compareUnsigned);

        public void put(byte[] key, byte[] value) {
            byKey.put(key, Optional.of(value));
        }

        public void delete(byte[] key) {
            byKey.put(key, Optional.empty());
        }

        /** A key's value once these are written to a store. */
        public byte @Nullable [] over(IndexStore store, byte[] key) {
            Optional<byte[]> changed = byKey.get(key);
            return changed != null ? changed.orElse(null) : store.get(key);
        }

        public boolean isEmpty() {
            return byKey.isEmpty();
        }
    }

    private interface Use<T extends @Nullable Object> {
        T run() throws RocksDBException;
    }

    private final Path folder;
    private final Options options;
    private final @Nullable BloomFilter filter;
    private final WriteOptions unlogged;
    private final RocksDB db;
    private final ReadWriteLock open = new ReentrantReadWriteLock();
    private boolean closed;

    /** Opens or makes it. Keys must not start with a zero. */
    public IndexStore(Path folder) {
        this(folder, false);
    }

    /** The same, with {@code filtered} for one that is often asked for keys that it lacks. */
    public IndexStore(Path folder, boolean filtered) {
        RocksDB.loadLibrary();
        filter = filtered ? new BloomFilter() : null;
        this.folder = folder;
        options = new Options()
                .setCreateIfMissing(true)
                .setWriteBufferSize(WRITE_BUFFER)
                .setCompressionType(CompressionType.LZ4_COMPRESSION)
                .setMaxOpenFiles(256)
                .setKeepLogFileNum(2)
                .setAllowFAllocate(false)
                // Otherwise an erased value could stay in a quiet file for ever.
                .setPeriodicCompactionSeconds(Duration.ofDays(1).toSeconds());
        if (filter != null) {
            options.setTableFormatConfig(new BlockBasedTableConfig().setFilterPolicy(filter));
        }
        try {
            Files.createDirectories(folder);
            db = RocksDB.open(options, folder.toString());
        } catch (IOException | RocksDBException failure) {
            options.close();
            throw failure(failure);
        }
        unlogged = new WriteOptions().setDisableWAL(true);
    }

    /** Those of its last write. */
    public Map<String, Long> marks() {
        Map<String, Long> marks = new HashMap<>();
        for (ByteReader in = new ByteReader(Objects.requireNonNullElse(get(MARKS), new byte[0])); in.hasMore(); ) {
            marks.put(in.readString(), in.readSigned());
        }
        return marks;
    }

    public void write(Changes changes, Map<String, Long> marks) {
        ByteWriter encoded = new ByteWriter(256);
        marks.forEach((name, value) -> encoded.writeString(name).writeSigned(value));
        use(() -> {
            try (WriteBatch batch = new WriteBatch()) {
                batch.put(MARKS, encoded.toBytes());
                for (var change : changes.byKey.entrySet()) {
                    if (change.getValue().isPresent()) {
                        batch.put(change.getKey(), change.getValue().get());
                    } else {
                        batch.delete(change.getKey());
                    }
                }
                db.write(unlogged, batch);
                return true;
            }
        });
    }

    /** Makes all that has been written outlast a crash. */
    public void flush() {
        use(() -> {
            try (FlushOptions waiting = new FlushOptions().setWaitForFlush(true)) {
                db.flush(waiting);
                return true;
            }
        });
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        return this.<byte @Nullable []>use(() -> db.get(key));
    }

    /** Gives what follows a prefix in each key that has it, with the value, in order and while the receiver wants more. */
    public void scan(byte[] prefix, BiPredicate<byte[], byte[]> receiver) {
        scan(prefix, after(prefix), false, without(prefix, receiver));
    }

    @Override
    public List<Entry> scan(byte[] from, byte[] to, int limit) {
        List<Entry> found = new ArrayList<>();
        scan(
                from,
                join(to, new byte[1]),
                false,
                (key, value) -> found.add(new Entry(key, value)) && found.size() < limit);
        return found;
    }

    /** As with a prefix, from the greatest down, for those whose rest is below a bound. */
    public void scanBack(byte[] prefix, byte[] below, BiPredicate<byte[], byte[]> receiver) {
        scan(prefix, join(prefix, below), true, without(prefix, receiver));
    }

    private static BiPredicate<byte[], byte[]> without(byte[] prefix, BiPredicate<byte[], byte[]> receiver) {
        return (key, value) -> receiver.test(Arrays.copyOfRange(key, prefix.length, key.length), value);
    }

    private void scan(byte[] from, byte[] below, boolean back, BiPredicate<byte[], byte[]> receiver) {
        use(() -> {
            // With bounds, RocksDB reads no block of other keys, nor walks through their tombstones.
            try (Slice first = new Slice(from);
                    Slice end = new Slice(below);
                    ReadOptions bounds =
                            new ReadOptions().setIterateLowerBound(first).setIterateUpperBound(end);
                    RocksIterator entries = db.newIterator(bounds)) {
                Runnable start = back ? entries::seekToLast : entries::seekToFirst;
                Runnable step = back ? entries::prev : entries::next;
                for (start.run(); entries.isValid(); step.run()) {
                    if (!receiver.test(entries.key(), entries.value())) {
                        break;
                    }
                }
                entries.status();
                return true;
            }
        });
    }

    public static byte[] join(byte[] first, byte[] second) {
        return new ByteWriter(first.length + second.length)
                .writeRaw(first)
                .writeRaw(second)
                .toBytes();
    }

    /** The least key above all that start with a prefix. */
    public static byte[] after(byte[] prefix) {
        int length = prefix.length;
        while (prefix[length - 1] == (byte) 0xFF) {
            length--;
        }
        byte[] next = Arrays.copyOf(prefix, length);
        next[length - 1]++;
        return next;
    }

    /** Of its files. */
    public long bytes() {
        return use(() -> db.getLongProperty("rocksdb.total-sst-files-size"));
    }

    /** Using a closed database would crash the JVM. */
    private <T extends @Nullable Object> T use(Use<T> use) {
        open.readLock().lock();
        try {
            if (closed) {
                throw RequestException.tryAgain("a part of the index has just been closed; try again");
            }
            return use.run();
        } catch (RocksDBException failure) {
            throw failure(failure);
        } finally {
            open.readLock().unlock();
        }
    }

    private UncheckedIOException failure(Exception cause) {
        return new UncheckedIOException(
                new IOException("the index in " + folder + " has failed: " + cause.getMessage()));
    }

    /** Closes it and removes its files. */
    public void destroy() {
        close();
        remove(folder);
    }

    public static void remove(Path folder) {
        try {
            Utils.delete(folder.toFile());
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    @Override
    public void close() {
        open.writeLock().lock();
        try {
            closed = true;
            db.close();
            unlogged.close();
            options.close();
            Optional.ofNullable(filter).ifPresent(BloomFilter::close);
        } finally {
            open.writeLock().unlock();
        }
    }
}
