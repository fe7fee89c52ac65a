package dev.freshet.store.timeline;

import dev.freshet.store.state.RecordStore;
import dev.freshet.store.value.Cells;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Adds rows to timelines and prunes them.
 *
 * <p>A timeline is a small head record with its newest rows. Older rows are sealed into chunks, and runs of chunks into
 * chunks of a higher level, so a write touches one record as a rule and one per level at worst. A chunk never changes
 * and its id is never used again: a late row copies the path to its place. A reader without a snapshot therefore finds
 * either the chunk that its head meant, or none.
 */
public final class TimelineWriter {
    /** Rows this large together are sealed or split whatever their number, to keep records small. */
    private static final int NODE_BYTES = 16 * 1024;

    /**
     * The sizes at which nodes are divided.
     *
     * @param rows the most that a head holds; a chunk splits at twice as many
     * @param links how many chunks of one level make one of the next
     */
    record Fanout(int rows, int links) {
        static final Fanout DEFAULT = new Fanout(32, 8);
    }

    private final RecordStore store;
    private final LongSupplier chunkIds;
    private final Fanout fanout;

    /** A writer whose {@code chunkIds} never repeat within the store. */
    public TimelineWriter(RecordStore store, LongSupplier chunkIds) {
        this(store, chunkIds, Fanout.DEFAULT);
    }

    TimelineWriter(RecordStore store, LongSupplier chunkIds, Fanout fanout) {
        this.store = store;
        this.chunkIds = chunkIds;
        this.fanout = fanout;
    }

    /** Adds a row, unless the timeline has one of that time and tie. A bucket cannot tell, and takes every row. */
    public void add(Layout layout, byte[] headKey, Row given) {
        Row row = layout.hasBuckets() ? Buckets.of(layout, given) : given;
        byte[] head = store.get(headKey);
        if (head == null) {
            store.put(headKey, Item.nodeOf(List.of(Item.of(row))));
            return;
        }
        byte[] grown = spliced(layout, head, row, 1);
        List<Item> items = grown == null ? inserted(layout, head, row) : null;
        if (items != null) {
            seal(layout, items);
            grown = Item.nodeOf(items);
        }
        if (grown != null) {
            store.put(headKey, grown);
        }
    }

    /** Whether a stored head has rows at or before the cutoff. */
    static boolean reachesBackTo(byte[] head, long cutoff) {
        Cursor cursor = new Cursor(head);
        return cursor.next() && (cursor.time != Base.TIME || cursor.next()) && cursor.firstTime <= cutoff;
    }

    /**
     * Lets go of the rows at or before the cutoff, as far as the layout allows, and of the timeline if nothing is left.
     */
    public void prune(Layout layout, byte[] headKey, long cutoff) {
        byte[] head = store.get(headKey);
        if (head == null) {
            return;
        }
        switch (layout.keeps()) {
            case WINDOWS, LATEST -> remove(layout, headKey, head, cutoff);
            case CAPPED_WINDOWS -> remove(layout, headKey, head, Math.max(cutoff, beforeNewest(layout, head, cutoff)));
            case NEWEST -> remove(layout, headKey, head, beforeNewest(layout, head, cutoff));
            case SESSION ->
                remove(
                        layout,
                        headKey,
                        head,
                        Math.min(cutoff, WindowScan.beforeSession(store, layout, head, cutoff, Ties.last())));
            case SUMMARY -> {
                Row base = WindowScan.fold(store, layout, head, cutoff);
                if (base != null) {
                    remove(layout, headKey, head, cutoff);
                    add(layout, headKey, base);
                }
            }
            case EVERYTHING -> {}
        }
    }

    /** The time before the rows that a layout's cap spares. */
    private long beforeNewest(Layout layout, byte[] head, long cutoff) {
        Layout.Cap cap = layout.cap();
        Position start = NewestRows.startOf(store, layout, head, Position.after(cutoff + cap.lead()), cap.rows());
        return start == null ? Long.MIN_VALUE : start.time() - 1;
    }

    /** Removes the rows at or before a time, with all that stands for them. */
    public void erase(Layout layout, byte[] headKey, long through) {
        byte[] head = store.get(headKey);
        if (head != null) {
            remove(
                    new Layout(
                            layout.id(),
                            layout.aggregates(),
                            Layout.Keeps.WINDOWS,
                            layout.resolution(),
                            layout.revised(),
                            Layout.Cap.NONE),
                    headKey,
                    head,
                    through);
        }
    }

    private void remove(Layout layout, byte[] headKey, byte[] head, long cutoff) {
        List<Item> items = pruned(layout, head, cutoff);
        if (items == null) {
            return;
        }
        if (items.isEmpty()) {
            store.delete(headKey);
        } else {
            store.put(headKey, Item.nodeOf(items));
        }
    }

