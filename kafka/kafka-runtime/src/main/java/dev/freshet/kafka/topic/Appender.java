package dev.freshet.kafka.topic;

import static dev.freshet.kafka.topic.RuntimeTiming.millis;

import dev.freshet.decoding.Event;
import dev.freshet.engine.event.EventTags;
import dev.freshet.engine.event.Partitions;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.engine.time.Token;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.planner.SourcePlan;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Writes events to the inboxes. A call returns once Kafka has acknowledged all of them. */
public final class Appender implements AutoCloseable {

    private final Deployment deployment;
    private final int partitions;
    private final String instance;
    private final KafkaProducer<byte[], byte[]> plain;
    private @Nullable KafkaProducer<byte[], byte[]> transactional;

    /** The {@code instance} id must outlast a crash, so that the next appender aborts a transaction left open. */
    public Appender(Deployment deployment, int partitions, String instance) {
        this.deployment = deployment;
        this.partitions = partitions;
        this.instance = instance;
        transactional = openTransactional();
        plain = Producers.create(deployment, "append", Map.of());
    }

    /** An id for a load, small enough for any JSON reader to take exactly. */
    public static long newLoadId() {
        return ThreadLocalRandom.current().nextLong(1, 1L << 48);
    }

    /** Checks an event, and makes the record for its source's inbox. */
    public ProducerRecord<byte[], byte[]> recordOf(SourcePlan source, byte[] json, EventTags tags, long now) {
        return recordOf(source, source.decoder().decode(json, now), json, tags, now);
    }

    /** The same for an event that has been checked. */
    public ProducerRecord<byte[], byte[]> recordOf(
            SourcePlan source, Event event, byte[] json, EventTags tags, long now) {
        return new ProducerRecord<>(
                deployment.inbox(source),
                Partitions.of(event, partitions),
                now,
                null,
                json,
                KafkaTypes.toKafka(tags.toHeaders()));
    }

    /** Writes records. If it fails, some may have been written. */
    public Token append(List<ProducerRecord<byte[], byte[]>> records) {
        try {
            return send(plain, records);
        } catch (KafkaException failure) {
            throw unacknowledged(deployment, failure);
        }
    }

    /**
     * Writes all of the records or none. A load that sends its events in time order this way leaves the inboxes whole
     * up to some time, however long it pauses and whatever crashes, so no lookup is released too early.
     */
    public synchronized Token appendAtomically(List<ProducerRecord<byte[], byte[]>> records) {
        try {
            transactional = transactional != null ? transactional : openTransactional();
            transactional.beginTransaction();
            Token token = send(transactional, records);
            transactional.commitTransaction();
            return token;
        } catch (KafkaException failure) {
            // The next producer of this id aborts whatever this one has left.
            closeTransactional();
            throw unacknowledged(deployment, failure);
        }
    }

    /** Starts writing a result outside any transaction. The returned task waits until Kafka has acknowledged it. */
    public Runnable publish(String topic, byte @Nullable [] key, byte @Nullable [] value) {
        Future<RecordMetadata> sent = plain.send(new ProducerRecord<>(topic, key, value));
        Runnable acknowledged = () -> Futures.get(sent);
        if (sent.isDone()) {
            acknowledged.run();
        }
        return acknowledged;
    }

    /** Writes reports that do not come from the topology to the dead-letter topic. */
    public void keepDeadLetters(List<byte[]> letters) {
        append(letters.stream()
                .map(letter -> new ProducerRecord<byte[], byte[]>(deployment.deadLetters(), letter))
                .toList());
    }

    private static Token send(KafkaProducer<byte[], byte[]> producer, List<ProducerRecord<byte[], byte[]>> records) {
        List<Future<RecordMetadata>> sent = new ArrayList<>();
        for (ProducerRecord<byte[], byte[]> record : records) {
            Future<RecordMetadata> result = producer.send(record);
            // Without this, each record would wait out the time limit in turn while the brokers are down.
            if (result.isDone()) {
                Futures.get(result);
            }
            sent.add(result);
        }
        Map<SourcePartition, Long> next = new HashMap<>();
        for (Future<RecordMetadata> result : sent) {
            RecordMetadata written = Futures.get(result);

            next.merge(new SourcePartition(written.topic(), written.partition()), written.offset() + 1, Math::max);
        }
        return new Token(next);
    }

    private KafkaProducer<byte[], byte[]> openTransactional() {
        KafkaProducer<byte[], byte[]> producer = Producers.create(
                deployment,
                "load",
                Map.of(
                        ProducerConfig.TRANSACTIONAL_ID_CONFIG,
                        deployment.name() + "-load-" + instance,
                        ProducerConfig.TRANSACTION_TIMEOUT_CONFIG,
                        millis(deployment.timing().deliveryTimeout())));
        try {
            producer.initTransactions();
            return producer;
        } catch (KafkaException failure) {
            producer.close(Duration.ZERO);
            throw failure;
        }
    }

    private synchronized void closeTransactional() {
        if (transactional != null) {
            transactional.close(deployment.timing().loadProducerClose());
            transactional = null;
        }
    }

    static RequestException unacknowledged(Deployment deployment, KafkaException failure) {
        // A producer that gets no answer says that the topic is "not present in metadata", as if it were missing.
        Throwable root = Stream.iterate((Throwable) failure, Objects::nonNull, Throwable::getCause)
                .reduce(failure, (outer, inner) -> inner);
        return RequestException.tryAgain(
                "Kafka did not acknowledge the events, which may or may not have been written: "
                        + (root instanceof TimeoutException
                                ? "the brokers at " + deployment.bootstrapServers() + " did not answer in time"
                                : Messages.rootCause(failure)));
    }

    @Override
    public void close() {
        plain.close(deployment.timing().producerClose());
        closeTransactional();
    }
}
