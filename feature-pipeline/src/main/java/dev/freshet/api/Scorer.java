package dev.freshet.api;

import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.Resource;
import dev.freshet.definition.ScoreSpec;
import dev.freshet.definition.ScorerSpec;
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
    private final List<FeatureSpec> alsoRead = new ArrayList<>();
    private @Nullable String output;
    private @Nullable String positiveClass;
    private ScoreSpec.Scale scale = ScoreSpec.Scale.PROBABILITIES;
    private boolean acceptsMissing;
    private boolean requiresCheck;
    private boolean ranks;
    private boolean retrieves;
    private @Nullable String fallback;
    private @Nullable Long longestWait;

    Scorer(String name, Service service) {
        this.name = name;
        this.service = service;
    }

    /**
     * Names the ONNX model: a resource beside the class that calls this, or else a file. {@code --model} overrides it.
     * A scorer that has neither decides by its rules alone, and without rules does nothing.
     */
    public Scorer onnx(String location) {
        model = new Resource(
                location,
                StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
                        .getCallerClass());
        return this;
    }

    /** Names the model's output that holds the score. A model with several outputs of fractions needs it. */
    public Scorer output(String name) {
        output = named("model's output", name);
        return this;
    }

    /**
     * Names the class whose probability is the score, such as {@code "fraud"} or {@code "2"}. A model needs it unless
     * its classes are 0 and 1, or false and true. Where a model does not name its columns, they count from {@code "0"}.
     */
    public Scorer positiveClass(String label) {
        positiveClass = named("class", label);
        return this;
    }

    /**
     * Declares that the model gives logits, as most of PyTorch's do. The score is their softmax, or the sigmoid of a
     * lone one.
     */
    public Scorer logits() {
        return scaled(ScoreSpec.Scale.LOGITS);
    }

    /**
     * Takes the class's number as the score, though the classes' numbers are margins or the like and not probabilities.
     * Converters differ on their sign, so compare them with the training code's: {@code freshet model check} does.
     */
    public Scorer rawScores() {
        return scaled(ScoreSpec.Scale.RAW);
    }

    private Scorer scaled(ScoreSpec.Scale declared) {
        if (scale != ScoreSpec.Scale.PROBABILITIES && scale != declared) {
            throw new DefinitionException(subject(), "it can have logits() or rawScores(), but not both");
        }
        scale = declared;
        return this;
    }

    /**
     * Refuses to deploy a model, also as a shadow, unless {@code freshet model deploy --rows} has found that it gives
     * the training code's scores. The model that an instance starts with is not checked.
     */
    public Scorer requireCheck() {
        requiresCheck = true;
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

    /**
     * Reads more features for each event, so that the rules of a policy can name them. The model is not given them, and
     * each score in the stream logs them.
     */
    public Scorer alsoReads(Features... features) {
        Definitions.specsOf(subject(), features).stream()
                .filter(feature -> !alsoRead.contains(feature))
                .forEach(alsoRead::add);
        return this;
    }

    /**
     * Gives a ranker its candidates in a call that has none: the {@code count} keys of an index that are nearest to an embedding, such
     * as a viewer's taste. That is read with the call's context, and where it is missing there are no candidates.
     */
    public Scorer candidatesFrom(Index index, Feature near, int count) {
        if (!ranks) {
            throw new DefinitionException(subject(), "only a ranker has candidates");
        } else if (retrieves) {
            throw new DefinitionException(subject(), "candidatesFrom(...) is given twice");
        }
        index.retrieveFor(subject(), name, near, count);
        retrieves = true;
        return this;
    }

    Scorer asRanker() {
        ranks = true;
        return this;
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

    /** Takes a decision for scores below every threshold, and for every event while there are rules but no model. */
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
                new ScoreSpec(output, positiveClass, scale),
                acceptsMissing,
                requiresCheck,
                List.copyOf(thresholds),
                fallback,
                longestWait,
                List.copyOf(rules),
                List.copyOf(alsoRead));
        for (ScorerSpec.Rule rule : rules) {
            if (!rule.overrules() && ScorerSpec.Threshold.severityOf(thresholds, rule.decision()) < 0) {
                throw new DefinitionException(
                        subject(),
                        "its rule '" + rule.reason() + "' decides '" + rule.decision()
                                + "', which no threshold does; use overrule(...) for a decision of its own");
            }
        }
        return spec;
    }
}
