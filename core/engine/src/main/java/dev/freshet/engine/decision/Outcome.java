package dev.freshet.engine.decision;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.decoding.Json;
import dev.freshet.decoding.Times;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.engine.time.PolicyTime;
import dev.freshet.store.value.Values;
import java.io.IOException;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** What came of scoring one event. */
public sealed interface Outcome {
    /**
     * The field that only the decision for an event of a topic has: whether it was made at once, or is the stream's.
     */
    String PROMPT = "prompt";

    /** There is no score, for the given reason. */
    record Unscored(String reason) implements Outcome {}

    /** What a shadow model made of an event: a score and a decision, or an error. */
    record Shadow(
            String model,
            @Nullable Double score,
            @Nullable String decision,
            @Nullable String error) {
        public static Shadow of(String model, Outcome outcome) {
            if (outcome instanceof Score score) {
                List<String> reasons = score.reasons();
                boolean failed = reasons.size() > score.ruling().rules().size();
                return new Shadow(
                        model, score.score(), score.decision(), failed ? reasons.get(reasons.size() - 1) : null);
            }
            return new Shadow(model, null, null, ((Unscored) outcome).reason());
        }

        private void writeTo(JsonGenerator out) throws IOException {
            out.writeObjectFieldStart("shadow");
            out.writeStringField("model", model);
            out.writeFieldName("score");
            Json.writeValue(out, score);
            out.writeStringField("decision", decision);
            if (error != null) {
                out.writeStringField("error", error);
            }
            out.writeEndObject();
        }
    }

    /**
     * What a policy made of an event.
     *
     * @param policy its version
     * @param rules those that held and counted
     * @param rollout whether the event fell to the share of the model that is rolled out
     */
    record Ruling(
            int policy, List<String> rules, List<String> shadowRules, List<String> undecidedRules, boolean rollout) {
        /** That of a logged score. The first release knew only the pipeline's policy. */
        public static Ruling in(JsonNode score) {
            Function<String, List<String>> names = field -> score.has(field)
                    ? score.get(field).valueStream().map(JsonNode::asText).toList()
                    : List.of();
            return new Ruling(
                    score.path("policy").asInt(Policy.FIRST),
                    names.apply("rules"),
                    names.apply("shadow_rules"),
                    names.apply("undecided_rules"),
                    score.path("rollout").asBoolean());
        }

        /** What a logged score was decided as of. */
        public static PolicyTime timeIn(JsonNode score) {
            ToLongFunction<String> part =
                    field -> Times.parse(score.path("policy_time").path(field).asText(), ZoneOffset.UTC)
                            .toEpochMilli();
            return score.has("policy_time")
                    ? new PolicyTime(part.applyAsLong("last_change"), part.applyAsLong("clock"))
                    : PolicyTime.START;
        }

        private void writeTo(JsonGenerator out, PolicyTime time) throws IOException {
            out.writeNumberField("policy", policy);
            writeIfAny(out, "rules", rules);
            writeIfAny(out, "shadow_rules", shadowRules);
            writeIfAny(out, "undecided_rules", undecidedRules);
            if (rollout) {
                out.writeBooleanField("rollout", true);
            }
            if (!time.isStart()) {
                out.writeObjectFieldStart("policy_time");
                out.writeStringField("last_change", Times.format(time.lastChange()));
                out.writeStringField("clock", Times.format(time.clock()));
                out.writeEndObject();
            }
        }
    }

    private static void writeIfAny(JsonGenerator out, String field, List<String> texts) throws IOException {
        if (!texts.isEmpty()) {
            out.writeFieldName(field);
            Json.writeValue(out, texts);
        }
    }

    /**
     * A decision, with all that it was made from.
     *
     * @param event with the features that the model was given
     * @param fields the event's columns
     * @param read the model's features, and the ones that only rules use
     * @param score null if there is no model, or it could not be asked
     * @param reasons the rules that held, and why the model was not asked
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    record Score(
            Candidate event,
            List<ColumnSpec> fields,
            @Nullable Object[] read,
            @Nullable Double score,
            @Nullable String decision,
            String model,
            List<String> names,
            boolean fallback,
            List<String> reasons,
            Ruling ruling,
            @Nullable Shadow shadow)
            implements Outcome {
        /** Huge fields must not cost an event its score, by making that too large for a record. */
        private static final int LARGEST_LOGGED_EVENT = 64 << 10;

        Score beside(Shadow other) {
            return new Score(event, fields, read, score, decision, model, names, fallback, reasons, ruling, other);
        }

        Score rolledOut() {
            Ruling marked =
                    new Ruling(ruling.policy(), ruling.rules(), ruling.shadowRules(), ruling.undecidedRules(), true);
            return new Score(event, fields, read, score, decision, model, names, fallback, reasons, marked, shadow);
        }

        /** What rules may use besides the model's features, so that a backtest can try others. */
        private void writeOtherInputs(JsonGenerator out) throws IOException {
            if (event.cells().length <= LARGEST_LOGGED_EVENT) {
                @Nullable Object[] values = Values.decodeUpTo(event.cells(), fields.size());
                out.writeObjectFieldStart("fields");
                for (int i = 0; i < values.length; i++) {
                    if (values[i] != null && fields.get(i).type().isScalar()) {
                        out.writeFieldName(fields.get(i).name());
                        Json.writeValue(out, values[i]);
                    }
                }
                out.writeEndObject();
            }
            int given = event.features().length;
            if (read.length > given) {
                Json.writeValues(
                        out,
                        "also_read",
                        names.subList(given, read.length),
                        Arrays.copyOfRange(read, given, read.length));
            }
        }

        /** The form that the scores topic holds. A caller gets the same, with {@code more} fields. */
        public byte[] toJson(Json.Writing more) {
            return Json.write(out -> {
                out.writeStartObject();
                out.writeFieldName("id");
                Json.writeValue(out, event.id());
                out.writeStringField("event_time", Times.format(event.time()));
                out.writeFieldName("keys");
                Json.writeValue(out, event.keys());
                out.writeFieldName("score");
                Json.writeValue(out, score);
                out.writeStringField("decision", decision);
                out.writeStringField("model", model);
                ruling.writeTo(out, event.policyTime());
                out.writeBooleanField("late", event.late());
                if (fallback) {
                    out.writeBooleanField("fallback", true);
                }
                writeIfAny(out, "reasons", reasons);
                if (shadow != null) {
                    shadow.writeTo(out);
                }
                if (event.timedOut()) {
                    out.writeBooleanField("timed_out", true);
                }
                Json.writeValues(out, "features", names, event.features());
                Json.writeStatuses(out, names, event.features(), event.warnings());
                writeOtherInputs(out);
                more.to(out);
                out.writeEndObject();
            });
        }
    }
}
