package dev.freshet.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import dev.freshet.api.Windows;
import dev.freshet.broker.TestBroker;
import dev.freshet.definition.Warnings;
import dev.freshet.engine.online.FeatureRow;
import dev.freshet.kafka.streams.RuntimeSettings;
import dev.freshet.kafka.streams.StreamsRuntime;
import dev.freshet.kafka.streams.Tuning;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.TopicPolicy;
import dev.freshet.kafka.topic.TopicReader;
import dev.freshet.kafka.topic.TopicWatch;
import dev.freshet.planner.Plan;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;

/** What can happen to a user's topic and to the state folder, on a real broker and RocksDB. */
@Tag("long")
class MishapsTest {
    record Payment(Instant at, long card, long amount) {}

    /** Its events have no ids, so one that is read twice would show. Each amount is another power of two. */
    private static final Plan PLAN = Plan.of(define -> {
        var payments = define.source("payments", Payment.class).at(Payment::at).maxLag(Windows.seconds(2));
        define.service(
                "card",
                payments.by(define.entity("card", Long.class), Payment::card)
                        .sum("spent", Payment::amount, Windows.last(Windows.hours(1))));
    });

    private static final ConditionFactory SOON = await().atMost(Duration.ofSeconds(45));

    @TempDir
    static Path folder;

    /** Not the shared one, since these tests stop it and cut its logs. */
    @AutoClose
    private static TestBroker broker;

    private static Admin admin;

    private final Logger freshet = (Logger) LoggerFactory.getLogger("dev.freshet");
    private final List<String> log = new CopyOnWriteArrayList<>();
    private final AppenderBase<ILoggingEvent> listener = new AppenderBase<>() {
        @Override
        protected void append(ILoggingEvent event) {
            log.add(event.getFormattedMessage());
        }
    };

    @BeforeAll
    static void startBroker() {
        broker = new TestBroker();
        admin = broker.admin();
    }

    @BeforeEach
    void listen() {
        listener.start();
        freshet.setLevel(Level.WARN);
        freshet.addAppender(listener);
    }

    @AfterEach
    void stopListening() {
        freshet.detachAppender(listener);
        freshet.setLevel(null);
    }

    @Test
    void readsGoOnWhileATopicIsDeletedAndItIsReadFromItsStartWhenItIsBack() throws Exception {
        Cards cards = new Cards(2, Map.of());
        cards.pay(1, 2);
        try (StreamsRuntime runtime = cards.start()) {
            awaitSpent(runtime, 3);
            var keep = runtime.local().keeping(0);
            broker.deleteTopic(cards.topic);

            SOON.until(() -> statusOf(runtime) == Warnings.Kind.LAGGING);
            runtime.appender().append(List.of(cards.record(cards.deployment.inbox(PLAN.source("payments")), 4)));
            awaitSpent(runtime, 7);
            // The group has dropped the topic.
            SOON.until(() -> !cards.isAssigned());
            assertThat(read(runtime).values()).containsExactly(7L);
            assertThat(statusOf(runtime)).isEqualTo(Warnings.Kind.LAGGING);

            broker.createTopic(cards.topic, 1);
            cards.pay(8, 16, 32);
            awaitSpent(runtime, 63);
            SOON.until(() -> statusOf(runtime) != Warnings.Kind.LAGGING);
            assertThat(runtime.local().keeping(0))
                    .as("the partition never closed")
                    .isSameAs(keep);
        }
        assertThat(log).anyMatch(line -> line.contains(cards.topic) && line.contains("has been deleted"));
    }

    @Test
    void aTopicThatIsMadeAgainAndOutgrowsTheOldAtOnceLosesNothing() throws Exception {
        Cards cards = new Cards(1, Map.of());
        cards.pay(1);
        try (StreamsRuntime runtime = cards.start()) {
            awaitSpent(runtime, 1);
            var keep = runtime.local().keeping(0);
            // While the stream thread waits to announce a commit, its consumer can notice nothing.
            runtime.local()
                    .await(
                            () -> {
                                runtime.appender()
                                        .append(List.of(
                                                cards.record(cards.deployment.inbox(PLAN.source("payments")), 0)));
                                SOON.until(() -> Thread.getAllStackTraces().keySet().stream()
                                        .anyMatch(thread -> thread.getName()
                                                        .startsWith(cards.deployment.name() + "-streams-StreamThread")
                                                && thread.getState() == Thread.State.BLOCKED));
                                broker.deleteTopic(cards.topic);
                                broker.createTopic(cards.topic, 1);
                                cards.pay(2, 4, 8);
                                return true;
                            },
                            Duration.ZERO);
            awaitSpent(runtime, 15);
            assertThat(runtime.local().keeping(0))
                    .as("the partition never closed")
                    .isSameAs(keep);
        }
        assertThat(cards.letters()).singleElement().asString().contains("DELETED", "was made again", "offset 1 on");
    }

