package dev.freshet.engine.decision;

import dev.freshet.definition.Warnings;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * An event with its features, ready for the model.
 *
 * @param features their values in the service's order, null where missing
 * @param timedOut whether it ran out of its wait in the stream */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record Candidate(
        @Nullable Object id,
        long time,
        boolean late,
        boolean timedOut,
        @Nullable Object[] features,
        Warnings warnings) {
    /** With only the features at some places. */
    Candidate narrowedTo(int[] places) {
        @Nullable Object[] some = new Object[places.length];
        Arrays.setAll(some, index -> features[places[index]]);
        return new Candidate(id, time, late, timedOut, some, warnings.narrowedTo(places));
    }
}
