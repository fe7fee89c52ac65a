package dev.freshet.api;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Takes a column from a header of a record on your own topic. Appended and loaded events have no headers, and give the
 * column in their JSON like any other.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.RECORD_COMPONENT)
public @interface FromHeader {
    /** The header's exact name. If it occurs more than once, the last counts. */
    String value();

    /** Whether the header is a big-endian integer rather than UTF-8 text. */
    boolean binary() default false;
}
