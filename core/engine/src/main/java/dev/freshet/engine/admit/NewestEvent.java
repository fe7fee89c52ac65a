package dev.freshet.engine.admit;

import dev.freshet.engine.event.RoutedEvent;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.planner.SourcePlan;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The newest event of a source in one admit partition, which is what to blame when others are too old. */
final class NewestEvent {
    private static final Logger LOG = LoggerFactory.getLogger(NewestEvent.class);

    private final Horizon restored;
    private @Nullable RoutedEvent newest;
    private long time;
    private long warnedAt;

    NewestEvent(Horizon restored) {
        this.restored = restored;
        time = restored.newestTime();
    }

    void see(RoutedEvent routed) {
        if (routed.time() > time) {
            time = routed.time();
            newest = routed;
        }
    }

    Horizon with(long horizon) {
        return new Horizon(horizon, newest == null ? restored.newest() : newest.label(), time);
    }

    /** Logs now and then that events are too old. Each has its dead letter. */
    void warnOfTooOld(SourcePlan source, long horizon, StageContext context) {
        long now = context.now();
        if (now - warnedAt > context.timing().warningInterval().toMillis()) {
            warnedAt = now;
            LOG.warn(
                    "Events of '{}' are refused as TOO_OLD, since newer ones have moved its horizon to {}, and no window reaches back to them from there. 'freshet status' names the newest.",
                    source.name(),
                    Instant.ofEpochMilli(horizon));
        }
    }
}
