package dev.freshet.serving.index;

import com.fasterxml.jackson.core.JsonToken;
import dev.freshet.decoding.Json;
import dev.freshet.decoding.Times;
import dev.freshet.error.RequestException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a record of a scores or decisions topic is found by.
 *
 * @param keys by their names in the record
 */
record Logged(
        String id,
        long time,
        Map<String, Object> keys,
        @Nullable String decision) {

    /** It reads no further than the decision, which comes before the features. */
    static Logged of(byte[] json) {
        return Json.read(json, in -> {
            String id = null;
            Instant time = null;
            Map<String, Object> keys = new LinkedHashMap<>();
            in.nextToken();
            for (String field = in.nextFieldName(); field != null; field = in.nextFieldName()) {
                JsonToken token = in.nextToken();
                if (field.equals("id")) {
                    id = in.getText();
                } else if (field.equals("event_time")) {
                    time = Times.parse(in.getText(), ZoneOffset.UTC);
                } else if (field.equals("keys")) {
                    for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
                        keys.put(
                                name,
                                in.nextToken() == JsonToken.VALUE_NUMBER_INT
                                        ? (Object) in.getLongValue()
                                        : in.getText());
                    }
                } else if (field.equals("decision") && id != null && time != null) {
                    return new Logged(
                            id, time.toEpochMilli(), keys, token == JsonToken.VALUE_NULL ? null : in.getText());
                } else {
                    in.skipChildren();
                }
            }
            throw RequestException.badInput("it is no score");
        });
    }
}