    @Test
    void withoutTopicIdsEventsAtOldOffsetsAreCountedOrReported() throws Exception {
        // Broker and clients then use only the requests that Kafka had before topic ids.
        Map<ApiMessageType, Integer> usual = useVersions(Map.of(
                ApiMessageType.METADATA, 9,
                ApiMessageType.PRODUCE, 12,
                ApiMessageType.FETCH, 12,
                ApiMessageType.OFFSET_COMMIT, 9,
                ApiMessageType.OFFSET_FETCH, 9,
                ApiMessageType.TXN_OFFSET_COMMIT, 5,
                ApiMessageType.DESCRIBE_TOPIC_PARTITIONS, -1));
        try {
            Cards cards = new Cards(1, Map.of());
            cards.pay(1, 2, 4);
            try (StreamsRuntime runtime = cards.start()) {
                assertThat(runtime.context().topics().idOf(cards.topic, false)).isZero();
                awaitSpent(runtime, 7);
            }
            broker.deleteTopic(cards.topic);
            broker.createTopic(cards.topic, 1);
            cards.pay(8, 16);
            try (StreamsRuntime runtime = cards.start()) {
                awaitSpent(runtime, 31);
            }
            assertThat(cards.letters()).singleElement().asString().contains("DELETED", "was made again");

            // A longer one cannot be told from the old one, with its offsets forgotten.
            broker.deleteTopic(cards.topic);
            broker.createTopic(cards.topic, 1);
            cards.pay(32, 64, 128);
            try (StreamsRuntime runtime = cards.start()) {
                awaitSpent(runtime, 31 + 128);
            }
            assertThat(cards.letters()).hasSize(2).last().asString().contains("DELETED", "offsets 0 to 1", "skipped");
        } finally {
            useVersions(usual);
        }
    }

    /** Sets the newest versions of some requests for the whole JVM, and returns what they were. */
    private static Map<ApiMessageType, Integer> useVersions(Map<ApiMessageType, Integer> versions) throws Exception {
        Field newest = ApiMessageType.class.getDeclaredField("highestSupportedVersion");
        newest.setAccessible(true);
        Map<ApiMessageType, Integer> before = new EnumMap<>(ApiMessageType.class);
        for (var version : versions.entrySet()) {
            before.put(version.getKey(), newest.getInt(version.getKey()));
            newest.setShort(version.getKey(), version.getValue().shortValue());
        }
        return before;
    }

