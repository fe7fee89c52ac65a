package dev.freshet.decoding;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.NumberInput;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.store.value.ValueType;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads one column's value. A number may come as text, as files and some encoders write it, and blank text is then no
 * value. Nothing is rounded to fit an integer or a decimal.
 */
final class ColumnReader {
    private static final int MOST_DIGITS = 100;
    private static final Pattern UUID_TEXT = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

    /** Past this, a whole number written with a fraction has probably been through a double. */
    private static final long LARGEST_EXACT_DOUBLE = 1L << 53;

    /** Past this, one written with an exponent may have been through a float. */
    private static final long LARGEST_EXACT_FLOAT = 1L << 24;

    private final ColumnSpec column;
    private final ColumnSpec.Limits limits;
    private final ZoneId zone;

    ColumnReader(ColumnSpec column, ZoneId zone) {
        this.column = column;
        this.limits = column.limits();
        this.zone = zone;
    }

    /** The value at the parser's token. */
    @Nullable
    Object read(JsonParser in) throws IOException {
        JsonToken token = in.currentToken();
        ValueType type = column.type();
        if (token == JsonToken.VALUE_NULL) {
            return null;
        } else if (token == JsonToken.VALUE_NUMBER_INT && type == ValueType.INT64 && in.getTextLength() < 19) {
            return inRange(in.getLongValue());
        } else if (token == JsonToken.VALUE_NUMBER_INT
                && type == ValueType.TIME
                && in.getTextLength() == Epochs.DIGITS_OF_MILLIS
                && limits.epoch() == null
                && in.getLongValue() > 0) {
            return Instant.ofEpochMilli(in.getLongValue());
        } else if (token.isNumeric() && type == ValueType.DOUBLE) {
            return finite(in.getDoubleValue());
        } else if (token == JsonToken.START_ARRAY && type == ValueType.VECTOR) {
            return vector(in);
        } else if (token == JsonToken.VALUE_STRING
                || (token.isBoolean() && type == ValueType.BOOLEAN)
                || (token == JsonToken.VALUE_NUMBER_INT && type != ValueType.VECTOR)
                || (token == JsonToken.VALUE_NUMBER_FLOAT && type != ValueType.VECTOR && type != ValueType.STRING)) {
            return read(in.getText());
        }
        throw expected(Json.describe(in));
    }

    @Nullable
    Object read(String raw) {
        String text = raw.strip();
        if (text.isEmpty() && column.type() != ValueType.STRING) {
            return null;
        }
        return switch (column.type()) {
            case STRING -> string(raw);
            case INT64 -> inRange(integer(text));
            case DOUBLE -> finite(fraction(text));
            case DECIMAL -> inRange(decimal(text).stripTrailingZeros());
            case TIME ->
                limits.epoch() != null && Epochs.COUNT.matcher(text).matches()
                        ? Epochs.read(text, limits.epoch(), zone)
                        : Times.parse(text, zone);
            case BOOLEAN ->
                switch (text.toLowerCase(Locale.ROOT)) {
                    case "true", "1", "1.0" -> true;
                    case "false", "0", "0.0" -> false;
                    default -> throw expected(Messages.quote(text));
                };
            case LIST, COUNTS, NUMBERS -> throw expected(Messages.quote(text));
            case VECTOR -> {
                if (!text.startsWith("[") || text.indexOf(']') != text.length() - 1) {
                    throw expected(Messages.quote(text));
                }
                yield Json.read(text.getBytes(UTF_8), in -> {
                    in.nextToken();
                    return vector(in);
                });
            }
        };
    }

    private String string(String text) {
        for (int i = 0; i < text.length(); i++) {
            // Half a pair would be stored as '?', and so merge with other keys.
            if (Character.isSurrogate(text.charAt(i)) && Character.isBmpCodePoint(text.codePointAt(i++))) {
                throw RequestException.badInput(Messages.quote(text) + " is not valid Unicode");
            }
        }
        if (limits.uuid()) {
            if (!UUID_TEXT.matcher(text).matches()) {
                throw expected(Messages.quote(text));
            }
            return text.toLowerCase(Locale.ROOT);
        }
        if (limits.choices().isEmpty() || limits.choices().contains(text)) {
            return text;
        }
        return limits.choices().stream()
                .filter(text::equalsIgnoreCase)
                .findFirst()
                .orElseThrow(() -> expected(Messages.quote(text)));
    }

