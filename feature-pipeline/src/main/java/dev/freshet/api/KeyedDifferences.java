package dev.freshet.api;

import dev.freshet.definition.Expression;
import dev.freshet.store.aggregate.Aggregate;
import org.jspecify.annotations.Nullable;

/**
 * The differences between a key's consecutive events, each the later less the earlier. Both events must be in the window.
 * The results are doubles, and missing without a difference.
 */
public final class KeyedDifferences {
    private final Keyed<?> events;
    private final @Nullable Expression input;

    KeyedDifferences(Keyed<?> events, @Nullable Expression input) {
        this.events = events;
        this.input = input;
    }

    /** The mean difference. */
    public NumberFeature mean(String name, Window window) {
        return read(name, Aggregate.Kind.MEAN_DIFFERENCE, window).named(window.naming(name));
    }

    /** The sample standard deviation, which needs two differences. */
    public NumberFeature standardDeviation(String name, Window window) {
        return read(name, Aggregate.Kind.DIFFERENCE_VARIANCE, window).sqrt().named(window.naming(name));
    }

    /** The least difference. A fall is negative. */
    public NumberFeature min(String name, Window window) {
        return read(name, Aggregate.Kind.MIN_DIFFERENCE, window).named(window.naming(name));
    }

    /** The greatest difference. */
    public NumberFeature max(String name, Window window) {
        return read(name, Aggregate.Kind.MAX_DIFFERENCE, window).named(window.naming(name));
    }

    /** The size of the greatest difference, up or down. */
    public NumberFeature largestJump(String name, Window window) {
        return read(name, Aggregate.Kind.LARGEST_JUMP, window).named(window.naming(name));
    }

    private NumberFeature read(String name, Aggregate.Kind kind, Window window) {
        window.requireRoom(name, kind == Aggregate.Kind.DIFFERENCE_VARIANCE ? 3 : 2);
        return events.read(name, kind, 0, input, window).asNumber();
    }
}
