package dev.freshet.api;

import java.time.Duration;

/**
 * An exact sliding window. At the time {@code t} it covers the events with {@code t - delay - size < time <= t -
 * delay}. Get one from {@link Windows#last(Duration)}.
 */
public final class Window {
    final Duration size;
    final Duration delay;
    final Duration resolution;

    Window(Duration size, Duration delay, Duration resolution) {
        this.size = size;
        this.delay = delay;
        this.resolution = resolution;
    }

    /** A window of this size that ends earlier, for labels that take time to be known. The delay is not in the name. */
    public Window delayedBy(Duration newDelay) {
        return new Window(size, newDelay, resolution);
    }

    /**
     * A window of this size that moves in steps, for keys with very many events. It keeps one summary for each step in
     * place of the events, and gives the exact value of the moment just before the current step began. Steps count from
     * 1970 in UTC, and the size and the delay must be multiples of one.
     *
     * <p>So it is up to one step behind, and <b>never counts the event that is being scored</b>. The resolution is not
     * in the name.
     */
    public Window withResolution(Duration step) {
        return new Window(size, delay, step);
    }
}
