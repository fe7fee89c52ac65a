package dev.freshet.kafka.progress;

import static dev.freshet.kafka.topic.RuntimeTiming.millis;
import static java.util.Objects.requireNonNull;

import dev.freshet.engine.Engine;
import dev.freshet.engine.progress.LogEntry;
import dev.freshet.engine.progress.ProgressLog;
import dev.freshet.engine.progress.Report;
import dev.freshet.error.Messages;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.Futures;
import dev.freshet.kafka.topic.Producers;
import dev.freshet.kafka.topic.TopicReader;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.InvalidOffsetException;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.RetriableException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads a version's progress log for all of an instance's stages, and writes what no transaction does: heartbeats and
 * checkpoints. The instance that routes partition 0 also deletes the log's start.
 */
public final class ProgressTopic implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ProgressTopic.class);
    private static final int CHECKPOINT_ENTRIES = 2000;

    /** Each poll makes a frontier, so this is the step of an instance that reads up on a backlog. */
    private static final int ENTRIES_AT_ONCE = 50;

    private final Admin admin;
    private final Deployment deployment;
    private final Engine engine;
    private final TopicPartition partition;
    private final ProgressLog log;
    private final KafkaConsumer<byte[], byte[]> consumer;
    private final KafkaProducer<byte[], byte[]> producer;
    private final Thread thread = new Thread(this::follow, "freshet-progress");
    private boolean placed;

    public ProgressTopic(Admin admin, Deployment deployment, Engine engine) {
        this.admin = admin;
        this.deployment = deployment;
        this.engine = engine;
        partition = new TopicPartition(deployment.progress(), 0);
        log = new ProgressLog(engine.progress(), CHECKPOINT_ENTRIES);
        producer = Producers.create(deployment, "progress", Map.of(ProducerConfig.LINGER_MS_CONFIG, 0));
        // A reader that skipped entries silently would release lookups too early.
        consumer = TopicReader.consumer(
                deployment,
                IsolationLevel.READ_COMMITTED,
                Map.of(
                        ConsumerConfig.AUTO_OFFSET_RESET_CONFIG,
                        "none",
                        ConsumerConfig.MAX_POLL_RECORDS_CONFIG,
                        ENTRIES_AT_ONCE,
                        ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG,
                        millis(deployment.timing().progressWait())));
        consumer.assign(List.of(partition));
    }

    /**
     * Begins the log if it is empty, reads what it has, and goes on reading. {@code fatal} is called if that fails for
     * good.
     */
    public void start(Consumer<Throwable> fatal) {
        new FirstEntry(admin, deployment, engine.context().partitions(), producer).writeUnless(() -> end() > 0);
        long end = end();
        long patience = deployment.timing().readerTimeout().toNanos();
        long deadline = System.nanoTime() + patience;
        while (!placed || consumer.position(partition) < end) {
            if (System.nanoTime() > deadline) {
                throw new KafkaException("the rest of the topic '" + partition.topic() + "' did not come");
            }
            long before = log.position();
            read();
            // A log that a stuck partition has kept from being deleted may be of any length.
            deadline = log.position() > before ? System.nanoTime() + patience : deadline;
        }
        thread.setUncaughtExceptionHandler((dead, failure) -> fatal.accept(failure));
        thread.setDaemon(true);
        thread.start();
    }

    private long end() {
        return requireNonNull(consumer.endOffsets(List.of(partition)).get(partition));
    }

    /**
     * Says which of the source partitions that are routed here have been caught up. The next makes up for one that is
     * lost.
     */
    public void heartbeat() {
        List<Report> reports = engine.progress().heartbeat(engine.local()::routes);
        if (!reports.isEmpty()) {
            var unused = send(LogEntry.of(reports));
        }
    }

    /** Appends reports about work that is committed, and waits until Kafka has them. */
    public void append(List<Report> reports) {
        Futures.get(send(LogEntry.of(reports)));
    }

    private Future<RecordMetadata> send(LogEntry entry) {
        return producer.send(recordOf(deployment, entry));
    }

    public static ProducerRecord<byte[], byte[]> recordOf(Deployment deployment, LogEntry entry) {
        return new ProducerRecord<>(deployment.progress(), 0, null, entry.toBytes());
    }

    private void follow() {
        while (!Thread.currentThread().isInterrupted()) {
            try {
                read();
                trim();
            } catch (RetriableException | InterruptException passing) {
                LOG.debug("Cannot read the progress log", passing);
            }
        }
    }

    private void read() {
        try {
            if (!placed) {
                long start = requireNonNull(
                        consumer.beginningOffsets(List.of(partition)).get(partition));
                consumer.seek(partition, start);
                log.startAt(start);
                placed = true;
            }
            ConsumerRecords<byte[], byte[]> entries =
                    consumer.poll(deployment.timing().progressWait());
            if (!entries.isEmpty()) {
                entries.forEach(entry -> log.accept(entry.offset(), entry.value()));
                log.publish();
                engine.local().committed();
            }
        } catch (InvalidOffsetException deleted) {
            placed = false;
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The next of each makes up for one that fails.
    private void trim() {
        OptionalLong deletable = log.deletableBelow();
        if (!engine.local().routes(0)) {
            return;
        }
        log.checkpoint().ifPresent(this::send);
        deletable.ifPresent(offset -> admin.deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(offset)))
                .all()
                .whenComplete((done, failure) -> {
                    if (failure != null) {
                        LOG.warn(
                                "Cannot delete the start of the topic '{}', so it grows and instances start more slowly: {}",
                                partition.topic(),
                                Messages.rootCause(failure));
                    }
                }));
    }

    @Override
    public void close() {
        thread.interrupt();
        try {
            thread.join();
        } catch (InterruptedException hurry) {
            Thread.currentThread().interrupt();
            return;
        }
        consumer.close(CloseOptions.timeout(Duration.ZERO));
        producer.close(Duration.ZERO);
    }
}
