package dev.freshet.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.broker.TestBroker;
import dev.freshet.engine.control.Offsets;
import dev.freshet.engine.decision.Models;
import dev.freshet.engine.progress.LogEntry;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.engine.time.Token;
import dev.freshet.error.StartupException;
import dev.freshet.kafka.progress.ProgressTopic;
import dev.freshet.kafka.streams.RuntimeSettings;
import dev.freshet.kafka.streams.StreamsRuntime;
import dev.freshet.kafka.streams.Tuning;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.KafkaTypes;
import dev.freshet.kafka.topic.Producers;
import dev.freshet.kafka.topic.TopicOffsets;
import dev.freshet.kafka.topic.TopicPolicy;
import dev.freshet.kafka.topic.TopicReader;
import dev.freshet.planner.Plan;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The topology on a real broker and RocksDB, fed through users' topics. */
@ExtendWith(TestBroker.Shared.class)
class TopologyTest {
    private static final Plan PLAN = Plan.of(new Shop());
    private static final List<String> SOURCES = List.of("payments", "refunds", "profiles");
    private static final TopicPolicy SCORE_ALL = new TopicPolicy(true, null);

    @TempDir
    static Path folder;

    private final TestBroker broker = TestBroker.shared();
    private final Admin admin = broker.admin();

    private final String name = TestBroker.newName("shop");
    private final Deployment deployment = new Deployment(
            broker.address(), name, SOURCES.stream().collect(Collectors.toMap(this::topicOf, source -> source)));

