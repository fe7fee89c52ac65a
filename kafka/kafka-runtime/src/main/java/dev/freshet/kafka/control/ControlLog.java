package dev.freshet.kafka.control;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.control.ControlRecord;
import dev.freshet.engine.control.ControlState;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.Futures;
import dev.freshet.kafka.topic.Producers;
import dev.freshet.kafka.topic.TopicReader;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/** Reads and writes a deployment's control topic. It is safe for many threads. */
public final class ControlLog implements AutoCloseable {

    private final Deployment deployment;
    private final TopicPartition partition;
    private final KafkaConsumer<byte[], byte[]> consumer;
    private final ControlState state = new ControlState();
    private volatile long position;

    /** Opens a topic that exists, and reads it. */
    ControlLog(Deployment deployment) {
        this.deployment = deployment;
        partition = new TopicPartition(deployment.control(), 0);
        consumer = TopicReader.consumer(deployment, IsolationLevel.READ_UNCOMMITTED);
        try {
            consumer.assign(List.of(partition));
            catchUp();
        } catch (RuntimeException failure) {
            consumer.close();
            throw failure;
        }
    }

    /** The state that the records read so far give. It changes as more are read. */
    public ControlState state() {
        return state;
    }

    /** The next offset to read. It moves only after {@link #state} has applied the record before it. */
    public long position() {
        return position;
    }

    /** Reads every record that has been written so far. */
    public synchronized void catchUp() {
        long end = requireNonNull(consumer.endOffsets(List.of(partition)).get(partition));
        long deadline = System.nanoTime() + deployment.timing().controlTimeout().toNanos();
        while (position < end) {
            for (ConsumerRecord<byte[], byte[]> record :
                    consumer.poll(deployment.timing().readerPoll())) {
                state.apply(record.offset(), record.timestamp(), ControlJson.fromKafka(record, deployment));
                position = record.offset() + 1;
                deadline =
                        System.nanoTime() + deployment.timing().controlTimeout().toNanos();
            }
            if (System.nanoTime() > deadline) {
                throw new KafkaException("the rest of the topic '" + partition.topic() + "' did not come");
            }
        }
    }

    /** Writes records, and then reads up to the end, so that {@link #state} has them. */
    public void append(ControlRecord... records) {
        try (KafkaProducer<byte[], byte[]> producer =
                Producers.create(deployment, "control-" + UUID.randomUUID(), Map.of())) {

            Stream.of(records)
                    .map(record -> producer.send(ControlJson.toKafka(record, deployment)))
                    .toList()
                    .forEach(Futures::get);
        }
        catchUp();
    }

    @Override
    public synchronized void close() {
        consumer.close();
    }
}
