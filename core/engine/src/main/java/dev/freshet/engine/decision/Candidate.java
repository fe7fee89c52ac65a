package dev.freshet.engine.decision;

import dev.freshet.definition.Warnings;
import dev.freshet.engine.time.PolicyTime;
import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An event with its features, ready for the model.
 *
 * @param cells its columns, encoded
 * @param keys by the names of {@link dev.freshet.planner.EventKeys}
 * @param features their values in the service's order, null where missing
 * @param timedOut whether it ran out of its wait in the stream */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record Candidate(
        @Nullable Object id,
        long time,
        byte[] cells,
        PolicyTime policyTime,
        Map<String, Object> keys,
        boolean late,
        boolean timedOut,
        @Nullable Object[] features,
        Warnings warnings) {
    /** One that no policy will see, as when it is ranked. */
    public static Candidate plain(@Nullable Object id, long time, @Nullable Object[] features, Warnings warnings) {
        return new Candidate(id, time, new byte[0], PolicyTime.START, Map.of(), false, false, features, warnings);
    }

    /** The same, to be decided as of another time. */
    public Candidate asOf(PolicyTime other) {
        return new Candidate(id, time, cells, other, keys, late, timedOut, features, warnings);
    }

    /** With only its first features. */
    Candidate withFirst(int count) {
        return count == features.length
                ? this
                : new Candidate(
                        id, time, cells, policyTime, keys, late, timedOut, Arrays.copyOf(features, count), warnings);
    }

    /** With only the features at some places. */
    Candidate narrowedTo(int[] places) {
        @Nullable Object[] some = new Object[places.length];
        Arrays.setAll(some, index -> features[places[index]]);
        return new Candidate(id, time, cells, policyTime, keys, late, timedOut, some, warnings.narrowedTo(places));
    }
}
