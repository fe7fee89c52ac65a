package dev.freshet.serving.cluster;

import dev.freshet.engine.time.Progress;
import dev.freshet.serving.settings.ServingTiming;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/**
 * Notices when this process has stood still for so long that the others will have turned to its standbys. What was
 * recorded there meanwhile is missing from this one's overlay.
 */
final class Pauses {
    private final LongSupplier clock;
    private final BooleanSupplier hasPeers;
    private final ServingTiming timing;
    private volatile long awakeAt;
    private volatile boolean watched;
    private volatile long passedOverUntil = Progress.NEVER;

    Pauses(LongSupplier clock, BooleanSupplier hasPeers, ServingTiming timing) {
        this.clock = clock;
        this.hasPeers = hasPeers;
        this.timing = timing;
        awakeAt = clock.getAsLong();
    }

    /** Call it many times in each {@link ServingTiming#peerTimeout}. */
    void tick() {
        long now = clock.getAsLong();
        passedOverUntil = untilAt(now);
        awakeAt = now;
        watched = hasPeers.getAsBoolean();
    }

    /** The wall time until which it may be passed over. It holds also for a call that wakes before the next tick. */
    long passedOverUntil() {
        return untilAt(clock.getAsLong());
    }

    private long untilAt(long now) {
        return watched && now - awakeAt > timing.peerTimeout().toMillis()
                ? now + timing.suspicion().toMillis()
                : passedOverUntil;
    }
}
