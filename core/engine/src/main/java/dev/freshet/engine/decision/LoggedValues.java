package dev.freshet.engine.decision;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.freshet.decoding.Times;
import dev.freshet.definition.Expression;
import dev.freshet.store.value.Numbers;
import dev.freshet.store.value.ValueType;
import java.time.ZoneOffset;
import org.jspecify.annotations.Nullable;

/** Reads the values of a logged score back. */
public final class LoggedValues {
    /** Keeps every digit of a decimal. */
    public static final ObjectMapper JSON =
            new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

    private LoggedValues() {}

    /** As one of a feature's type, or null if it has none, or was logged when the feature had another type. */
    public static @Nullable Object of(JsonNode logged, Expression feature) {
        return of(logged, feature.type(), feature.type() == ValueType.VECTOR ? feature.width() : 0);
    }

    /** The same for a type, given the width of a vector. */
    public static @Nullable Object of(JsonNode logged, ValueType type, int width) {
        return switch (type) {
            case BOOLEAN -> logged.isBoolean() ? logged.asBoolean() : null;
            case INT64 -> logged.isIntegralNumber() ? Numbers.whole(logged.bigIntegerValue()) : null;
            case DOUBLE -> logged.isNumber() ? logged.asDouble() : null;
            case DECIMAL -> logged.isNumber() ? logged.decimalValue() : null;
            case STRING -> logged.textValue();
            case TIME -> logged.isTextual() ? Times.parse(logged.asText(), ZoneOffset.UTC) : null;
            case LIST, COUNTS, NUMBERS -> logged.isContainerNode() ? JSON.convertValue(logged, Object.class) : null;
            case VECTOR -> logged.isArray() && logged.size() == width ? JSON.convertValue(logged, float[].class) : null;
        };
    }
}
