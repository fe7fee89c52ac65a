package dev.freshet.policy.backtest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.freshet.decoding.Json;
import dev.freshet.decoding.Times;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.Warnings;
import dev.freshet.engine.decision.Candidate;
import dev.freshet.engine.decision.LoggedValues;
import dev.freshet.engine.decision.Outcome;
import dev.freshet.engine.time.PolicyTime;
import dev.freshet.error.RequestException;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.store.value.ValueType;
import dev.freshet.store.value.Values;
import java.time.ZoneOffset;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An event with all that a policy may ask about, and what was decided.
 *
 * @param event with all the features that the scorer reads
 * @param answer what counted, with any shadow's
 * @param whole false if the scorer has inputs that were not logged for it
 */
public record PastEvent(
        Candidate event, Outcome.Shadow answer, Outcome.@Nullable Shadow shadow, boolean rollout, boolean whole) {
    private static final ObjectMapper ROUNDING = new ObjectMapper();

    /** From an outcome that has just been computed. */
    public static PastEvent of(Candidate event, String model, Outcome outcome) {
        return new PastEvent(event, Outcome.Shadow.of(model, outcome), null, false, true);
    }

    /** From a score as the stream logs it. */
    public static PastEvent read(ScorerPlan scorer, byte[] json) {
        // Keeping every digit is slow, and only a decimal needs it.
        boolean exact = scorer.fields().stream().anyMatch(field -> field.type() == ValueType.DECIMAL)
                || scorer.selection().features().stream()
                        .anyMatch(feature -> feature.expression().type() == ValueType.DECIMAL);
        JsonNode score = Json.readObject(json, (exact ? LoggedValues.JSON : ROUNDING)::readTree);
        if (!score.has("event_time") || !score.path("features").isObject()) {
            throw RequestException.badInput("it is no score");
        }
        List<FeatureSpec> read = scorer.selection().features();
        @Nullable Object[] features = new Object[read.size()];
        Warnings warnings = Warnings.NONE;
        boolean whole = score.has("fields");
        for (int i = 0; i < features.length; i++) {
            String name = read.get(i).name();
            JsonNode value = score.get("features").has(name)
                    ? score.get("features").get(name)
                    : score.path("also_read").path(name);
            whole &= !value.isMissingNode();
            features[i] = LoggedValues.of(value, read.get(i).expression());
            if (score.path("statuses").has(name)) {
                warnings = warnings.with(
                        i, Warnings.Kind.valueOf(score.get("statuses").get(name).asText()));
            }
        }
        Object[] fields = scorer.fields().stream()
                .map(field -> LoggedValues.of(score.path("fields").path(field.name()), field.type(), 0))
                .toArray();
        Map<String, Object> keys = new LinkedHashMap<>();
        score.path("keys").forEachEntry((name, key) -> keys.put(name, plain(key)));
        Candidate event = new Candidate(
                plain(score.path("id")),
                Times.parse(score.get("event_time").asText(), ZoneOffset.UTC).toEpochMilli(),
                Values.encode(fields),
                Outcome.Ruling.timeIn(score),
                keys,
                score.path("late").asBoolean(),
                score.path("timed_out").asBoolean(),
                features,
                warnings);
        JsonNode reasons = score.path("reasons");
        boolean failed = reasons.size() > score.path("rules").size() && !score.hasNonNull("score");
        return new PastEvent(
                event,
                answerIn(score, failed ? reasons.get(reasons.size() - 1).asText() : null),
                score.has("shadow")
                        ? answerIn(
                                score.get("shadow"),
                                score.get("shadow").path("error").textValue())
                        : null,
                score.path("rollout").asBoolean(),
                whole);
    }

    private static Object plain(JsonNode value) {
        return value.isIntegralNumber() ? (Object) value.asLong() : value.asText();
    }

    private static Outcome.Shadow answerIn(JsonNode json, @Nullable String error) {
        return new Outcome.Shadow(
                json.path("model").asText(),
                json.hasNonNull("score") ? json.get("score").asDouble() : null,
                json.path("decision").textValue(),
                error);
    }

    /** The same, with the lists as they stood at another time. */
    public PastEvent asOf(PolicyTime time) {
        return new PastEvent(event.asOf(time), answer, shadow, rollout, whole);
    }
}
