package dev.freshet.store.timeline;

import static java.util.Objects.requireNonNull;

import dev.freshet.store.aggregate.Dictionary;
import dev.freshet.store.aggregate.Frequencies;
import dev.freshet.store.state.Memo;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.LongStream;

/**
 * How often each value of one column occurs in the chunks of one key, where that is too much for their links. It is for one read.
 *
 * <p>A chunk's tally is worked out from those below it when a read first needs it, and stays in the store's {@link Memo}. A
 * chunk never changes, so no tally goes out of date, and a late row costs only those on its path. So writes do nothing for
 * it, and a read costs as much as the values in the few dozen chunks that make up its window.
 */
final class Tallies {
    /** Pays for the bytes that a read has gone through, given the heap that it has added. It may throw. */
    interface Charge {
        void of(int bytes, long held);
    }

    private record Column(ByteBuffer headKey, int column) {}

    /** @param identity stands for it in the names of tallies, which would otherwise keep it on the heap */
    private record Known(Dictionary values, Object identity) implements Memo.Sized {
        @Override
        public long bytes() {
            return values.bytes();
        }
    }

    private record Chunk(Object dictionary, long id) {}

    /** @param pairs of a value's number and its count */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    private record Tally(int[] pairs) implements Memo.Sized {
        @Override
        public long bytes() {
            return (long) Integer.BYTES * pairs.length;
        }
    }

    /** Below this level chunks are so many that only those which a read has asked for itself are kept. */
    private static final int ALWAYS_KEPT = 2;

    private final RecordReader store;
    private final Memo memo;
    private final Column name;
    private final int slot;
    private final Charge charge;
    private final Known known;
    private final long bytesAtFirst;
    private final Cells cells = new Cells();

    Tallies(RecordReader store, Memo memo, Layout layout, byte[] headKey, int slot, Charge charge) {
        this.store = store;
        this.memo = memo;
        this.slot = slot;
        this.charge = charge;
        name = new Column(
                ByteBuffer.wrap(headKey), layout.aggregates().get(slot).column());
        if (memo.get(name) instanceof Known found) {
            known = found;
        } else {
            known = new Known(new Dictionary(), new Object());
            memo.put(name, known);
        }
        bytesAtFirst = known.bytes();
    }

    /** Gives an accumulator all the rows under a link. */
    void feed(Frequencies accumulator, Cursor link) {
        int[] pairs = of(link, true);
        accumulator.merge(known.values(), pairs);
        charge.of(Integer.BYTES * pairs.length, 0);
    }

    private int[] of(Cursor link, boolean asked) {
        Chunk chunk = new Chunk(known.identity(), link.chunk);
        if (memo.get(chunk) instanceof Tally tally) {
            return tally.pairs();
        }
        int[] pairs = sum(link);
        // A draft's chunks have ids below zero, which other drafts use too.
        if (link.chunk >= 0 && (asked || link.level >= ALWAYS_KEPT)) {
            memo.put(chunk, new Tally(pairs));
            // This keeps the dictionary as young as its tallies.
            var unused = memo.get(name);
        }
        return pairs;
    }

    private int[] sum(Cursor link) {
        LongStream.Builder entries = LongStream.builder();
        if (!link.lacks(slot, link.cells(cells))) {
            ByteReader partial = Values.enterGroup(cells.at(slot));
            for (int left = partial.readCount(); left > 0; left--) {
                entries.add(entryOf(numberOf(requireNonNull(Values.read(partial))), partial.readCount()));
            }
            return pairsOf(entries);
        }
        byte[] node = ChunkGoneException.open(store, link.chunk);
        charge.of(node.length, known.bytes() - bytesAtFirst);
        for (Cursor item = new Cursor(node); item.next(); ) {
            if (item.isLink()) {
                int[] below = of(item, false);
                for (int i = 0; i < below.length; i += 2) {
                    entries.add(entryOf(below[i], below[i + 1]));
                }
            } else {
                Object value = Values.read(item.cells(cells).at(name.column()));
                if (value != null) {
                    entries.add(entryOf(numberOf(Values.canonical(value)), 1));
                }
            }
        }
        return pairsOf(entries);
    }

    private int numberOf(Object value) {
        long before = known.bytes();
        int number = known.values().add(value);
        if (known.bytes() > before) {
            memo.grow(known.bytes() - before);
        }
        return number;
    }

    /** Entries sort by number. */
    private static long entryOf(int number, int count) {
        return ((long) number << Integer.SIZE) | count;
    }

    private static int[] pairsOf(LongStream.Builder entries) {
        long[] sorted = entries.build().toArray();
        Arrays.sort(sorted);
        int[] pairs = new int[2 * sorted.length];
        int end = 0;
        for (long entry : sorted) {
            int number = (int) (entry >>> Integer.SIZE);
            if (end == 0 || pairs[end - 2] != number) {
                pairs[end] = number;
                end += 2;
            }
            pairs[end - 1] = Math.addExact(pairs[end - 1], (int) entry);
        }
        return Arrays.copyOf(pairs, end);
    }
}
