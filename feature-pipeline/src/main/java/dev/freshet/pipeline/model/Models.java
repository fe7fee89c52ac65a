package dev.freshet.pipeline.model;

import static java.util.Objects.requireNonNull;

import dev.freshet.pipeline.error.RequestException;
import dev.freshet.pipeline.plan.ScorerPlan;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The models of a pipeline's scorers. Scoring in the stream and scoring on request both go through here. */
public final class Models implements AutoCloseable {
    private final Map<String, Model> byScorer;

    /** Takes over the models, by the name of their scorer. */
    public Models(Map<String, Model> byScorer) {
        this.byScorer = Map.copyOf(byScorer);
    }

    public boolean has(ScorerPlan scorer) {
        return byScorer.containsKey(scorer.name());
    }

    /** That of a scorer that has a model. */
    public String nameOf(ScorerPlan scorer) {
        return requireNonNull(byScorer.get(scorer.name())).name();
    }

    public void require(ScorerPlan scorer) {
        if (!has(scorer)) {
            throw RequestException.badInput(needsModel(scorer));
        }
    }

    /** One outcome for each candidate. A row that the model cannot take does not spoil the others. */
    public List<Outcome> score(ScorerPlan scorer, List<Candidate> candidates) {
        Model model = byScorer.get(scorer.name());
        if (model == null) {
            return Collections.nCopies(candidates.size(), new Outcome.Unscored(needsModel(scorer)));
        }
        List<@Nullable Outcome> settled = new ArrayList<>();
        List<@Nullable Object[]> rows = new ArrayList<>();
        for (Candidate candidate : candidates) {
            Outcome outcome = withoutModel(scorer, model, candidate);
            settled.add(outcome);
            if (outcome == null) {
                rows.add(candidate.features());
            }
        }
        double[] scores;
        try {
            scores = rows.isEmpty() ? new double[0] : model.score(rows);
        } catch (ModelException failure) {
            return candidates.size() == 1
                    ? List.of(new Outcome.Unscored("the model failed: " + failure.getMessage()))
                    : candidates.stream()
                            .map(candidate -> score(scorer, List.of(candidate)).get(0))
                            .toList();
        }
        List<Outcome> outcomes = new ArrayList<>();
        int row = 0;
        for (int i = 0; i < candidates.size(); i++) {
            Outcome outcome = settled.get(i);
            outcomes.add(outcome != null ? outcome : outcome(scorer, model, candidates.get(i), scores[row++]));
        }
        return outcomes;
    }

    /** The outcome for a candidate that must not reach the model, or null. */
    private static @Nullable Outcome withoutModel(ScorerPlan scorer, Model model, Candidate candidate) {
        String fallback = scorer.spec().fallback();
        if (fallback != null && candidate.warnings().outage() != null) {
            return new Outcome.Score(
                    candidate, null, fallback, model.name(), scorer.selection().names());
        }
        String objection = model.objectionTo(candidate.features());
        return objection == null ? null : new Outcome.Unscored(objection);
    }

    private static Outcome outcome(ScorerPlan scorer, Model model, Candidate candidate, double score) {
        return Double.isFinite(score)
                ? new Outcome.Score(
                        candidate,
                        score,
                        scorer.spec().decide(score),
                        model.name(),
                        scorer.selection().names())
                : new Outcome.Unscored("the model returned " + score);
    }

    private static String needsModel(ScorerPlan scorer) {
        return "scorer '" + scorer.name() + "' needs a model: start with --model " + scorer.name() + "=FILE.onnx";
    }

    @Override
    public void close() {
        byScorer.values().forEach(Model::close);
    }
}
