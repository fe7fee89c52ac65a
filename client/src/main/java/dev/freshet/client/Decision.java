package dev.freshet.client;

import java.time.Duration;
import java.util.Optional;
import java.util.OptionalDouble;

/**
 * A scored event.
 *
 * @param score what the model returned; empty if the decision is the scorer's fallback
 * @param decision what the scorer's thresholds make of it; empty if it has none
 * @param model the model's file name and hash
 * @param features what the model was given
 * @param stale whether a standby gave any of them
 * @param lag how long ago the state that gave them was last known to be caught up
 * @param receipt present if the event was recorded
 */
public record Decision(
        OptionalDouble score,
        Optional<String> decision,
        String model,
        FeatureValues features,
        boolean stale,
        Duration lag,
        Optional<Receipt> receipt) {
    /** Whether the decision is the fallback, because a feature was unavailable or lagging. */
    public boolean isFallback() {
        return score.isEmpty();
    }
}
