package dev.freshet.serving;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.api.Pipeline;
import dev.freshet.broker.TestBroker;
import dev.freshet.client.FreshetClient;
import dev.freshet.formats.RegistrySettings;
import dev.freshet.kafka.streams.RuntimeSettings;
import dev.freshet.kafka.streams.Tuning;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.KafkaSettings;
import dev.freshet.kafka.topic.TopicPolicy;
import dev.freshet.kafka.topic.TopicReader;
import dev.freshet.serving.guard.Protection;
import dev.freshet.serving.settings.InstanceSettings;
import dev.freshet.serving.settings.ServingTiming;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** A deployment of a test's own on the shared broker, with a user's topic and any instances that it starts. */
final class Deployed implements AutoCloseable {
    static final Duration TIMEOUT = Duration.ofSeconds(90);
    static final int PARTITIONS = 2;

    final String name = TestBroker.newName("own");
    final String topic = name + ".theirs";
    final Admin admin = TestBroker.shared().admin();

    private final KafkaProducer<String, byte[]> producer = new KafkaProducer<>(
            Map.of("bootstrap.servers", TestBroker.shared().address()),
            new StringSerializer(),
            new ByteArraySerializer());
    private final List<Instance> started = new ArrayList<>();
    private final Map<Instance, Integer> places = new HashMap<>();
    private final Path folder;
    Protection protection = Protection.LOOPBACK;

    List<String> prompt = List.of();
    Map<String, List<String>> moreTopics = Map.of();
    private int place = -1;

    /** Those of the next version to start. */
    int partitions = PARTITIONS;

    int standbys = 1;

    Deployed(Path folder) {
        this.folder = folder;
        TestBroker.shared().createTopic(topic, PARTITIONS);
    }

    /** Only the first instance is told of the topic. */
    Deployment deployment(String version) {
        return new Deployment(
                TestBroker.shared().address(),
                name,
                started.isEmpty() ? Map.of(topic, List.of("events")) : moreTopics,
                KafkaSettings.NONE,
                version);
    }

    /** Starts an instance with an empty folder, and waits until it is ready. */
    Instance start(Pipeline pipeline, String version, Map<String, Path> models, TopicPolicy policy) {
        return start(pipeline, version, models, policy, null);
    }

    Instance start(
            Pipeline pipeline,
            String version,
            Map<String, Path> models,
            TopicPolicy policy,
            RegistrySettings registry) {
        Instance instance = new Instance(
                new InstanceSettings(
                        pipeline, models, prompt, "127.0.0.1", 0, 0, null, registry, protection, ServingTiming.DEFAULT),
                () -> new RuntimeSettings(
                        deployment(version),
                        folder.resolve(name + "-" + (place < 0 ? started.size() : place)),
                        partitions,
                        new Tuning(1, 32 << 20, standbys, false, false),
                        policy));
        started.add(instance);
        await().atMost(TIMEOUT).until(instance.calls().cluster()::isReady);
        return instance;
    }

    /** Stops an instance, and starts one with another pipeline on its folder. */
    Instance restart(Instance old, Pipeline pipeline, Map<String, Path> models) {
        old.close();
        place = places.getOrDefault(old, started.indexOf(old));
        try {
            Instance next = start(pipeline, old.deployment().version(), models, new TopicPolicy(false, null));
            places.put(next, place);
            return next;
        } finally {
            place = -1;
        }
    }

    void produceTo(String other, String json) throws Exception {
        producer.send(new ProducerRecord<>(other, json.getBytes(UTF_8))).get();
    }

    void produce(int partition, String json) throws Exception {
        produce(partition, json.getBytes(UTF_8));
    }

    void produce(int partition, byte[] value) throws Exception {
        producer.send(new ProducerRecord<>(topic, partition, null, value)).get();
    }

    /** Does what retention does to all that the user's topic holds. */
    void expire() throws Exception {
        admin.deleteRecords(IntStream.range(0, PARTITIONS)
                        .boxed()
                        .collect(Collectors.toMap(
                                number -> new TopicPartition(topic, number),
                                number -> RecordsToDelete.beforeOffset(-1))))
                .all()
                .get();
    }

    List<JsonNode> records(String ofTopic) throws IOException {
        List<byte[]> values = new ArrayList<>();
        try (TopicReader reader = new TopicReader(deployment("1"), name + ofTopic)) {
            reader.forEach(record -> values.add(record.value()));
        }
        List<JsonNode> records = new ArrayList<>();
        for (byte[] value : values) {
            records.add(RunningInstance.JSON.readTree(value));
        }
        return records;
    }

    /** A client that keeps to one instance. */
    static FreshetClient clientOf(Instance instance) {
        return FreshetClient.over(
                Grpc.newChannelBuilder("127.0.0.1:" + instance.grpcPort(), InsecureChannelCredentials.create())
                        .build());
    }

    static RunningInstance.Answer post(Instance instance, String path, String body) throws Exception {
        return RunningInstance.post(instance, path, body.getBytes(UTF_8));
    }

    @Override
    public void close() {
        started.forEach(Instance::close);
        producer.close();
    }
}
