package dev.freshet.engine.time;

import dev.freshet.planner.Trigger;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import org.jspecify.annotations.Nullable;

/**
 * A partition of a source's topic.
 *
 * <p>A source that triggers make has no topic. It has a <i>mirror</i> of each partition that those triggers read, with
 * the same offsets, so that progress and tokens mean the same for it.
 */
public record SourcePartition(String topic, int partition) {
    public static SourcePartition read(ByteReader in) {
        return new SourcePartition(in.readString(), in.readCount());
    }

    public ByteWriter writeTo(ByteWriter out) {
        return out.writeString(topic).writeUnsigned(partition);
    }

    /** Its mirror in the source that a trigger makes. No topic's name has a slash. */
    public SourcePartition mirrorIn(Trigger trigger) {
        return new SourcePartition(trigger.index() + "/" + topic, partition);
    }

    /** What stands for it as a revision's backfill reads it. No topic's name has a space. */
    public SourcePartition inBackfill(int revision) {
        return new SourcePartition("backfill " + revision + " of " + topic, partition);
    }

    /** Whether it mirrors a topic's partition, through any number of triggers. */
    public boolean isMirror() {
        return topic.contains("/");
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof SourcePartition that && that.partition == partition && that.topic.equals(topic);
    }

    /** The same as Kafka's, which orders the partitions in stored progress and in tokens. */
    @Override
    public int hashCode() {
        return 31 * (31 + partition) + topic.hashCode();
    }

    /** As Kafka spells it. The ids of events that have none of their own begin with this. */
    @Override
    public String toString() {
        return topic + "-" + partition;
    }
}
