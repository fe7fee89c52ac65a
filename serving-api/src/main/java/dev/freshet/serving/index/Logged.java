package dev.freshet.serving.index;

import com.fasterxml.jackson.core.JsonToken;
import dev.freshet.decoding.Json;
import dev.freshet.decoding.Times;
import dev.freshet.error.RequestException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a record of a scores or decisions topic is found by.
 *
 * @param keys by their names in the record
 * @param rules those that held, also in shadow
 */
record Logged(
        String id,
        long time,
        Map<String, Object> keys,
        @Nullable String decision,
        List<String> rules) {

    /** It reads no further than the rules, which come before the features. */
    static Logged of(byte[] json) {
        return Json.read(json, in -> {
            String id = null;
            Instant time = null;
            String decision = null;
            List<String> rules = new ArrayList<>();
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
                } else if (field.equals("decision")) {
                    decision = token == JsonToken.VALUE_NULL ? null : in.getText();
                } else if ((field.equals("rules") || field.equals("shadow_rules")) && token == JsonToken.START_ARRAY) {
                    while (in.nextToken() == JsonToken.VALUE_STRING) {
                        rules.add(in.getText());
                    }
                } else if (field.equals("features")) {
                    break;
                } else {
                    in.skipChildren();
                }
            }
            if (id == null || time == null) {
                throw RequestException.badInput("it is no score");
            }
            return new Logged(id, time.toEpochMilli(), keys, decision, rules);
        });
    }
}
