package dev.freshet.pipeline.online;

import org.jspecify.annotations.Nullable;

/**
 * The features of one entity row.
 *
 * @param values in the order of the features, null where missing
 * @param lagMillis how long ago the state that answered was last known to be caught up
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record FeatureRow(@Nullable Object[] values, long lagMillis) {
    /** Roughly how many bytes its values take. */
    public long size() {
        long size = 0;
        for (Object value : values) {
            size += value instanceof String text
                    ? text.length()
                    : value instanceof float[] vector ? vector.length * Float.BYTES : Long.BYTES;
        }
        return size;
    }
}