    /**
     * The common case, done with one copy of each node on the way: the row is new, and there is room where it belongs.
     *
     * @param room how many times a head's share of rows the node may hold
     * @return the node with the row in or below it, or null if nothing was done
     */
    private byte @Nullable [] spliced(Layout layout, byte[] node, Row row, int room) {
        int place = node.length;
        int rows = 0;
        for (Cursor cursor = new Cursor(node); cursor.next(); ) {
            int order = cursor.compareTo(row.time(), row.tie());
            if (order == 0) {
                return null;
            } else if (order > 0 && cursor.isLink()) {
                byte[] below = spliced(layout, ChunkGoneException.open(store, cursor.chunk), row, 2);
                if (below == null) {
                    return null;
                }
                long chunk = create(below);
                Item link = layout.needsOrder()
                        ? Item.linkTo(chunk, cursor.level, below, layout)
                        : Item.linkWith(chunk, cursor, row, layout);
                store.delete(Layout.chunkKey(cursor.chunk));
                return cursor.withLink(link.bytes());
            }
            place = order > 0 ? Math.min(place, cursor.offset()) : place;
            rows += cursor.isLink() ? 0 : 1;
        }
        byte[] item = Item.of(row).bytes();
        if (rows >= room * fanout.rows() || node.length + item.length > room * NODE_BYTES) {
            return null;
        }
        byte[] grown = Arrays.copyOf(node, node.length + item.length);
        System.arraycopy(item, 0, grown, place, item.length);
        System.arraycopy(node, place, grown, place + item.length, node.length - place);
        return grown;
    }

    /** The node's items with the row among or below them, or null if the row is there already. */
    private @Nullable List<Item> inserted(Layout layout, byte[] node, Row row) {
        int index = 0;
        for (Cursor cursor = new Cursor(node); cursor.next(); index++) {
            int order = cursor.compareTo(row.time(), row.tie());
            if (order == 0 && !layout.hasBuckets()) {
                return null;
            } else if (order == 0 && !cursor.isLink()) {
                List<Item> items = Item.allOf(node);
                items.set(index, Item.of(Buckets.merged(layout, cursor.cells(new Cells()), row)));
                return items;
            } else if (order >= 0) {
                break;
            }
        }
        List<Item> items = Item.allOf(node);
        if (index == items.size() || !items.get(index).isLink()) {
            items.add(index, Item.of(row));
            return items;
        }
        List<Item> below = inserted(layout, open(items.get(index)), row);
        if (below == null) {
            return null;
        }
        replace(layout, items, index, below);
        return items;
    }

    /** The node's items without the rows that have expired, or null if none has. */
    private @Nullable List<Item> pruned(Layout layout, byte[] node, long cutoff) {
        List<Item> items = Item.allOf(node);
        int before = items.size();
        while (!items.isEmpty() && firstHasExpired(layout, items, cutoff)) {
            discard(items.remove(0));
        }
        if (!items.isEmpty() && items.get(0).isLink() && items.get(0).firstTime() <= cutoff) {
            List<Item> below = pruned(layout, open(items.get(0)), cutoff);
            if (below != null) {
                replace(layout, items, 0, below);
                return items;
            }
        }
        return items.size() == before ? null : items;
    }

    private static boolean firstHasExpired(Layout layout, List<Item> items, long cutoff) {
        return layout.keepsLatest()
                ? items.size() > 1 && items.get(1).firstTime() <= cutoff
                : items.get(0).lastTime() <= cutoff;
    }

    /** Moves a head's older rows into a chunk if it has too many, and each full run of links into a higher one. */
    private void seal(Layout layout, List<Item> items) {
        int links = (int) items.stream().filter(Item::isLink).count();
        List<Item> rows = items.subList(links, items.size());
        if (rows.size() > fanout.rows() || (rows.size() > 1 && Item.bytesOf(rows) > NODE_BYTES)) {
            // The newest rows stay, so that slight disorder copies no chunk.
            fold(layout, rows.subList(0, rows.size() - Math.max(1, rows.size() / 8)));
        }
        int run = 0;
        while (run + fanout.links() <= items.size() && items.get(run).isLink()) {
            if (items.get(run).level() == items.get(run + fanout.links() - 1).level()) {
                fold(layout, items.subList(run, run + fanout.links()));
                run = 0;
            } else {
                run++;
            }
        }
    }

    private void fold(Layout layout, List<Item> run) {
        Item link = store(layout, run);
        run.clear();
        run.add(link);
    }

    /** Points a link at a new chunk of the given items, or at two if they are too many. */
    private void replace(Layout layout, List<Item> items, int index, List<Item> below) {
        Item old = items.get(index);
        int most = 2 * (old.level() == 0 ? fanout.rows() : fanout.links());
        boolean heavy = old.level() == 0 && below.size() > 1 && Item.bytesOf(below) > 2 * NODE_BYTES;
        if (below.size() > most || heavy) {
            int half = below.size() / 2;
            items.set(index, store(layout, below.subList(0, half)));
            items.add(index + 1, store(layout, below.subList(half, below.size())));
        } else {
            items.set(index, store(layout, below));
        }
        store.delete(Layout.chunkKey(old.chunk()));
    }

    private Item store(Layout layout, List<Item> items) {
        byte[] node = Item.nodeOf(items);
        return Item.linkTo(create(node), items.get(0).level() + 1, node, layout);
    }

    private long create(byte[] node) {
        long chunk = chunkIds.getAsLong();
        store.create(Layout.chunkKey(chunk), node);
        return chunk;
    }

    private void discard(Item item) {
        if (item.level() > 0) {
            Item.allOf(open(item)).forEach(this::discard);
        }
        if (item.isLink()) {
            store.delete(Layout.chunkKey(item.chunk()));
        }
    }

    private byte[] open(Item link) {
        return ChunkGoneException.open(store, link.chunk());
    }
}
