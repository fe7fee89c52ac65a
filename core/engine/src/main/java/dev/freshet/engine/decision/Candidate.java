package dev.freshet.engine.decision;

import dev.freshet.definition.Warnings;
import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An event with its features, ready for the model.
 *
 * @param keys by the names of {@link dev.freshet.planner.EventKeys}
 * @param features their values in the service's order, null where missing
 * @param timedOut whether it ran out of its wait in the stream */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record Candidate(
        @Nullable Object id,
        long time,
        Map<String, Object> keys,
        boolean late,
        boolean timedOut,
        @Nullable Object[] features,
        Warnings warnings) {
    /** One that is no event. */
    public static Candidate toRank(long time, @Nullable Object[] features, Warnings warnings) {
        return new Candidate(null, time, Map.of(), false, false, features, warnings);
    }

    /** With only the features at some places. */
    Candidate narrowedTo(int[] places) {
        @Nullable Object[] some = new Object[places.length];
        Arrays.setAll(some, index -> features[places[index]]);
        return new Candidate(id, time, keys, late, timedOut, some, warnings.narrowedTo(places));
    }
}
