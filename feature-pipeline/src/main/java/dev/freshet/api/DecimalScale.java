package dev.freshet.api;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * The digits after the point of a database's decimal column. Debezium's events need it if they have no schema, since
 * they hold only the digits.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.RECORD_COMPONENT)
public @interface DecimalScale {
    /** As 2 in {@code NUMERIC(12, 2)}. */
    int value();
}
