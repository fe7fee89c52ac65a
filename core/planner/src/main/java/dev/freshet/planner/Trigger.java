package dev.freshet.planner;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes lookups for each event of some sources: to score it, to enrich it, to publish a key, or to join it. Most read as of
 * the event. A timed one sets a timer instead, and reads one key once the watermark has passed it.
 */
public final class Trigger {
    /**
     * A source whose events set it off.
     *
     * @param selectors for a timed one, the scopes that give the keys
     * @param onlyLateChecks whether its events set off nothing, but may come too late for what others did
     */
    public record Input(SourcePlan source, List<EventSelector> selectors, boolean onlyLateChecks) {}

    private final int index;
    private final int revision;
    private final String name;
    private Action action;
    private final List<Input> inputs;
    private Selection selection;
    private final List<SourcePlan> triggeringSources;
    private final List<SourcePlan> awaitedSources;

    /** What tells its timers from others'. */
    String timers = "";

    Trigger timersOwner = this;

    Trigger(int index, int revision, String name, Action action, List<Input> inputs, Selection selection) {
        this.revision = revision;
        this.index = index;
        this.name = name;
        this.action = action;
        this.inputs = inputs;
        this.selection = selection;
        triggeringSources = inputs.stream().map(Input::source).distinct().toList();
        awaitedSources = Stream.concat(triggeringSources.stream(), selection.sourcesRead())
                .distinct()
                .toList();
    }

    /** Its place in {@link Plan#triggers}. */
    public int index() {
        return index;
    }

    /** Such as {@code scorer fraud}. */
    public String name() {
        return name;
    }

    /** The revision that added it. */
    public int revision() {
        return revision;
    }

    public String piece() {
        return StoredIds.inRevision(name, revision);
    }

    /** Itself, or the publication of an earlier revision whose timers it takes over, so that each fires once. */
    public Trigger timersOwner() {
        return timersOwner;
    }

    /** Whether its results leave the pipeline, so that only one revision's may fire for an event. */
    public boolean isOutput() {
        return target() == null;
    }

    /** Whether another's lookups are laid out as its own, so that either can make sense of the other's. */
    boolean readsAs(Trigger other) {
        return name.equals(other.name)
                && timersOwner.timers.equals(other.timersOwner.timers)
                && triggeringSources.equals(other.triggeringSources)
                && selection.readsAs(other.selection);
    }

    /** Takes another's formulas on this instance, which lacks the code of its own. */
    void takeFormulasOf(Trigger other) {
        selection = other.selection;
        action = action instanceof Action.Score ? action : other.action;
    }

    public Action action() {
        return action;
    }

    public List<Input> inputs() {
        return inputs;
    }

    /** That of its first input. */
    public SourcePlan source() {
        return triggeringSources.get(0);
    }

    public Selection selection() {
        return selection;
    }

    /** The sources of its inputs. */
    public List<SourcePlan> triggeringSources() {
        return triggeringSources;
    }

    /** The sources that a lookup waits for: those, and the ones that it reads. */
    public List<SourcePlan> awaitedSources() {
        return awaitedSources;
    }

    public boolean isTimed() {
        return action.isTimed();
    }

    public @Nullable SourcePlan target() {
        return action.target();
    }
}
