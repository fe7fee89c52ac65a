package dev.freshet.kafka.backfill;

import dev.freshet.engine.Engine;
import dev.freshet.engine.backfill.Backfills;
import dev.freshet.engine.backfill.PartReader;
import dev.freshet.engine.backfill.Settler;
import dev.freshet.engine.control.Standing;
import dev.freshet.error.Messages;
import dev.freshet.kafka.control.ControlLog;
import dev.freshet.kafka.control.Registration;
import dev.freshet.kafka.progress.ProgressTopic;
import dev.freshet.kafka.topic.RuntimeTiming;
import dev.freshet.kafka.topic.TopicOffsets;
import dev.freshet.kafka.topic.TopicWatch;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads this instance's share of the backfills. On the instance that routes partition 0 it also writes each step that is due. */
public final class BackfillThread implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(BackfillThread.class);

    /** About a fifth of a second's work for two stream threads. */
    private static final int MOST_IN_FLIGHT = 20_000;

    private final Registration registration;
    private final Engine engine;
    private final Backfills backfills;
    private final Supplier<BackfillClients> opening;
    private final RuntimeTiming timing;
    private final Thread thread = new Thread(this::run, "freshet-backfill");
    private @Nullable BackfillClients clients;
    private long settledAt = System.nanoTime();
    private boolean failing;
    private volatile boolean closed;

    /** Starts it. {@code fatal} is called if it dies. */
    public BackfillThread(
            Registration registration,
            Engine engine,
            TopicWatch topics,
            ProgressTopic progress,
            Consumer<Throwable> fatal) {
        this.registration = registration;
        this.engine = engine;
        timing = registration.deployment().timing();
        backfills = new Backfills(engine, MOST_IN_FLIGHT);
        opening = () -> new BackfillClients(registration, topics, progress, backfills);
        thread.setUncaughtExceptionHandler((dead, failure) -> {
            if (!closed) {
                fatal.accept(failure);
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    private void run() {
        try {
            while (!closed) {
                try {
                    settle();
                    read();
                    failing = false;
                } catch (KafkaException failure) {
                    if (!failing && !closed) {
                        LOG.warn("A backfill or a change of revision waits: {}", Messages.rootCause(failure));
                    }
                    failing = true;
                    backfills.failed();
                    release();
                    LockSupport.parkNanos(timing.idleWatchInterval().toNanos());
                }
            }
        } finally {
            release();
        }
    }

    private void settle() {
        Standing standing = engine.control().assignment().standing();
        boolean changed =
                standing.manifests().size() > 1 || !standing.unreadTopics().isEmpty();
        if (changed
                && engine.local().routes(0)
                && System.nanoTime() - settledAt > timing.idleWatchInterval().toNanos()) {
            ControlLog control = registration.control();
            Settler.next(
                            engine,
                            control.state(),
                            new TopicOffsets(registration.admin(), registration.deployment())::instances)
                    .ifPresent(control::append);
            settledAt = System.nanoTime();
        }
    }

    private void read() {
        List<PartReader> readers = backfills.readers();
        if (readers.isEmpty()) {
            release();
            LockSupport.parkNanos(timing.controlInterval().toNanos());
            return;
        }
        clients = clients == null ? opening.get() : clients;
        if (!backfills.hasRoom() || !clients.step(readers)) {
            LockSupport.parkNanos(timing.pollPace().toNanos());
        }
    }

    private void release() {
        if (clients != null) {
            // A client that is closed on an interrupted thread throws.
            var unused = Thread.interrupted();
            clients.close();
            clients = null;
        }
    }

    @Override
    public void close() {
        closed = true;
        thread.interrupt();
        try {
            thread.join();
        } catch (InterruptedException hurry) {
            Thread.currentThread().interrupt();
        }
    }
}
