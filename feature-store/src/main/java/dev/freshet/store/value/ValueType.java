package dev.freshet.store.value;

import java.util.Locale;

/** What a column or a feature holds. A missing value is {@code null} whatever the type. */
public enum ValueType {
    /** A {@link Boolean}. */
    BOOLEAN,
    /** A {@link Long}. A result that outgrows 64 bits is a {@link BigDecimal} instead, so that it stays exact. */
    INT64,
    /** A finite {@link Double}. */
    DOUBLE,
    /** A {@link BigDecimal}. */
    DECIMAL,
    /** A {@link String}. */
    STRING,
    /** An {@link Instant}, to the millisecond. */
    TIME,
    /** A {@code float[]}. */
    VECTOR,
    /** A {@link List} of values. */
    LIST,
    /** A {@link Map} from text to counts. */
    COUNTS,
    /** A {@link Map} from text to numbers. */
    NUMBERS;

    public boolean isNumber() {
        return this == INT64 || this == DOUBLE || this == DECIMAL;
    }

    /** Whether it is one value, which can be compared with others and counted. */
    public boolean isScalar() {
        return this != VECTOR && this != LIST && this != COUNTS && this != NUMBERS;
    }

    /** The name that messages and descriptions use. */
    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
