package dev.freshet.serving.http;

import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.freshet.decoding.Json;
import dev.freshet.error.RequestException;
import dev.freshet.serving.calls.ReadOptions;
import dev.freshet.serving.cluster.Relay;
import dev.freshet.serving.feast.FeastCalls;
import dev.freshet.serving.guard.Admission;
import dev.freshet.serving.guard.Right;
import io.javalin.http.Context;
import java.io.IOException;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The routes of Feast's feature server. Unlike ours they ignore fields that they do not know, since its clients send
 * more.
 */
record FeastRoutes(FeastCalls feast, Relay relay) {
    static final String READ = "/get-online-features";

    /** Each becomes an object on the heap. */
    private static final int MOST_TOKENS = Admission.LARGEST_HTTP_REQUEST / 32;

    /** Python writes a missing number as NaN. */
    private static final ObjectMapper JSON = JsonMapper.builder(Json.FACTORY
                    .rebuild()
                    .streamReadConstraints(Json.FACTORY
                            .streamReadConstraints()
                            .rebuild()
                            .maxTokenCount(MOST_TOKENS)
                            .build())
                    .build())
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS, DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .build();

    void addTo(Routes routes) {
        routes.post(READ, Right.READ, http -> {
            byte[] json = BodyBytes.of(http);
            JsonNode body = parse(json);
            if (relay.takes(
                    http.header(Relay.VERSION),
                    () -> Relay.Asked.ofRead(body.path("feature_service").textValue(), featuresOf(body)))) {
                routes.answerLater(http, relay.call(READ, "", json), http::result);
            } else {
                http.result(read(body));
            }
        });
        routes.post("/push", Right.WRITE, http -> {
            JsonNode body = bodyOf(http);
            if (body.path("to").asText().equalsIgnoreCase("offline")) {
                throw RequestException.badInput(
                        "every event counts in the online features, so 'to' cannot be 'offline'");
            }
            feast.push(text(body, "push_source_name"), columnsOf(body, "df"));
            http.result("null");
        });
        routes.post("/write-to-online-store", Right.WRITE, http -> {
            JsonNode body = bodyOf(http);
            feast.push(feast.sourceOf(text(body, "feature_view_name")), columnsOf(body, "df"));
            http.result("null");
        });
    }

    /** The answer to a read that has been passed on. */
    byte[] answer(byte[] json) {
        return read(parse(json));
    }

    private static List<String> featuresOf(JsonNode body) {
        return body.path("features").valueStream().map(JsonNode::asText).toList();
    }

    private byte[] read(JsonNode body) {
        List<FeastCalls.Column> columns = feast.read(
                body.path("feature_service").textValue(),
                featuresOf(body),
                columnsOf(body, "entities"),
                body.path("full_feature_names").asBoolean(),
                ReadOptions.NONE);
        Map<String, Object> response = new LinkedHashMap<>();
        response.put(
                "metadata",
                Map.of(
                        "feature_names",
                        columns.stream().map(FeastCalls.Column::name).toList()));
        response.put(
                "results",
                columns.stream()
                        .map(column -> Map.of(
                                "values",
                                column.cells().stream()
                                        .<@Nullable Object>map(cell -> cell.value() instanceof Instant time
                                                ? (Object) time.getEpochSecond()
                                                : cell.value())
                                        .toList(),
                                "statuses",
                                column.cells().stream()
                                        .map(FeastCalls.Cell::status)
                                        .toList(),
                                "event_timestamps",
                                column.cells().stream()
                                        .map(FeastCalls.Cell::time)
                                        .toList()))
                        .toList());
        return Json.write(out -> Json.writeValue(out, response));
    }

    private static JsonNode bodyOf(Context http) {
        return parse(BodyBytes.of(http));
    }

    private static JsonNode parse(byte[] json) {
        try {
            return JSON.readTree(json);
        } catch (IOException malformed) {
            throw RequestException.badInput(Json.complaint(malformed));
        }
    }

    private static String text(JsonNode body, String name) {
        if (!body.path(name).isTextual()) {
            throw RequestException.badInput("'" + name + "' is required, as text");
        }
        return body.get(name).asText();
    }

    private static Map<String, List<@Nullable Object>> columnsOf(JsonNode body, String name) {
        if (!body.path(name).isObject() || !body.get(name).valueStream().allMatch(JsonNode::isArray)) {
            throw RequestException.badInput("'" + name + "' is required, as an object with an array for each column");
        }
        Map<String, List<@Nullable Object>> columns = new LinkedHashMap<>();
        body.get(name)
                .properties()
                .forEach(column -> columns.put(
                        column.getKey(),
                        column.getValue()
                                .valueStream()
                                .<@Nullable Object>map(FeastRoutes::valueOf)
                                .toList()));
        return columns;
    }

    private static @Nullable Object valueOf(JsonNode value) {
        if (value.isNull() || (value.isDouble() && Double.isNaN(value.doubleValue()))) {
            return null;
        } else if (value.isArray()) {
            return value.valueStream()
                    .<@Nullable Object>map(FeastRoutes::valueOf)
                    .toList();
        } else if (value.isObject()) {
            Map<String, @Nullable Object> fields = new LinkedHashMap<>();
            value.properties().forEach(field -> fields.put(field.getKey(), valueOf(field.getValue())));
            return fields;
        } else if (value.isIntegralNumber()) {
            return value.decimalValue();
        }
        // A number with an exponent stays as it is written, so that an id which has been through a double is refused.
        return value.isBigDecimal()
                        && value.decimalValue().scale() > 0
                        && value.decimalValue().scale() < 1000
                ? value.decimalValue()
                : value.isBoolean() ? (Object) value.asBoolean() : value.asText();
    }
}
