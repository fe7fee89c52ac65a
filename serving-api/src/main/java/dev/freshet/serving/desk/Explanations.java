package dev.freshet.serving.desk;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.freshet.decoding.Json;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.engine.decision.LoggedValues;
import dev.freshet.engine.decision.Model;
import dev.freshet.engine.decision.ModelException;
import dev.freshet.engine.decision.Models;
import dev.freshet.engine.decision.Outcome;
import dev.freshet.error.RequestException;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.TopicSamples;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.policy.reasons.Baseline;
import dev.freshet.policy.reasons.Contributions;
import dev.freshet.serving.calls.Rollout;
import dev.freshet.serving.index.Indexes;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Explains scores, against the typical event of their scorer. */
public final class Explanations {
    private static final int SAMPLE = 1000;
    private static final long KEPT_MILLIS = Duration.ofMinutes(10).toMillis();
    private static final long RETRY_MILLIS = Duration.ofSeconds(5).toMillis();

    private record Typical(Baseline baseline, long until) {}

    private final Plan plan;
    private final Deployment deployment;
    private final Models models;
    private final Rollout rollout;
    private final Indexes indexes;
    private final Map<ScorerPlan, Typical> typical = new ConcurrentHashMap<>();

    Explanations(Plan plan, Deployment deployment, Models models, Rollout rollout, Indexes indexes) {
        this.plan = plan;
        this.deployment = deployment;
        this.models = models;
        this.rollout = rollout;
        this.indexes = indexes;
    }

    /**
     * What explains the score of a call. It refuses a wrong baseline now, before the call's event may be recorded.
     *
     * @param given a JSON object with the caller's own values for the baseline
     */
    public Function<Outcome.Score, Explanation> forCall(String name, byte[] given) {
        JsonNode values = Json.readObject(given, LoggedValues.JSON::readTree);
        ScorerPlan deciding = rollout.deciding(plan.scorer(name));
        deciding.requireEvents();
        var unusedButChecked = baselineOf(deciding).with(deciding.inputs(), values);
        return score -> score.score() == null
                ? Explanation.none("it has no score")
                : explain(
                        readerOf(name, score.names().subList(0, score.event().features().length)),
                        score.model(),
                        score.event().features(),
                        score.score(),
                        values);
    }

    /** That of the decision that counted for an id, as JSON. It takes the parameters of a search. */
    public byte[] ofDecision(String name, Map<String, List<String>> search) {
        if (!search.containsKey("id")) {
            throw RequestException.badInput("'id' is required, but missing");
        }
        JsonNode found = Json.<JsonNode>readObject(indexes.search(name, search), LoggedValues.JSON::readTree)
                .path("decisions")
                .path(0);
        JsonNode score = found.path(found.path("returned").isEmpty() ? "in_stream" : "returned")
                .path(0);
        if (score.isMissingNode()) {
            throw new RequestException(RequestException.Kind.UNKNOWN_NAME, "the index has no decision of this id");
        }
        Explanation explanation = Explanation.none("it has no score");
        if (score.hasNonNull("score")) {
            ScorerPlan scorer = readerOf(
                    name,
                    score.path("features")
                            .propertyStream()
                            .map(Map.Entry::getKey)
                            .toList());
            explanation = explain(
                    scorer,
                    score.path("model").asText(),
                    inputsIn(scorer, score),
                    score.get("score").asDouble(),
                    MissingNode.getInstance());
        }
        Json.Writing fields = explanation::writeTo;
        return Json.write(out -> {
            out.writeStartObject();
            for (String field : List.of("id", "event_time", "score", "model", "features")) {
                out.writeFieldName(field);
                out.writeRawValue(score.path(field).toString());
            }
            fields.to(out);
            out.writeEndObject();
        });
    }

    /** The scorer's last revision whose model takes these features. */
    private ScorerPlan readerOf(String name, List<String> inputs) {
        return Stream.concat(Stream.of(rollout.deciding(plan.scorer(name))), plan.allScorers().stream())
                .filter(scorer -> scorer.name().equals(name)
                        && scorer.inputs().stream()
                                .map(FeatureSpec::name)
                                .toList()
                                .equals(inputs))
                .findFirst()
                .orElseThrow(() -> new RequestException(
                        RequestException.Kind.CONFLICT,
                        "its model had other features than scorer '" + name + "' has on this instance"));
    }

    private static @Nullable Object[] inputsIn(ScorerPlan scorer, JsonNode score) {
        return scorer.inputs().stream()
                .map(input -> LoggedValues.of(score.path("features").path(input.name()), input.expression()))
                .toArray();
    }

    private Explanation explain(ScorerPlan scorer, String name, @Nullable Object[] row, double score, JsonNode given) {
        Baseline baseline = baselineOf(scorer).with(scorer.inputs(), given);
        @Nullable Object[] values = baseline.beside(row);
        Function<Model, Explanation> explaining = model -> {
            String objection = model.objectionTo(values);
            return objection != null
                    ? Explanation.none("in the baseline, " + objection)
                    : new Explanation(
                            scorer.selection().names(),
                            Contributions.of(model, row, values, score),
                            values,
                            baseline.origin());
        };
        try {
            return models.with(scorer, name, explaining).orElseGet(() -> {
                try (Model earlier = rollout.open(scorer, rollout.find(scorer, name))) {
                    return explaining.apply(earlier);
                }
            });
        } catch (ModelException | RequestException failure) {
            // The decision stands, and may have been recorded.
            return Explanation.none(String.valueOf(failure.getMessage()));
        }
    }

    private Baseline baselineOf(ScorerPlan scorer) {
        long now = System.currentTimeMillis();
        return typical.compute(
                        scorer, (any, known) -> known != null && now < known.until() ? known : sample(scorer, now))
                .baseline();
    }

    private Typical sample(ScorerPlan scorer, long now) {
        List<@Nullable Object[]> rows;
        try (TopicSamples samples = new TopicSamples(deployment, deployment.scores(scorer))) {
            rows = samples.<@Nullable Object[]>latest(
                    SAMPLE, record -> inputsIn(scorer, Json.readObject(record.value(), LoggedValues.JSON::readTree)));
        }
        return new Typical(
                Baseline.typicalOf(scorer.inputs(), rows),
                now + (rows.size() < Baseline.FEWEST_EVENTS ? RETRY_MILLIS : KEPT_MILLIS));
    }
}
