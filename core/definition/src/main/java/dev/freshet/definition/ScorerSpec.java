package dev.freshet.definition;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A model on a service's features, and the decisions that its scores lead to.
 *
 * @param model null if it must be given at start-up
 * @param requiresCheck whether a model is deployed only once its scores have been compared with the training code's
 * @param thresholds in rising order, the first from negative infinity; empty if there are no decisions
 * @param fallback the decision when a feature is lagging, unavailable or missing, if there is one
 * @param alsoRead the features that only its policies use
 * @param longestWait in milliseconds, of a lookup in the stream; null for no bound */
public record ScorerSpec(
        String name,
        String service,
        @Nullable Resource model,
        ScoreSpec score,
        boolean acceptsMissing,
        boolean requiresCheck,
        List<Threshold> thresholds,
        @Nullable String fallback,
        @Nullable Long longestWait,
        List<Rule> rules,
        List<FeatureSpec> alsoRead) {
    /**
     * A decision that a condition brings about.
     *
     * @param overrules whether it stands whatever the score, and is not only the least that may be decided
     */
    public record Rule(String reason, Expression condition, String decision, boolean overrules) {}

    /** The decision for scores from a value up to the next threshold. */
    public record Threshold(double from, String decision) {
        /** What some thresholds, in rising order, make of a score. */
        public static @Nullable String decide(List<Threshold> thresholds, double score) {
            String decision = null;
            for (Threshold threshold : thresholds) {
                decision = score >= threshold.from() ? threshold.decision() : decision;
            }
            return decision;
        }

        /** The last place of a decision among some thresholds, or -1. */
        public static int severityOf(List<Threshold> thresholds, @Nullable String decision) {
            int place = thresholds.size() - 1;
            while (place >= 0 && !thresholds.get(place).decision().equals(decision)) {
                place--;
            }
            return place;
        }
    }
}
