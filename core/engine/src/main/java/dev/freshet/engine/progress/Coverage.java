package dev.freshet.engine.progress;

import dev.freshet.engine.control.TopicAssignment;
import dev.freshet.engine.time.Progress;
import dev.freshet.engine.time.ProgressTable;
import dev.freshet.engine.time.SourceTopics;
import dev.freshet.planner.Plan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Which events of each source a keep partition's stored timelines have. The lists go by the sources' indexes.
 *
 * @param caughtUpAt the latest wall time at which all the source's partitions were caught up
 * @param completeSince the event time from which it is known to have every event; an older window is warming
 */
public record Coverage(ProgressTable progress, List<Long> caughtUpAt, List<Long> completeSince) {
    /** That of no events. */
    public static Coverage none(int sources) {
        return new Coverage(
                ProgressTable.EMPTY,
                Collections.nCopies(sources, Progress.NEVER),
                Collections.nCopies(sources, Long.MAX_VALUE));
    }

    /** That of a table alone, which has no part in a later revision. */
    public static Coverage of(ProgressTable progress, Plan plan, SourceTopics topics, TopicAssignment assignment) {
        return new Coverage(
                progress,
                plan.sources().stream()
                        .map(source -> source.revision() > 0
                                ? Progress.NEVER
                                : topics.progressPartitionsOf(source).stream()
                                        .mapToLong(partition ->
                                                progress.of(partition).caughtUpAt())
                                        .min()
                                        .orElseThrow())
                        .toList(),
                completeSince(progress, plan, topics, assignment));
    }

    static List<Long> completeSince(
            ProgressTable progress, Plan plan, SourceTopics topics, TopicAssignment assignment) {
        return plan.sources().stream()
                .map(source -> source.roots()
                        .mapToLong(root -> completeSince(root, progress, topics, assignment))
                        .max()
                        .orElseThrow())
                .toList();
    }

    private static long completeSince(
            SourcePlan root, ProgressTable progress, SourceTopics topics, TopicAssignment assignment) {

        // The first event of a compacted topic says nothing of those after it.
        return assignment.startOf(
                root,
                topics.partitionsOf(root).stream()
                        .filter(partition -> !topics.isCompacted(partition.topic()))
                        .toList(),
                progress);
    }

    /** This, no less caught up than an earlier one. A source that triggers make knows nothing just after a restart. */
    public Coverage after(Coverage earlier) {
        return !caughtUpAt.contains(Progress.NEVER)
                ? this
                : new Coverage(
                        progress,
                        IntStream.range(0, caughtUpAt.size())
                                .mapToObj(source -> Math.max(caughtUpAt.get(source), earlier.caughtUpAt.get(source)))
                                .toList(),
                        completeSince);
    }

    /** This, for a plan that may have other sources after those that it is of. */
    public Coverage fittedTo(int sources) {
        return new Coverage(
                progress,
                Stream.concat(caughtUpAt.stream(), none(sources).caughtUpAt.stream())
                        .limit(sources)
                        .toList(),
                Stream.concat(completeSince.stream(), none(sources).completeSince.stream())
                        .limit(sources)
                        .toList());
    }

    /** Writes the times. The table is left out, since it grows with the partitions. */
    public void writeTo(ByteWriter out) {
        caughtUpAt.forEach(out::writeLong);
        completeSince.forEach(out::writeLong);
    }

    public static Coverage read(ByteReader in, int sources) {
        return new Coverage(
                ProgressTable.EMPTY,
                Stream.generate(in::readLong).limit(sources).toList(),
                Stream.generate(in::readLong).limit(sources).toList());
    }
}
