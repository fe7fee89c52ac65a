package dev.freshet.engine.stage;

import dev.freshet.store.state.Memo;
import dev.freshet.store.state.PagedMap;
import java.util.concurrent.Semaphore;

/**
 * Bounds on one partition's heap, and on its work in one transaction. What is left over waits for the next.
 *
 * @param cacheBytes the heap for timelines; each stage's pages get half as much
 * @param envelopeBytes past which an envelope is sent without waiting for the commit
 * @param releasedAtOnce lookups, from each queue at each envelope and each commit
 * @param erasedAtOnce keys
 * @param sparePages of waiting lookups, which all of an instance's partitions share
 * @param recordedBytes the heap for an instance's overlay of recorded events
 * @param tallies the room that all partitions share for the counts of busy keys' values
 */
public record WorkLimits(
        long cacheBytes,
        int envelopeBytes,
        int releasedAtOnce,
        int erasedAtOnce,
        Semaphore sparePages,
        long recordedBytes,
        Memo tallies) {
    /** The limits of one of some partitions, which share a cache and may all share a transaction. */
    public static WorkLimits of(long cacheBytes, int partitions) {
        return new WorkLimits(
                cacheBytes / partitions,
                128 * 1024,
                Math.max(500, Math.min(10_000, 40_000 / partitions)),
                Math.max(1000, Math.min(20_000, 80_000 / partitions)),
                PagedMap.spareOf(cacheBytes / 2),
                Math.max(1 << 20, cacheBytes),
                new Memo(cacheBytes / 2));
    }
}
