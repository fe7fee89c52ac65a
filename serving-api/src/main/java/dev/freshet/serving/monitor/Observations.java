package dev.freshet.serving.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.store.value.ValueType;
import org.jspecify.annotations.Nullable;

/** Reduces a feature's value to what a {@link Distribution} counts: a double, a text, or null if it is missing. */
public final class Observations {
    private static final int LONGEST_TEXT = 200;

    private Observations() {}

    /** For a value as a score has it, as a file's text has it, or as this has reduced it before. */
    public static @Nullable Object of(ValueType type, JsonNode value) {
        if (value.isNull() || value.isMissingNode()) {
            return null;
        }
        return switch (type) {
            case INT64, DOUBLE, DECIMAL -> numberOf(value);
            case BOOLEAN ->
                String.valueOf(value.asText().equalsIgnoreCase("true")
                        || value.asText().equals("1"));
            // CSV cannot tell an empty text from none.
            case STRING ->
                value.asText().isEmpty()
                        ? null
                        : value.asText()
                                .substring(
                                        0, Math.min(LONGEST_TEXT, value.asText().length()));
            // Times grow by nature, so comparing their distributions would always show drift.
            case TIME -> "present";
            case VECTOR ->
                value.isArray()
                        ? Math.sqrt(value.valueStream()
                                .mapToDouble(element -> Math.pow((float) numberOf(element), 2))
                                .sum())
                        : numberOf(value);
            case LIST, COUNTS, NUMBERS ->
                value.isNumber()
                        ? numberOf(value)
                        : (double) (value.isTextual()
                                        ? SampledScore.parse(value.asText().getBytes(UTF_8))
                                        : value)
                                .size();
        };
    }

    private static double numberOf(JsonNode value) {
        double number = value.isBoolean() ? Double.NaN : value.asDouble(Double.NaN);
        if (!Double.isFinite(number)) {
            throw RequestException.badInput("expected a number, but found " + Messages.quote(value.asText()));
        }
        return number;
    }
}
