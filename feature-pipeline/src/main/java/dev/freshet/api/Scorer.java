package dev.freshet.api;

import dev.freshet.pipeline.definition.ScorerSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A model that scores every event of a service's source, and the decisions that follow from the score. */
public final class Scorer {
    /** The decisions of a scorer, from the lowest scores up. */
    public final class Decisions {
        private Decisions() {}

        /** Takes a decision for scores of {@code threshold} or more. Thresholds must rise. */
        public Decisions from(double threshold, String decision) {
            if (!(threshold > thresholds.get(thresholds.size() - 1).from())) {
                throw new DefinitionException(subject(), "thresholds must rise, but " + threshold + " does not");
            }
            return add(threshold, decision);
        }

        private Decisions add(double threshold, String decision) {
            if (decision.isBlank()) {
                throw new DefinitionException(subject(), "a decision needs a name");
            }
            thresholds.add(new ScorerSpec.Threshold(threshold, decision));
            return this;
        }
    }

    private final String name;
    private final Service service;
    private final List<ScorerSpec.Threshold> thresholds = new ArrayList<>();
    private ScorerSpec.@Nullable ModelFile model;
    private boolean acceptsMissing;
    private @Nullable String fallback;
    private @Nullable Long longestWait;

    Scorer(String name, Service service) {
        this.name = name;
        this.service = service;
    }

    /**
     * Names the ONNX model: a resource beside the class that calls this, or else a file. {@code --model} overrides it.
     * A scorer that has neither scores nothing.
     */
    public Scorer onnx(String location) {
        model = new ScorerSpec.ModelFile(
                location,
                StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
                        .getCallerClass());
        return this;
    }

    /**
     * Declares that the model was trained with NaN for missing numbers, as XGBoost and LightGBM allow. Otherwise an
     * event with a missing feature is reported and not scored, since some models turn NaN into a plausible wrong score.
     */
    public Scorer acceptsMissing() {
        acceptsMissing = true;
        return this;
    }

    /**
     * Takes this decision, without asking the model, when a feature is {@code UNAVAILABLE} or {@code LAGGING}. Without
     * one, an unavailable feature fails the call, and a lagging one is scored as it is and marked.
     */
    public Scorer fallback(String decision) {
        if (decision.isBlank()) {
            throw new DefinitionException(subject(), "a decision needs a name");
        }
        fallback = decision;
        return this;
    }

    /**
     * Bounds how long an event in the stream waits for others that may belong before it. A score that runs out of this
     * is made from what has arrived, and is marked {@code timed_out}. Allow the sources' grace and a second more, or
     * every score will be. In a replay, partitions run apart, so <b>its scores may differ from the training set's</b>.
     */
    public Scorer waitAtMost(Duration wait) {
        longestWait = Windows.millis(subject(), "longest wait", wait);
        return this;
    }

    /** Takes a decision for scores below every threshold. */
    public Decisions otherwise(String decision) {
        if (!thresholds.isEmpty()) {
            throw new DefinitionException(subject(), "otherwise(...) is given twice");
        }
        return new Decisions().add(Double.NEGATIVE_INFINITY, decision);
    }

    private String subject() {
        return "scorer '" + name + "'";
    }

    ScorerSpec toSpec() {
        return new ScorerSpec(
                name, service.name, model, acceptsMissing, List.copyOf(thresholds), fallback, longestWait);
    }
}
