package dev.freshet.engine.online;

import dev.freshet.engine.time.Token;
import dev.freshet.planner.Lookup;
import dev.freshet.planner.SourcePlan;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A point-in-time read of one key, for whichever instance has its partition.
 *
 * @param event the one being scored, if any
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record KeyRequest(
        int partition,
        byte[] key,
        long time,
        List<Lookup.Read> reads,
        @Nullable ScoredEvent event) {
    /**
     * An event that counts whether or not it has been stored.
     *
     * @param recorded where Kafka has it, or nothing if it is only being scored
     */
    public record ScoredEvent(int source, byte[] tie, byte[] cells, Token recorded) {}

    /** Whether it brings an event that later decisions must count. */
    public boolean isRecorded() {
        return event != null && !event.recorded().isEmpty();
    }

    List<SourcePlan> sources() {
        return reads.stream().map(read -> read.timeline().source()).toList();
    }
}
