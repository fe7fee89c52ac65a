package dev.freshet.store.value;

import java.math.BigDecimal;
import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/** Conversions between the three kinds of number that never lose a value silently. */
public final class Numbers {
    private Numbers() {}

    /** The exact value of a {@link Long} or a {@link BigDecimal}, or a {@link Double} as it prints. */
    public static BigDecimal decimal(Number number) {
        if (number instanceof BigDecimal decimal) {
            return decimal;
        }
        return number instanceof Long whole ? BigDecimal.valueOf(whole) : BigDecimal.valueOf(number.doubleValue());
    }

    /** A whole number as a {@link Long} where it fits. */
    public static Number whole(BigInteger number) {
        if (number.bitLength() < Long.SIZE) {
            return number.longValue();
        }
        return new BigDecimal(number);
    }

    /** An infinite or undefined result is a missing one. */
    public static @Nullable Double finite(double number) {
        return Double.isFinite(number) ? number : null;
    }

    public static int compare(Number left, Number right) {
        if (left instanceof Long a && right instanceof Long b) {
            return Long.compare(a, b);
        }
        if (left instanceof Double a && right instanceof Double b) {
            // Adding zero turns -0.0 into 0.0.
            return Double.compare(a + 0.0, b + 0.0);
        }
        return decimal(left).compareTo(decimal(right));
    }
}
