package dev.freshet.nearest;

import static java.util.Objects.requireNonNull;

import dev.freshet.definition.IndexSpec;
import dev.freshet.nearest.graph.Vectors;
import dev.freshet.planner.IndexPlan;
import dev.freshet.planner.Lookup;
import dev.freshet.planner.SourcePlan;
import dev.freshet.store.state.Entry;
import dev.freshet.store.state.OrderedReader;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.timeline.ChunkGoneException;
import dev.freshet.store.timeline.Layout;
import dev.freshet.store.timeline.Position;
import dev.freshet.store.timeline.Row;
import dev.freshet.store.timeline.Ties;
import dev.freshet.store.timeline.TimelineReader;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What an index is made from, spelled out, so that an instance whose pipeline defines the index otherwise can still answer for it.
 *
 * @param reads give a key's row, whose first value is the embedding. A column that a revision has added may be in a timeline of its own
 */
public record IndexedTable(IndexSpec.Metric metric, List<Lookup.Read> reads) {
    /** Few, since a head may hold 32 embeddings. */
    private static final int PAGE = 64;

    static IndexedTable of(IndexPlan index) {
        return new IndexedTable(index.spec().metric(), index.reads());
    }

    /** Whether any one partition has all of it. */
    public boolean isReplicated() {
        return reads.get(0).timeline().isReplicated();
    }

    List<SourcePlan> sources() {
        return reads.stream().map(read -> read.timeline().source()).toList();
    }

    /** A key's row as a read would give it, or null if it has no embedding that a search could score. */
    @Nullable
    Object @Nullable [] rowOf(RecordReader store, byte[] key, long time) {
        @Nullable
        Object[] row =
                Lookup.join(reads, read -> TimelineReader.read(store, read.query(), key, List.of(), time, Ties.last()));
        return row[0] instanceof float[] vector && Vectors.hasScore(metric, vector) ? row : null;
    }

    static float[] embeddingOf(@Nullable Object[] row) {
        return (float[]) requireNonNull(row[0]);
    }

    /** When a key's row next changes without a write: it expires, or one that is dated later takes its place. */
    long nextChange(RecordReader store, byte[] key, long time) {
        long next = Long.MAX_VALUE;
        for (Lookup.Read read : reads) {
            byte[] head = read.query().layout().headKey(key);
            long timeToLive = read.query().latest().get(0).timeToLive();
            try {
                Row later = TimelineReader.rowAfter(store, head, Position.after(time));
                Row last = timeToLive == 0 ? null : TimelineReader.rowThrough(store, head, Position.after(time));
                next = later == null ? next : Math.min(next, later.time());
                if (last != null && last.time() + timeToLive > time) {
                    next = Math.min(next, last.time() + timeToLive);
                }
            } catch (ChunkGoneException replaced) {
                // A commit has changed the timeline meanwhile, and that brings the key up again.
                return Long.MAX_VALUE;
            }
        }
        return next;
    }

    /** The next few keys after one, or from the start after none. There are none at the end. */
    List<byte[]> keysAfter(OrderedReader store, byte @Nullable [] key) {
        Layout layout = reads.get(0).query().layout();
        byte[] from = layout.headKey(key == null ? new byte[0] : Arrays.copyOf(key, key.length + 1));
        return store.scan(from, layout.lastHeadKey(), PAGE).stream()
                .map(Entry::key)
                .map(layout::entityKey)
                .toList();
    }
}
