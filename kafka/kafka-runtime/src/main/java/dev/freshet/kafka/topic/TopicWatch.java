package dev.freshet.kafka.topic;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.time.Progress;
import dev.freshet.engine.time.ReleaseRule;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.engine.time.SourceTopics;
import dev.freshet.error.Messages;
import dev.freshet.planner.Plan;
import dev.freshet.planner.SourcePlan;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Polls the end offsets of the source partitions that this instance routes, so that a watermark can move while a
 * partition is idle.
 *
 * <p>A reader is caught up when its next offset, its committed offset or the log's start has reached the end. The next
 * offset alone would not do: it never passes a transaction's marker, and is unknown after a restart. The end includes
 * open transactions, so a batch that is being written holds up every partition that it touches. A user's topic that has
 * been deleted keeps its partitions, which are never caught up, so only its own sources lag.
 */
public final class TopicWatch implements SourceTopics, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TopicWatch.class);

    /** A topic as it was last seen. */
    private record Topic(long id, Map<TopicPartition, EndOffsets> ends, boolean gone) {}

    private final Admin admin;
    private final Deployment deployment;
    private final RuntimeTiming timing;
    private final Map<String, List<SourcePlan>> sources;
    private final Set<String> compacted;
    private final Supplier<Set<String>> unread;
    private final long longestWait;
    private final Map<String, Topic> topics = new ConcurrentHashMap<>();
    private final Map<String, List<SourcePartition>> partitions = new ConcurrentHashMap<>();
    private @Nullable Thread thread;
    private volatile boolean failing;
    private volatile long describedAt = System.nanoTime();
    private long movedAt;

    /**
     * Looks at the topics once.
     *
     * @param unread gives those that wait for a cut
     */
    public TopicWatch(Admin admin, Deployment deployment, Plan plan, Supplier<Set<String>> unread) {
        this.unread = unread;
        this.admin = admin;
        this.deployment = deployment;
        timing = deployment.timing();
        sources = deployment.sourceTopics(plan);
        // Each source that the pipeline makes itself, such as a join, adds a wait of its own.
        longestWait = ReleaseRule.longestQuietPeriod(plan.topicSources())
                * (1
                        + 3
                                * Math.min(
                                        2,
                                        plan.sources().stream()
                                                .filter(SourcePlan::isMadeByTriggers)
                                                .count()));
        describe(timing.longWatchTimeout());
        compacted = CompactedTopics.find(admin, deployment, plan);
        poll(any -> true, timing.longWatchTimeout());
    }

    /**
     * Goes on watching.
     *
     * @param routed tells by its number whether a partition is routed here
     * @param lastRouted the wall time at which any instance last routed an event
     * @param polled is called after each look
     * @param fatal is called if the watch dies
     */
    public void start(IntPredicate routed, LongSupplier lastRouted, Runnable polled, Consumer<Throwable> fatal) {
        thread = new Thread(() -> watch(routed, lastRouted, polled), "freshet-topic-watch");
        thread.setUncaughtExceptionHandler((dead, failure) -> fatal.accept(failure));
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public List<SourcePartition> partitionsOf(SourcePlan source) {
        return requireNonNull(partitions.get(source.name()));
    }

    @Override
    public List<SourcePlan> sourcesOf(String topic) {
        return sources.getOrDefault(topic, List.of());
    }

    @Override
    public boolean isInbox(String topic) {
        return !deployment.userTopics().containsKey(topic);
    }

    /** Whether it is an inbox or a user's topic, and not one between stages. */
    public boolean isSource(String topic) {
        return sources.containsKey(topic);
    }

    @Override
    public boolean isCompacted(String topic) {
        return compacted.contains(topic);
    }

    @Override
    public boolean isGone(SourcePartition partition) {
        return isGone(KafkaTypes.toKafka(partition));
    }

    /** Whether it is a source partition that has been deleted. */
    public boolean isGone(TopicPartition partition) {
        Topic topic = topics.get(partition.topic());
        return topic != null && (topic.gone() || !topic.ends().containsKey(partition));
    }

    @Override
    public long idOf(String topic, boolean fresh) {
        if (fresh) {
            refresh();
        }
        return requireNonNull(topics.get(topic)).id();
    }

    @Override
    public long caughtUpAt(SourcePartition partition, long nextOffset) {
        EndOffsets known = endsOf(partition);
        return known == null ? Progress.NEVER : known.caughtUpAt(nextOffset);
    }

    @Override
    public boolean hasUnread(SourcePartition partition, long nextOffset) {
        EndOffsets known = endsOf(partition);
        return known != null && !isGone(KafkaTypes.toKafka(partition)) && known.endsBeyond(nextOffset);
    }

    @Override
    public long readBelow(SourcePartition partition) {
        EndOffsets known = endsOf(partition);
        return known == null ? 0 : known.committed();
    }

    /** Describes the topics now. If the brokers do not answer soon, what they last said stands. */
    public void refresh() {
        try {
            describe(timing.watchTimeout());
        } catch (KafkaException failure) {
            LOG.debug("Cannot describe the source topics", failure);
        }
    }

    /** Whether the brokers answered when they were last asked. */
    public boolean isAnswered() {
        return !failing;
    }

    private void watch(IntPredicate routed, LongSupplier lastRouted, Runnable polled) {
        while (!Thread.currentThread().isInterrupted()) {
            try {
                // A request about a topic that has just been deleted runs until its time-out.
                Duration timeout = failing ? timing.longWatchTimeout() : timing.watchTimeout();
                if (System.nanoTime() - describedAt > timing.describeInterval().toNanos() || failing) {
                    describe(timeout);
                }
                poll(routed, timeout);
                polled.run();
                failing = false;
            } catch (KafkaException failure) {
                if (!failing && !Thread.currentThread().isInterrupted()) {
                    LOG.warn("Cannot see where the source topics end, so scores wait: {}", Messages.rootCause(failure));
                }
                failing = true;
            }
            // Lookups wait only for a while after the last event, so a quiet deployment can ask less often.
            long lastEvent = Math.max(movedAt, lastRouted.getAsLong());
            boolean busy =
                    !failing && System.currentTimeMillis() - lastEvent < longestWait + SourcePlan.LEAST_QUIET_PERIOD;
            LockSupport.parkNanos((busy ? timing.busyWatchInterval() : timing.idleWatchInterval()).toNanos());
        }
    }

    private void describe(Duration timeout) {
        long askedAt = System.nanoTime();
        Map<String, TopicDescription> found = new HashMap<>();
        admin.describeTopics(sources.keySet(), new DescribeTopicsOptions().timeoutMs((int) timeout.toMillis()))
                .topicNameValues()
                .forEach((name, answer) -> {
                    try {
                        found.put(name, Futures.get(answer));
                    } catch (UnknownTopicOrPartitionException | TopicAuthorizationException gone) {
                        if (isInbox(name) || !topics.containsKey(name)) {
                            throw gone;
                        }
                    }
                });
        update(found, askedAt);
    }

    private synchronized void update(Map<String, TopicDescription> found, long askedAt) {
        // Several threads ask, and an answer may be overtaken by a newer one.
        if (askedAt - describedAt < 0) {
            return;
        }
        describedAt = askedAt;
        Set<String> waiting = unread.get();
        Map<String, List<SourcePartition>> bySource = new HashMap<>();
        sources.forEach((name, readers) -> {
            Topic topic = requireNonNull(topics.compute(
                    name,
                    (any, known) -> found.containsKey(name)
                            ? seen(found.get(name), known)
                            : gone(name, requireNonNull(known))));
            // No source waits for a topic that is not read yet. A new source has only its inbox until then.
            readers.stream()
                    .filter(any -> isInbox(name) || !waiting.contains(name))
                    .forEach(source -> bySource.computeIfAbsent(source.name(), any -> new ArrayList<>())
                            .addAll(topic.ends().keySet().stream()
                                    .map(KafkaTypes::fromKafka)
                                    .toList()));
        });
        partitions.putAll(bySource);
    }

    private static Topic seen(TopicDescription topic, @Nullable Topic known) {
        long id = topic.topicId().getLeastSignificantBits();
        Map<TopicPartition, EndOffsets> earlier =
                known != null && known.id() == id && !known.gone() ? known.ends() : Map.of();
        Map<TopicPartition, EndOffsets> ends = new LinkedHashMap<>();
        for (int number = 0; number < topic.partitions().size(); number++) {
            TopicPartition partition = new TopicPartition(topic.name(), number);
            ends.put(partition, earlier.getOrDefault(partition, new EndOffsets()));
        }
        return new Topic(id, ends, false);
    }

    private static Topic gone(String name, Topic known) {
        if (!known.gone()) {
            LOG.error(
                    "The topic '{}' has been deleted, or may no longer be read. Up to {} records that it was last seen"
                            + " to have are not counted. Its sources lag until it is back, or until the instances are"
                            + " started without it.",
                    name,
                    known.ends().values().stream().mapToLong(EndOffsets::unread).sum());
        }
        return new Topic(known.id(), known.ends(), true);
    }

    private void poll(IntPredicate routed, Duration timeout) {
        long now = System.currentTimeMillis();
        Map<TopicPartition, EndOffsets> ends = new HashMap<>();
        topics.values().stream().filter(topic -> !topic.gone()).forEach(topic -> ends.putAll(topic.ends()));
        ends.forEach((partition, known) -> {
            if (!routed.test(partition.partition())) {
                // Its owner may go back after a truncation, which would leave this offset too high.
                known.passed(0, 0);
            }
        });
        ends.keySet().removeIf(partition -> !routed.test(partition.partition()));
        offsets(ends.keySet(), OffsetSpec.latest(), timeout)
                .forEach((partition, end) ->
                        movedAt = requireNonNull(ends.get(partition)).add(now, end) ? now : movedAt);
        ends.values().removeIf(known -> known.unread() == 0);
        if (!ends.isEmpty()) {
            Map<TopicPartition, Long> starts = offsets(ends.keySet(), OffsetSpec.earliest(), timeout);
            Map<TopicPartition, OffsetAndMetadata> committed = Futures.get(admin.listConsumerGroupOffsets(Map.of(
                            deployment.applicationId(),
                            new ListConsumerGroupOffsetsSpec().topicPartitions(ends.keySet())))
                    .partitionsToOffsetAndMetadata());
            starts.forEach((partition, start) -> {
                OffsetAndMetadata offset = committed.get(partition);
                requireNonNull(ends.get(partition)).passed(start, offset == null ? 0 : offset.offset());
            });
        }
    }

    private @Nullable EndOffsets endsOf(SourcePartition partition) {
        return requireNonNull(topics.get(partition.topic())).ends().get(KafkaTypes.toKafka(partition));
    }

    private Map<TopicPartition, Long> offsets(Set<TopicPartition> of, OffsetSpec which, Duration timeout) {
        Map<TopicPartition, Long> offsets = new HashMap<>();
        Futures.get(admin.listOffsets(
                                of.stream().collect(Collectors.toMap(partition -> partition, partition -> which)),
                                new ListOffsetsOptions().timeoutMs((int) timeout.toMillis()))
                        .all())
                .forEach((partition, info) -> offsets.put(partition, info.offset()));
        return offsets;
    }

    @Override
    public void close() {
        if (thread != null) {
            thread.interrupt();
            try {
                // It may be in the middle of a heartbeat, whose producer closes next.
                thread.join();
            } catch (InterruptedException hurry) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
