package dev.freshet.kafka.control;

import dev.freshet.error.StartupException;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.Futures;
import dev.freshet.kafka.topic.TopicReader;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows a topic of one partition from its start, so that every instance applies its records in one order, as they are written. */
public final class SharedLog implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SharedLog.class);
    private static final Duration LONG_POLL = Duration.ofMillis(500);

    private final Admin admin;
    private final Duration patience;
    private final TopicPartition partition;
    private final KafkaConsumer<byte[], byte[]> consumer;
    private final Thread thread = new Thread(this::follow, "freshet-policies");
    private final Consumer<List<ConsumerRecord<byte[], byte[]>>> reader;
    private final CompletableFuture<Throwable> failure = new CompletableFuture<>();
    private long position;
    private volatile boolean closed;

    /** Starts to hand the records to a reader, on a thread of its own. */
    public SharedLog(
            Deployment deployment, Admin admin, String topic, Consumer<List<ConsumerRecord<byte[], byte[]>>> reader) {
        this.admin = admin;
        this.reader = reader;
        patience = deployment.timing().controlTimeout();
        partition = new TopicPartition(topic, 0);
        consumer = TopicReader.consumer(
                deployment,
                IsolationLevel.READ_UNCOMMITTED,
                Map.of(
                        ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG,
                        (int) LONG_POLL.toMillis(),
                        ConsumerConfig.FETCH_MIN_BYTES_CONFIG,
                        1));
        consumer.assign(List.of(partition));
        thread.setDaemon(true);
        thread.setUncaughtExceptionHandler((dead, cause) -> failure.complete(cause));
        thread.start();
    }

    private void follow() {
        try (consumer) {
            while (!closed) {
                List<ConsumerRecord<byte[], byte[]>> records;
                try {
                    records = consumer.poll(LONG_POLL).records(partition);
                } catch (KafkaException passing) {
                    LOG.debug("Cannot read the topic '{}'", partition.topic(), passing);
                    LockSupport.parkNanos(closed ? 0 : LONG_POLL.toNanos());
                    continue;
                }
                if (!records.isEmpty()) {
                    reader.accept(records);
                    reach(records.get(records.size() - 1).offset() + 1);
                }
            }
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }

    private synchronized void reach(long next) {
        position = next;
        notifyAll();
    }

    /** Completes with the cause if the reader fails. */
    public CompletableFuture<Throwable> failure() {
        return failure;
    }

    /** Returns once the reader has had every record that has been written so far. */
    public void catchUp() {
        awaitPosition(Futures.get(admin.listOffsets(Map.of(partition, OffsetSpec.latest()))
                        .partitionResult(partition))
                .offset());
    }

    /** Returns once the reader has had the records below an offset. It gives up only if none comes for long. */
    public synchronized void awaitPosition(long end) {
        long deadline = System.nanoTime() + patience.toNanos();
        for (long seen = position; position < end; seen = position) {
            if (failure.getNow(null) instanceof StartupException unreadable) {
                throw unreadable;
            } else if (closed || System.nanoTime() > deadline) {
                throw new TimeoutException("the rest of the topic '" + partition.topic() + "' did not come");
            }
            try {
                wait(LONG_POLL.toMillis());
            } catch (InterruptedException stopping) {
                throw new InterruptException(stopping);
            }
            deadline = position > seen ? System.nanoTime() + patience.toNanos() : deadline;
        }
    }

    @Override
    public void close() {
        closed = true;
        consumer.wakeup();
    }
}
