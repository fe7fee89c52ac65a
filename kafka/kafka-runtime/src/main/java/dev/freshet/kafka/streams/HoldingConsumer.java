package dev.freshet.kafka.streams;

import dev.freshet.engine.Engine;
import dev.freshet.engine.control.TopicAssignment;
import dev.freshet.engine.event.SourceRecord;
import dev.freshet.engine.route.CutOverBarrier;
import dev.freshet.kafka.topic.KafkaTypes;
import dev.freshet.kafka.topic.TopicWatch;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * Pauses a source partition before a record that route must not take yet: the registry has yet to give its schema, the lease has run
 * out, or it lies beyond the {@link CutOverBarrier}. A processor that waited would hold up every task of its thread.
 */
final class HoldingConsumer extends SourceConsumer {
    private final Engine engine;
    private final Set<String> userTopics;
    private final CutOverBarrier barrier;
    private final Map<TopicPartition, ConsumerRecord<byte[], byte[]>> held = new HashMap<>();

    HoldingConsumer(Map<String, Object> settings, TopicWatch topics, TaskSetup setup) {
        super(settings, topics, setup);
        engine = setup.engine();
        barrier = new CutOverBarrier(engine.context(), engine.progress());
        userTopics = setup.deployment().userTopics().keySet();
    }

    @Override
    protected Set<TopicPartition> held() {
        held.entrySet()
                .removeIf(waiting -> !assignment().contains(waiting.getKey())
                        || readyIn(waiting.getKey()).test(waiting.getValue()));
        return held.keySet();
    }

    @Override
    public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
        ConsumerRecords<byte[], byte[]> polled = super.poll(timeout);
        TopicAssignment assignment = engine.control().confirmedAtOnce();
        return polled.isEmpty() || (assignment != null && !engine.formats().mayWait() && barrier.isOpen(assignment))
                ? polled
                : upToHeld(polled);
    }

    private ConsumerRecords<byte[], byte[]> upToHeld(ConsumerRecords<byte[], byte[]> polled) {
        Map<TopicPartition, List<ConsumerRecord<byte[], byte[]>>> records = new HashMap<>();
        Map<TopicPartition, OffsetAndMetadata> next = new HashMap<>(polled.nextOffsets());
        for (TopicPartition partition : polled.partitions()) {
            List<ConsumerRecord<byte[], byte[]>> all = polled.records(partition);
            List<ConsumerRecord<byte[], byte[]>> ready =
                    engine.context().topics().sourcesOf(partition.topic()).isEmpty()
                            ? all
                            : all.stream().takeWhile(readyIn(partition)).toList();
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

    private Predicate<ConsumerRecord<byte[], byte[]>> readyIn(TopicPartition partition) {
        TopicAssignment assignment = engine.control().confirmedAtOnce();
        long heldFrom = assignment == null
                ? 0
                : barrier.isOpen(assignment)
                        ? Long.MAX_VALUE
                        : barrier.holdsFrom(assignment, KafkaTypes.fromKafka(partition));
        boolean mayWait = engine.formats().mayWait() && userTopics.contains(partition.topic());
        return record ->
                resetIn(record.headers()) != null || (record.offset() < heldFrom && (!mayWait || hasSchema(record)));
    }

    private boolean hasSchema(ConsumerRecord<byte[], byte[]> record) {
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
