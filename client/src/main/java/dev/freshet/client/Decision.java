package dev.freshet.client;

import java.time.Duration;
import java.util.Optional;

/**
 * A scored event.
 *
 * @param score what the model returned
 * @param decision what the scorer's thresholds make of it; empty if it has none
 * @param model the model's file name and hash
 * @param features what the model was given
 * @param lag how long ago the state that gave them was last known to be caught up
 * @param receipt present if the event was recorded
 */
public record Decision(
        double score,
        Optional<String> decision,
        String model,
        FeatureValues features,
        Duration lag,
        Optional<Receipt> receipt) {}
