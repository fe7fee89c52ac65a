package dev.freshet.pipeline.time;

import dev.freshet.pipeline.plan.SourcePlan;
import java.util.List;
import org.apache.kafka.common.TopicPartition;

/**
 * The event time before which a source is settled: a lookup for any earlier time could have been released. It is the
 * least progress among the partitions that have a backlog, less their grace, or the source's greatest if none has.
 *
 * <p>A partition counts as having no backlog only once it has been caught up a while after that greatest progress was
 * routed. So the frontier keeps a mark of both times, and takes a new one when it has reached the last.
 */
public final class Frontier {
    private final SourcePlan source;
    private final List<SourcePlan> awaited;
    private final SourceTopics topics;
    private long time;
    private long markedTime = Progress.NEVER;
    private long markedRouting = Progress.NEVER;

    /** A frontier that starts at a stored time, and is held back by the partitions of {@code awaited}. */
    public Frontier(SourcePlan source, List<SourcePlan> awaited, SourceTopics topics, long time) {
        this.source = source;
        this.awaited = awaited;
        this.topics = topics;
        this.time = time;
    }

    public long time() {
        return time;
    }

    public void advance(ProgressTable table) {
        long greatest = Progress.NEVER;
        long lastRouted = Progress.NEVER;
        for (TopicPartition partition : topics.partitionsOf(source)) {
            greatest = Math.max(greatest, table.of(partition).eventTime());
            lastRouted = Math.max(lastRouted, table.of(partition).routedAt());
        }
        Gate gate = new Gate(awaited, topics, table);
        time = Math.max(time, Math.min(markedTime, gate.releasesBefore(markedRouting)));
        time = Math.max(time, Math.min(greatest, gate.releasesBefore(lastRouted)));
        if (time >= markedTime) {
            markedTime = greatest;
            markedRouting = lastRouted;
        }
    }
}
