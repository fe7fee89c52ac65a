package dev.freshet.nearest.graph;

import dev.freshet.definition.IndexSpec;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Items with a vector each, which come, change and go. It is safe for many threads, of which one at most may call {@link #improve} and {@link #forgetRemoved}.
 *
 * <p>Items with equal vectors share a node, since many equal points would link only to each other, and trap a walk. A node that has lost
 * its items stays in the graph, for walks to pass through. When there are many such, a new graph is linked beside the one in use.
 *
 * @param <K> what tells one item from another
 * @param <V> what a search chooses items by
 */
public final class VectorSet<K, V> {
    /** Up to this many vectors are scanned, which is exact. */
    private static final int MOST_SCANNED = 2000;

    private static final int SPARE_NODES = 256;
    private static final int SAMPLES = 128;
    /** With its links, and its places in the maps and lists here. */
    private static final int BYTES_PER_NODE = 600;

    private static final int BYTES_PER_ITEM = 80;

    /** An item, whose vector must {@linkplain Vectors#hasScore have a score}, and never change. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    public record Put<K, V>(K key, V value, float[] vector) {}

    private final class Node {
        final Point point;

        @Nullable
        Item first;

        Node(Point point) {
            this.point = point;
        }

        boolean has(Predicate<V> wanted) {
            for (Item item = first; item != null; item = item.next) {
                if (wanted.test(item.value)) {
                    return true;
                }
            }
            return false;
        }
    }

    private final class Item {
        final V value;
        final Node node;

        @Nullable
        Item previous;

        @Nullable
        Item next;

        Item(V value, Node node) {
            this.value = value;
            this.node = node;
        }
    }

    /** A graph, and the node of each of its points. */
    private final class Generation {
        final Graph graph = new Graph();
        final List<Node> nodes = new ArrayList<>();

        void add(Node node) {
            graph.add(node.point);
            nodes.add(node);
        }

        boolean needsLinks() {
            return graph.size() > MOST_SCANNED && graph.unlinked() > 0;
        }
    }

    private final IndexSpec.Metric metric;
    private final ToLongFunction<V> weight;
    private final long spareBytes;
    private final ReadWriteLock lock = new ReentrantReadWriteLock(true);
    private final Map<K, Item> items = new HashMap<>();
    private final Map<Point, Node> byPoint = new HashMap<>();
    private Generation current = new Generation();
    private @Nullable Generation coming;
    private int usedNodes;
    private long itemBytes;

    /**
     * An empty one.
     *
     * @param weight gives the heap that an item's key and value take
     * @param spareBytes the most heap for the vectors that no item has any more
     */
    public VectorSet(IndexSpec.Metric metric, ToLongFunction<V> weight, long spareBytes) {
        this.spareBytes = spareBytes;
        this.metric = metric;
        this.weight = weight;
    }

    /**
     * Removes some items, and adds or replaces others. It must wait for the searches under way, so a call for each item would fall
     * behind while those are slow.
     */
    public void update(Collection<K> removed, List<Put<K, V>> added) {
        List<Point> points =
                added.stream().map(put -> new Point(metric, put.vector())).toList();
        write(() -> {
            removed.forEach(key -> detach(items.remove(key)));
            for (int i = 0; i < points.size(); i++) {
                put(added.get(i).key(), added.get(i).value(), points.get(i));
            }
        });
    }

    private void put(K key, V value, Point point) {
        detach(items.remove(key));
        Node node = byPoint.computeIfAbsent(point, this::addNode);
        Item item = new Item(value, node);
        item.next = node.first;
        if (node.first == null) {
            usedNodes++;
        } else {
            node.first.previous = item;
        }
        node.first = item;
        items.put(key, item);
        itemBytes += BYTES_PER_ITEM + weight.applyAsLong(value);
        // Changes have outrun the linking of a new graph. Searches then scan more, but the heap stays bounded.
        if (unusedNodes() * (BYTES_PER_NODE + point.bytes()) > spareBytes) {
            current = withoutUnused();
            coming = null;
        }
    }

    private Node addNode(Point point) {
        Node node = new Node(point);
        current.add(node);
        if (coming != null) {
            coming.add(node);
        }
        return node;
    }

    public void removeIf(Predicate<V> unwanted) {
        write(() -> items.values().removeIf(item -> unwanted.test(item.value) && detach(item)));
    }

    private boolean detach(@Nullable Item item) {
        if (item == null) {
            return false;
        }
        if (item.previous == null) {
            item.node.first = item.next;
        } else {
            item.previous.next = item.next;
        }
        if (item.next != null) {
            item.next.previous = item.previous;
        }
        usedNodes -= item.node.first == null ? 1 : 0;
        itemBytes -= BYTES_PER_ITEM + weight.applyAsLong(item.value);
        return true;
    }

    /**
     * The nearest wanted items, the nearest first. There are fewer than {@code count} only if no more are wanted.
     *
     * @param breadth how many points a walk keeps in hand; more find more of the truly nearest
     * @param spare how many more to give, if they are in hand
     */
    public List<V> nearest(float[] vector, int count, int spare, int breadth, Predicate<V> wanted) {
        Point query = new Point(metric, metric == IndexSpec.Metric.DOT_PRODUCT ? Vectors.nearOne(vector) : vector);
        return read(() -> {
            List<Node> nodes = current.nodes;
            IntPredicate accepted = number -> nodes.get(number).has(wanted);
            // A walk must pass through what it does not want, so a scan of a few is faster, and exact.
            int matches = nodes.size() <= MOST_SCANNED ? 0 : roughCount(nodes.size(), accepted);
            int[] walked = matches <= MOST_SCANNED
                    ? null
                    : current.graph.walk(query, Math.max(count, breadth), accepted, matches);
            List<V> found = walked == null ? List.of() : itemsOf(walked, count + spare, wanted);
            return found.size() >= count
                    ? found
                    : itemsOf(current.graph.scan(query, count + spare, accepted), count + spare, wanted);
        });
    }

    /** It stops as soon as it has seen enough to tell, since each sample misses the processor's cache. */
    private static int roughCount(int size, IntPredicate accepted) {
        int seen = 0;
        int matched = 0;
        for (; seen < SAMPLES && matched < SAMPLES / 16; seen++) {
            matched += accepted.test((int) (seen * 2654435761L % size)) ? 1 : 0;
        }
        return (int) ((long) size * matched / seen);
    }

    private List<V> itemsOf(int[] numbers, int count, Predicate<V> wanted) {
        List<V> found = new ArrayList<>();
        for (int number : numbers) {
            for (Item item = current.nodes.get(number).first; item != null && found.size() < count; item = item.next) {
                if (wanted.test(item.value)) {
                    found.add(item.value);
                }
            }
        }
        return found;
    }

    /** Does a little of the work that makes searches fast, and tells whether there was any. */
    public boolean improve() {
        boolean worked = false;
        if (read(() -> coming == null && unusedNodes() > usedNodes / 2 + SPARE_NODES)) {
            forgetRemoved();
        }
        if (read(() -> current.needsLinks())) {
            long asked = System.nanoTime();
            write(() -> {
                // Searches are slow while much is unlinked. So it links for as long as they have made it wait, or it
                // would starve.
                long until = 2 * System.nanoTime() - asked;
                for (boolean first = true;
                        current.needsLinks() && (first || System.nanoTime() - until < 0);
                        first = false) {
                    current.graph.linkOne();
                }
            });
            worked = true;
        }
        // No search reads the coming graph, so they need not wait for this.
        if (read(this::linkComing)) {
            write(() -> {
                if (coming != null && (!coming.needsLinks() || coming.graph.unlinked() <= current.graph.unlinked())) {
                    current = coming;
                    coming = null;
                }
            });
            worked = true;
        }
        return worked;
    }

    private boolean linkComing() {
        if (coming != null && coming.needsLinks()) {
            coming.graph.linkOne();
        }
        return coming != null;
    }

    /** Starts a new graph without the vectors that no item has any more. It gives false, and does not, if one is under way. */
    public boolean forgetRemoved() {
        if (read(() -> coming != null)) {
            return false;
        }
        write(() -> coming = unusedNodes() > 0 ? withoutUnused() : null);
        return true;
    }

    private Generation withoutUnused() {
        byPoint.values().removeIf(node -> node.first == null);
        Generation next = new Generation();
        current.nodes.stream().filter(node -> node.first != null).forEach(next::add);
        return next;
    }

    private int unusedNodes() {
        return current.nodes.size() - usedNodes;
    }

    public int size() {
        return read(items::size);
    }

    /** How many vectors wait to be linked. */
    public int unlinked() {
        return read(() -> current.needsLinks() ? current.graph.unlinked() : 0);
    }

    /** About how much heap it would take without the vectors that no item has. */
    public long bytes() {
        return read(() -> itemBytes
                + (usedNodes == 0
                        ? 0
                        : usedNodes
                                * (BYTES_PER_NODE + current.nodes.get(0).point.bytes())));
    }

    /** How many vectors it holds, with those that no item has. */
    int vectors() {
        return read(() -> current.nodes.size());
    }

    private <T> T read(Supplier<T> work) {
        lock.readLock().lock();
        try {
            return work.get();
        } finally {
            lock.readLock().unlock();
        }
    }

    private void write(Runnable work) {
        lock.writeLock().lock();
        try {
            work.run();
        } finally {
            lock.writeLock().unlock();
        }
    }
}
