package dev.freshet.kafka.control;

import dev.freshet.engine.control.ControlView;
import dev.freshet.engine.control.CutOverLease;
import dev.freshet.engine.control.Erasures;
import dev.freshet.engine.control.TopicAssignment;
import dev.freshet.error.StartupException;
import dev.freshet.kafka.topic.RuntimeTiming;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows the control topic for a running instance: it renews the {@link CutOverLease}, and fixes the offsets of cut-overs and cuts. */
public final class ControlWatch implements ControlView, AutoCloseable {

    private static final Logger LOG = LoggerFactory.getLogger(ControlWatch.class);

    private final Registration registration;
    private final ControlLog log;
    private final RuntimeTiming timing;
    private final Thread thread = new Thread(this::watch, "freshet-control");
    private final CutOverLease lease;
    private volatile boolean stopping;

    /** Starts watching. {@code fatal} is called if this instance must not go on. */
    public ControlWatch(Registration registration, Consumer<Throwable> fatal) {
        this.registration = registration;
        log = registration.control();
        timing = registration.deployment().timing();
        lease = new CutOverLease(log.state().versions(), this::currentAssignment, timing.engine(), System::nanoTime);
        thread.setUncaughtExceptionHandler((dead, failure) -> fatal.accept(failure));
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public TopicAssignment assignment() {
        return lease.latest();
    }

    @Override
    public TopicAssignment confirmedAssignment() {
        while (true) {
            TopicAssignment confirmed = lease.confirmed();
            if (confirmed != null) {
                return confirmed;
            } else if (stopping) {
                throw new org.apache.kafka.common.errors.TimeoutException(
                        "the instance stops, and has not seen the control topic lately");
            }
            LockSupport.parkNanos(timing.leaseRetry().toNanos());
        }
    }

    @Override
    public @Nullable TopicAssignment confirmedAtOnce() {
        return lease.confirmed();
    }

    @Override
    public Erasures erasures() {
        return log.state().erasures();
    }

    /** Makes {@link #confirmedAssignment} throw where it would wait, so that the instance can stop. */
    public void stopWaiting() {
        stopping = true;
    }

    private void watch() {
        while (!Thread.currentThread().isInterrupted()) {
            boolean settled = true;
            try {
                renew();
                settled = !lease.awaitsCutOver();
            } catch (KafkaException failure) {
                LOG.debug("Cannot read the control topic", failure);
            }
            LockSupport.parkNanos((settled ? timing.controlInterval() : timing.cutOverInterval()).toNanos());
        }
    }

    private void renew() {
        long readAt = System.nanoTime();
        log.catchUp();
        lease.renew(readAt, log.position()).ifPresent(announcement -> log.append(registration.cutFor(announcement)));
    }

    private TopicAssignment currentAssignment() {
        TopicAssignment assignment = log.state().assignmentOf(registration.versionId());
        if (assignment == null || !assignment.standing().admits(registration.plan())) {
            throw new StartupException(
                    assignment == null
                            ? "its version has been reset"
                            : "the revisions of its version have moved on without this instance; start it again");
        }
        return assignment;
    }

    @Override
    public void close() {
        thread.interrupt();
    }
}
