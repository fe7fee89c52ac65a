package dev.freshet.offline.training;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.engine.decision.Outcome;
import dev.freshet.planner.EventKeys;
import dev.freshet.store.value.ValueType;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a training set from scores holds of a decision, besides its features. */
final class LoggedColumns {
    private final List<OutputColumn> keys;

    LoggedColumns(List<ColumnSpec> entities, EventKeys eventKeys) {
        keys = eventKeys.names().stream()
                .flatMap(name -> entities.stream()
                        .filter(entity -> entity.name().equals(EventKeys.entityOf(name)))
                        .map(entity -> new OutputColumn(name, entity.type(), 1)))
                .toList();
    }

    static Stream<OutputColumn> ofAnswer(String prefix) {
        return Stream.of(
                new OutputColumn(prefix + "score", ValueType.DOUBLE, 1),
                new OutputColumn(prefix + "decision", ValueType.STRING, 1),
                new OutputColumn(prefix + "model", ValueType.STRING, 1));
    }

    static Stream<@Nullable Object> answerIn(JsonNode answer) {
        return Stream.of(
                answer.hasNonNull("score") ? answer.path("score").asDouble() : null,
                answer.path("decision").textValue(),
                answer.path("model").textValue());
    }

    static Map<String, Object> keysIn(JsonNode score) {
        return score.path("keys")
                .propertyStream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey,
                        key -> key.getValue().isIntegralNumber()
                                ? (Object) key.getValue().asLong()
                                : key.getValue().asText()));
    }

    /** The keys, the shadow's answer, the answer that a caller or a prompt decision gave, and the policy's version. */
    Stream<OutputColumn> rest() {
        return Stream.of(
                        keys.stream(),
                        ofAnswer("shadow_"),
                        ofAnswer("returned_"),
                        Stream.of(new OutputColumn("policy", ValueType.INT64, 1)))
                .flatMap(part -> part);
    }

    Stream<@Nullable Object> restOf(JsonNode score, JsonNode returned) {
        Map<String, Object> logged = keysIn(score);
        return Stream.of(
                        keys.stream().<@Nullable Object>map(key -> logged.get(key.name())),
                        answerIn(score.path("shadow")),
                        answerIn(returned),
                        Stream.<@Nullable Object>of(
                                (long) Outcome.Ruling.in(score).policy()))
                .flatMap(part -> part);
    }
}
