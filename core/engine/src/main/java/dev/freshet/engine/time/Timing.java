package dev.freshet.engine.time;

import java.time.Duration;

/**
 * The engine's time-outs and intervals. No feature's value depends on them.
 *
 * @param lease how long route may go on after it last saw that no cut-over was announced
 * @param leaseMargin added to the lease before a cut-over's offsets are fixed, for clocks that run at different rates
 * @param backlog a keep partition that is this far behind anyway stores its timelines only this often
 * @param revisionHold nothing is pruned for this long after a revision, so that lookups which restart find their rows
 * @param refresh an idle keep partition rewrites its record this often, so that its standbys know that they are whole
 * @param refusalHold a key that is too large to read is tried this seldom, so that its events hold up no others
 * @param warningInterval between two log lines about events that are too old
 * @param appendLimit a recorded call's event that is not in the inbox this long after the call never will be
 * @param recordedHold how long reads remember a recorded event while they have room: longer than any call runs, so
 *     that the later of two overlapping calls sees the earlier
 * @param costlyReadWait how long a read of very many events waits for its turn
 * @param unusedHold how long a piece that nothing uses is still kept and fed, so that going back to it costs nothing
 */
public record Timing(
        Duration lease,
        Duration leaseMargin,
        Duration backlog,
        Duration revisionHold,
        Duration refresh,
        Duration refusalHold,
        Duration warningInterval,
        Duration appendLimit,
        Duration recordedHold,
        Duration costlyReadWait,
        Duration unusedHold) {
    public static final Timing DEFAULT = new Timing(
            Duration.ofSeconds(5),
            Duration.ofMillis(100),
            Duration.ofSeconds(2),
            Duration.ofMinutes(2),
            Duration.ofMinutes(1),
            Duration.ofSeconds(10),
            Duration.ofMinutes(10),
            Duration.ofMinutes(1),
            Duration.ofSeconds(30),
            Duration.ofSeconds(1),
            Duration.ofDays(1));

    /** How long a piece is still fed once it is dropped: until every instance knows, and its lookups in flight are answered. */
    public Duration drain() {
        return lease.multipliedBy(2);
    }
}
