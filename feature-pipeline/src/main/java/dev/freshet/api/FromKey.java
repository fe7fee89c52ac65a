package dev.freshet.api;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Takes a column from the key of a record on your own topic. Appended and loaded events have no Kafka key, and give the
 * column in their JSON like any other.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.RECORD_COMPONENT)
public @interface FromKey {
    /** The field to take from a key that is a JSON object. By default the whole key is the value, as UTF-8 text. */
    String value() default "";

    /**
     * Whether the key is a big-endian integer, as Kafka's {@code LongSerializer} and {@code IntegerSerializer} write.
     */
    boolean binary() default false;
}
