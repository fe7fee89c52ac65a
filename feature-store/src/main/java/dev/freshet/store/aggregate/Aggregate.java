package dev.freshet.store.aggregate;

import static java.util.Objects.requireNonNull;

import dev.freshet.store.value.ValueType;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A function of one column over a run of rows. Null inputs are skipped.
 *
 * @param column the index of the input in a row, or -1 for none
 * @param parameter what the kind says: a length, a fraction, or a duration in milliseconds
 * @param inner what {@link Kind#SINCE} restarts
 */
public record Aggregate(
        Kind kind,
        int column,
        ValueType input,
        double parameter,
        @Nullable Custom custom,
        @Nullable Aggregate inner) {
    /** The most values that a bounded list holds. */
    public static final int LONGEST_LIST = 1000;

    public static final Aggregate COUNT = new Aggregate(Kind.COUNT, -1, ValueType.INT64);

    /** Holds the place of one that no feature uses any more. */
    public static final Aggregate RETIRED = new Aggregate(Kind.COUNT, -2, ValueType.INT64);

    /** In which a function must be given its rows. */
    private enum Order {
        ANY,
        OF_TIMELINE
    }

    /** The functions on offer. */
    public enum Kind {
        COUNT(ValueType.INT64),
        SUM(null),
        MEAN(ValueType.DOUBLE),
        MIN(null),
        MAX(null),
        VARIANCE(ValueType.DOUBLE),
        FIRST(null),
        LAST(null),
        /** The newest values, up to the parameter. */
        LAST_N(ValueType.LIST),
        LAST_DISTINCT(ValueType.LIST),
        DISTINCT(ValueType.INT64),
        APPROXIMATE_DISTINCT(ValueType.INT64),
        /** The parameter is the fraction. */
        PERCENTILE(ValueType.DOUBLE),
        /** The commonest values, up to the parameter. */
        TOP(ValueType.LIST),
        COUNTS(ValueType.COUNTS),
        /** The parameter is the half-life. Without a column, each row is a 1. */
        DECAYED_SUM(ValueType.DOUBLE),
        DECAYED_MEAN(ValueType.DOUBLE),
        /** The parameter is the half-life, or 0 for no decay. */
        VECTOR_MEAN(null),
        /** In milliseconds. */
        SINCE_LAST(ValueType.INT64),
        /** For these four the parameter is the gap, and results are in milliseconds. */
        SESSIONS(ValueType.INT64, Order.OF_TIMELINE),
        MEAN_SESSION(ValueType.DOUBLE, Order.OF_TIMELINE),
        LONGEST_SESSION(ValueType.INT64, Order.OF_TIMELINE),
        SESSION_START(ValueType.INT64, Order.OF_TIMELINE),
        CUSTOM(null),
        SKEWNESS(ValueType.DOUBLE),
        KURTOSIS(ValueType.DOUBLE),
        /** In bits. */
        ENTROPY(ValueType.DOUBLE),
        /** For these three the parameter is the most values. */
        FIRST_N(ValueType.LIST),
        LARGEST(ValueType.LIST),
        SMALLEST(ValueType.LIST),
        /** The value, null or not, that is as many rows before the newest as the parameter says. */
        LAG(null),
        /** See {@link ByCategory}. */
        SUM_BY(ValueType.NUMBERS),
        MEAN_BY(ValueType.NUMBERS),
        /** For these five, see {@link Differences}. */
        MEAN_DIFFERENCE(ValueType.DOUBLE, Order.OF_TIMELINE),
        DIFFERENCE_VARIANCE(ValueType.DOUBLE, Order.OF_TIMELINE),
        MIN_DIFFERENCE(ValueType.DOUBLE, Order.OF_TIMELINE),
        MAX_DIFFERENCE(ValueType.DOUBLE, Order.OF_TIMELINE),
        LARGEST_JUMP(ValueType.DOUBLE, Order.OF_TIMELINE),
        /** See {@link Sequences}. The parameter is the longest that one may take. */
        SEQUENCES(ValueType.INT64, Order.OF_TIMELINE),
        /** See {@link Restarting}. */
        SINCE(null, Order.OF_TIMELINE);

        /** Null where it follows from the input, or from another function. */
        private final @Nullable ValueType result;

        private final Order order;

        Kind(@Nullable ValueType result) {
            this(result, Order.ANY);
        }

        Kind(@Nullable ValueType result, Order order) {
            this.result = result;
            this.order = order;
        }
    }

    public Aggregate(Kind kind, int column, ValueType input, double parameter, @Nullable Custom custom) {
        this(kind, column, input, parameter, custom, null);
    }

    public Aggregate(Kind kind, int column, ValueType input) {
        this(kind, column, input, 0, null);
    }

    /** The same function of another column. */
    public Aggregate of(int otherColumn) {
        return new Aggregate(kind, otherColumn, input, parameter, custom, inner);
    }

    /** The same function of the rows since the last that restarts it. */
    public Aggregate restarting(boolean hasInput) {
        return new Aggregate(Kind.SINCE, column, ValueType.LIST, 0, custom, of(hasInput ? 1 : -1));
    }

    public ValueType result() {
        return switch (kind) {
            case SINCE -> requireNonNull(inner).result();
            case CUSTOM -> requireNonNull(custom).result();
            default -> Objects.requireNonNullElse(kind.result, input);
        };
    }

    /** Whether one partial can stand for rows for good: it stays small, and takes more rows in any order. */
    public boolean canReplaceRows() {
        return !grows() && !needsOrder();
    }

    /** Whether it must be given rows and partials in the timeline's order. */
    public boolean needsOrder() {
        return kind.order == Order.OF_TIMELINE;
    }

    /** The bytes past which a chunk is better opened than summarized, since heads hold the summaries. */
    public int largestPartial() {
        return switch (kind) {
            case COUNT, SUM, MEAN, MIN, MAX -> Integer.MAX_VALUE;
            // With every register in use it takes a little over 8 KiB, and no more.
            case APPROXIMATE_DISTINCT -> 9000;
            case SINCE -> requireNonNull(inner).largestPartial();
            default -> grows() ? 1024 : 8192;
        };
    }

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
            case VARIANCE -> new Variance(column);
            case FIRST, LAST, LAST_N, LAST_DISTINCT, FIRST_N, LAG -> new Ends(this);
            case DISTINCT, TOP, COUNTS, ENTROPY -> new Frequencies(this);
            case SKEWNESS, KURTOSIS -> new Moments(this);
            case LARGEST, SMALLEST -> new Extremes(this);
            case SUM_BY, MEAN_BY -> new ByCategory(this);
            case MEAN_DIFFERENCE, DIFFERENCE_VARIANCE, MIN_DIFFERENCE, MAX_DIFFERENCE, LARGEST_JUMP ->
                new Differences(this);
            case SEQUENCES -> new Sequences(this);
            case SINCE -> new Restarting(column, requireNonNull(inner));
            case APPROXIMATE_DISTINCT -> new DistinctSketch(column);
            case PERCENTILE -> new PercentileSketch(column, parameter);
            case DECAYED_SUM, DECAYED_MEAN, VECTOR_MEAN -> new Decayed(this);
            case SINCE_LAST -> new SinceLast();
            case SESSIONS, MEAN_SESSION, LONGEST_SESSION, SESSION_START -> new Sessions(kind, (long) parameter);
            case CUSTOM -> new CustomState(column, requireNonNull(custom));
        };
    }

    private boolean grows() {
        return switch (kind) {
            case DISTINCT, TOP, COUNTS, ENTROPY, SUM_BY, MEAN_BY -> true;
            case LAST_N -> parameter > LONGEST_LIST;
            default -> false;
        };
    }
}
