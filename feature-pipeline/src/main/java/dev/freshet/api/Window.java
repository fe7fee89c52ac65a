package dev.freshet.api;

import dev.freshet.definition.Expression;
import dev.freshet.definition.Measure;
import dev.freshet.definition.Signature;
import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.timeline.WindowSpec;
import java.time.Duration;
import java.time.ZoneId;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Which of a key's events an aggregate takes at the time of a read. Get one from {@link Windows}. A sliding window at
 * the time {@code t} covers exactly the events with {@code t - delay - size < time <= t - delay}.
 */
public final class Window {
    private static final int MOST_HOPS = 1000;
    private static final int MOST_EVENTS = 1_000_000;

    private final WindowSpec.Shape shape;
    private final Duration size;
    private final Duration hop;
    private Duration delay = Duration.ZERO;
    private Duration resolution = Duration.ZERO;
    private @Nullable ZoneId zone;
    private boolean completed;
    private boolean withoutOwn;
    private @Nullable Integer most;
    private @Nullable Condition since;

    private Window(WindowSpec.Shape shape, Duration size, Duration hop) {
        this.shape = shape;
        this.size = size;
        this.hop = hop;
    }

    static Window of(WindowSpec.Shape shape, Duration size, Duration hop) {
        return new Window(shape, size, hop);
    }

    /**
     * A sliding or lifetime window that ends earlier, for labels that take time to be known. The delay is not in the
     * name.
     */
    public Window delayedBy(Duration newDelay) {
        return with(copy -> copy.delay = newDelay);
    }

    /**
     * A sliding window of this size that moves in steps, for keys with very many events. It keeps one summary for each
     * step in place of the events, and gives the exact value of the moment just before the current step began. Steps
     * count from 1970 in UTC, and the size and the delay must be multiples of one.
     *
     * <p>So it is up to one step behind, and <b>never counts the event that is being scored</b>. The resolution is not
     * in the name.
     */
    public Window withResolution(Duration step) {
        return with(copy -> copy.resolution = step);
    }

    /**
     * Tumbling or hopping windows of calendar days in a zone, however long those are. Those of seven days start on
     * Mondays.
     */
    public Window in(ZoneId calendar) {
        return with(copy -> copy.zone = calendar);
    }

    /** The last tumbling or hopping window that has ended, such as yesterday, in place of the current one. */
    public Window completed() {
        return with(copy -> copy.completed = true);
    }

    /**
     * Only the newest events of this window, up to a million. The scored event is one of them, also where {@link
     * #withoutScoredEvent} then leaves it out. The number is in the name only if the window has no size.
     */
    public Window atMost(int events) {
        return with(copy -> copy.most = most == null ? events : Math.min(most, events));
    }

    /**
     * Only the events of this window that follow the key's last one for which a condition is true, or all if there is
     * none. That event need not pass the aggregate's filter.
     */
    public Window since(Condition start) {
        return with(copy -> copy.since = since == null ? start : since.or(start));
    }

    /** Refuses a feature that needs more events than this can hold. */
    void requireRoom(String name, int events) {
        KeyedValues.require(
                most == null || most >= events, name, "it needs " + events + " events, but its window holds " + most);
    }

    @Nullable
    Condition since() {
        return since;
    }

    /** This window without the event that is being scored. A read by key has no such event. */
    public Window withoutScoredEvent() {
        return with(copy -> copy.withoutOwn = true);
    }

    private Window with(Consumer<Window> change) {
        Window copy = new Window(shape, size, hop);
        copy.delay = delay;
        copy.resolution = resolution;
        copy.zone = zone;
        copy.completed = completed;
        copy.withoutOwn = withoutOwn;
        copy.most = most;
        copy.since = since;
        change.accept(copy);
        return copy;
    }

    /** A feature's name, with this window's size if it has one. */
    String naming(String name) {
        return shape == WindowSpec.Shape.SLIDING || shape == WindowSpec.Shape.FIXED
                ? name + "_" + Signature.duration(size.toMillis())
                : most == null || most < 0 ? name : name + "_" + most;
    }

    Measure.Windowed measure(String subject, Aggregate function, @Nullable Expression input) {
        WindowSpec windowSpec = new WindowSpec(
                shape,
                Windows.millis(subject, "window", size),
                Windows.millis(subject, "delay", delay),
                Windows.millis(subject, "hop", hop),
                zone,
                completed,
                withoutOwn,
                most == null ? 0 : most);
        long step = Windows.millis(subject, "resolution", resolution);
        String objection = objectionTo(windowSpec, step, function);
        if (objection != null) {
            throw new DefinitionException(subject, objection);
        }
        return new Measure.Windowed(function, input, windowSpec, step);
    }

    private @Nullable String objectionTo(WindowSpec windowSpec, long step, Aggregate function) {
        boolean fixed = shape == WindowSpec.Shape.FIXED;
        if (windowSpec.size() == 0 && shape != WindowSpec.Shape.LIFETIME) {
            return "its window is empty";
        } else if (most != null && (most < 1 || most > MOST_EVENTS)) {
            return "a window holds from 1 to " + MOST_EVENTS + " events, not " + most;
        } else if (most != null && step > 0) {
            return "a window with a resolution keeps no single events, so it cannot take the newest of them";
        } else if (since != null && shape == WindowSpec.Shape.SESSION) {
            return "a session starts after a pause, so it cannot have since(...) too";
        } else if (fixed
                && (windowSpec.hop() == 0
                        || windowSpec.size() % windowSpec.hop() != 0
                        || windowSpec.size() / windowSpec.hop() > MOST_HOPS)) {
            return "its window must be from 1 to " + MOST_HOPS + " whole hops";
        } else if (!fixed && (zone != null || completed)) {
            return "only a tumbling or a hopping window has a zone, or can be completed";
        } else if (zone != null && windowSpec.hop() % WindowSpec.DAY != 0) {
            return "a window in a zone must move by whole days";
        } else if (windowSpec.delay() > 0 && (fixed || shape == WindowSpec.Shape.SESSION)) {
            return "only a sliding or a lifetime window can be delayed";
        } else if (step > 0 && (shape != WindowSpec.Shape.SLIDING || !function.canReplaceRows())) {
            return "a resolution needs a sliding window, and an aggregate of a bounded size that does not depend on the order of events";
        }
        return step > 0 && (windowSpec.size() % step != 0 || windowSpec.delay() % step != 0)
                ? "its window and its delay must be whole multiples of its resolution, " + Signature.duration(step)
                : null;
    }
}
