package dev.freshet.planner;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * How far back a source's events matter. Durations are in milliseconds.
 *
 * @param reach how far before the time of a read any of its windows goes
 * @param history how far its horizon stays behind its watermark
 * @param acceptsAnyAge whether it feeds a table, a lifetime or the last events, for which no event is too old
 * @param deduplicatesForever whether it remembers every id, and not only those that a window can reach
 */
public record Retention(long reach, long history, boolean acceptsAnyAge, boolean deduplicatesForever) {
    static final Retention NONE = new Retention(0, 0, false, false);

    private static final long LONGEST_DEFAULT_HISTORY = Duration.ofDays(7).toMillis();

    /** A source that reads topics admits events for its backfills too. */
    static Retention of(SourcePlan source, Pieces pieces) {
        List<TimelinePlan> timelines = Stream.concat(Stream.of(source), source.backfills.stream())
                .flatMap(SourcePlan::withChildren)
                .flatMap(each -> each.timelines.stream())
                .filter(timeline -> !pieces.isDropped(timeline.piece()))
                .toList();
        long reach = timelines.stream().mapToLong(TimelinePlan::reach).max().orElse(0);
        boolean lifetime = timelines.stream().anyMatch(TimelinePlan::isLifetime);
        boolean table =
                timelines.stream().anyMatch(timeline -> timeline.layout().keepsLatest());
        // A source that feeds only tables is usually slow, and is loaded again whole, so it remembers every event too.
        return new Retention(
                reach,
                historyOf(source, pieces),
                table || timelines.stream().anyMatch(TimelinePlan::isUnbounded),
                lifetime || (table && reach == 0));
    }

    /** It is the same in every revision, so that all features can be read as of the same instants. */
    private static long historyOf(SourcePlan source, Pieces pieces) {
        long longest = pieces.sources.stream()
                .filter(each -> each.level() == 0 && each.hasEventsOf(source))
                .flatMap(SourcePlan::withChildren)
                .flatMap(each -> each.levels.stream())
                .flatMap(each -> each.timelines.stream())
                .filter(timeline -> !pieces.isDropped(timeline.piece()))
                .mapToLong(TimelinePlan::longestWindow)
                .max()
                .orElse(0);
        return Objects.requireNonNullElse(
                pieces.columns.inUse(source.declared().spec()).history(),
                longest == 0 ? LONGEST_DEFAULT_HISTORY : Math.min(longest, LONGEST_DEFAULT_HISTORY));
    }
}
