package dev.freshet.cli;

import static dev.freshet.api.Windows.days;
import static dev.freshet.api.Windows.last;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.api.Between;
import dev.freshet.api.Definitions;
import dev.freshet.api.Features;
import dev.freshet.api.Pipeline;
import dev.freshet.api.Window;
import dev.freshet.broker.TestBroker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Three instances go from the Handbook's pipeline to a wider one, under traffic and reads, and one is killed during the backfill. */
@Tag("alone")
@Tag("long")
@Timeout(value = 15, unit = TimeUnit.MINUTES)
@ExtendWith(TestBroker.Shared.class)
class RollingRestartTest {
    private static final int HISTORY = 200_000;
    private static final int CUSTOMERS = 300;
    private static final int TERMINALS = 40;
    private static final List<String> ADDED = List.of("customer_count_60d", "pair_count_30d", "large_count_30d");

    /** The Handbook's, with a longer window, a composite key and a filtered count. */
    public static final class Wider implements Pipeline {
        record Transaction(
                long transactionId,
                Instant txDatetime,
                long customerId,
                long terminalId,
                double txAmount,
                @Between(min = 0, max = 1) @Nullable Integer txFraud) {}

        @Override
        public void define(Definitions define) {
            var customer = define.entity("customer_id", Long.class);
            var terminal = define.entity("terminal_id", Long.class);
            var transactions = define.source("transactions", Transaction.class)
                    .at(Transaction::txDatetime)
                    .id(Transaction::transactionId);
            var amount = transactions.field(Transaction::txAmount).named("amount");
            var perCustomer = transactions.by(customer, Transaction::customerId);
            var perTerminal = transactions.by(terminal, Transaction::terminalId);
            List<Features> features = new ArrayList<>(List.of(
                    amount,
                    transactions.dayOfWeek(ZoneOffset.UTC).atLeast(6).asNumber().named("weekend"),
                    transactions.hourOfDay(ZoneOffset.UTC).atMost(6).asNumber().named("night")));
            List<Window> windows = List.of(last(days(1)), last(days(7)), last(days(30)));
            windows.forEach(window -> features.addAll(List.of(
                    perCustomer.count("customer_count", window),
                    perCustomer.mean("customer_mean", Transaction::txAmount, window))));
            windows.stream()
                    .map(window -> window.delayedBy(days(7)))
                    .forEach(window -> features.addAll(List.of(
                            perTerminal.count("terminal_count", window),
                            perTerminal
                                    .mean("terminal_risk", Transaction::txFraud, window)
                                    .orElse(0))));
            features.add(perCustomer.count("customer_count", last(days(60))));
            features.add(perCustomer.and(terminal, Transaction::terminalId).count("pair_count", last(days(30))));
            features.add(perCustomer.where(amount.moreThan(150)).count("large_count", last(days(30))));
            var service = define.service("handbook", transactions, Features.of(features));
            define.scorer("handbook", service)
                    .otherwise("APPROVE")
                    .from(0.5, "REVIEW")
                    .from(0.9, "DECLINE");
            define.publish("wider", service);
        }
    }

    @TempDir
    Path folder;

    private final Random random = new Random(1);
    private final Set<Integer> serving = new ConcurrentSkipListSet<>(List.of(0, 1, 2));
    private final ReadWriteLock rotation = new ReentrantReadWriteLock(true);
    private final AtomicInteger sent = new AtomicInteger();
    private final AtomicInteger backfillingReads = new AtomicInteger();
    private volatile boolean running = true;

