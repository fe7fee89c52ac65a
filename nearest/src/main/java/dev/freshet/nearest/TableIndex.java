package dev.freshet.nearest;

import dev.freshet.engine.online.LocalStages;
import dev.freshet.nearest.graph.VectorSet;
import dev.freshet.planner.IndexPlan;
import dev.freshet.store.state.StoreClosedException;
import dev.freshet.store.value.Values;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One index, over all the keep partitions that run here, since one walk of a large graph costs far less than one of each small one.
 *
 * <p>It follows their committed timelines, a moment behind, and only proposes candidates. What a search returns is read from the store, so
 * an index that is behind may miss a row, but never gives a wrong one. It is safe for many threads.
 */
final class TableIndex {
    /** As long as the changelogs may hold an erased row. */
    private static final long REMOVED_KEPT = Duration.ofHours(12).toMillis();

    private static final long RETRY_AFTER = Duration.ofMinutes(5).toMillis();

    private static final int BATCH = 1024;

    /** A keep partition, for as long as one stage runs it. */
    private static final class Followed {
        final int number;
        final LocalStages.Owned owned;
        final Schedule schedule = new Schedule();
        byte @Nullable [] loadedThrough;
        volatile boolean loaded;

        Followed(int number, LocalStages.Owned owned) {
            this.number = number;
            this.owned = owned;
        }
    }

    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    private record Item(
            Followed partition, byte[] key, @Nullable Object[] row) {
        long bytes() {
            long bytes = 140L + key.length;
            for (int place = 1; place < row.length; place++) {
                bytes += 48 + Values.roughSize(row[place]);
            }
            return bytes;
        }
    }

    private final String name;
    private final IndexedTable table;
    private final LocalStages local;
    private final LongSupplier clock;
    private final long mostBytes;
    private final Map<Integer, Followed> followed = new ConcurrentHashMap<>();
    private final Lock following = new ReentrantLock(true);
    private volatile VectorSet<ByteBuffer, Item> vectors;
    private volatile long fullUntil = Long.MIN_VALUE;
    private long forgotAt;

    TableIndex(IndexPlan plan, LocalStages local, LongSupplier clock, long mostBytes) {
        name = plan.name();
        table = IndexedTable.of(plan);
        this.local = local;
        this.clock = clock;
        this.mostBytes = mostBytes;
        vectors = noVectors();
        forgotAt = clock.getAsLong();
    }

    private VectorSet<ByteBuffer, Item> noVectors() {
        return new VectorSet<>(table.metric(), Item::bytes, mostBytes / 2);
    }

    IndexedTable table() {
        return table;
    }

    VectorSet<?, ?> vectors() {
        return vectors;
    }

    /** Why it cannot be searched, or nothing. */
    String refusal() {
        return clock.getAsLong() < fullUntil
                ? "index '" + name + "' needs more than its " + (mostBytes >> 20)
                        + " MiB of an instance's heap; give the instances more heap, or add instances"
                : "";
    }

    /** Takes in all that is committed of the partitions that it has, and a little of the new ones. It tells whether one is still new. */
    boolean follow() {
        following.lock();
        try {
            List.copyOf(followed.values()).stream()
                    .filter(partition -> !isRunning(partition))
                    .forEach(this::drop);
            boolean loading = false;
            for (int number = 0; number < local.partitions(); number++) {
                LocalStages.Owned owned = local.keeping(number);
                if (owned == null) {
                    continue;
                } else if (refusal().isEmpty() && (followed.isEmpty() || !table.isReplicated())) {
                    followed.computeIfAbsent(number, key -> new Followed(key, owned));
                }
                Followed partition = followed.get(number);
                if (partition == null) {
                    var unused = owned.stage().watched().takeChanges(name);
                } else {
                    follow(partition);
                    loading |= !partition.loaded;
                }
            }
            return loading;
        } finally {
            following.unlock();
        }
    }

    private void follow(Followed partition) {
        try {
            List<ByteBuffer> keys =
                    new ArrayList<>(partition.owned.stage().watched().takeChanges(name));
            keys.addAll(partition.schedule.dueAt(clock.getAsLong()));
            boolean loaded = partition.loaded || addUnloaded(partition, keys);
            // An index that has outgrown its heap follows nothing any more.
            for (int from = 0; from < keys.size() && followed.containsKey(partition.number); from += BATCH) {
                refresh(partition, keys.subList(from, Math.min(keys.size(), from + BATCH)));
            }
            partition.loaded = loaded;
        } catch (StoreClosedException moved) {
            drop(partition);
        } catch (RuntimeException failure) {
            // The changes that it has taken are lost, so it must start again.
            drop(partition);
            throw failure;
        }
    }

