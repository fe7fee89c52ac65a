package dev.freshet.store.timeline;

import dev.freshet.store.aggregate.Accumulator;
import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.state.KeySpace;
import java.util.Arrays;
import java.util.List;

/**
 * How the timelines of one source and one kind of key are stored.
 *
 * @param id the prefix of their keys in a store
 * @param aggregates those whose partials each chunk carries
 * @param keepsLatest whether pruning spares the last row before its cutoff, as a table needs
 * @param resolution 0 to keep each row, or the milliseconds of the {@link Buckets} that stand in for them
 */
public record Layout(int id, List<Aggregate> aggregates, boolean keepsLatest, long resolution) {
    /** A layout that keeps each row. */
    public Layout(int id, List<Aggregate> aggregates, boolean keepsLatest) {
        this(id, aggregates, keepsLatest, 0);
    }

    /** An accumulator for each aggregate. */
    Accumulator[] start() {
        Accumulator[] accumulators = new Accumulator[aggregates.size()];
        Arrays.setAll(accumulators, index -> aggregates.get(index).start());
        return accumulators;
    }

    boolean hasBuckets() {
        return resolution > 0;
    }

    /** The store key of an entity key's head record. */
    public byte[] headKey(byte[] entityKey) {
        return KeySpace.HEAD.key().writeInt(id).writeRaw(entityKey).toBytes();
    }

    static byte[] chunkKey(long chunk) {
        return KeySpace.CHUNK.key().writeLong(chunk).toBytes();
    }
}
