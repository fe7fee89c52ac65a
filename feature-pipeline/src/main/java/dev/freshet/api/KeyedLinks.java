package dev.freshet.api;

import dev.freshet.definition.Expression;
import dev.freshet.definition.KeySpec;
import dev.freshet.definition.Links;
import dev.freshet.store.aggregate.Aggregate;
import java.util.Map;
import java.util.TreeMap;

/**
 * The keys of an entity that a key has met within a window, to aggregate a feature of theirs as of the same instant.
 *
 * <p>It takes the 100 that were met last. If there are more, the result has the status {@code TRUNCATED}. The feature must
 * be an aggregate or a table's column, and not derived. Keys for which it is missing are skipped.
 */
public final class KeyedLinks {
    static final int USUAL_CAP = 100;
    private static final int LARGEST_CAP = 500;

    private final Keyed<?> events;
    private final KeySpec.Part other;
    private final Window window;
    private final int cap;

    KeyedLinks(Keyed<?> events, KeySpec.Part other, Window window, int cap) {
        this.events = events;
        this.other = other;
        this.window = window;
        this.cap = cap;
    }

    /** These with another cap, up to 500. Each key is one more read. */
    public KeyedLinks atMost(int keys) {
        if (keys < 1 || keys > LARGEST_CAP) {
            throw new DefinitionException(
                    events.source.subject(), "links are capped at 1 to " + LARGEST_CAP + " keys, not " + keys);
        }
        return new KeyedLinks(events, other, window, keys);
    }

    /** The sum of their feature. */
    public NumberFeature sum(String name, NumberFeature feature) {
        return over(name, Links.Function.SUM, feature);
    }

    /** The mean of their feature, as a double. */
    public NumberFeature mean(String name, NumberFeature feature) {
        return over(name, Links.Function.MEAN, feature);
    }

    /** The least value of their feature. */
    public NumberFeature min(String name, NumberFeature feature) {
        return over(name, Links.Function.MIN, feature);
    }

    /** The greatest value of their feature. */
    public NumberFeature max(String name, NumberFeature feature) {
        return over(name, Links.Function.MAX, feature);
    }

    private NumberFeature over(String name, Links.Function function, NumberFeature feature) {
        KeyedValues.require(
                feature.expression instanceof Expression.Stored,
                name,
                "links take an aggregate or a table's column as it is: no field, link or default, and nothing derived");
        Expression.Stored value = (Expression.Stored) feature.expression;
        KeyedValues.require(
                value.entities().contains(other.entity()) && !value.keys().containsKey(other.entity()),
                name,
                feature.subject() + " is not kept by '" + other.entity() + "', or has that key already");
        Map<String, Expression> keys = new TreeMap<>(value.keys());
        keys.put(
                other.entity(),
                events.read(name, Aggregate.Kind.LAST_DISTINCT, cap + 1, other.value(), window).expression);
        return feature.derived(Links.of(function, new Expression.Stored(value.scope(), value.measure(), keys), cap))
                .asNumber()
                .named(window.naming(name));
    }
}
