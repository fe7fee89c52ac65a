package dev.freshet.engine.time;

import dev.freshet.planner.SourcePlan;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * The watermark of some sources: a lookup for any earlier event time could have been released, so an earlier event is
 * late. It is the least watermark among their partitions that have a backlog, or just past their greatest event time if
 * none has.
 *
 * <p>A partition counts as having no backlog only a quiet period after an event was routed, and by then newer events
 * have come. So this notes the greatest event time many times in each period, as <i>marks</i>, and moves up to each
 * mark when the {@link ReleaseRule} would release a lookup that was routed with it.
 */
public final class Watermark {
    private static final int MARKS_PER_WAIT = 50;
    private static final int MOST_MARKS = 4 * MARKS_PER_WAIT;

    /**
     * The watermark at one moment.
     *
     * @param lastRouted the wall time at which the last of the sources' events was routed
     */
    public record Reading(long time, long lastRouted, ReleaseRule rule) {}

    /** Lookups for times below {@code before} had been routed by the wall time {@code routedAt}. */
    private record Mark(long before, long routedAt) {}

    private final List<SourcePlan> triggeringSources;
    private final List<SourcePlan> awaitedSources;

    private final long markSpacing;
    private final Deque<Mark> marks = new ArrayDeque<>();
    private long time = Progress.NEVER;

    /** A watermark that is held back by the partitions of {@code awaitedSources}. */
    public Watermark(List<SourcePlan> triggeringSources, List<SourcePlan> awaitedSources) {
        this.triggeringSources = triggeringSources;
        this.awaitedSources = awaitedSources;
        markSpacing = ReleaseRule.longestQuietPeriod(awaitedSources) / MARKS_PER_WAIT;
    }

    /** Moves on, given each source's progress. */
    public Reading advance(List<SourceProgress> sources) {
        long greatest = Progress.NEVER;
        long lastRouted = Progress.NEVER;
        for (SourcePlan source : triggeringSources) {
            greatest = Math.max(greatest, sources.get(source.index()).greatestTime());
            lastRouted = Math.max(lastRouted, sources.get(source.index()).lastRouted());
        }
        ReleaseRule rule = new ReleaseRule(awaitedSources.stream()
                .map(source -> sources.get(source.index()))
                .toList());
        while (!marks.isEmpty() && reaches(marks.getFirst(), rule)) {
            marks.removeFirst();
        }
        Mark newest = new Mark(greatest + 1, lastRouted);
        if (!reaches(newest, rule)
                && marks.size() < MOST_MARKS
                && (marks.isEmpty() || lastRouted >= marks.getLast().routedAt() + markSpacing)) {
            marks.addLast(newest);
        }
        return new Reading(time, lastRouted, rule);
    }

    /** Moves as far towards a mark as the release rule allows, and tells whether that is all the way. */
    private boolean reaches(Mark mark, ReleaseRule rule) {
        time = Math.max(time, Math.min(mark.before(), rule.releasesBefore(mark.routedAt())));
        return time >= mark.before();
    }
}
