package dev.freshet.api;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * An aggregate of your own. Each value becomes a state, and states are merged. The methods must depend on nothing but
 * their arguments, and an implementation must not be generic. One that has parameters must be a record of them. If one
 * throws, the windows that hold those events have no value: a call fails, and an event is reported.
 *
 * @param <V> the input, of a type that a column may have
 * @param <S> the state, a small record with components of such types
 * @param <R> the result: a number, a text, an enum, a boolean or an instant
 */
public interface Aggregator<V, S extends Record, R> {
    /** The state for one event's value. */
    S lift(V value, Instant time);

    /**
     * The state for the events of two. <b>It must be associative and commutative</b>; keep times in the state if order
     * matters.
     */
    S merge(S one, S other);

    /** The value for a window that has events, or null for none. */
    @Nullable
    R finish(S state);

    /** Raise it when the methods change, since Freshet stores states and cannot tell. */
    default int version() {
        return 1;
    }
}
