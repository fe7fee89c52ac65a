package dev.freshet.serving.cluster;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.online.ReadConsistency;
import dev.freshet.kafka.streams.StreamsRuntime;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tracks whether a load balancer should send this instance calls. At first that takes an owner of every partition that
 * has caught up. Later a lost partition changes nothing: every instance lacks it alike, and its keys are UNAVAILABLE
 * wherever they are asked for. It checks on its own thread, since a peer that hangs delays a check.
 */
final class Readiness implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Readiness.class);

    private final StreamsRuntime runtime;
    private final String self;
    private final Peers peers;
    private final Supplier<ClusterStatus> status;
    private final long startedAt = System.currentTimeMillis();
    private final ScheduledExecutorService checks = Executors.newSingleThreadScheduledExecutor();
    private boolean caughtUp;
    private boolean warned;
    private volatile boolean ready;

    @SuppressWarnings("FutureReturnValueIgnored") // It runs until this closes.
    Readiness(StreamsRuntime runtime, String self, Peers peers, Supplier<ClusterStatus> status, Duration interval) {
        this.peers = peers;
        this.runtime = runtime;
        this.self = self;
        this.status = status;
        checks.scheduleWithFixedDelay(runtime.supervised(this::check), 0, interval.toMillis(), TimeUnit.MILLISECONDS);
    }

    boolean isReady() {
        return ready;
    }

    private void check() {
        try {
            warnOfSharedAddress();
            peers.retainMembers();
            if (!caughtUp) {
                long sinceStart = System.currentTimeMillis() - startedAt;
                caughtUp = count(status.get(), copy -> isActive(copy) && requireNonNull(copy.lagMs()) <= sinceStart)
                        == runtime.context().partitions();
                ready = caughtUp;
            } else {
                ready = isOfUse();
            }
        } catch (RuntimeException failure) {
            ready = false;
            LOG.debug("Cannot tell whether this instance is ready", failure);
        }
    }

    /** One that is cut off from Kafka and from most partitions leaves its calls to the others. */
    private boolean isOfUse() {
        int partitions = runtime.context().partitions();
        if (!runtime.kafkaAnswers()) {
            return 2 * served(status.get()) > partitions;
        }
        // An instance that runs a partition has no need to ask the others.
        return IntStream.range(0, partitions)
                        .anyMatch(partition -> runtime.local().keeping(partition) != null)
                || served(status.get()) > 0;
    }

    /** How many partitions have an owner or a recent standby. */
    static long served(ClusterStatus status) {
        return count(
                status, copy -> isActive(copy) || requireNonNull(copy.lagMs()) <= ReadConsistency.USUAL.maxLagMillis());
    }

    private static boolean isActive(ClusterStatus.Copy copy) {
        return copy.role().equals(ClusterStatus.ACTIVE);
    }

    private static long count(ClusterStatus status, Predicate<ClusterStatus.Copy> test) {
        return status.instances().stream()
                .flatMap(member -> member.replicas().stream())
                .filter(copy -> copy.lagMs() != null && test.test(copy))
                .map(ClusterStatus.Copy::partition)
                .distinct()
                .count();
    }

    private void warnOfSharedAddress() {
        if (!warned
                && runtime.membership().members().stream()
                                .filter(member -> member.address().equals(self))
                                .count()
                        > 1) {
            warned = true;
            LOG.warn(
                    "Another instance has the address {} too. Unless it has just been replaced, give each its own with --host or --advertise.",
                    self);
        }
    }

    @Override
    public void close() {
        checks.shutdownNow();
    }
}
