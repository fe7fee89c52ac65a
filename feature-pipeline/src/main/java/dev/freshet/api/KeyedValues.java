package dev.freshet.api;

import dev.freshet.definition.Expression;
import dev.freshet.definition.Operations;
import dev.freshet.definition.Signature;
import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.aggregate.Custom;
import dev.freshet.store.value.ValueType;
import java.time.Duration;

/** One value of each of a key's events, to aggregate. {@link Keyed} says how aggregates are named. */
public sealed class KeyedValues permits KeyedNumbers {
    final Keyed<?> events;
    final Expression input;

    KeyedValues(Keyed<?> events, Expression input) {
        this.events = events;
        this.input = input;
    }

    /** The number of events that have a value. Those without one still take their place in a window by count. */
    public NumberFeature count(String name, Window window) {
        Expression present =
                Operations.compare("=", Operations.isMissing(input), new Expression.Constant(false, ValueType.BOOLEAN));
        return new KeyedNumbers(events, Operations.indicator(present)).sum(name, window);
    }

    /** The first value in the window. */
    public Feature first(String name, Window window) {
        return named(name, Aggregate.Kind.FIRST, 0, window);
    }

    /** A list of the first values, up to 1,000, oldest first. */
    public Feature first(String name, int most, Window window) {
        return named(name, Aggregate.Kind.FIRST_N, length(name, most), window);
    }

    /**
     * The value of the event that is so many before the newest, up to 1,000. In a score the newest is the scored event,
     * so 1 gives the one before it. It is missing if that event has no value.
     */
    public Feature lag(String name, int back) {
        require(
                back >= 1 && back <= Aggregate.LONGEST_LIST,
                name,
                "a lag is from 1 to " + Aggregate.LONGEST_LIST + " events, not " + back);
        return unnamed(name, Aggregate.Kind.LAG, back, Windows.lastEvents(back + 1))
                .named(name);
    }

    /** The last value in the window. */
    public Feature last(String name, Window window) {
        return named(name, Aggregate.Kind.LAST, 0, window);
    }

    /** A list of the last values, up to 1,000, newest first. */
    public Feature last(String name, int most, Window window) {
        return named(name, Aggregate.Kind.LAST_N, length(name, most), window);
    }

    /** A list of the last distinct values, up to 1,000, newest first. */
    public Feature lastDistinct(String name, int most, Window window) {
        return ofScalars(name, Aggregate.Kind.LAST_DISTINCT, length(name, most), window);
    }

    /**
     * The exact number of distinct values. A read's cost follows that number, and past about 300,000 it is refused. So is one of {@link #top} or {@link #countsByValue}.
     */
    public NumberFeature distinct(String name, Window window) {
        return ofScalars(name, Aggregate.Kind.DISTINCT, 0, window).asNumber();
    }

    /** The number of distinct values, with a standard error of 1.2%, at a cost that does not grow with them. */
    public NumberFeature approximateDistinct(String name, Window window) {
        return ofScalars(name, Aggregate.Kind.APPROXIMATE_DISTINCT, 0, window).asNumber();
    }

    /** A list of the commonest values, up to 1,000, exactly. Of two as common, the lesser comes first. */
    public Feature top(String name, int most, Window window) {
        return ofScalars(name, Aggregate.Kind.TOP, length(name, most), window);
    }

    /** How often each value occurs. {@link Feature#countOf} picks one for a model. */
    public Feature countsByValue(String name, Window window) {
        return ofScalars(name, Aggregate.Kind.COUNTS, 0, window);
    }

    /** The entropy of the values, in bits: 0 if all are the same. */
    public NumberFeature entropy(String name, Window window) {
        return ofScalars(name, Aggregate.Kind.ENTROPY, 0, window).asNumber();
    }

    /** The mean of embeddings. */
    public Feature meanEmbedding(String name, Window window) {
        return ofVectors(name, 0, window);
    }

    /** A mean of embeddings in which an event's weight halves with each half-life of its age. */
    public Feature decayedMeanEmbedding(String name, Duration halfLife, Window window) {
        return ofVectors(name, Keyed.halfLifeOf(name, halfLife), window);
    }

    /** An aggregate of your own. */
    public Feature aggregate(String name, Aggregator<?, ?, ?> aggregator, Window window) {
        Custom custom = CustomAggregate.of("feature '" + name + "'", aggregator, input.type());
        return events.read(name, new Aggregate(Aggregate.Kind.CUSTOM, -1, input.type(), 0, custom), input, window)
                .named(window.naming(name));
    }

    Feature unnamed(String name, Aggregate.Kind kind, double parameter, Window window) {
        return events.read(name, kind, parameter, input, window);
    }

    Feature named(String name, Aggregate.Kind kind, double parameter, Window window) {
        return unnamed(name, kind, parameter, window).named(window.naming(name));
    }

    private Feature ofScalars(String name, Aggregate.Kind kind, double parameter, Window window) {
        require(input.type().isScalar(), name, "it needs single values, but its input is a " + Signature.typeOf(input));
        return named(name, kind, parameter, window);
    }

    private Feature ofVectors(String name, double halfLife, Window window) {
        require(
                input.type() == ValueType.VECTOR,
                name,
                "it needs embeddings, but its input is a " + Signature.typeOf(input));
        return named(name, Aggregate.Kind.VECTOR_MEAN, halfLife, window);
    }

    static int length(String name, int most) {
        require(
                most >= 1 && most <= Aggregate.LONGEST_LIST,
                name,
                "a list holds from 1 to " + Aggregate.LONGEST_LIST + " values, not " + most);
        return most;
    }

    static void require(boolean condition, String name, String objection) {
        if (!condition) {
            throw new DefinitionException("feature '" + name + "'", objection);
        }
    }
}