    @Test
    void noReadFailsNoScoreIsLostOrRepeatedAndTheNewFeaturesEqualATrainingSet() throws Exception {
        assumeTrue(Files.isDirectory(HandbookTest.SHARED.resolve("data/models")), "the outside data is absent");
        String brokers = TestBroker.shared().address();
        String book = " --name rolling --bootstrap-servers " + brokers;
        String wider = " --pipeline " + Wider.class.getName();
        String options = "--name rolling --partitions 3 --topic transactions=rolling.payments " + HandbookTest.MODEL;
        TestBroker.shared().createTopic("rolling.payments", 3);
        ExecutorService threads = Executors.newCachedThreadPool();
        try (var producer = new KafkaProducer<>(
                Map.<String, Object>of("bootstrap.servers", brokers), new StringSerializer(), new StringSerializer())) {
            long start = System.currentTimeMillis() - days(70).toMillis();
            IntStream.range(0, HISTORY).forEach(id -> send(producer, start + id * (days(70).toMillis() / HISTORY)));
            producer.flush();
            try (Instances instances = new Instances(folder, brokers, 3, options + " --pipeline handbook")) {
                assertThat(Freshet.run(folder, "plan" + wider + book)
                                .succeeded()
                                .stdout())
                        .contains(
                                "reuses 2 of its 5 timelines",
                                "about 200,000 records of rolling.payments",
                                "Until then it goes on as it is",
                                "one by one");
                Future<?> traffic = threads.submit(() -> {
                    while (running) {
                        send(producer, System.currentTimeMillis());
                        Thread.sleep(40);
                    }
                    return null;
                });
                Future<?> reads = threads.submit(() -> {
                    while (running) {
                        read(instances);
                        Thread.sleep(40);
                    }
                    return null;
                });

                instances.changeOptions("--pipeline handbook", wider.strip());
                for (int number = 0; number < 3; number++) {
                    awaitStandbys(instances, number);
                    takeOut(number);
                    instances.get(number).stop();
                    instances.start(number).ready();
                    serving.add(number);
                }
                await().atMost(Freshet.TIMEOUT)
                        .pollInterval(Duration.ofMillis(100))
                        .until(() -> instances.status(0).at("/revisions/1/read").asLong() > 0
                                && hasStandbys(instances.status(0)));
                JsonNode backfill = instances.status(0).at("/revisions/1");
                takeOut(1);
                instances.get(1).kill();
                assertThat(backfill.get("read").asLong())
                        .as("%s", backfill)
                        .isBetween(1L, backfill.get("total").asLong() - 1);
                assertThat(Freshet.run(
                                        folder,
                                        "status --server",
                                        instances.get(0).url())
                                .succeeded()
                                .stdout())
                        .containsPattern(
                                "revision 1 .*: backfilling, [\\d,]+ of about [\\d,]+ records, about \\d+ s left; for .*pair_count_30d");
                instances.start(1).ready();
                serving.add(1);
                await().atMost(Duration.ofMinutes(4))
                        .until(() ->
                                instances.status(0).findValuesAsText("state").equals(List.of("kept", "in force")));
                assertThat(Freshet.run(folder, "plan --pipeline handbook" + book)
                                .succeeded()
                                .stdout())
                        .as("going back")
                        .contains("backfills nothing", "that it does not use are removed after 1d");
                int atWhole = sent.get();
                await().atMost(Freshet.TIMEOUT).until(() -> sent.get() > atWhole + 200 || traffic.isDone());
                running = false;
                traffic.get();
                reads.get();
                assertThat(backfillingReads).hasPositiveValue();

                await().atMost(Freshet.TIMEOUT)
                        .until(() -> linesOf(instances, "/v1/scores/handbook").size() >= sent.get() - HISTORY);
                await().atMost(Freshet.TIMEOUT)
                        .until(() -> linesOf(instances, "/v1/published/wider").stream()
                                .anyMatch(row -> row.get("id").asInt() == sent.get() - 1));
                Freshet.run(folder, "training-set handbook --out all.csv" + wider + book)
                        .succeeded();
                List<JsonNode> scores = linesOf(instances, "/v1/scores/handbook");
                assertThat(scores.stream().map(score -> score.get("id").asInt()).sorted())
                        .containsExactlyElementsOf(
                                IntStream.range(HISTORY, sent.get()).boxed().toList());
                assertThat(scores)
                        .as("the old model goes on")
                        .allMatch(score -> score.get("features").size() == 15 && score.hasNonNull("score"));
                List<JsonNode> published = linesOf(instances, "/v1/published/wider");
                assertThat(published)
                        .hasSizeGreaterThan(150)
                        .allMatch(row -> ADDED.stream().allMatch(row.get("features")::hasNonNull)
                                && row.get("statuses").isEmpty());
                equalTheTrainingSet(
                        Stream.concat(scores.stream(), published.stream()).toList());
            }
        } finally {
            running = false;
            threads.shutdownNow();
        }
    }

