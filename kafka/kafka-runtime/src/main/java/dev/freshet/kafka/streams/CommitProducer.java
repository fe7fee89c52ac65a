package dev.freshet.kafka.streams;

import dev.freshet.kafka.store.CommitGroup;
import dev.freshet.kafka.store.UnflushedWorkException;
import dev.freshet.kafka.topic.TopicWatch;
import java.lang.reflect.Field;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.internals.ProducerMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The producer of a stream thread, which has the last word on the offsets in a transaction.
 *
 * <p>It refuses to commit past work that a stage has not flushed. Streams flushes a task, sends its offsets and then
 * commits, in that order, whether on schedule, at a revocation or at a close.
 *
 * <p>Kafka's own producer retries for ever to commit an offset of a topic that has been deleted or recreated, which
 * holds up every task of the thread. So this commits an offset of a user's topic only if it has moved and the partition
 * still exists, and drops its metadata of a deleted topic.
 */
final class CommitProducer extends ReportingProducer {
    private final TopicWatch topics;
    private final Supplier<CommitGroup> groups;
    private final ProducerMetadata metadata;
    private final Map<TopicPartition, OffsetAndMetadata> sent = new HashMap<>();
    private final Map<TopicPartition, Long> topicIds = new HashMap<>();
    private @Nullable UnflushedWorkException refusal;

    CommitProducer(Map<String, Object> settings, TopicWatch topics, TaskSetup setup) {
        super(settings, setup);
        groups = setup.groups();
        this.topics = topics;
        try {
            // No public call makes a producer forget a topic.
            Field field = KafkaProducer.class.getDeclaredField("metadata");
            field.setAccessible(true);
            metadata = (ProducerMetadata) field.get(this);
        } catch (ReflectiveOperationException changed) {
            throw new LinkageError("this version of Kafka's client is not the one that Freshet was built for", changed);
        }
    }

    @Override
    public void sendOffsetsToTransaction(Map<TopicPartition, OffsetAndMetadata> offsets, ConsumerGroupMetadata group) {
        requireFlushed(offsets.keySet());
        Map<TopicPartition, OffsetAndMetadata> due = new HashMap<>(offsets);
        due.entrySet().removeIf(next -> isUserTopic(next.getKey()) && !moves(next.getKey(), next.getValue()));
        if (due.keySet().stream().anyMatch(this::isUserTopic)) {
            topics.refresh();
            due.keySet().removeIf(topics::isGone);
        }
        forgetDeletedTopics();
        due.keySet().stream()
                .filter(this::isUserTopic)
                .forEach(partition -> topicIds.putIfAbsent(partition, topics.idOf(partition.topic(), false)));
        super.sendOffsetsToTransaction(due, group);
    }

    /** A refusal is final: at a revocation, Streams closes the tasks that held the work before it stops the thread. */
    private void requireFlushed(Set<TopicPartition> committing) {
        if (refusal != null) {
            throw refusal;
        }
        try {
            groups.get().requireFlushed(committing);
        } catch (UnflushedWorkException unflushed) {
            refusal = unflushed;
            throw unflushed;
        }
    }

    /** The producer would commit under the old topic id, and by asking about a deleted topic could auto-create it. */
    private void forgetDeletedTopics() {
        topicIds.entrySet().removeIf(known -> {
            String topic = known.getKey().topic();
            boolean deleted = topics.isGone(known.getKey()) || topics.idOf(topic, false) != known.getValue();
            if (deleted) {
                metadata.retainTopic(topic, false, Long.MAX_VALUE);
            }
            return deleted;
        });
    }

    private boolean isUserTopic(TopicPartition partition) {
        return !topics.isInbox(partition.topic());
    }

    private boolean moves(TopicPartition partition, OffsetAndMetadata next) {
        // Streams' metadata is left out: it changes when a deleted topic is back, though the offset is of the old one.
        OffsetAndMetadata place = new OffsetAndMetadata(next.offset(), next.leaderEpoch(), "");
        return !place.equals(sent.put(partition, place));
    }

    @Override
    public void abortTransaction() {
        sent.clear();
        super.abortTransaction();
    }
}
