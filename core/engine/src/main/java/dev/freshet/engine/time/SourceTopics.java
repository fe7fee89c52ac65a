package dev.freshet.engine.time;

import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.Trigger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What the brokers say about the sources' topics. */
public interface SourceTopics {
    /** The id of every topic on brokers that give none. */
    long NO_ID = 0;

    /** Every partition of the source's inbox and of its user's topics. */
    List<SourcePartition> partitionsOf(SourcePlan source);

    /** The partitions whose progress is a source's: those of its topics, or their mirrors if triggers make it. */
    default List<SourcePartition> progressPartitionsOf(SourcePlan source) {
        if (source.producers().isEmpty()) {
            return source.parents().isEmpty()
                    ? partitionsOf(source)
                    : source.parents().stream()
                            .flatMap(parent -> progressPartitionsOf(parent).stream())
                            .distinct()
                            .toList();
        }
        return source.producers().stream()
                .flatMap(producer ->
                        progressPartitionsOf(producer).stream().map(partition -> partition.mirrorIn(producer)))
                .toList();
    }

    /** The same for the sources whose events set a trigger off. */
    default List<SourcePartition> progressPartitionsOf(Trigger trigger) {
        return trigger.triggeringSources().stream()
                .flatMap(source -> progressPartitionsOf(source).stream())
                .distinct()
                .toList();
    }

    /** The offsets that the progress of some sources must reach for them to have a token's events. */
    default Map<SourcePartition, Long> offsetsIn(List<SourcePlan> sources, Token token) {
        Map<SourcePartition, Long> offsets = new HashMap<>();
        for (SourcePlan source : sources) {
            for (Trigger producer : source.producers()) {
                offsetsIn(producer.triggeringSources(), token)
                        .forEach((partition, next) -> offsets.put(partition.mirrorIn(producer), next));
            }
            if (!source.parents().isEmpty()) {
                offsets.putAll(offsetsIn(source.parents(), token));
            } else if (source.producers().isEmpty()) {
                token.nextOffsets().forEach((partition, next) -> {
                    if (isOf(partition, source)) {
                        offsets.put(partition, next);
                    }
                });
            }
        }
        return offsets;
    }

    /** The same for one source, in a map that is cheap to keep. */
    default Map<SourcePartition, Long> offsetsIn(SourcePlan source, Token token) {
        boolean allItsOwn = source.readsTopics();
        for (SourcePartition partition : token.nextOffsets().keySet()) {
            allItsOwn &= isOf(partition, source);
        }
        return allItsOwn ? token.nextOffsets() : Map.copyOf(offsetsIn(List.of(source), token));
    }

    private boolean isOf(SourcePartition partition, SourcePlan source) {
        return sourcesOf(partition.topic()).contains(source.live());
    }

    /** Several if the topic has several types of event, and none if it is not read. */
    List<SourcePlan> sourcesOf(String topic);

    boolean isInbox(String topic);

    /** Whether it may have lost any record but the latest of each key. */
    default boolean isCompacted(String topic) {
        return false;
    }

    /** Whether it has been deleted. */
    default boolean isGone(SourcePartition partition) {
        return false;
    }

    /** The topic's id as last seen, or as it is right now if {@code fresh}. */
    long idOf(String topic, boolean fresh);

    /**
     * The committed offset. It passes the markers of transactions, as no record does, but never a gap that is still to
     * be reported.
     */
    default long readBelow(SourcePartition partition) {
        return 0;
    }

    /** Whether the partition was last seen to end beyond what a reader at this offset has passed. */
    default boolean hasUnread(SourcePartition partition, long nextOffset) {
        return false;
    }

    /**
     * The latest wall time at which the partition held nothing that a reader at this offset has still to read, or
     * {@link Progress#NEVER}.
     */
    long caughtUpAt(SourcePartition partition, long nextOffset);
}
