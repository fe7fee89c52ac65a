package dev.freshet.kafka.streams;

import dev.freshet.kafka.store.CommitGroup;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.InvalidOffsetException;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Deserializer;

/** A stream thread's consumer is the one place where that thread passes by without input, so it wakes the stages that have work. */
class WakingConsumer extends KafkaConsumer<byte[], byte[]> {
    private final Supplier<CommitGroup> groups;

    WakingConsumer(Map<String, Object> settings, Deserializer<byte[]> keys, Supplier<CommitGroup> groups) {
        super(settings, keys, new ByteArrayDeserializer());
        this.groups = groups;
    }

    @Override
    public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
        ConsumerRecords<byte[], byte[]> polled = super.poll(timeout);
        Map<TopicPartition, OffsetAndMetadata> woken = new HashMap<>();
        var unused = groups.get().wakeDue(input -> addPosition(input, woken));
        if (woken.isEmpty()) {
            return polled;
        }
        // Streams commits no offset for a task that has never had a record, unless a poll has named one.
        woken.putAll(polled.nextOffsets());
        return new ConsumerRecords<>(
                polled.partitions().stream().collect(Collectors.toMap(partition -> partition, polled::records)), woken);
    }

    private boolean addPosition(TopicPartition input, Map<TopicPartition, OffsetAndMetadata> positions) {
        try {
            positions.put(input, new OffsetAndMetadata(position(input, Duration.ZERO)));
            return true;
        } catch (TimeoutException | InvalidOffsetException | IllegalStateException unknown) {
            // Its last owner's transaction is still open, or it has just been taken away. A later poll settles either.
            return false;
        }
    }
}
