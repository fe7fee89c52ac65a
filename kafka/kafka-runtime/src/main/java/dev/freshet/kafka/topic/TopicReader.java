package dev.freshet.kafka.topic;

import static dev.freshet.kafka.topic.RuntimeTiming.millis;
import static java.util.Objects.requireNonNull;

import dev.freshet.decoding.Json;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Reads the committed records of one of the deployment's topics, without joining a group. */
public final class TopicReader implements AutoCloseable {

    private final String topic;
    private final RuntimeTiming timing;
    private final KafkaConsumer<byte[], byte[]> consumer;
    private final Map<TopicPartition, Long> ends;
    private long lastRecordAt = System.nanoTime();

    /** A reader at the start of the topic. */
    public TopicReader(Deployment deployment, String topic) {
        timing = deployment.timing();
        this.topic = topic;
        // These ends lie past open transactions too, since committed records can be behind one.
        try (KafkaConsumer<byte[], byte[]> uncommitted = consumer(deployment, IsolationLevel.READ_UNCOMMITTED)) {
            ends = new HashMap<>(uncommitted.endOffsets(uncommitted.partitionsFor(topic).stream()
                    .map(info -> new TopicPartition(topic, info.partition()))
                    .toList()));
        }
        if (ends.isEmpty()) {
            throw new KafkaException("the topic '" + topic + "' does not exist");
        }
        consumer = consumer(deployment, IsolationLevel.READ_COMMITTED);
        consumer.assign(ends.keySet());
    }

    /** Whether it has read all that the topic held when it was opened. It fails if the rest does not come. */
    public boolean atEnd() {
        boolean done = ends.entrySet().stream().allMatch(end -> consumer.position(end.getKey()) >= end.getValue());
        if (!done && System.nanoTime() - lastRecordAt > timing.readerTimeout().toNanos()) {
            throw new KafkaException("the rest of the topic '" + topic + "' did not come in "
                    + timing.readerTimeout().toSeconds() + " s");
        }
        return done;
    }

    /** The values of the next records, after a short wait if there are none. A tombstone comes as JSON that says so. */
    public List<byte[]> poll() {
        return records().stream()
                .filter(record -> record.value() != null || record.key() != null)
                .map(record -> record.value() != null ? record.value() : Json.deletionOf(record.key()))
                .toList();
    }

    /** The next records, after a short wait if there are none. */
    public List<ConsumerRecord<byte[], byte[]>> records() {
        List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
        consumer.poll(timing.readerPoll()).forEach(records::add);
        lastRecordAt = records.isEmpty() ? lastRecordAt : System.nanoTime();
        return records;
    }

    /** Gives out all that the topic held when it was opened, and perhaps more. */
    public void forEach(Consumer<ConsumerRecord<byte[], byte[]>> receiver) {
        while (!atEnd()) {
            records().forEach(receiver);
        }
    }

    /** Those whose first records have been deleted. */
    public Set<Integer> trimmedPartitions() {
        return consumer.beginningOffsets(ends.keySet()).entrySet().stream()
                .filter(start -> start.getValue() > 0)
                .map(start -> start.getKey().partition())
                .collect(Collectors.toSet());
    }

    /** Goes on from about so many records before the end, shared among the partitions. */
    public void seekToLast(int count) {
        consumer.beginningOffsets(ends.keySet())
                .forEach((partition, start) -> consumer.seek(
                        partition,
                        Math.max(
                                start, requireNonNull(ends.get(partition)) - (count + ends.size() - 1) / ends.size())));
    }

    /** Goes on from the first records that are stamped at or after a wall time. */
    public void seekToTime(long time) {
        consumer.offsetsForTimes(ends.keySet().stream()
                        .collect(Collectors.toMap(partition -> partition, any -> Math.max(0, time))))
                .forEach((partition, first) ->
                        consumer.seek(partition, first == null ? requireNonNull(ends.get(partition)) : first.offset()));
    }

    /** Goes on from an offset of the first partition. */
    public void seek(long offset) {
        consumer.seek(new TopicPartition(topic, 0), offset);
    }

    /** Reads no more of a partition. */
    public void skip(int partition) {
        TopicPartition skipped = new TopicPartition(topic, partition);
        ends.remove(skipped);
        consumer.pause(List.of(skipped));
    }

    @Override
    public void close() {
        consumer.close();
    }

    public static KafkaConsumer<byte[], byte[]> consumer(Deployment deployment, IsolationLevel isolation) {
        return consumer(deployment, isolation, Map.of());
    }

    /** A consumer without a group, with some settings over the usual ones. */
    public static KafkaConsumer<byte[], byte[]> consumer(
            Deployment deployment, IsolationLevel isolation, Map<String, Object> more) {
        Map<String, Object> settings =
                deployment.clientSettings("reader-" + UUID.randomUUID(), KafkaSettings.Client.CONSUMER, Map.of());
        settings.put(ConsumerConfig.ISOLATION_LEVEL_CONFIG, isolation.toString());
        settings.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest");
        settings.put(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, false);
        settings.put(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, 5000);
        settings.put(
                ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG,
                millis(deployment.timing().fetchWait()));
        settings.put(
                ConsumerConfig.DEFAULT_API_TIMEOUT_MS_CONFIG,
                millis(deployment.timing().consumerTimeout()));
        settings.putAll(more);
        return new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    }
}
