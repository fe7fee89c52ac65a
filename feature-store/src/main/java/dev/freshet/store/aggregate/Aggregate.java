package dev.freshet.store.aggregate;

import dev.freshet.store.value.ValueType;

/**
 * A function of one column over a run of rows. Null inputs are skipped.
 *
 * @param column the index of the input in a row; a count ignores it
 */
public record Aggregate(Kind kind, int column, ValueType input) {
    /** The functions on offer. */
    public enum Kind {
        COUNT,
        SUM,
        MEAN,
        MIN,
        MAX;

        public ValueType resultFor(ValueType input) {
            return switch (this) {
                case COUNT -> ValueType.INT64;
                case MEAN -> ValueType.DOUBLE;
                case SUM, MIN, MAX -> input;
            };
        }
    }

    public static final Aggregate COUNT = new Aggregate(Kind.COUNT, -1, ValueType.INT64);

    /** An accumulator that has seen nothing. */
    public Accumulator start() {
        return switch (kind) {
            case COUNT -> new Count();
            case MIN, MAX -> new Extreme(column, kind == Kind.MAX);
            case SUM, MEAN ->
                switch (input) {
                    case INT64 -> new IntegerTotal(this);
                    case DOUBLE -> new DoubleTotal(this);
                    case DECIMAL -> new DecimalTotal(this);
                    default -> throw new IllegalStateException("cannot add up values of type " + input.label());
                };
        };
    }
}
