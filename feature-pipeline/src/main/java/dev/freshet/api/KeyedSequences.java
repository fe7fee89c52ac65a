package dev.freshet.api;

import dev.freshet.definition.Expression;
import dev.freshet.store.aggregate.Aggregate;

/** The times that a key's events went through some steps in order. All the steps' events must be in the window. */
public final class KeyedSequences {
    private final Keyed<?> events;
    private final Expression steps;
    private final long within;

    KeyedSequences(Keyed<?> events, Expression steps, long within) {
        this.events = events;
        this.steps = steps;
        this.within = within;
    }

    /** The number of events that complete a sequence. Several may follow the same earlier steps. */
    public NumberFeature count(String name, Window window) {
        return read(name, window).named(window.naming(name));
    }

    /** Whether any does. */
    public Condition occurred(String name, Window window) {
        return read(name, window).atLeast(1).named(window.naming(name));
    }

    private NumberFeature read(String name, Window window) {
        window.requireRoom(name, steps.operands().size());
        return events.read(name, Aggregate.Kind.SEQUENCES, (double) within, steps, window)
                .asNumber();
    }
}
