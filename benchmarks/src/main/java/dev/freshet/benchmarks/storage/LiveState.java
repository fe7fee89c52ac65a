package dev.freshet.benchmarks.storage;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.freshet.benchmarks.Broker;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/** The records that a deployment's stores hold, as its changelogs tell. */
final class LiveState implements AutoCloseable {
    private final KafkaConsumer<byte[], byte[]> consumer;
    private final Map<List<Object>, Integer> sizes = new HashMap<>();

    LiveState(Broker broker, String name) {
        consumer = broker.consumer(changelogsOf(name));
    }

    static List<String> changelogsOf(String name) {
        return Stream.of("admit", "keep", "score")
                .map(stage -> name + "-" + stage + "-changelog")
                .toList();
    }

    /** The bytes of their keys and values, before compression, once the sweep has stopped removing any. */
    long settledBytes() {
        long before;
        long bytes = bytes();
        do {
            before = bytes;
            Uninterruptibles.sleepUninterruptibly(4, TimeUnit.SECONDS);
            bytes = bytes();
        } while (Math.abs(bytes - before) > 1000);
        return bytes;
    }

    private long bytes() {
        Map<TopicPartition, Long> ends = consumer.endOffsets(consumer.assignment());
        while (ends.entrySet().stream().anyMatch(end -> consumer.position(end.getKey()) < end.getValue())) {
            for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofMillis(200))) {
                sizes.put(
                        List.of(record.topic(), record.partition(), ByteBuffer.wrap(record.key())),
                        record.value() == null ? 0 : record.key().length + record.value().length);
            }
        }
        return sizes.values().stream().mapToLong(size -> size).sum();
    }

    @Override
    public void close() {
        consumer.close();
    }
}
