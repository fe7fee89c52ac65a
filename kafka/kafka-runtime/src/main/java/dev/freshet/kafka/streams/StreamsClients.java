package dev.freshet.kafka.streams;

import dev.freshet.kafka.topic.TopicWatch;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.streams.processor.internals.DefaultKafkaClientSupplier;

/** The clients of the stream threads. */
final class StreamsClients extends DefaultKafkaClientSupplier {
    private final TaskSetup setup;
    private final TopicWatch topics;
    private final OrphanedTransactions orphans;

    StreamsClients(TaskSetup setup, TopicWatch topics, OrphanedTransactions orphans) {
        this.orphans = orphans;
        this.setup = setup;
        this.topics = topics;
    }

    @Override
    public Consumer<byte[], byte[]> getConsumer(Map<String, Object> settings) {

        return new HoldingConsumer(settings, topics, setup);
    }

    @Override
    public Producer<byte[], byte[]> getProducer(Map<String, Object> settings) {
        return new CommitProducer(orphans.named(settings), topics, setup);
    }
}
