package dev.freshet.pipeline.model;

import dev.freshet.pipeline.decoding.Json;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What came of scoring one event. */
public sealed interface Outcome {
    /** There is no score, for the given reason. */
    record Unscored(String reason) implements Outcome {}

    /** A score, with all that it was made from. */
    record Score(Candidate event, double score, @Nullable String decision, String model, List<String> names)
            implements Outcome {
        /** The form that the scores topic holds. A caller gets the same, with {@code more} fields. */
        public byte[] toJson(Json.Writing more) {
            return Json.write(out -> {
                out.writeStartObject();
                out.writeFieldName("id");
                Json.writeValue(out, event.id());
                out.writeStringField(
                        "event_time", Instant.ofEpochMilli(event.time()).toString());
                out.writeNumberField("score", score);
                out.writeStringField("decision", decision);
                out.writeStringField("model", model);
                out.writeBooleanField("late", event.late());
                Json.writeValues(out, "features", names, event.features());
                Json.writeStatuses(out, names, event.features());
                more.to(out);
                out.writeEndObject();
            });
        }
    }
}
