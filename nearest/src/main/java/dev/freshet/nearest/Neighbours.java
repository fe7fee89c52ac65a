package dev.freshet.nearest;

import dev.freshet.decoding.Json;
import java.util.List;
import java.util.Map;

/**
 * What a search has found, the nearest first.
 *
 * @param lagMillis how long ago the stores that answered were last known to be caught up
 */
public record Neighbours(List<Neighbour> nearest, long lagMillis) {
    /** A key, by entity, and its cosine, dot product or distance. */
    public record Neighbour(Map<String, Object> key, double score) {}

    /** As HTTP gives it. */
    public byte[] toJson() {
        return Json.write(out -> {
            out.writeStartObject();
            out.writeArrayFieldStart("neighbours");
            for (Neighbour neighbour : nearest) {
                out.writeStartObject();
                out.writeFieldName("key");
                Json.writeValue(out, neighbour.key());
                out.writeNumberField("score", neighbour.score());
                out.writeEndObject();
            }
            out.writeEndArray();
            out.writeNumberField("lag_ms", lagMillis);
            out.writeEndObject();
        });
    }

    /** Their keys, as a ranker takes its candidates. */
    public List<byte[]> asCandidates() {
        return nearest.stream()
                .map(neighbour -> Json.write(out -> Json.writeValue(out, neighbour.key())))
                .toList();
    }
}