    private void equalTheTrainingSet(List<JsonNode> results) throws IOException {
        List<List<String>> table = Files.readAllLines(folder.resolve("all.csv")).stream()
                .map(line -> List.of(line.split(",", -1)))
                .toList();
        List<String> header = table.get(0);
        Map<String, List<String>> byId =
                table.stream().collect(Collectors.toMap(row -> row.get(header.indexOf("transaction_id")), row -> row));
        for (JsonNode result : results) {
            result.get("features")
                    .properties()
                    .forEach(feature -> assertThat(feature.getValue().asDouble())
                            .as("%s of %s", feature.getKey(), result)
                            .isCloseTo(
                                    Double.parseDouble(
                                            byId.get(result.get("id").asText()).get(header.indexOf(feature.getKey()))),
                                    withinPercentage(1e-7)));
        }
    }

    private void send(KafkaProducer<String, String> producer, long time) {
        int id = sent.get();
        var unused = producer.send(new ProducerRecord<>(
                "rolling.payments",
                id % 3,
                null,
                Freshet.JSON
                        .valueToTree(Map.of(
                                "transaction_id",
                                id,
                                "tx_datetime",
                                time,
                                "customer_id",
                                random.nextInt(CUSTOMERS),
                                "terminal_id",
                                random.nextInt(TERMINALS),
                                "tx_amount",
                                random.nextInt(200),
                                "tx_fraud",
                                random.nextInt(20) / 19))
                        .toString()));
        sent.incrementAndGet();
    }

    private void read(Instances instances) {
        rotation.readLock().lock();
        try {
            for (int number : serving) {
                JsonNode row = instances
                        .post(
                                number,
                                "/v1/features",
                                Map.of(
                                        "service",
                                        "handbook",
                                        "entities",
                                        List.of(Map.of(
                                                "customer_id",
                                                sent.get() % CUSTOMERS,
                                                "terminal_id",
                                                sent.get() % TERMINALS))))
                        .at("/rows/0");
                assertThat(row.at("/values/customer_count_30d").asInt())
                        .as("%s", row)
                        .isGreaterThan(100);
                assertThat(row.at("/values/terminal_count_30d").asInt())
                        .as("%s", row)
                        .isGreaterThan(100);
                if (row.at("/statuses/customer_count_60d").asText().equals("BACKFILLING")) {
                    assertThat(row.at("/values/customer_count_60d").isNull()).isTrue();
                    backfillingReads.incrementAndGet();
                } else if (row.get("values").has("customer_count_60d")) {
                    assertThat(row.at("/values/customer_count_60d").asInt())
                            .as("never half built: %s", row)
                            .isGreaterThan(row.at("/values/customer_count_30d").asInt() + 200);
                }
            }
        } finally {
            rotation.readLock().unlock();
        }
    }

    /** As a load balancer does before an instance stops. */
    private void takeOut(int number) {
        rotation.writeLock().lock();
        try {
            serving.remove(number);
        } finally {
            rotation.writeLock().unlock();
        }
    }

    private static void awaitStandbys(Instances instances, int through) {
        await().atMost(Duration.ofMinutes(3)).until(() -> hasStandbys(instances.status(through)));
    }

    private static boolean hasStandbys(JsonNode status) {
        return IntStream.range(0, 3)
                .allMatch(partition -> status.findParents("role").stream()
                                .filter(copy -> copy.get("partition").asInt() == partition
                                        && copy.get("lag_ms").asLong(Long.MAX_VALUE) < 3000)
                                .count()
                        >= 2);
    }

    private static List<JsonNode> linesOf(Instances instances, String path) throws IOException {
        return Freshet.JSON
                .readerFor(JsonNode.class)
                .<JsonNode>readValues(instances.send(0, path, null).body())
                .readAll();
    }
}
