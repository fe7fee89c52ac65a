package dev.freshet.kafka.streams;

import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Deserializer;

/**
 * Gives the source partitions of a backlog a poll each in turn. Kafka's own consumer hands out all that it has fetched
 * of one before the next, so with many partitions weeks of event time lie between them: every lookup would wait in a
 * store, and every row come out of order.
 */
class FairConsumer extends KafkaConsumer<byte[], byte[]> {
    private final Predicate<String> isSource;
    private final int fullPoll;
    private final Set<TopicPartition> served = new HashSet<>();

    /** During a poll, the partitions that this has paused and nobody else has. */
    private final Set<TopicPartition> pausedHere = new HashSet<>();

    FairConsumer(Map<String, Object> settings, Deserializer<byte[]> keys, Predicate<String> isSource) {
        super(settings, keys, new ByteArrayDeserializer());
        this.isSource = isSource;
        fullPoll = Integer.parseInt(String.valueOf(settings.get(ConsumerConfig.MAX_POLL_RECORDS_CONFIG))
                .strip());
    }

    /** Those that are not to be read in the next poll, besides those that have had their turn. */
    protected Set<TopicPartition> held() {
        return Set.of();
    }

    @Override
    public void pause(Collection<TopicPartition> partitions) {
        pausedHere.removeAll(partitions);
        super.pause(partitions);
    }

    @Override
    public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
        pausedHere.addAll(served);
        pausedHere.addAll(held());
        ConsumerRecords<byte[], byte[]> polled =
                pausedHere.isEmpty() ? super.poll(timeout) : pollOthers(served.isEmpty() ? timeout : Duration.ZERO);
        if (!isFull(polled)) {
            served.clear();
        } else {
            polled.partitions().stream()
                    .filter(partition -> isSource.test(partition.topic()))
                    .forEach(served::add);
        }
        return polled;
    }

    /** Whether it has as many records as a poll may. */
    protected final boolean isFull(ConsumerRecords<?, ?> polled) {
        return polled.count() >= fullPoll;
    }

    private ConsumerRecords<byte[], byte[]> pollOthers(Duration timeout) {
        pausedHere.retainAll(assignment());
        pausedHere.removeAll(paused());
        super.pause(pausedHere);
        try {
            return super.poll(timeout);
        } finally {
            pausedHere.retainAll(assignment());
            resume(pausedHere);
            pausedHere.clear();
        }
    }
}
