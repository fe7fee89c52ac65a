package dev.freshet.engine.decision;

import dev.freshet.definition.ScorerSpec.Threshold;
import dev.freshet.definition.Warnings;
import dev.freshet.planner.ScorerPlan;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns a model's scores, a policy and the scorer's fallback into decisions. The stream, a call and a backtest all decide
 * here.
 */
public record Decider(ScorerPlan scorer, Models.Named named, Policies policies) {
    /** One outcome for each candidate. A row that the model cannot take does not spoil the others. */
    public List<Outcome> decide(List<Candidate> candidates) {
        Model model = named.model();
        if (model == null) {
            return candidates.stream().map(this::byRulesAlone).toList();
        }
        List<@Nullable String> objections = new ArrayList<>(candidates.size());
        List<@Nullable Object[]> rows = new ArrayList<>(candidates.size());
        for (Candidate candidate : candidates) {
            String outage = outageOf(candidate);
            String objection = outage != null ? outage : model.objectionTo(candidate.features());
            objections.add(objection);
            if (objection == null) {
                rows.add(candidate.features());
            }
        }
        double[] scores;
        try {
            scores = rows.isEmpty() ? new double[0] : model.score(rows);
        } catch (ModelException failure) {
            return candidates.size() == 1
                    ? List.of(withoutScore(candidates.get(0), "the model failed: " + failure.getMessage()))
                    : candidates.stream()
                            .map(candidate -> decide(List.of(candidate)).get(0))
                            .toList();
        }
        List<Outcome> outcomes = new ArrayList<>(candidates.size());
        int row = 0;
        for (int i = 0; i < candidates.size(); i++) {
            String objection = objections.get(i);
            outcomes.add(
                    objection != null
                            ? withoutScore(candidates.get(i), objection)
                            : withScore(candidates.get(i), scores[row++], model::nearestScore));
        }
        return outcomes;
    }

    /** Why a scorer must fall back, if it has a fallback. */
    private @Nullable String outageOf(Candidate candidate) {
        Warnings.Kind outage =
                scorer.spec().fallback() == null ? null : candidate.warnings().outage();
        return outage == null ? null : "a feature is " + outage;
    }

    private Outcome byRulesAlone(Candidate candidate) {
        String outage = outageOf(candidate);
        if (outage != null) {
            return withoutScore(candidate, outage);
        }
        Policy policy = policyOf(candidate);
        return outcome(
                candidate,
                policy,
                policy.test(candidate, null),
                null,
                Threshold.decide(policy.thresholds(), Double.NEGATIVE_INFINITY),
                null);
    }

    /**
     * Decides by a score that the model has given.
     *
     * @param nearest the nearest to a value that the model's type of number can hold
     */
    public Outcome withScore(Candidate candidate, double given, DoubleUnaryOperator nearest) {
        if (!Double.isFinite(given)) {
            return withoutScore(candidate, "the model returned " + given);
        }
        Policy policy = policyOf(candidate);
        List<Threshold> thresholds = policy.thresholdsOf(named.name());
        // A float's 0.9 is 0.89999998 as a double, and yet meets a threshold of 0.9. It is given as that, so that the
        // decision follows from the score as it is published.
        double score = given;
        for (Threshold threshold : thresholds) {
            score = threshold.from() > given && nearest.applyAsDouble(threshold.from()) == given
                    ? threshold.from()
                    : score;
        }
        return outcome(
                candidate, policy, policy.test(candidate, score), score, Threshold.decide(thresholds, score), null);
    }

    /** Decides an event that the model could not score. */
    public Outcome withoutScore(Candidate candidate, String why) {
        Policy policy = policyOf(candidate);
        Policy.Findings findings = policy.test(candidate, null);
        boolean settled = findings.fired().stream()
                .anyMatch(rule -> rule.overrules()
                        || Threshold.severityOf(policy.thresholds(), rule.decision())
                                == policy.thresholds().size() - 1);
        String fallback = scorer.spec().fallback();
        return settled || fallback != null
                ? outcome(candidate, policy, findings, null, settled ? null : fallback, why)
                : new Outcome.Unscored(why);
    }

    private Policy policyOf(Candidate candidate) {
        return policies.of(scorer, candidate.policyTime());
    }

    private Outcome outcome(
            Candidate candidate,
            Policy policy,
            Policy.Findings findings,
            @Nullable Double score,
            @Nullable String withoutRules,
            @Nullable String why) {
        List<String> fired = findings.fired().isEmpty()
                ? List.of()
                : findings.fired().stream().map(Policy.Fired::name).toList();
        return new Outcome.Score(
                candidate.withFirst(scorer.inputs().size()),
                scorer.fields(),
                candidate.features(),
                score,
                decisionOf(policy.thresholds(), withoutRules, findings.fired()),
                named.name(),
                scorer.selection().names(),
                why != null && withoutRules != null,
                why == null
                        ? fired
                        : Stream.concat(fired.stream(), Stream.of(why)).toList(),
                new Outcome.Ruling(policy.version(), fired, findings.inShadow(), findings.undecided(), false),
                null);
    }

    private static @Nullable String decisionOf(
            List<Threshold> order, @Nullable String withoutRules, List<Policy.Fired> fired) {
        String decision = withoutRules;
        for (Policy.Fired rule : fired) {
            if (rule.overrules()) {
                return rule.decision();
            }
            decision = Threshold.severityOf(order, rule.decision()) > Threshold.severityOf(order, decision)
                    ? rule.decision()
                    : decision;
        }
        return decision;
    }
}
