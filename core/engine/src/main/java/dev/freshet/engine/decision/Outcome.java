package dev.freshet.engine.decision;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.freshet.decoding.Json;
import dev.freshet.decoding.Times;
import java.io.IOException;
import java.util.List;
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
     * A decision, with all that it was made from.
     *
     * @param score null if there is no model, or it could not be asked
     * @param reasons the rules that held, and why the model was not asked
     */
    record Score(
            Candidate event,
            @Nullable Double score,
            @Nullable String decision,
            String model,
            List<String> names,
            boolean fallback,
            List<String> reasons,
            @Nullable Shadow shadow)
            implements Outcome {
        Score beside(Shadow other) {
            return new Score(event, score, decision, model, names, fallback, reasons, other);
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
                out.writeBooleanField("late", event.late());
                if (fallback) {
                    out.writeBooleanField("fallback", true);
                }
                if (!reasons.isEmpty()) {
                    out.writeFieldName("reasons");
                    Json.writeValue(out, reasons);
                }
                if (shadow != null) {
                    shadow.writeTo(out);
                }
                if (event.timedOut()) {
                    out.writeBooleanField("timed_out", true);
                }
                Json.writeValues(out, "features", names, event.features());
                Json.writeStatuses(out, names, event.features(), event.warnings());
                more.to(out);
                out.writeEndObject();
            });
        }
    }
}
