package dev.freshet.pipeline.model;

import org.jspecify.annotations.Nullable;

/**
 * An event with its features, ready for the model.
 *
 * @param features their values in the service's order, null where missing
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record Candidate(
        @Nullable Object id,
        long time,
        boolean late,
        @Nullable Object[] features) {}
