package dev.freshet.serving.calls;

import dev.freshet.engine.control.ControlRecord;
import dev.freshet.engine.control.Version;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.kafka.control.ControlLog;
import dev.freshet.kafka.streams.StreamsRuntime;
import java.time.Instant;
import java.util.Objects;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Each run cuts over if this version has caught up and counts all that the serving one does. It never does once this or a later
 * version has published, so going back is not undone.
 */
final class AutomaticCutOver implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(AutomaticCutOver.class);

    /** After reading the dead letters, it rests this many times as long. */
    private static final int REST = 9;

    private final StreamsRuntime runtime;
    private final ControlLog control;
    private final Runnable requireFit;
    private volatile String obstacle = "";
    private @Nullable Instant caughtUpAt;
    private long restsUntil;

    AutomaticCutOver(StreamsRuntime runtime, Runnable requireFit) {
        this.runtime = runtime;
        this.requireFit = requireFit;
        control = runtime.registration().control();
    }

    /** What last made it wait. */
    String obstacle() {
        return obstacle;
    }

    @Override
    public void run() {
        long own = runtime.registration().versionId();
        long now = System.currentTimeMillis();
        if (now < restsUntil
                || runtime.engine().control().assignment().handovers().stream().anyMatch(turn -> turn.version() >= own)
                || control.state().versions().announced() != null) {
            return;
        }
        try {
            requireFit.run();
            if (!runtime.engine()
                    .progress()
                    .stored()
                    .isBehind(now - runtime.context().timing().backlog().toMillis())) {
                requireSameEvents();
                control.append(new ControlRecord.Announced(own));
            }
        } catch (RequestException | KafkaException notYet) {
            String cause = Messages.printable(Messages.rootCause(notYet));
            if (!cause.equals(obstacle)) {
                obstacle = cause;
                LOG.info("The cut-over waits: {}", cause);
            }
        }
    }

    /** A new version decodes the topics afresh, so a stricter column would take events out of every feature. */
    private void requireSameEvents() {
        Version serving = control.state().versions().publisher();
        if (serving == null) {
            return;
        }
        Instant start = Instant.now();
        caughtUpAt = Objects.requireNonNullElse(caughtUpAt, start);
        var refused = new DeadLetters(runtime).refusedOnlyHere(serving, caughtUpAt);
        if (refused.isPresent()) {
            long now = System.currentTimeMillis();
            restsUntil = now + REST * (now - start.toEpochMilli());
            throw RequestException.badInput(
                    "it refuses events that version " + serving.name() + " counts, such as one of '"
                            + refused.get().path("source").asText() + "' ("
                            + refused.get().path("detail").asText()
                            + "); mend the pipeline or replay its dead letters, or run 'freshet cut-over' to do without them");
        }
    }
}
