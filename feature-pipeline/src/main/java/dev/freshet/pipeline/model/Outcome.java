package dev.freshet.pipeline.model;

import dev.freshet.pipeline.decoding.Json;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What came of scoring one event. */
public sealed interface Outcome {
    /** There is no score, for the given reason. */
    record Unscored(String reason) implements Outcome {}

    /** A score, with all that it was made from. A fallback decision has no score. */
    record Score(
            Candidate event,
            @Nullable Double score,
            @Nullable String decision,
            String model,
            List<String> names) implements Outcome {
        /** The form that the scores topic holds. A caller gets the same, with {@code more} fields. */
        public byte[] toJson(Json.Writing more) {
            return Json.write(out -> {
                out.writeStartObject();
                out.writeFieldName("id");
                Json.writeValue(out, event.id());
                out.writeStringField(
                        "event_time", Instant.ofEpochMilli(event.time()).toString());
                out.writeFieldName("score");
                Json.writeValue(out, score);
                out.writeStringField("decision", decision);
                out.writeStringField("model", model);
                out.writeBooleanField("late", event.late());
                if (score == null) {
                    out.writeBooleanField("fallback", true);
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
