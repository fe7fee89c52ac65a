package dev.freshet.pipeline.kafka;

import static java.util.Objects.requireNonNull;

import dev.freshet.pipeline.error.Messages;
import dev.freshet.pipeline.error.RequestException;
import dev.freshet.pipeline.plan.Plan;
import dev.freshet.pipeline.plan.SourcePlan;
import dev.freshet.pipeline.stage.DeadLetter;
import dev.freshet.pipeline.time.Gate;
import dev.freshet.pipeline.time.Progress;
import dev.freshet.pipeline.time.SourceTopics;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asks the brokers again and again where the source partitions end.
 *
 * <p>A reader is caught up when the greatest of its next offset, its committed offset and the log's start is at the
 * end. The first alone never passes a transaction's marker, and says nothing after a restart. The end includes open
 * transactions, so a batch that is being written holds up every partition that it touches.
 */
public final class TopicWatch implements SourceTopics, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TopicWatch.class);
    private static final Duration BUSY_INTERVAL = Duration.ofMillis(50);
    private static final Duration IDLE_INTERVAL = Duration.ofMillis(500);
    private static final Duration DESCRIBE_INTERVAL = Duration.ofSeconds(5);

    private final Admin admin;
    private final Deployment deployment;
    private final Map<String, List<SourcePlan>> sources;
    private final Consumer<byte[]> deadLetters;
    private final long longestWait;
    private final Map<TopicPartition, EndOffsets> ends = new ConcurrentHashMap<>();
    private final Map<String, Long> ids = new ConcurrentHashMap<>();
    private final Map<String, List<TopicPartition>> partitions = new ConcurrentHashMap<>();
    private final Thread thread = new Thread(this::watch, "freshet-topic-watch");
    private volatile boolean failing;
    private long describedAt;
    private long movedAt;

    /** Starts watching. Records that were deleted unread are reported to {@code deadLetters}. */
    public TopicWatch(Admin admin, Deployment deployment, Plan plan, Consumer<byte[]> deadLetters) {
        this.deadLetters = deadLetters;
        this.admin = admin;
        this.deployment = deployment;
        sources = deployment.sourceTopics(plan);
        // Each source that is fed adds a wait of its own.
        longestWait = Gate.longestWait(plan.inputs())
                * (1
                        + 3
                                * Math.min(
                                        2,
                                        plan.sources().stream()
                                                .filter(SourcePlan::isFed)
                                                .count()));
        describe();
        poll();
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public List<TopicPartition> partitionsOf(SourcePlan source) {
        return requireNonNull(partitions.get(source.name()));
    }

    @Override
    public List<SourcePlan> sourcesOf(String topic) {
        return requireNonNull(sources.get(topic));
    }

    @Override
    public boolean isInbox(String topic) {
        return !deployment.userTopics().containsKey(topic);
    }

    @Override
    public long idOf(String topic, boolean fresh) {
        if (fresh) {
            describe();
        }
        return requireNonNull(ids.get(topic));
    }

    @Override
    public long caughtUpAt(TopicPartition partition, long nextOffset) {
        EndOffsets known = ends.get(partition);
        return known == null ? Progress.NEVER : known.caughtUpAt(nextOffset);
    }

    @Override
    public long readBelow(TopicPartition partition) {
        EndOffsets known = ends.get(partition);
        return known == null ? 0 : known.passed();
    }

    /** Whether the brokers answered when they were last asked. */
    public boolean isAnswered() {
        return !failing;
    }

    private void watch() {
        while (!Thread.currentThread().isInterrupted()) {
            try {
                poll();
                failing = false;
            } catch (KafkaException | RequestException failure) {
                if (!failing && !Thread.currentThread().isInterrupted()) {
                    LOG.warn("Cannot see where the source topics end, so scores wait: {}", Messages.rootCause(failure));
                }
                failing = true;
            }
            // Lookups wait only for a while after the last event, so a quiet deployment can ask less often.
            boolean busy = !failing && System.currentTimeMillis() - movedAt < longestWait + Gate.LEAST_WAIT;
            LockSupport.parkNanos((busy ? BUSY_INTERVAL : IDLE_INTERVAL).toNanos());
        }
    }

    private synchronized void describe() {
        Map<String, List<TopicPartition>> found = new HashMap<>();
        for (TopicDescription topic : Futures.get(
                        admin.describeTopics(sources.keySet()).allTopicNames())
                .values()) {
            long id = topic.topicId().getLeastSignificantBits();
            Long earlier = ids.put(topic.name(), id);
            for (int number = 0; number < topic.partitions().size(); number++) {
                TopicPartition partition = new TopicPartition(topic.name(), number);
                sourcesOf(topic.name())
                        .forEach(source -> found.computeIfAbsent(source.name(), name -> new ArrayList<>())
                                .add(partition));
                if (earlier == null || earlier != id || !ends.containsKey(partition)) {
                    ends.put(partition, new EndOffsets());
                }
            }
        }
        partitions.putAll(found);
        describedAt = System.currentTimeMillis();
    }

    private synchronized void poll() {
        long now = System.currentTimeMillis();
        if (now - describedAt > DESCRIBE_INTERVAL.toMillis()) {
            describe();
        }
        offsets(ends.keySet(), OffsetSpec.latest())
                .forEach((partition, end) -> movedAt = endsOf(partition).add(now, end) ? now : movedAt);
        Set<TopicPartition> behind = ends.keySet().stream()
                .filter(partition -> endsOf(partition).isBehind())
                .collect(Collectors.toSet());
        if (!behind.isEmpty()) {
            // The starts come first: asked for later, they could have passed records that were read in between.
            Map<TopicPartition, Long> starts = offsets(behind, OffsetSpec.earliest());
            Map<TopicPartition, OffsetAndMetadata> committed = Futures.get(
                    admin.listConsumerGroupOffsets(deployment.applicationId()).partitionsToOffsetAndMetadata());
            starts.forEach((partition, start) -> {
                OffsetAndMetadata offset = committed.get(partition);
                long unread = offset == null
                        ? start
                        : Math.max(offset.offset(), endsOf(partition).passed());
                if (unread < start) {
                    reportDeleted(partition, unread, start);
                }
                endsOf(partition).passed(Math.max(start, unread));
            });
        }
    }

    private void reportDeleted(TopicPartition partition, long from, long to) {
        String detail = "offsets " + from + " to " + (to - 1) + " of " + partition
                + " were deleted before they had been counted, so windows may lack their events";
        LOG.error("The {}", detail);
        deadLetters.accept(
                new DeadLetter(sourcesOf(partition.topic()).get(0).name(), DeadLetter.Reason.DELETED, detail, 0)
                        .toJson(System.currentTimeMillis(), out -> DeadLetter.writeOrigin(out, partition, from)));
    }

    private EndOffsets endsOf(TopicPartition partition) {
        return requireNonNull(ends.get(partition));
    }

    private Map<TopicPartition, Long> offsets(Set<TopicPartition> of, OffsetSpec which) {
        Map<TopicPartition, Long> offsets = new HashMap<>();
        Futures.get(admin.listOffsets(of.stream().collect(Collectors.toMap(partition -> partition, partition -> which)))
                        .all())
                .forEach((partition, info) -> offsets.put(partition, info.offset()));
        return offsets;
    }

    @Override
    public void close() {
        thread.interrupt();
    }
}
