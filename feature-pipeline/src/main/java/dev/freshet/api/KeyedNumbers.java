package dev.freshet.api;

import dev.freshet.definition.Expression;
import dev.freshet.definition.Operations;
import dev.freshet.definition.Signature;
import dev.freshet.store.aggregate.Aggregate;
import java.time.Duration;
import java.util.List;

/** One number of each of a key's events, to aggregate. */
public final class KeyedNumbers extends KeyedValues {
    KeyedNumbers(Keyed<?> events, Expression input) {
        super(events, input);
    }

    /** The sum. That of integers or decimals is exact, however large. */
    public NumberFeature sum(String name, Window window) {
        return named(name, Aggregate.Kind.SUM, 0, window).asNumber();
    }

    /** The mean, as a double. */
    public NumberFeature mean(String name, Window window) {
        return named(name, Aggregate.Kind.MEAN, 0, window).asNumber();
    }

    /** The least value. */
    public NumberFeature min(String name, Window window) {
        return named(name, Aggregate.Kind.MIN, 0, window).asNumber();
    }

    /** The greatest value. */
    public NumberFeature max(String name, Window window) {
        return named(name, Aggregate.Kind.MAX, 0, window).asNumber();
    }

    @Override
    public NumberFeature first(String name, Window window) {
        return super.first(name, window).asNumber();
    }

    @Override
    public NumberFeature last(String name, Window window) {
        return super.last(name, window).asNumber();
    }

    @Override
    public NumberFeature lag(String name, int back) {
        return super.lag(name, back).asNumber();
    }

    /** A list of the largest values, up to 1,000, the largest first. Equal values each take a place. */
    public Feature largest(String name, int most, Window window) {
        return named(name, Aggregate.Kind.LARGEST, length(name, most), window);
    }

    /** A list of the smallest values, up to 1,000, the smallest first. */
    public Feature smallest(String name, int most, Window window) {
        return named(name, Aggregate.Kind.SMALLEST, length(name, most), window);
    }

    /** The sum for each value of a category. {@link Feature#numberOf} picks one for a model. */
    public Feature sumBy(String name, Feature category, Window window) {
        return byCategory(name, Aggregate.Kind.SUM_BY, category, window);
    }

    /** The mean for each value of a category. */
    public Feature meanBy(String name, Feature category, Window window) {
        return byCategory(name, Aggregate.Kind.MEAN_BY, category, window);
    }

    private Feature byCategory(String name, Aggregate.Kind kind, Feature category, Window window) {
        Expression of = events.source.perEvent(category);
        require(of.type().isScalar(), name, "a category is a single value, not a " + Signature.typeOf(of));
        return events.read(name, new Aggregate(kind, -1, input.type()), Operations.row(List.of(of, input)), window)
                .named(window.naming(name));
    }

    /** The differences from each value to the next, to aggregate. */
    public KeyedDifferences differences() {
        return new KeyedDifferences(events, input);
    }

    /** The skewness of the population, which needs two different values. */
    public NumberFeature skewness(String name, Window window) {
        return named(name, Aggregate.Kind.SKEWNESS, 0, window).asNumber();
    }

    /** The excess kurtosis of the population, which is 0 for a normal distribution. It needs two different values. */
    public NumberFeature kurtosis(String name, Window window) {
        return named(name, Aggregate.Kind.KURTOSIS, 0, window).asNumber();
    }

    /** The sample variance, which needs two values. */
    public NumberFeature variance(String name, Window window) {
        return named(name, Aggregate.Kind.VARIANCE, 0, window).asNumber();
    }

    /** The sample standard deviation, which needs two values. */
    public NumberFeature standardDeviation(String name, Window window) {
        return unnamed(name, Aggregate.Kind.VARIANCE, 0, window)
                .asNumber()
                .sqrt()
                .named(window.naming(name));
    }

    /**
     * A percentile from 0 to 100, within 1% of its value, and never outside the least and the greatest value. Between
     * two values, it is the lower.
     */
    public NumberFeature percentile(String name, double percent, Window window) {
        require(percent >= 0 && percent <= 100, name, "a percentile is from 0 to 100, not " + percent);
        return named(name, Aggregate.Kind.PERCENTILE, percent / 100, window).asNumber();
    }

    /** A sum in which an event's weight halves with each half-life of its age. */
    public NumberFeature decayedSum(String name, Duration halfLife, Window window) {
        return named(name, Aggregate.Kind.DECAYED_SUM, Keyed.halfLifeOf(name, halfLife), window)
                .asNumber();
    }

    /** A mean with those weights. */
    public NumberFeature decayedMean(String name, Duration halfLife, Window window) {
        return named(name, Aggregate.Kind.DECAYED_MEAN, Keyed.halfLifeOf(name, halfLife), window)
                .asNumber();
    }
}
