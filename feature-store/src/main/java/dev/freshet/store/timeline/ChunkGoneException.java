package dev.freshet.store.timeline;

import dev.freshet.store.state.RecordReader;

/** A head pointed at a chunk that a later commit has replaced. The reader starts again from the new head. */
public final class ChunkGoneException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private ChunkGoneException(long chunk) {
        super("a timeline points at chunk " + chunk + ", which is not in the store");
    }

    static byte[] open(RecordReader store, long chunk) {
        byte[] node = store.get(Layout.chunkKey(chunk));
        if (node == null) {
            throw new ChunkGoneException(chunk);
        }
        return node;
    }
}
