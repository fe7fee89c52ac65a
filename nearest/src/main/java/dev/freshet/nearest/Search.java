package dev.freshet.nearest;

import dev.freshet.definition.IndexSpec;
import dev.freshet.nearest.graph.Vectors;
import dev.freshet.store.state.RecordReader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A search that has been checked, for whichever instances have the table's partitions.
 *
 * @param breadth how many candidates a walk through a graph keeps in hand
 * @param filter by place in a row, the values of which it must have one
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record Search(IndexedTable table, float[] vector, int top, int breadth, Map<Integer, Set<Object>> filter) {
    /** What a replicated table is asked for in place of a partition. */
    public static final int ANY_PARTITION = -1;

    /** Gets answers that together have each partition once, from whichever instances run them, or throws. */
    public interface Scatter {
        List<Answer> ask(Search search);
    }

    /** A key and its score. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    public record Hit(byte[] key, double score) {}

    /**
     * One instance's part.
     *
     * @param partitions those that it answers for
     * @param caughtUpAt the wall time at which they were last known to have every event
     * @param refusal why it cannot answer, if waiting will not help; else empty
     */
    public record Answer(List<Integer> partitions, List<Hit> hits, long caughtUpAt, String refusal) {
        public static final Answer NONE = refused("");

        static Answer refused(String why) {
            return new Answer(List.of(), List.of(), Long.MAX_VALUE, why);
        }
    }

    /** Those that must answer, of a deployment that has so many. */
    public List<Integer> partitionsOf(int count) {
        return table.isReplicated()
                ? List.of(ANY_PARTITION)
                : IntStream.range(0, count).boxed().toList();
    }

    boolean takes(@Nullable Object[] row) {
        for (Map.Entry<Integer, Set<Object>> condition : filter.entrySet()) {
            Object value = row[condition.getKey()];
            if (value == null || !condition.getValue().contains(value)) {
                return false;
            }
        }
        return true;
    }

    /** A key with the score of its row in the store, or null if that has no row which this takes. */
    @Nullable
    Hit check(RecordReader store, byte[] key, long time) {
        @Nullable Object[] row = table.rowOf(store, key, time);
        return row == null || !takes(row)
                ? null
                : new Hit(key, Vectors.score(table.metric(), vector, IndexedTable.embeddingOf(row)));
    }

    /** The nearest of some hits, in order. */
    List<Hit> bestOf(List<Hit> hits) {
        int sign = table.metric() == IndexSpec.Metric.DISTANCE ? 1 : -1;
        List<Hit> sorted = new ArrayList<>(hits);
        sorted.sort(Comparator.<Hit>comparingDouble(hit -> sign * hit.score())
                .thenComparing(Hit::key, Arrays::compareUnsigned));
        return sorted.subList(0, Math.min(top, sorted.size()));
    }
}
