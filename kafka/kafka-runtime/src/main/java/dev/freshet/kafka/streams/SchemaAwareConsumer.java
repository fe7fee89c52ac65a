package dev.freshet.kafka.streams;

import dev.freshet.engine.Engine;
import dev.freshet.engine.control.TopicAssignment;
import dev.freshet.engine.event.SourceRecord;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.kafka.topic.KafkaTypes;
import dev.freshet.kafka.topic.TopicWatch;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * Pauses a user's partition before a record whose schema the registry has yet to give. A processor that waited for it
 * would hold up every task of its thread.
 */
final class SchemaAwareConsumer extends SourceConsumer {
    private final Engine engine;
    private final Set<String> userTopics;
    private final Map<TopicPartition, ConsumerRecord<byte[], byte[]>> held = new HashMap<>();

    SchemaAwareConsumer(Map<String, Object> settings, TopicWatch topics, TaskSetup setup) {
        super(settings, topics, setup);
        engine = setup.engine();
        userTopics = engine.context().plan().topicSources().stream()
                .flatMap(source -> engine.context().topics().partitionsOf(source).stream())
                .map(SourcePartition::topic)
                .filter(topic -> !engine.context().topics().isInbox(topic))
                .collect(Collectors.toSet());
    }

    @Override
    protected Set<TopicPartition> held() {
        held.entrySet().removeIf(waiting -> !assignment().contains(waiting.getKey()) || isReady(waiting.getValue()));
        return held.keySet();
    }

    @Override
    public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
        return upToHeld(super.poll(timeout));
    }

    private ConsumerRecords<byte[], byte[]> upToHeld(ConsumerRecords<byte[], byte[]> polled) {
        Map<TopicPartition, List<ConsumerRecord<byte[], byte[]>>> records = new HashMap<>();
        Map<TopicPartition, OffsetAndMetadata> next = new HashMap<>(polled.nextOffsets());
        for (TopicPartition partition : polled.partitions()) {
            List<ConsumerRecord<byte[], byte[]>> all = polled.records(partition);
            List<ConsumerRecord<byte[], byte[]>> ready = userTopics.contains(partition.topic())
                    ? all.stream().takeWhile(this::isReady).toList()
                    : all;
            if (ready.size() < all.size()) {
                ConsumerRecord<byte[], byte[]> first = all.get(ready.size());
                held.put(partition, first);
                // With the epoch, a truncation is still noticed.
                OffsetAndMetadata place = new OffsetAndMetadata(first.offset(), first.leaderEpoch(), "");
                seek(partition, place);
                next.put(partition, place);
            }
            if (!ready.isEmpty()) {
                records.put(partition, ready);
            }
        }
        return new ConsumerRecords<>(records, next);
    }

    private boolean isReady(ConsumerRecord<byte[], byte[]> record) {
        if (resetIn(record.headers()) != null) {
            return true;
        }
        TopicAssignment assignment = engine.control().assignment();
        SourceRecord original = assignment.isArchive(record.topic())
                ? SourceRecord.read(record.value())
                : new SourceRecord(0, 0, 0, 0, 0, record.key(), record.value(), KafkaTypes.fromKafka(record.headers()));
        return original.isReady(
                engine.context().topics().sourcesOf(record.topic()),
                assignment.originalOf(record.topic()),
                engine.formats());
    }
}
