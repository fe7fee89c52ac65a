package dev.freshet.benchmarks;

import dev.freshet.engine.time.SourcePartition;
import dev.freshet.engine.time.Token;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * A Kafka broker in a process of its own, and the input topics on it. Closing deletes its data and the contestants'.
 */
public final class Broker implements AutoCloseable {
    public static final int PARTITIONS = 4;

    private final int partitions;
    private final Scratch scratch = new Scratch();
    private final Child process = Child.freshet(
            Child.THIS_CHECKOUT, Child.JVM, List.of("broker", "--port=0", "--data-dir=" + folderOf("broker")));
    private final String address = process.await("Kafka is at (.*)");
    private final Admin admin = Admin.create(Map.of("bootstrap.servers", address));

    /** The contestant that is fed. */
    public interface Reader {
        /** Returns once it has dealt with these events. */
        void await(Token written) throws Exception;
    }

    public Broker() throws IOException {
        this(PARTITIONS);
    }

    /** One whose input topics and contestants have so many partitions. */
    public Broker(int partitions) throws IOException {
        this.partitions = partitions;
    }

    public int partitions() {
        return partitions;
    }

    /** The bytes that each partition's log holds, those of Kafka's own topics included. */
    public Map<TopicPartition, Long> logSizes() throws ExecutionException, InterruptedException {
        Map<TopicPartition, Long> sizes = new HashMap<>();
        admin
                .describeLogDirs(admin.describeCluster().nodes().get().stream()
                        .map(Node::id)
                        .toList())
                .allDescriptions()
                .get()
                .values()
                .stream()
                .flatMap(folders -> folders.values().stream())
                .forEach(folder -> folder.replicaInfos().forEach((partition, log) -> sizes.put(partition, log.size())));
        return sizes;
    }

    public String address() {
        return address;
    }

    public Admin admin() {
        return admin;
    }

    public Path folderOf(String name) {
        return scratch.resolve(name);
    }

    /** The topic that the contestant of this name reads. */
    public static String inputOf(String name) {
        return name + "-input";
    }

    public void create(String topic) throws ExecutionException, InterruptedException {
        admin.createTopics(List.of(new NewTopic(topic, partitions, (short) 1)))
                .all()
                .get();
    }

    /**
     * Feeds a contestant numbered events without keys, and returns how many it gets through in a second. They are
     * written in one transaction and timed from its commit, so the producer takes no time from the contestant.
     */
    public double feed(String name, int from, int to, IntFunction<byte[]> events, Reader reader) throws Exception {
        try (KafkaProducer<byte[], byte[]> producer = producer(Map.of(
                "transactional.id",
                name + "-feed",
                "transaction.timeout.ms",
                600_000,
                "compression.type",
                "lz4",
                "batch.size",
                1 << 17,
                "linger.ms",
                50))) {
            producer.initTransactions();
            producer.beginTransaction();
            Map<Integer, Future<RecordMetadata>> last = new HashMap<>();
            for (int number = from; number < to; number++) {
                int partition = number % partitions;
                last.put(
                        partition,
                        producer.send(new ProducerRecord<>(inputOf(name), partition, null, events.apply(number))));
            }
            Map<SourcePartition, Long> nextOffsets = new HashMap<>();
            for (Map.Entry<Integer, Future<RecordMetadata>> sent : last.entrySet()) {
                nextOffsets.put(
                        new SourcePartition(inputOf(name), sent.getKey()),
                        sent.getValue().get().offset() + 1);
            }
            long start = System.nanoTime();
            producer.commitTransaction();
            reader.await(new Token(nextOffsets));
            return (to - from) * 1e9 / (double) (System.nanoTime() - start);
        }
    }

    /** A producer with Kafka's defaults, but for the given settings. */
    public KafkaProducer<byte[], byte[]> producer(Map<String, Object> settings) {
        Map<String, Object> all = new HashMap<>(settings);
        all.put("bootstrap.servers", address);
        return new KafkaProducer<>(all, new ByteArraySerializer(), new ByteArraySerializer());
    }

    /** A consumer of the committed records of some topics, from their start. */
    public KafkaConsumer<byte[], byte[]> consumer(List<String> topics) {
        KafkaConsumer<byte[], byte[]> consumer = new KafkaConsumer<>(
                Map.of(
                        "bootstrap.servers",
                        address,
                        "isolation.level",
                        "read_committed",
                        "auto.offset.reset",
                        "earliest"),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer());
        consumer.assign(topics.stream()
                .flatMap(topic -> IntStream.range(0, partitions).mapToObj(number -> new TopicPartition(topic, number)))
                .toList());
        return consumer;
    }

    @Override
    public void close() throws IOException {
        admin.close();
        process.close();
        scratch.close();
    }
}