    /** Adds a batch of the keys that it has not come to yet, and tells whether those were the last. */
    private boolean addUnloaded(Followed partition, List<ByteBuffer> keys) {
        for (int end = keys.size() + BATCH; keys.size() < end; ) {
            List<byte[]> page = table.keysAfter(partition.owned.uncached(), partition.loadedThrough);
            if (page.isEmpty()) {
                return true;
            }
            page.forEach(key -> keys.add(ByteBuffer.wrap(key)));
            partition.loadedThrough = page.get(page.size() - 1);
        }
        return false;
    }

    private void refresh(Followed partition, List<ByteBuffer> keys) {
        long now = clock.getAsLong();
        List<ByteBuffer> removed = new ArrayList<>();
        List<VectorSet.Put<ByteBuffer, Item>> added = new ArrayList<>();
        for (ByteBuffer key : new LinkedHashSet<>(keys)) {
            byte[] bytes = arrayOf(key);
            @Nullable Object[] row = table.rowOf(partition.owned.committed(), bytes, now);
            partition.schedule.set(key, table.nextChange(partition.owned.committed(), bytes, now));
            if (row == null) {
                removed.add(key);
            } else {
                added.add(new VectorSet.Put<>(key, new Item(partition, bytes, row), IndexedTable.embeddingOf(row)));
                // The set has the embedding, in a form of its own.
                row[0] = null;
            }
        }
        vectors.update(removed, added);
        if (bytes() > mostBytes) {
            fullUntil = now + RETRY_AFTER;
            followed.clear();
            vectors = noVectors();
        }
    }

    @SuppressWarnings("ByteBufferBackingArray") // Each wraps a whole key.
    private static byte[] arrayOf(ByteBuffer key) {
        return key.array();
    }

    private long bytes() {
        long bytes = vectors.bytes();
        for (Followed partition : followed.values()) {
            bytes += partition.schedule.bytes();
        }
        return bytes;
    }

    private void drop(Followed partition) {
        // In this order, so that a search which has missed some of its rows finds that it is gone.
        followed.remove(partition.number, partition);
        vectors.removeIf(item -> item.partition() == partition);
    }

    private boolean isRunning(Followed partition) {
        return partition.owned.equals(local.keeping(partition.number));
    }

    /** A little of the work that makes searches fast, for one thread. It tells whether there was any. */
    boolean improve() {
        if (clock.getAsLong() - forgotAt > REMOVED_KEPT && vectors.forgetRemoved()) {
            forgotAt = clock.getAsLong();
        }
        return vectors.improve();
    }

    /** The partition that it has a replicated table from, if any. */
    Optional<Integer> anyPartition() {
        return followed.keySet().stream().findAny();
    }

    /** Whether it has all the rows of a partition as this stage runs it. */
    boolean has(int number, LocalStages.Owned owned) {
        Followed partition = followed.get(number);
        return partition != null && partition.loaded && partition.owned.equals(owned);
    }

    /** The nearest rows of some partitions, or null if it does not have them all from start to end. */
    @Nullable
    List<Search.Hit> search(Search search, Map<Integer, LocalStages.Owned> partitions, long time) {
        Followed[] asked = new Followed[local.partitions()];
        for (Map.Entry<Integer, LocalStages.Owned> partition : partitions.entrySet()) {
            Followed known = followed.get(partition.getKey());
            if (known == null || !known.loaded || !known.owned.equals(partition.getValue())) {
                return null;
            }
            asked[known.number] = known;
        }
        List<Search.Hit> hits = checked(
                search, item -> asked[item.partition().number] == item.partition() && search.takes(item.row()), time);
        return partitions.keySet().stream().allMatch(number -> followed.get(number) == asked[number]) ? hits : null;
    }

    private List<Search.Hit> checked(Search search, Predicate<Item> wanted, long time) {
        // The spare ones make up for the roughness of a walk's order.
        int spare = 2 + search.top() / 10;
        for (int count = search.top(); ; count *= 2) {
            List<Item> candidates = vectors.nearest(search.vector(), count, spare, search.breadth(), wanted);
            List<Search.Hit> hits = new ArrayList<>(candidates.size());
            for (Item item : candidates) {
                Search.Hit hit = search.check(item.partition().owned.committed(), item.key(), time);
                if (hit != null) {
                    hits.add(hit);
                }
            }
            if (hits.size() >= search.top() || candidates.size() < count) {
                return search.bestOf(hits);
            }
        }
    }
}