    private long integer(String text) {
        if (text.length() < 19 && hasOnly(text, "")) {
            return Long.parseLong(text);
        }
        BigDecimal number = decimal(text);
        try {
            long whole = number.longValueExact();
            if (number.scale() < 0
                    || (!hasOnly(text, "+-.") && (whole >= LARGEST_EXACT_FLOAT || whole <= -LARGEST_EXACT_FLOAT))
                    || (!hasOnly(text, "+-") && (whole >= LARGEST_EXACT_DOUBLE || whole <= -LARGEST_EXACT_DOUBLE))) {
                throw RequestException.badInput(
                        Messages.quote(text) + " may have lost digits; write the integer in full");
            }
            return whole;
        } catch (ArithmeticException notWhole) {
            throw expected(Messages.quote(text));
        }
    }

    private double fraction(String text) {
        try {
            return NumberInput.parseDouble(numeric(text), true);
        } catch (NumberFormatException notANumber) {
            throw expected(Messages.quote(text));
        }
    }

    private BigDecimal decimal(String text) {
        try {
            BigDecimal number = new BigDecimal(numeric(text));
            if (number.scale() > MOST_DIGITS || number.scale() < -MOST_DIGITS) {
                throw RequestException.badInput(Messages.quote(text) + " has more than " + MOST_DIGITS + " digits");
            }
            return number;
        } catch (NumberFormatException notANumber) {
            throw expected(Messages.quote(text));
        }
    }

    /** Keeps out what Java alone reads as a number, such as NaN, 1d and 0x1p3. */
    private String numeric(String text) {
        if (text.length() > MOST_DIGITS || !hasOnly(text, "+-.eE")) {
            throw expected(Messages.quote(text));
        }
        return text;
    }

    private static boolean hasOnly(String text, String besidesDigits) {
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if ((c < '0' || c > '9') && besidesDigits.indexOf(c) < 0) {
                return false;
            }
        }
        return true;
    }

    private float[] vector(JsonParser in) throws IOException {
        float[] vector = new float[limits.dimension()];
        int length = 0;
        for (; in.nextToken() != JsonToken.END_ARRAY; length++) {
            if (!in.currentToken().isNumeric() || !Float.isFinite(in.getFloatValue())) {
                throw expected(Json.describe(in) + " in it");
            } else if (length < vector.length) {
                vector[length] = in.getFloatValue();
            }
        }
        if (length != vector.length) {
            throw expected("one of " + length);
        }
        return vector;
    }

    private Number finite(double number) {
        if (!Double.isFinite(number)) {
            throw expected("one too large for a double");
        }
        return inRange(number);
    }

    private Number inRange(Number number) {
        if (limits.min() != null && number.doubleValue() < limits.min()) {
            throw RequestException.badInput(number + " is less than the minimum, " + limits.min());
        } else if (limits.max() != null && number.doubleValue() > limits.max()) {
            throw RequestException.badInput(number + " is more than the maximum, " + limits.max());
        }
        return number;
    }

    private RequestException expected(String found) {
        String wanted = switch (column.type()) {
            case BOOLEAN -> "true or false";
            case INT64 -> "a 64-bit integer";
            case DOUBLE, DECIMAL -> "a number";
            case TIME -> "a time";
            case LIST, COUNTS, NUMBERS -> "no value";
            case VECTOR -> "an array of " + limits.dimension() + " numbers";
            case STRING ->
                limits.uuid() ? "a UUID" : limits.choices().isEmpty() ? "text" : "one of " + limits.choices();
        };
        return RequestException.badInput("expected " + wanted + ", but found " + found);
    }
}
