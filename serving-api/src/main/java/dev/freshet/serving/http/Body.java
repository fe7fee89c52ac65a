package dev.freshet.serving.http;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.freshet.decoding.Json;
import dev.freshet.decoding.Times;
import dev.freshet.definition.Names;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import io.javalin.http.Context;
import java.io.IOException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The fields of a request's JSON object. A field that the route does not know is refused, since it may be a typo. */
final class Body {
    private final Map<String, Object> fields = new HashMap<>();

    /** A parameter is text, whatever else it looks like. */
    private boolean isQuery;

    /** The text of a JSON string, number or boolean. */
    private record Scalar(JsonToken token, String text) {}

    Body(Context http, String... known) {
        this(BodyBytes.of(http), known);
    }

    Body(byte[] json, String... known) {
        Json.readObject(json, in -> {
            for (String given = in.nextFieldName(); given != null; given = in.nextFieldName()) {
                String name = match(given, List.of(known));
                if (in.nextToken() != JsonToken.VALUE_NULL && fields.put(name, read(in, json, true)) != null) {
                    throw RequestException.badInput("'" + name + "' is given twice");
                }
            }
            return fields;
        });
    }

    /** For a route whose fields are all optional, so that it needs no body. */
    static Body orEmpty(Context http, String... known) {
        byte[] json = BodyBytes.of(http);
        return new Body(Json.read(json, in -> in.nextToken() == null) ? new byte[] {'{', '}'} : json, known);
    }

    /** The parameters of the address, as if they were fields. */
    static Body ofQuery(Context http, String... known) {
        Body query = new Body(new byte[] {'{', '}'});
        query.isQuery = true;
        http.queryParamMap().forEach((given, values) -> {
            if (given.isEmpty()) {
                // What follows a last &.
                return;
            }
            String name = match(given, List.of(known));
            String text = values.isEmpty() ? "" : values.get(0);
            JsonToken token = text.matches("-?\\d+")
                    ? JsonToken.VALUE_NUMBER_INT
                    : text.equals("true")
                            ? JsonToken.VALUE_TRUE
                            : text.equals("false") ? JsonToken.VALUE_FALSE : JsonToken.VALUE_STRING;
            if (values.size() > 1 || query.fields.put(name, new Scalar(token, text)) != null) {
                throw RequestException.badInput("'" + name + "' is given twice");
            }
        });
        return query;
    }

    /** The same as the next, for a request that must have a body. */
    static List<byte[]> objectsOf(Context http) {
        byte[] body = BodyBytes.of(http);
        if (Json.read(body, in -> in.nextToken() == null)) {
            throw RequestException.badInput(
                    "the request has no body; send a JSON object, an array of them, or JSON Lines");
        }
        return objectsOf(body);
    }

    /** The objects of a body that is one, an array of them, JSON Lines, or empty. */
    static List<byte[]> objectsOf(byte[] body) {
        return Json.read(body, in -> {
            List<byte[]> objects = new ArrayList<>();
            while (in.nextToken() != null) {
                objects.addAll(Json.copyObjects(in, body));
                Json.requireFew(objects);
            }
            return objects;
        });
    }

    private static String match(String given, List<String> known) {
        return known.contains(given)
                ? given
                : known.stream()
                        .filter(name -> Names.fold(name).equals(Names.fold(given)))
                        .findFirst()
                        .orElseThrow(() -> RequestException.badInput(Messages.unknown("field", given, known)));
    }

    private static Object read(JsonParser in, byte[] json, boolean mayBeArray) throws IOException {
        if (in.currentToken() == JsonToken.START_OBJECT) {
            return Json.copyObject(in, json);
        } else if (in.currentToken() != JsonToken.START_ARRAY || !mayBeArray) {
            Scalar scalar = new Scalar(in.currentToken(), in.getText());
            in.skipChildren();
            return scalar;
        }
        List<Object> items = new ArrayList<>();
        while (in.nextToken() != JsonToken.END_ARRAY) {
            items.add(read(in, json, false));
            Json.requireFew(items);
        }
        return items;
    }

    @Nullable
    String text(String name) {
        Object value = fields.get(name);
        return value == null ? null : isQuery ? ((Scalar) value).text() : asText(name, value, "text");
    }

    boolean has(String name) {
        return fields.containsKey(name);
    }

    double requiredNumber(String name) {
        if (required(name) instanceof Scalar scalar && scalar.token().isNumeric()) {
            return Double.parseDouble(scalar.text());
        }
        throw mustBe(name, "a number");
    }

    String requiredText(String name) {
        return asText(name, required(name), "text");
    }

    List<String> texts(String name) {
        return asList(name, fields.getOrDefault(name, List.of())).stream()
                .map(item -> asText(name, item, "an array of names"))
                .toList();
    }

    float[] floats(String name) {
        List<?> items = asList(name, required(name));
        float[] numbers = new float[items.size()];
        for (int i = 0; i < numbers.length; i++) {
            if (!(items.get(i) instanceof Scalar scalar && scalar.token().isNumeric())) {
                throw mustBe(name, "an array of numbers");
            }
            numbers[i] = Float.parseFloat(scalar.text());
        }
        return numbers;
    }

    boolean flag(String name) {
        Object value = fields.get(name);
        if (value != null && !(value instanceof Scalar scalar && scalar.token().isBoolean())) {
            throw mustBe(name, "true or false");
        }
        return value != null && ((Scalar) value).token() == JsonToken.VALUE_TRUE;
    }

    @Nullable
    Long integer(String name) {
        Object value = fields.get(name);
        if (value != null
                && !(value instanceof Scalar scalar
                        && scalar.token() == JsonToken.VALUE_NUMBER_INT
                        && scalar.text().length() < 19)) {
            throw mustBe(name, "a whole number");
        }
        return value == null ? null : Long.valueOf(((Scalar) value).text());
    }

    @Nullable
    Instant time(String name) {
        Object value = fields.get(name);
        if (value == null) {
            return null;
        } else if (!(value instanceof Scalar)) {
            throw mustBe(name, "a time");
        }
        try {
            return Times.parse(((Scalar) value).text(), ZoneOffset.UTC);
        } catch (RequestException refused) {
            throw refused.at("'" + name + "'");
        }
    }

    @Nullable
    Long millis(String name) {
        Instant time = time(name);
        return time == null ? null : time.toEpochMilli();
    }

    byte[] object(String name) {
        return asObject(name, required(name), "an object");
    }

    byte[] objectOrEmpty(String name) {
        return fields.containsKey(name) ? object(name) : new byte[] {'{', '}'};
    }

    List<byte[]> objects(String name) {
        return asList(name, required(name)).stream()
                .map(item -> asObject(name, item, "an array of objects"))
                .toList();
    }

    private Object required(String name) {
        Object value = fields.get(name);
        if (value == null) {
            throw RequestException.badInput("'" + name + "' is required, but missing");
        }
        return value;
    }

    private static String asText(String name, Object value, String expected) {
        if (value instanceof Scalar scalar && scalar.token() == JsonToken.VALUE_STRING) {
            return scalar.text();
        }
        throw mustBe(name, expected);
    }

    private static byte[] asObject(String name, Object value, String expected) {
        if (value instanceof byte[] object) {
            return object;
        }
        throw mustBe(name, expected);
    }

    private static List<?> asList(String name, Object value) {
        if (value instanceof List<?> items) {
            return items;
        }
        throw mustBe(name, "an array");
    }

    private static RequestException mustBe(String name, String expected) {
        return RequestException.badInput("'" + name + "' must be " + expected);
    }
}
