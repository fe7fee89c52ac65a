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
 * @param resolution 0 to keep each row, or the milliseconds of the {@link Buckets} that stand in for them
 * @param revised whether its aggregates have changed, so that a link may lack the partial of any
 * @param cap of a timeline that keeps only its newest rows
 */
public record Layout(int id, List<Aggregate> aggregates, Keeps keeps, long resolution, boolean revised, Cap cap) {
    public Layout(int id, List<Aggregate> aggregates, Keeps keeps, long resolution) {
        this(id, aggregates, keeps, resolution, false, Cap.NONE);
    }

    /**
     * The rows that pruning leaves of those that every read is past.
     *
     * @param lead the milliseconds by which those go beyond the cutoff
     */
    public record Cap(int rows, long lead) {
        public static final Cap NONE = new Cap(0, 0);
    }

    /** What pruning spares of the rows before its cutoff. */
    public enum Keeps {
        /** Nothing. */
        WINDOWS,
        /** Nothing; nor, of later rows, those that are past its {@link Cap}. */
        CAPPED_WINDOWS,
        /** As many of the newest as its {@link Cap} says. */
        NEWEST,
        /** The last, as a table needs. */
        LATEST,
        /** Those of the session that is open at the cutoff. The layout's first aggregate finds it. */
        SESSION,
        /** Their partial aggregates. */
        SUMMARY,
        /** All. */
        EVERYTHING
    }

    public boolean keepsLatest() {
        return keeps == Keeps.LATEST;
    }

    /** Whether pruning spares nothing before its cutoff. */
    public boolean keepsOnlyWindows() {
        return keeps == Keeps.WINDOWS || keeps == Keeps.CAPPED_WINDOWS;
    }

    /** An accumulator for each aggregate. */
    Accumulator[] start() {
        Accumulator[] accumulators = new Accumulator[aggregates.size()];
        Arrays.setAll(accumulators, index -> aggregates.get(index).start());
        return accumulators;
    }

    /** The last time that goes with an erasure up to some time. A bucket goes whole. */
    public long erasedThrough(long time) {
        return hasBuckets() ? Buckets.lastCompleteAt(this, time) + resolution : time;
    }

    /** The entity key in the store key of a head record. */
    public byte[] entityKey(byte[] headKey) {
        return Arrays.copyOfRange(headKey, headKey(new byte[0]).length, headKey.length);
    }

    /** A store key above that of every head. Entity keys start with a value's tag, which is a small number. */
    public byte[] lastHeadKey() {
        return headKey(new byte[] {(byte) 0xFF});
    }

    /** Whether an aggregate must take its rows in the timeline's order. */
    boolean needsOrder() {
        return aggregates.stream().anyMatch(Aggregate::needsOrder);
    }

    public boolean hasBuckets() {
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