    /** To its readers, a leader that comes back with a shorter log and a new epoch is an unclean election. */
    @Test
    void eventsThatTakeThePlaceOfTruncatedOnesAreCounted() throws Exception {
        Cards running = new Cards(1, Map.of());
        Cards stopped = new Cards(1, Map.of());
        List<Cards> both = List.of(running, stopped);
        both.forEach(cards -> cards.pay(1));
        long kept = Files.size(running.segment());
        both.forEach(cards -> cards.pay(2, 4));
        try (StreamsRuntime runtime = stopped.start()) {
            awaitSpent(runtime, 7);
        }
        try (StreamsRuntime runtime = running.start()) {
            awaitSpent(runtime, 7);
            broker.stop();
            for (Cards cards : both) {
                cut(cards.segment(), kept);
                Files.delete(cards.segment().resolveSibling("0".repeat(20) + ".index"));
            }
            broker.startAgain();
            both.forEach(cards -> cards.pay(8, 16, 32));
            awaitSpent(runtime, 63);
        }
        try (StreamsRuntime runtime = stopped.start()) {
            awaitSpent(runtime, 63);
        }
        for (Cards cards : both) {
            assertThat(cards.letters()).singleElement().asString().contains("DELETED", "offsets 1 to 2", "truncated");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void recordsThatWereDeletedUnreadGetOneLetter(boolean offsetsForgotten) throws Exception {
        Cards cards = new Cards(1, Map.of());
        cards.pay(1);
        try (StreamsRuntime runtime = cards.start()) {
            awaitSpent(runtime, 1);
        }
        cards.pay(2, 4);
        if (offsetsForgotten) {
            SOON.ignoreExceptions()
                    .untilAsserted(() -> admin.deleteConsumerGroups(List.of(cards.deployment.applicationId()))
                            .all()
                            .get());
        }
        admin.deleteRecords(Map.of(new TopicPartition(cards.topic, 0), RecordsToDelete.beforeOffset(3)))
                .all()
                .get();
        try (StreamsRuntime runtime = cards.start()) {
            awaitSpent(runtime, 1);
            SOON.until(() -> !cards.letters().isEmpty());
        }
        cards.pay(8);
        try (StreamsRuntime runtime = cards.start()) {
            awaitSpent(runtime, 9);
        }
        assertThat(cards.letters()).singleElement().asString().contains("DELETED", "offsets 1 to 2");
    }

    @Test
    void theHistoryOfACompactedTopicDoesNotPassAsWhole() throws Exception {
        Cards cards = new Cards(1, Map.of("cleanup.policy", "compact"));
        cards.time -= Duration.ofHours(2).toMillis();
        cards.pay(1);
        cards.time = System.currentTimeMillis();
        cards.pay(2);
        try (StreamsRuntime runtime = cards.start()) {
            awaitSpent(runtime, 2);
            SOON.until(() -> statusOf(runtime) != Warnings.Kind.LAGGING);
            assertThat(statusOf(runtime)).isEqualTo(Warnings.Kind.WARMING);
            long later = System.currentTimeMillis() + Duration.ofHours(1).toMillis();
            assertThat(read(runtime, later).warnings().kinds()).doesNotContain(Warnings.Kind.WARMING);
        }
        assertThat(log).anyMatch(line -> line.contains(cards.topic) && line.contains("is compacted"));
    }

    @Test
    void damagedStoresAreRestoredAndOthersAreKept() throws Exception {
        Cards cards = new Cards(1, Map.of());
        cards.partitions = 3;
        cards.pay(1, 2, 4);
        try (StreamsRuntime runtime = cards.start()) {
            awaitSpent(runtime, 7);
        }
        Path state = folder.resolve(cards.name);
        cutInHalf(fileOf(state, "2_0/.*\\.sst"));
        cutInHalf(fileOf(state, "2_1/.*/MANIFEST-.*"));
        Path manifest = fileOf(state, "2_2/.*/MANIFEST-.*");
        cut(manifest, Files.size(manifest) - 1);
        cutInHalf(fileOf(state, "1_0/.*/CURRENT"));
        try (RandomAccessFile rows =
                new RandomAccessFile(fileOf(state, "1_1/.*\\.sst").toFile(), "rw")) {
            rows.writeLong(-1);
        }
        cutInHalf(fileOf(state, "1_2/.*/OPTIONS-.*"));
        cutInHalf(fileOf(state, "kafka-streams-process-metadata"));
        cutInHalf(fileOf(state, "instance-id"));

        cards.pay(8);
        try (StreamsRuntime runtime = cards.start()) {
            awaitSpent(runtime, 15);
        }
        assertThat(log.stream().filter(line -> line.contains("is damaged")))
                .map(line -> line.replaceFirst("(?s).*?/(\\d_\\d) .*", "$1"))
                .containsExactlyInAnyOrder("1_0", "1_1", "2_0", "2_1", "2_2");
    }

    @Test
    void aBackgroundThreadThatDiesStopsTheInstance() {
        Cards cards = new Cards(1, Map.of());
        RuntimeException fault = new IllegalStateException("a fault that the test has planted");
        Admin faulty = (Admin) Proxy.newProxyInstance(
                Admin.class.getClassLoader(), new Class<?>[] {Admin.class}, (proxy, method, arguments) -> {
                    if (Thread.currentThread().getName().equals("freshet-topic-watch")) {
                        throw fault;
                    }
                    return method.invoke(admin, arguments);
                });
        CompletableFuture<Object> heard = new CompletableFuture<>();
        try (StreamsRuntime runtime = cards.start();
                TopicWatch watch = new TopicWatch(faulty, cards.deployment, PLAN, Set::of)) {
            watch.start(any -> true, () -> 0, () -> {}, heard::complete);
            assertThat(heard).succeedsWithin(Duration.ofSeconds(20)).isSameAs(fault);

            var unusedToo = CompletableFuture.runAsync(runtime.supervised(() -> {
                throw fault;
            }));
            assertThat(runtime.failure()).succeedsWithin(Duration.ofSeconds(20)).isSameAs(fault);
        }
    }

    private static Path fileOf(Path state, String pattern) throws IOException {
        try (Stream<Path> files = Files.walk(state)) {
            return files.filter(file -> file.toString().matches(".*/" + pattern))
                    .sorted()
                    .findFirst()
                    .orElseThrow();
        }
    }

    private static void cutInHalf(Path file) throws IOException {
        cut(file, Files.size(file) / 2);
    }

    private static void cut(Path file, long length) throws IOException {
        try (RandomAccessFile open = new RandomAccessFile(file.toFile(), "rw")) {
            open.setLength(length);
        }
    }

    private static void awaitSpent(StreamsRuntime runtime, long sum) {
        SOON.untilAsserted(() -> assertThat(read(runtime).values()).containsExactly(sum));
    }

    private static Warnings.Kind statusOf(StreamsRuntime runtime) {
        FeatureRow row = read(runtime);
        return row.warnings().statusOf(0, row.values()[0]);
    }

    private static FeatureRow read(StreamsRuntime runtime) {
        return read(runtime, System.currentTimeMillis());
    }

    private static FeatureRow read(StreamsRuntime runtime, long time) {
        LocalReader reader = new LocalReader(runtime.context(), runtime.local());
        return reader.read(reader.online.planFor("card"), "{\"card\":1}".getBytes(UTF_8), time);
    }

    /** A deployment, and its user's topic. */
    private static final class Cards {
        final String name = TestBroker.newName("cards");
        final String topic = "their." + name;
        final Deployment deployment = new Deployment(broker.address(), name, Map.of(topic, "payments"));
        int partitions = 1;
        long time = System.currentTimeMillis() - 60_000;

        Cards(int partitions, Map<String, String> settings) {
            broker.createTopic(topic, partitions, settings);
        }

        boolean isAssigned() throws Exception {
            return admin.describeConsumerGroups(List.of(name)).all().get().get(name).members().stream()
                    .anyMatch(member -> member.assignment().topicPartitions().isEmpty()
                            || member.assignment().topicPartitions().contains(new TopicPartition(topic, 0)));
        }

        Path segment() {
            return broker.folder().resolve(topic + "-0").resolve("0".repeat(20) + ".log");
        }

        ProducerRecord<byte[], byte[]> record(String to, long amount) {
            String json = "{\"at\":" + time++ + ",\"card\":1,\"amount\":" + amount + "}";
            return new ProducerRecord<>(to, 0, new byte[] {1}, json.getBytes(UTF_8));
        }

        void pay(long... amounts) {
            try (KafkaProducer<byte[], byte[]> producer = new KafkaProducer<>(
                    Map.of("bootstrap.servers", broker.address()),
                    new ByteArraySerializer(),
                    new ByteArraySerializer())) {
                for (long amount : amounts) {
                    var unused = producer.send(record(topic, amount));
                    producer.flush();
                }
            }
        }

        StreamsRuntime start() {
            return StreamsRuntime.start(
                    PLAN,
                    Shop.models(PLAN),
                    new RuntimeSettings(
                            deployment,
                            folder.resolve(name),
                            partitions,
                            Tuning.withThreads(1),
                            new TopicPolicy(true, null)));
        }

        List<String> letters() {
            List<String> letters = new ArrayList<>();
            try (TopicReader reader = new TopicReader(deployment, deployment.deadLetters())) {
                reader.forEach(record -> letters.add(new String(record.value(), UTF_8)));
            }
            return letters;
        }
    }
}
