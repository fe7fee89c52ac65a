package dev.freshet.pipeline.definition;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A model on a service's features, and the decisions that its scores lead to.
 *
 * @param model null if it must be given at start-up
 * @param thresholds in rising order, the first from negative infinity; empty if there are no decisions
 * @param fallback the decision when a feature is lagging or unavailable, if there is one
 * @param longestWait in milliseconds, of a lookup in the stream; null for no bound */
public record ScorerSpec(
        String name,
        String service,
        @Nullable ModelFile model,
        boolean acceptsMissing,
        List<Threshold> thresholds,
        @Nullable String fallback,
        @Nullable Long longestWait) {
    /** A resource beside a class, if there is one of that name, and else a file. */
    public record ModelFile(String location, @Nullable Class<?> beside) {}

    /** The decision for scores from a value up to the next threshold. */
    public record Threshold(double from, String decision) {}

    public @Nullable String decide(double score) {
        String decision = null;
        for (Threshold threshold : thresholds) {
            decision = score >= threshold.from() ? threshold.decision() : decision;
        }
        return decision;
    }
}
