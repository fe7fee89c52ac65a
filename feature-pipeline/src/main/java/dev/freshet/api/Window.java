package dev.freshet.api;

import java.time.Duration;

/**
 * An exact sliding window. At the time {@code t} it covers the events with {@code t - delay - size < time <= t - delay}.
 * Get one from {@link Windows#last(Duration)}.
 */
public final class Window {
    final Duration size;
    final Duration delay;

    Window(Duration size, Duration delay) {
        this.size = size;
        this.delay = delay;
    }

    /** A window of this size that ends earlier, for labels that take time to be known. The delay is not in the name. */
    public Window delayedBy(Duration newDelay) {
        return new Window(size, newDelay);
    }
}
