package dev.freshet.api;

import dev.freshet.pipeline.definition.Resource;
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
            thresholds.add(new ScorerSpec.Threshold(threshold, named("decision", decision)));
            return this;
        }
    }

    private final String name;
    private final Service service;
    private final List<ScorerSpec.Threshold> thresholds = new ArrayList<>();
    private @Nullable Resource model;
    private final List<ScorerSpec.Rule> rules = new ArrayList<>();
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
        model = new Resource(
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
     * Takes this decision, without asking the model, when a feature is {@code UNAVAILABLE} or {@code LAGGING}, or is
     * missing and has no default. Without one, a lagging feature is scored as it is and marked, and the others fail the
     * call or are reported.
     */
    public Scorer fallback(String decision) {
        fallback = named("decision", decision);
        return this;
    }

    /**
     * Decides at least this where a condition is true, such as a block list or a velocity limit. The decision must be
     * one of the thresholds', and a graver one from the model or another rule stands. The score lists the reason.
     */
    public Scorer rule(String reason, Condition condition, String decision) {
        return addRule(reason, condition, decision, false);
    }

    /**
     * Decides this where a condition is true, whatever the model and the other rules say, such as for a list of trusted
     * cards. Of several, the first stands.
     */
    public Scorer overrule(String reason, Condition condition, String decision) {
        return addRule(reason, condition, decision, true);
    }

    private Scorer addRule(String reason, Condition condition, String decision, boolean overrules) {
        if (rules.stream().anyMatch(rule -> rule.reason().equals(reason))) {
            throw new DefinitionException(subject(), "two rules have the reason '" + reason + "'");
        }
        rules.add(new ScorerSpec.Rule(
                named("rule", reason), condition.expression, named("decision", decision), overrules));
        return this;
    }

    private String named(String what, String text) {
        if (text.isBlank()) {
            throw new DefinitionException(subject(), "a " + what + " needs a name");
        }
        return text;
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
        ScorerSpec spec = new ScorerSpec(
                name,
                service.name,
                model,
                acceptsMissing,
                List.copyOf(thresholds),
                fallback,
                longestWait,
                List.copyOf(rules));
        for (ScorerSpec.Rule rule : rules) {
            if (!rule.overrules() && spec.severityOf(rule.decision()) < 0) {
                throw new DefinitionException(
                        subject(),
                        "its rule '" + rule.reason() + "' decides '" + rule.decision()
                                + "', which no threshold does; use overrule(...) for a decision of its own");
            }
        }
        return spec;
    }
}
