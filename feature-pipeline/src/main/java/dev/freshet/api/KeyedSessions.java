package dev.freshet.api;

import dev.freshet.store.aggregate.Aggregate;

/**
 * A key's sessions, to aggregate. They are those of the events in the window, so its edge may cut one short. A session
 * lasts from its first event to its last.
 */
public final class KeyedSessions {
    private final Keyed<?> events;
    private final long gap;

    KeyedSessions(Keyed<?> events, long gap) {
        this.events = events;
        this.gap = gap;
    }

    /** The number of sessions. */
    public NumberFeature count(String name, Window window) {
        return read(name, Aggregate.Kind.SESSIONS, window).named(window.naming(name));
    }

    /** Their mean length in seconds. */
    public NumberFeature meanSeconds(String name, Window window) {
        return read(name, Aggregate.Kind.MEAN_SESSION, window).dividedBy(1000).named(window.naming(name));
    }

    /** The greatest length in seconds. Over the current session, that is its length so far. */
    public NumberFeature longestSeconds(String name, Window window) {
        return read(name, Aggregate.Kind.LONGEST_SESSION, window)
                .dividedBy(1000)
                .named(window.naming(name));
    }

    private NumberFeature read(String name, Aggregate.Kind kind, Window window) {
        return events.read(name, kind, (double) gap, null, window).asNumber();
    }
}
