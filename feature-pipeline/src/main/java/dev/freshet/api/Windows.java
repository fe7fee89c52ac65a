package dev.freshet.api;

import dev.freshet.store.timeline.WindowSpec;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** Several windows for one aggregate, and the words that describe windows. */
public final class Windows {
    private static final Duration LONGEST = Duration.ofDays(36_600);

    private final List<Window> windows;

    private Windows(List<Window> windows) {
        this.windows = windows;
    }

    /** The window of this size that ends at the time of the read. */
    public static Window last(Duration size) {
        return Window.of(WindowSpec.Shape.SLIDING, size, Duration.ZERO);
    }

    /** The newest events up to the time of the read, however old. A feature's name ends with their number. */
    public static Window lastEvents(int count) {
        return lifetime().atMost(count);
    }

    /** Every event up to the time of the read. It adds nothing to a feature's name. */
    public static Window lifetime() {
        return Window.of(WindowSpec.Shape.LIFETIME, Duration.ZERO, Duration.ZERO);
    }

    /**
     * Windows of one size that follow each other, counting from 1970 in UTC. A read takes the one that it is in, so
     * far.
     */
    public static Window tumbling(Duration size) {
        return hopping(size, size);
    }

    /** Windows of one size, one of which ends at every hop. A read takes the one that ends next, so far. */
    public static Window hopping(Duration size, Duration hop) {
        return Window.of(WindowSpec.Shape.FIXED, size, hop);
    }

    /**
     * The key's current session, which a pause of the gap or longer ends. It is then empty. It adds nothing to a
     * feature's name.
     */
    public static Window session(Duration gap) {
        return Window.of(WindowSpec.Shape.SESSION, gap, Duration.ZERO);
    }

    /** The windows of these sizes that end at the time of the read. */
    public static Windows last(Duration first, Duration second, Duration... more) {
        return new Windows(Stream.concat(Stream.of(first, second), Stream.of(more))
                .map(Windows::last)
                .toList());
    }

    /** A number of seconds. */
    public static Duration seconds(long count) {
        return Duration.ofSeconds(count);
    }

    /** A number of minutes. */
    public static Duration minutes(long count) {
        return Duration.ofMinutes(count);
    }

    /** A number of hours. */
    public static Duration hours(long count) {
        return Duration.ofHours(count);
    }

    /** A number of days of 24 hours each. */
    public static Duration days(long count) {
        return Duration.ofDays(count);
    }

    /** These windows, each {@linkplain Window#delayedBy delayed}. */
    public Windows delayedBy(Duration delay) {
        return new Windows(
                windows.stream().map(window -> window.delayedBy(delay)).toList());
    }

    /** These windows, each with a {@linkplain Window#withResolution coarser resolution}. */
    public Windows withResolution(Duration step) {
        return new Windows(
                windows.stream().map(window -> window.withResolution(step)).toList());
    }

    /** A feature for each of these windows. */
    public Features each(Function<Window, Feature> define) {
        return Features.of(windows.stream().map(define).toList());
    }

    static long millis(String subject, String role, Duration duration) {
        if (duration.isNegative()
                || duration.compareTo(LONGEST) > 0
                || !duration.equals(duration.truncatedTo(ChronoUnit.MILLIS))) {
            throw new DefinitionException(
                    subject, "its " + role + " must be whole milliseconds from zero to 100 years, not " + duration);
        }
        return duration.toMillis();
    }

    static long positiveMillis(String subject, String role, Duration duration) {
        if (duration.isZero()) {
            throw new DefinitionException(subject, "its " + role + " must be more than zero");
        }
        return millis(subject, role, duration);
    }
}
