package dev.freshet.offline.training;

import static java.util.Objects.requireNonNull;

import dev.freshet.store.value.ValueType;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the Parquet type that holds every value of a column exactly. */
final class ParquetType {
    private static final int MOST_DIGITS = 38;
    private static final Map<String, Pattern> SPELLINGS = Map.of(
            "BIGINT", Pattern.compile("0|-?[1-9]\\d{0,17}"),
            "DOUBLE", Pattern.compile("-?(0|[1-9]\\d{0,14})(\\.\\d+)?([eE][+-]?\\d{1,2})?"),
            "BOOLEAN", Pattern.compile("true|false"),
            "TIMESTAMPTZ", Pattern.compile("\\d{4}-\\d\\d-\\d\\d[T ]\\d\\d:\\d\\d:\\d\\d(\\.\\d{1,6})?Z"));

    private final @Nullable ValueType declared;
    private final List<String> fitting = new ArrayList<>(List.of("BIGINT", "DOUBLE", "BOOLEAN", "TIMESTAMPTZ"));
    private boolean hasText;
    private boolean hasDecimals;
    private int wholeDigits = 19;
    private int scale;

    ParquetType(@Nullable ValueType declared) {
        this.declared = declared;
    }

    void see(@Nullable Object value) {
        if (value instanceof BigDecimal number) {
            hasDecimals = true;
            wholeDigits = Math.max(wholeDigits, number.precision() - number.scale());
            scale = Math.max(scale, number.scale());
        } else if (declared == null && value instanceof String text) {
            hasText = true;
            fitting.removeIf(
                    type -> !requireNonNull(SPELLINGS.get(type)).matcher(text).matches());
        }
    }

    String toSql() {
        if (declared == null) {
            return hasText && !fitting.isEmpty() ? fitting.get(0) : "VARCHAR";
        }
        String decimal = wholeDigits + scale <= MOST_DIGITS ? "DECIMAL(" + MOST_DIGITS + ", " + scale + ")" : "VARCHAR";
        return switch (declared) {
            case BOOLEAN -> "BOOLEAN";
            case INT64 -> hasDecimals ? decimal : "BIGINT";
            case DECIMAL -> decimal;
            case DOUBLE, VECTOR -> "DOUBLE";
            case TIME -> "TIMESTAMPTZ";
            case STRING, LIST, COUNTS, NUMBERS -> "VARCHAR";
        };
    }
}
