package dev.freshet.definition;

import dev.freshet.store.value.ValueType;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One value of an event.
 *
 * @param name in snake case; a nested column's name starts with its parents'
 * @param path where it is in the event's JSON
 * @param carrier where it is in a record of a user's topic
 */
public record ColumnSpec(
        String name, List<String> path, ValueType type, boolean required, Carrier carrier, Limits limits) {
    /**
     * The part of a Kafka record that holds a column.
     *
     * @param name of the header, or of the field in a JSON key; empty for the whole key
     * @param binary whether the bytes are a big-endian integer rather than text
     */
    public record Carrier(Part part, String name, boolean binary) {
        public static final Carrier VALUE = new Carrier(Part.VALUE, "", false);
    }

    /** The parts of a Kafka record. */
    public enum Part {
        VALUE,
        KEY,
        HEADER,
        TIMESTAMP,
        /** None: it is the time at which the record is read. */
        CLOCK
    }

    /**
     * What a value must meet beyond its type.
     *
     * @param dimension of a vector, else 0
     * @param choices the only texts allowed, if there are any
     * @param epoch how a time counts, if that is declared
     */
    public record Limits(
            int dimension,
            @Nullable Double min,
            @Nullable Double max,
            List<String> choices,
            boolean uuid,
            @Nullable Epoch epoch) {
        public static final Limits NONE = new Limits(0, null, null, List.of(), false, null);
    }

    /**
     * How a time counts since 1970.
     *
     * @param local whether on the clock of the source's zone, rather than in UTC
     */
    public record Epoch(ChronoUnit unit, boolean local) {}

    /** A plain field of a JSON object. */
    public static ColumnSpec of(String name, ValueType type, boolean required) {
        return new ColumnSpec(name, List.of(name), type, required, Carrier.VALUE, Limits.NONE);
    }

    /** An optional column that no record of the user's declares. */
    public static ColumnSpec added(String name, ValueType type, Part part) {
        return new ColumnSpec(name, List.of(name), type, false, new Carrier(part, "", false), Limits.NONE);
    }

    /** This, for input that may leave it out. */
    public ColumnSpec optional() {
        return new ColumnSpec(name, path, type, false, carrier, limits);
    }

    /** This in its place, but never found in any input. */
    public ColumnSpec leftOut() {
        return new ColumnSpec(name, List.of("left out " + name), type, false, Carrier.VALUE, limits);
    }

    /** This, with times that tell their unit by their size. */
    public ColumnSpec withoutEpoch() {
        return new ColumnSpec(
                name,
                path,
                type,
                required,
                carrier,
                new Limits(limits.dimension, limits.min, limits.max, limits.choices, limits.uuid, null));
    }

    /** The name that a user knows from the JSON. */
    public String label() {
        return String.join(".", path);
    }
}