    @BeforeEach
    void createTopics() {
        SOURCES.forEach(source -> broker.createTopic(topicOf(source), ShopHistory.PARTITIONS));
        // A producer whose first batch finds no leader yet, and whose second does, is stuck out of sequence.
        await().ignoreExceptions().until(() -> !ends().isEmpty());
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void equalsTheOracleWithPartitionsDaysApart(long seed) throws Exception {
        ShopHistory history = new ShopHistory(seed, 2500, 30);
        // One partition is read a record at a time while the others race to the end, since its records are huge.
        String padding = ",\"unknown\":\"" + "x".repeat(40_000) + "\"}";
        try (KafkaProducer<String, String> producer = producer(Map.of())) {
            for (ShopHistory.Delivery delivery : history.deliveries) {
                String json = delivery.fact().json();
                send(
                        producer,
                        delivery.fact().source(),
                        delivery.partition(),
                        delivery.partition() == seed % 2 ? json.replaceFirst("}$", padding) : json);
            }
        }
        try (StreamsRuntime runtime = start(PLAN, "state")) {
            history.checkScores(awaitScores(runtime));
            history.checkReads(readerOf(runtime));
            assertThatThrownBy(() -> readerOf(runtime)
                            .read(
                                    readerOf(runtime).online.planFor("shop"),
                                    "{\"card\":1}".getBytes(UTF_8),
                                    ShopHistory.START))
                    .hasMessageContaining("no longer kept");
        }
        assertThat(readAll(deployment.deadLetters())).isEmpty();
    }

    @Test
    @Tag("long")
    void countsNothingTwiceWithoutItsOffsetsOrItsLocalState() throws Exception {
        ShopHistory history = new ShopHistory(4, 500, 6);
        try (KafkaProducer<String, String> producer = producer(Map.of())) {
            history.deliveries.forEach(delivery -> send(
                    producer,
                    delivery.fact().source(),
                    delivery.partition(),
                    delivery.fact().json()));
        }
        try (StreamsRuntime runtime = start(PLAN, "state")) {
            history.checkScores(awaitScores(runtime));
        }
        await().atMost(Duration.ofSeconds(30))
                .ignoreExceptions()
                .until(() -> admin.deleteConsumerGroups(List.of(name)).all().get() == null);

        try (KafkaProducer<String, String> producer = producer(Map.of())) {
            for (int partition = 0; partition < ShopHistory.PARTITIONS; partition++) {
                send(
                        producer,
                        "refunds",
                        partition,
                        history.add("refunds", history.end + 1).json());
            }
        }
        try (StreamsRuntime runtime = start(PLAN, "elsewhere")) {
            history.checkScores(awaitScores(runtime));
            history.checkReads(readerOf(runtime));
        }
    }

    @Test
    @Tag("long")
    void abortedRecordsNeitherCountNorHoldUpScores() throws Exception {
        ShopHistory history = new ShopHistory(5, 0, 1);
        try (StreamsRuntime runtime = start(PLAN, "state");
                KafkaProducer<String, String> producer = producer(Map.of("transactional.id", name + "-user"))) {
            producer.initTransactions();
            producer.beginTransaction();
            send(producer, "payments", 0, new ShopHistory.Fact("payments", -5000, history.end, 1, "m1", 1L).json());
            producer.flush();
            producer.abortTransaction();
            producer.beginTransaction();
            send(producer, "payments", 1, history.add("payments", history.end).json());
            producer.flush();
            producer.commitTransaction();

            await().atMost(Duration.ofSeconds(40))
                    .until(() ->
                            !readAll(deployment.scores(PLAN.scorer("shop"))).isEmpty());
            history.checkScores(readAll(deployment.scores(PLAN.scorer("shop"))));
            history.checkReads(readerOf(runtime));
        }
    }

    @Test
    @Tag("long")
    void readsAPartitionThatAUserAdds() throws Exception {
        ShopHistory history = new ShopHistory(6, 0, 1);
        try (StreamsRuntime runtime = start(PLAN, "state")) {
            long now = System.currentTimeMillis();
            await().atMost(Duration.ofSeconds(40))
                    .until(() -> IntStream.range(0, 3)
                            .mapToObj(runtime.local()::keeping)
                            .allMatch(owned -> owned != null
                                    && Collections.min(owned.coverage().caughtUpAt()) >= now));
            admin.createPartitions(Map.of(topicOf("payments"), NewPartitions.increaseTo(6)))
                    .all()
                    .get();
            try (KafkaProducer<String, String> producer = producer(Map.of())) {
                send(
                        producer,
                        "payments",
                        5,
                        history.add("payments", history.end).json());
            }

            await().atMost(Duration.ofSeconds(60))
                    .until(() ->
                            !readAll(deployment.scores(PLAN.scorer("shop"))).isEmpty());
            history.checkScores(readAll(deployment.scores(PLAN.scorer("shop"))));
        }
    }

    @Test
    @Tag("long")
    void reportsRecordsThatWereDeletedBeforeItReadThem() throws Exception {
        ShopHistory history = new ShopHistory(7, 0, 1);
        try (KafkaProducer<String, String> producer = producer(Map.of())) {
            send(producer, "payments", 0, history.add("payments", history.end).json());
            producer.flush();
            try (StreamsRuntime runtime = start(PLAN, "state")) {
                history.checkScores(awaitScores(runtime));
            }
            IntStream.range(0, 3)
                    .forEach(i -> send(
                            producer,
                            "payments",
                            0,
                            history.add("payments", history.end).json()));
        }
        admin.deleteRecords(Map.of(new TopicPartition(topicOf("payments"), 0), RecordsToDelete.beforeOffset(3)))
                .all()
                .get();

        try (StreamsRuntime runtime = start(PLAN, "state")) {
            assertThat(awaitScores(runtime)).hasSize(2);
        }
        assertThat(readAll(deployment.deadLetters())).singleElement().asString().contains("DELETED", "offsets 1 to 2");
    }

    @Test
    @Tag("long")
    void anIdleDeploymentWritesOnlyHeartbeatsAndGoesOnFromATrimmedProgressLog() throws Exception {
        ShopHistory history = new ShopHistory(11, 0, 1);

        try (KafkaProducer<String, String> producer = producer(Map.of());
                KafkaProducer<byte[], byte[]> filler = Producers.create(deployment, "filler", Map.of())) {
            send(producer, "payments", 0, history.add("payments", history.end).json());
            producer.flush();
            try (StreamsRuntime runtime = start(PLAN, "state")) {
                history.checkScores(awaitScores(runtime));
                TopicOffsets offsets = new TopicOffsets(admin, deployment);
                Set<String> own = deployment.streamsTopics().collect(Collectors.toSet());
                await().atMost(Duration.ofSeconds(40)).untilAsserted(() -> {
                    Map<String, Offsets> before = offsets.ends(own);
                    long later = System.currentTimeMillis() + 1500;
                    await().until(() -> Collections.min(
                                    runtime.local().keeping(0).coverage().caughtUpAt())
                            > later);
                    assertThat(offsets.ends(own)).isEqualTo(before);
                });
                IntStream.range(0, 2000).forEach(entry -> {
                    var unused = filler.send(ProgressTopic.recordOf(deployment, LogEntry.of(List.of())));
                });
                await().atMost(Duration.ofSeconds(40))
                        .until(() -> offsets.starts(Set.of(deployment.progress()))
                                        .get(deployment.progress())
                                        .byPartition()
                                        .get(0)
                                > 0);
            }
            send(
                    producer,
                    "payments",
                    1,
                    history.add("payments", history.end + 1).json());
        }
        try (StreamsRuntime runtime = start(PLAN, "state")) {
            history.checkScores(awaitScores(runtime));
        }
    }

    @Test
    void refusesStateThatItWouldMisread() {
        start(PLAN, "state").close();
        Plan changed = Plan.of(define -> {
            define.source("payments", KnownFaultsTest.Order.class).at(KnownFaultsTest.Order::at);
        });

        assertThatThrownBy(() -> start(changed, "state"))
                .isInstanceOf(StartupException.class)
                .hasMessageContainingAll("does not fit the state", "payments");
        assertThatThrownBy(() -> StreamsRuntime.start(
                        PLAN,
                        Shop.models(PLAN),
                        new RuntimeSettings(deployment, folder.resolve(name), 5, Tuning.withThreads(1))))
                .hasMessageContaining("has 3 partitions, which cannot change to 5");
    }

    @Test
    void refusesANewerFormat() throws Exception {
        start(PLAN, "state").close();
        try (KafkaProducer<String, String> producer = producer(Map.of())) {
            producer.send(new ProducerRecord<>(deployment.control(), "any", "{\"format\": 2, \"unknown\": []}"))
                    .get();
        }
        assertThatThrownBy(() -> start(PLAN, "state"))
                .isInstanceOf(StartupException.class)
                .hasMessageContaining("stored in format version 2, but this build of Freshet reads up to version 1");
    }

    @Test
    void refusesOwnTopicsWhosePartitionsHaveChanged() throws Exception {
        start(PLAN, "state").close();
        String inbox = deployment.inbox(PLAN.source("payments"));
        admin.createPartitions(Map.of(inbox, NewPartitions.increaseTo(4))).all().get();
        await().until(() -> admin.describeTopics(List.of(inbox))
                        .allTopicNames()
                        .get()
                        .get(inbox)
                        .partitions()
                        .size()
                == 4);

        assertThatThrownBy(() -> start(PLAN, "state"))
                .hasMessageContainingAll(inbox, "has 4 partitions", "only to your own topics");
    }

    @Test
    @Tag("long")
    void aDeadThreadIsReplacedWithStoresOnTheHeap() throws Exception {
        ShopHistory history = new ShopHistory(9, 300, 8);
        try (KafkaProducer<String, String> producer = producer(Map.of())) {
            history.deliveries.forEach(delivery -> send(
                    producer,
                    delivery.fact().source(),
                    delivery.partition(),
                    delivery.fact().json()));
        }
        AtomicInteger batches = new AtomicInteger();
        Models failingOnce = Shop.models(PLAN, () -> {
            if (batches.incrementAndGet() == 1) {
                throw new IllegalStateException("a fault that the test has planted");
            }
        });
        try (StreamsRuntime runtime = StreamsRuntime.start(
                PLAN,
                failingOnce,
                new RuntimeSettings(
                        deployment,
                        folder.resolve(name),
                        3,
                        new Tuning(1, Tuning.DEFAULT_MEMORY, 1, true, false),
                        SCORE_ALL))) {
            history.checkScores(awaitScores(runtime));
            history.checkReads(readerOf(runtime));
            assertThat(runtime.failure()).isNotDone();
        }
    }

    @Test
    @Tag("long")
    void atLeastOnceRepeatsScoresAfterAFailureButCountsEachEventOnce() throws Exception {
        ShopHistory history = new ShopHistory(10, 4000, 8);
        try (KafkaProducer<String, String> producer = producer(Map.of())) {
            history.deliveries.forEach(delivery -> send(
                    producer,
                    delivery.fact().source(),
                    delivery.partition(),
                    delivery.fact().json()));
        }
        AtomicInteger batches = new AtomicInteger();
        Models failingOnce = Shop.models(PLAN, () -> {
            if (batches.incrementAndGet() == 2) {
                throw new IllegalStateException("a fault that the test has planted");
            }
        });

        try (StreamsRuntime runtime = StreamsRuntime.start(
                PLAN,
                failingOnce,
                new RuntimeSettings(
                        deployment,
                        folder.resolve(name),
                        1,
                        new Tuning(1, Tuning.DEFAULT_MEMORY, 1, false, true),
                        SCORE_ALL))) {
            // A repeat is the same in every field.
            history.checkScores(awaitScores(runtime).stream().distinct().toList());
            history.checkReads(readerOf(runtime));
            assertThat(admin.describeProducers(List.of(new TopicPartition(deployment.scores(PLAN.scorer("shop")), 0)))
                            .all()
                            .get()
                            .values())
                    .flatMap(partition -> partition.activeProducers())
                    .as("writers of scores")
                    .isNotEmpty()
                    .allMatch(writer -> writer.coordinatorEpoch().isEmpty(), "outside transactions");
        }
    }

    private StreamsRuntime start(Plan plan, String state) {
        return StreamsRuntime.start(
                plan,
                Shop.models(plan),
                new RuntimeSettings(deployment, folder.resolve(name + state), 3, Tuning.withThreads(2), SCORE_ALL));
    }

    private static LocalReader readerOf(StreamsRuntime runtime) {
        return new LocalReader(runtime.context(), runtime.local());
    }

    private Map<SourcePartition, Long> ends() throws Exception {
        Map<TopicPartition, OffsetSpec> partitions = new HashMap<>();
        SOURCES.forEach(source -> IntStream.range(0, ShopHistory.PARTITIONS)
                .forEach(number -> partitions.put(new TopicPartition(topicOf(source), number), OffsetSpec.latest())));
        Map<SourcePartition, Long> ends = new HashMap<>();
        admin.listOffsets(partitions)
                .all()
                .get()
                .forEach((partition, end) -> ends.put(KafkaTypes.fromKafka(partition), end.offset()));
        return ends;
    }

    private List<JsonNode> awaitScores(StreamsRuntime runtime) throws Exception {
        Map<SourcePartition, Long> ends = ends();
        assertThat(runtime.local().await(() -> readerOf(runtime).isScored(new Token(ends)), Duration.ofSeconds(60)))
                .isTrue();
        return readAll(deployment.scores(PLAN.scorer("shop")));
    }

    private List<JsonNode> readAll(String topic) {
        List<JsonNode> records = new ArrayList<>();
        try (TopicReader reader = new TopicReader(deployment, topic)) {
            while (!reader.atEnd()) {
                reader.poll().forEach(json -> records.add(ShopHistory.parse(json)));
            }
        }
        return records;
    }

    private String topicOf(String source) {
        return name + ".their-" + source;
    }

    private void send(KafkaProducer<String, String> producer, String source, int partition, String json) {
        var unused = producer.send(new ProducerRecord<>(topicOf(source), partition, null, json));
    }

    private KafkaProducer<String, String> producer(Map<String, Object> more) {
        Map<String, Object> settings = new HashMap<>(more);
        settings.put("bootstrap.servers", broker.address());
        return new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
    }
}
