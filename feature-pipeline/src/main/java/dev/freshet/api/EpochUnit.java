package dev.freshet.api;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.time.temporal.ChronoUnit;

/**
 * What a time counts since 1970, in Debezium's events without a schema. Without this, its size tells, which is right
 * for dates, and for times from 1974 on.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.RECORD_COMPONENT)
public @interface EpochUnit {
    /** {@code DAYS}, {@code MILLIS}, {@code MICROS} or {@code NANOS}. */
    ChronoUnit value();
}
