package dev.freshet.kafka.index;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.stage.StageContext;
import dev.freshet.error.Messages;
import dev.freshet.kafka.streams.StreamsRuntime;
import dev.freshet.kafka.topic.Futures;
import dev.freshet.kafka.topic.TopicReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Hands the committed records of some of the deployment's topics to an index, on a thread of its own, and gives way to the pipeline. */
public final class TopicFollower implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TopicFollower.class);
    private static final Duration PACE = Duration.ofMillis(250);
    private static final long PROBE_MILLIS = 1000;

    /** While the pipeline is behind, it rests this many times as long as it has worked. */
    private static final int REST = 19;

    private static final long LONGEST_REST = Duration.ofSeconds(2).toNanos();

    /** What takes the records. It is called on one thread. */
    public interface Index {
        /** The positions that it was last given, among others of its own. */
        Map<String, Long> marks();

        /** The wall time to start from in a partition that has no position. */
        long since();

        /** Takes the next records, if any, whole or not at all. */
        void take(List<ConsumerRecord<byte[], byte[]>> records, Map<String, Long> positions);

        /** Hears now and then where the partitions begin. */
        default void beginAt(Map<TopicPartition, Long> starts) {}
    }

    /**
     * How far an index trails its topics.
     *
     * @param lagMs how long ago it last had all that they held; null if it has not since the instance started
     * @param remaining about how many records it has yet to read
     */
    public record Lag(@Nullable Long lagMs, long remaining) {}

    private final StreamsRuntime runtime;
    private final List<String> topics;
    private final Index index;
    private final Thread thread;
    private volatile long caughtUpAt;
    private volatile long remaining;
    private volatile long wantedAt;
    private volatile boolean closed;
    private boolean failing;

    /** Starts it. */
    public TopicFollower(StreamsRuntime runtime, String name, List<String> topics, Index index) {
        this.runtime = runtime;
        this.topics = topics;
        this.index = index;
        thread = new Thread(this::run, "freshet-index-" + name);
        thread.setDaemon(true);
        thread.start();
    }

    public Lag lag() {
        return new Lag(caughtUpAt == 0 ? null : System.currentTimeMillis() - caughtUpAt, remaining);
    }

    /** Waits a while for the index to have all that its topics hold now, and tells whether it has. */
    public boolean awaitCaughtUp(Duration timeout) {
        long now = System.currentTimeMillis() + 1;
        wantedAt = now;
        while (caughtUpAt < now && System.currentTimeMillis() + 1 - now < timeout.toMillis() && !closed) {
            LockSupport.parkNanos(PACE.toNanos() / 10);
        }
        return caughtUpAt >= now;
    }

    /** A failure here must not stop the deciding of payments. The lag shows it. */
    private void run() {
        while (!closed) {
            try (KafkaConsumer<byte[], byte[]> consumer = TopicReader.consumer(
                    runtime.registration().deployment(),
                    IsolationLevel.READ_COMMITTED,
                    Map.of(
                            ConsumerConfig.FETCH_MIN_BYTES_CONFIG,
                            1 << 16,
                            ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG,
                            (int) PACE.toMillis(),
                            ConsumerConfig.MAX_POLL_RECORDS_CONFIG,
                            2000,
                            ConsumerConfig.FETCH_MAX_BYTES_CONFIG,
                            4 << 20))) {
                try {
                    assign(consumer);
                    follow(consumer);
                } finally {
                    // A client that is closed on an interrupted thread throws.
                    var unused = Thread.interrupted();
                    consumer.close(CloseOptions.timeout(Duration.ZERO));
                }
            } catch (RuntimeException failure) {
                if (!closed) {
                    if (!failing) {
                        LOG.warn("The index of {} waits: {}", topics, Messages.printable(Messages.rootCause(failure)));
                    }
                    failing = true;
                    LockSupport.parkNanos(Duration.ofMillis(PROBE_MILLIS).toNanos());
                }
            }
        }
    }

    private void assign(KafkaConsumer<byte[], byte[]> consumer) {
        List<TopicPartition> partitions =
                Futures.get(runtime.registration()
                                .admin()
                                .describeTopics(topics)
                                .allTopicNames())
                        .values()
                        .stream()
                        .flatMap(topic -> topic.partitions().stream()
                                .map(partition -> new TopicPartition(topic.name(), partition.partition())))
                        .toList();
        consumer.assign(partitions);
        Map<String, Long> marks = index.marks();
        // The ends first, so that no record falls between the two.
        Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
        consumer.offsetsForTimes(partitions.stream()
                        .collect(Collectors.toMap(partition -> partition, any -> Math.max(0, index.since()))))
                .forEach((partition, first) -> consumer.seek(
                        partition,
                        marks.getOrDefault(
                                partition.toString(),
                                first == null ? requireNonNull(ends.get(partition)) : first.offset())));
    }

    private void follow(KafkaConsumer<byte[], byte[]> consumer) {
        long probedAt = 0;
        Map<TopicPartition, Long> ends = Map.of();
        while (!closed) {
            if ((System.currentTimeMillis() - probedAt >= PROBE_MILLIS || wantedAt > probedAt)
                    && caughtUpAt >= probedAt) {
                probedAt = System.currentTimeMillis();
                // These ends lie past open transactions too, since committed records can be behind one.
                ends = offsets(consumer, OffsetSpec.latest());
                index.beginAt(offsets(consumer, OffsetSpec.earliest()));
            }
            List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
            consumer.poll(PACE).forEach(records::add);
            long start = System.nanoTime();
            index.take(
                    records,
                    consumer.assignment().stream()
                            .collect(Collectors.toMap(TopicPartition::toString, consumer::position)));
            failing = false;
            remaining = ends.entrySet().stream()
                    .mapToLong(end -> Math.max(0, end.getValue() - consumer.position(end.getKey())))
                    .sum();
            caughtUpAt = remaining == 0 ? probedAt : caughtUpAt;
            StageContext context = runtime.context();
            if (runtime.engine()
                    .progress()
                    .stored()
                    .isBehind(context.now() - context.timing().backlog().toMillis())) {
                LockSupport.parkNanos(Math.min(LONGEST_REST, REST * (System.nanoTime() - start)));
            }
        }
    }

    private Map<TopicPartition, Long> offsets(KafkaConsumer<byte[], byte[]> consumer, OffsetSpec which) {
        return Futures.get(runtime.registration()
                        .admin()
                        .listOffsets(consumer.assignment().stream()
                                .collect(Collectors.toMap(partition -> partition, any -> which)))
                        .all())
                .entrySet()
                .stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, found -> found.getValue().offset()));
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
