package dev.freshet.kafka.store;

import dev.freshet.store.state.Entry;
import dev.freshet.store.state.OrderedReader;
import dev.freshet.store.state.StoreClosedException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.ReadOnlyKeyValueStore;
import org.apache.kafka.streams.state.internals.WrappedStateStore;
import org.jspecify.annotations.Nullable;

/**
 * The innermost layer of a stage's Kafka Streams store. It adds what Streams lacks: a call just before each commit, a
 * call just after, and reads from other threads that cannot race with {@link #close}, which would crash the JVM.
 *
 * <p>The call before a commit is the one that flushes Streams' own record caches. That interface is internal to
 * Streams, so it is used only here and in {@link StoreAccess}.
 */
final class PartitionStore extends WrappedStateStore<KeyValueStore<Bytes, byte[]>, Bytes, byte[]>
        implements KeyValueStore<Bytes, byte[]> {
    private final ReadWriteLock closing = new ReentrantReadWriteLock();
    private AtomicBoolean viewsOpen = new AtomicBoolean(true);
    private final StageStores.Listener listener;
    private AtomicBoolean replicaOpen = new AtomicBoolean(false);
    private boolean uncommitted;
    private boolean running;
    private Runnable unregisterReplica = () -> {};
    private Runnable beforeCommit = () -> {};
    private Runnable afterCommit = () -> {};

    PartitionStore(KeyValueStore<Bytes, byte[]> inner, StageStores.Listener listener) {
        super(inner);
        this.listener = listener;
    }

    @Override
    public void init(StateStoreContext context, StateStore root) {
        super.init(context, root);
        uncommitted = false;
        replicaOpen = new AtomicBoolean(true);
        unregisterReplica = listener.opened(context.taskId().partition(), viewWhile(replicaOpen));
    }

    void onCommit(Runnable before, Runnable after) {
        running = true;
        beforeCommit = before;
        afterCommit = after;
    }

    /** A view of what is committed, for any thread, until the next {@link #release}. */
    OrderedReader committed() {
        return viewWhile(viewsOpen);
    }

    private OrderedReader viewWhile(AtomicBoolean open) {
        ReadOnlyKeyValueStore<Bytes, byte[]> view = wrapped().readOnly(IsolationLevel.READ_COMMITTED);

        return new OrderedReader() {
            @Override
            public byte @Nullable [] get(byte[] key) {
                Lock held = hold(open);
                try {
                    return view.get(Bytes.wrap(key));
                } finally {
                    held.unlock();
                }
            }

            @Override
            public List<Entry> scan(byte[] from, byte[] to, int limit) {
                Lock held = hold(open);
                try {
                    return PartitionStore.scan(view, from, to, limit);
                } finally {
                    held.unlock();
                }
            }
        };
    }

    /** Keeps the store from closing until the lock is let go. */
    private Lock hold(AtomicBoolean open) {
        Lock lock = closing.readLock();
        lock.lock();
        if (!open.get()) {
            lock.unlock();
            throw new StoreClosedException();
        }
        return lock;
    }

    static List<Entry> scan(ReadOnlyKeyValueStore<Bytes, byte[]> store, byte[] from, byte[] to, int limit) {
        List<Entry> found = new ArrayList<>();
        try (KeyValueIterator<Bytes, byte[]> records = store.range(Bytes.wrap(from), Bytes.wrap(to))) {
            while (found.size() < limit && records.hasNext()) {
                KeyValue<Bytes, byte[]> record = records.next();
                found.add(new Entry(record.key.get(), record.value));
            }
        }
        return found;
    }

    @Override
    public long approximateNumUncommittedBytes() {
        // Streams asks every store in each round of its loop, and RocksDB answers through a native call.
        return running && !uncommitted ? 0 : super.approximateNumUncommittedBytes();
    }

    @Override
    public void flushCache() {
        beforeCommit.run();
    }

    @Override
    public void commit(Map<TopicPartition, Long> changelogOffsets) {
        super.commit(changelogOffsets);
        uncommitted = false;
        afterCommit.run();
    }

    /**
     * Ends the callbacks, and closes the views of {@link #committed}.
     *
     * <p>The replica's view stays open, since the task may become a standby, unless there are uncommitted writes:
     * Streams may commit those of an aborted transaction just before it wipes the store. It opens this object again
     * when it revives the task.
     */
    void release() {
        onCommit(() -> {}, () -> {});
        running = false;
        closing.writeLock().lock();
        try {
            viewsOpen.set(false);
            viewsOpen = new AtomicBoolean(true);
            if (uncommitted) {
                closeReplica();
            }
        } finally {
            closing.writeLock().unlock();
        }
    }

    private void closeReplica() {
        closing.writeLock().lock();
        try {
            replicaOpen.set(false);
            unregisterReplica.run();
        } finally {
            closing.writeLock().unlock();
        }
    }

    @Override
    public void close() {
        release();
        closeReplica();
        super.close();
    }

    @Override
    public ReadOnlyKeyValueStore<Bytes, byte[]> readOnly(IsolationLevel level) {
        return wrapped().readOnly(level);
    }

    @Override
    public byte @Nullable [] get(Bytes key) {
        return wrapped().get(key);
    }

    @Override
    public void put(Bytes key, byte @Nullable [] value) {
        uncommitted = true;
        wrapped().put(key, value);
    }

    @Override
    public byte @Nullable [] putIfAbsent(Bytes key, byte[] value) {
        return wrapped().putIfAbsent(key, value);
    }

    @Override
    public void putAll(List<KeyValue<Bytes, byte[]>> entries) {
        wrapped().putAll(entries);
    }

    @Override
    public byte @Nullable [] delete(Bytes key) {
        return wrapped().delete(key);
    }

    @Override
    public KeyValueIterator<Bytes, byte[]> range(Bytes from, Bytes to) {
        return wrapped().range(from, to);
    }

    @Override
    public KeyValueIterator<Bytes, byte[]> all() {
        return wrapped().all();
    }

    @Override
    public long approximateNumEntries() {
        return wrapped().approximateNumEntries();
    }
}
