package dev.freshet.pipeline.online;

import dev.freshet.pipeline.definition.Warnings;
import dev.freshet.pipeline.error.RequestException;
import org.jspecify.annotations.Nullable;

/**
 * The features of one entity row.
 *
 * @param values in the order of the features, null where missing
 * @param stale whether a standby gave any of them
 * @param lagMillis how long ago the state that answered was last known to be caught up, or {@link #UNKNOWN_LAG} */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record FeatureRow(@Nullable Object[] values, Warnings warnings, boolean stale, long lagMillis) {
    /** For a row that no state could answer. */
    public static final long UNKNOWN_LAG = -1;

    private static final int LARGEST_ANSWER = 64 << 20;

    /**
     * Adds roughly how many bytes some values take to the size of an answer so far, and refuses one that grows too
     * large.
     */
    static long grow(long sizeSoFar, @Nullable Object[] values) {
        long size = sizeSoFar;
        for (Object value : values) {
            size += value instanceof String text
                    ? text.length()
                    : value instanceof float[] vector ? vector.length * Float.BYTES : Long.BYTES;
        }
        if (size > LARGEST_ANSWER) {
            throw new RequestException(
                    RequestException.Kind.TOO_LARGE,
                    "the answer's values pass the limit of " + LARGEST_ANSWER + " bytes; ask for fewer entities");
        }
        return size;
    }
}
