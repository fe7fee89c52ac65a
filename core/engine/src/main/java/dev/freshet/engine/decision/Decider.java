package dev.freshet.engine.decision;

import dev.freshet.definition.ScorerSpec;
import dev.freshet.definition.Warnings;
import dev.freshet.planner.ScorerPlan;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns a model's scores, the scorer's rules and its fallback into decisions. */
record Decider(ScorerPlan scorer, Models.Named named) {
    /** One outcome for each candidate. A row that the model cannot take does not spoil the others. */
    List<Outcome> decide(List<Candidate> candidates) {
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
                            : withScore(candidates.get(i), atThreshold(model, scores[row++])));
        }
        return outcomes;
    }

    /** Why a scorer must fall back, if it has a fallback. */
    private @Nullable String outageOf(Candidate candidate) {
        Warnings.Kind outage =
                scorer.spec().fallback() == null ? null : candidate.warnings().outage();
        return outage == null ? null : "a feature is " + outage;
    }

    /**
     * A float's 0.9 is 0.89999998 as a double, and yet meets a threshold of 0.9. It is given as that, so that the
     * decision follows from the score as it is published.
     */
    private double atThreshold(Model model, double score) {
        double met = score;
        for (ScorerSpec.Threshold threshold : scorer.spec().thresholds()) {
            met = threshold.from() > score && model.nearestScore(threshold.from()) == score ? threshold.from() : met;
        }
        return met;
    }

    private Outcome byRulesAlone(Candidate candidate) {
        String outage = outageOf(candidate);
        return outage != null
                ? withoutScore(candidate, outage)
                : outcome(
                        candidate,
                        null,
                        scorer.spec().decide(Double.NEGATIVE_INFINITY),
                        rulesThatHold(candidate),
                        null);
    }

    private Outcome withScore(Candidate candidate, double score) {
        return Double.isFinite(score)
                ? outcome(candidate, score, scorer.spec().decide(score), rulesThatHold(candidate), null)
                : withoutScore(candidate, "the model returned " + score);
    }

    private Outcome withoutScore(Candidate candidate, String why) {
        ScorerSpec spec = scorer.spec();
        List<ScorerSpec.Rule> held = rulesThatHold(candidate);
        boolean settled = held.stream()
                .anyMatch(rule -> rule.overrules()
                        || spec.severityOf(rule.decision()) == spec.thresholds().size() - 1);
        return settled || spec.fallback() != null
                ? outcome(candidate, null, settled ? null : spec.fallback(), held, why)
                : new Outcome.Unscored(why);
    }

    private Outcome outcome(
            Candidate candidate,
            @Nullable Double score,
            @Nullable String withoutRules,
            List<ScorerSpec.Rule> held,
            @Nullable String why) {
        List<String> reasons = held.isEmpty() && why == null
                ? List.of()
                : Stream.concat(held.stream().map(ScorerSpec.Rule::reason), Stream.ofNullable(why))
                        .toList();
        return new Outcome.Score(
                withoutConditions(candidate),
                score,
                decisionOf(withoutRules, held),
                named.name(),
                scorer.selection().names(),
                why != null && withoutRules != null,
                reasons,
                null);
    }

    private @Nullable String decisionOf(@Nullable String withoutRules, List<ScorerSpec.Rule> held) {
        String decision = withoutRules;
        for (ScorerSpec.Rule rule : held) {
            if (rule.overrules()) {
                return rule.decision();
            }
            decision = scorer.spec().severityOf(rule.decision()) > scorer.spec().severityOf(decision)
                    ? rule.decision()
                    : decision;
        }
        return decision;
    }

    /** The conditions follow the model's features. A candidate for ranking has none. */
    private List<ScorerSpec.Rule> rulesThatHold(Candidate candidate) {
        List<ScorerSpec.Rule> rules = scorer.spec().rules();
        if (rules.isEmpty()) {
            return rules;
        }
        int first = scorer.inputs().size();
        return IntStream.range(first, candidate.features().length)
                .filter(index -> Boolean.TRUE.equals(candidate.features()[index]))
                .mapToObj(index -> rules.get(index - first))
                .toList();
    }

    private Candidate withoutConditions(Candidate event) {
        return scorer.spec().rules().isEmpty()
                ? event
                : new Candidate(
                        event.id(),
                        event.time(),
                        event.keys(),
                        event.late(),
                        event.timedOut(),
                        Arrays.copyOf(event.features(), scorer.inputs().size()),
                        event.warnings());
    }
}
