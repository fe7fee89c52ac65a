package dev.freshet.store.timeline;

import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.state.KeySpace;
import java.util.List;

/**
 * How the timelines of one source and one kind of key are stored.
 *
 * @param id the prefix of their keys in a store
 * @param aggregates those whose partials each chunk carries
 * @param keepsLatest whether pruning spares the last row before its cutoff, as a table needs
 */
public record Layout(int id, List<Aggregate> aggregates, boolean keepsLatest) {
    /** The store key of an entity key's head record. */
    public byte[] headKey(byte[] entityKey) {
        return KeySpace.HEAD.key().writeInt(id).writeRaw(entityKey).toBytes();
    }

    static byte[] chunkKey(long chunk) {
        return KeySpace.CHUNK.key().writeLong(chunk).toBytes();
    }
}
