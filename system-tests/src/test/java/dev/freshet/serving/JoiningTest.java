package dev.freshet.serving;

import static dev.freshet.serving.Deployed.clientOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.api.Pipeline;
import dev.freshet.api.Windows;
import dev.freshet.broker.TestBroker;
import dev.freshet.client.EntityRow;
import dev.freshet.client.FeatureValues;
import dev.freshet.client.FreshetClient;
import dev.freshet.client.Receipt;
import dev.freshet.engine.time.Token;
import dev.freshet.kafka.topic.TopicPolicy;
import dev.freshet.v1.Status;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Reads while partitions pass between running instances, and then links and unions across those. */
@ExtendWith(TestBroker.Shared.class)
@Tag("long")
class JoiningTest {
    private static final int LANES = 32;
    private static final int DEVICES = 6;
    private static final int CAP = 4;
    private static final TopicPolicy PLAIN = new TopicPolicy(false, null);

    record Tick(long id, Instant at, long lane) {}

    record Payment(long id, Instant at, long card, long device, long amount) {}

    record Refund(long id, Instant at, long card, long amount) {}

    record Move(long card, long change) {}

    private static final Pipeline TICKS = define -> {
        var day = Windows.last(Windows.days(1));
        define.service(
                "lane",
                define.source("events", Tick.class)
                        .at(Tick::at)
                        .id(Tick::id)
                        .by(define.entity("lane", Long.class), Tick::lane)
                        .count("count", day)
                        .named("ticks"));

        var card = define.entity("card", Long.class);
        var payments = define.source("payments", Payment.class)
                .at(Payment::at)
                .id(Payment::id)
                .completeSince(Instant.EPOCH);
        var refunds = define.source("refunds", Refund.class)
                .at(Refund::at)
                .id(Refund::id)
                .completeSince(Instant.EPOCH);
        var moves = define.union(
                "moves",
                payments.map("paid", 1, Move.class, payment -> new Move(payment.card(), payment.amount())),
                refunds.map("repaid", 1, Move.class, refund -> new Move(refund.card(), -refund.amount())));
        var balance = moves.by(card, Move::card).sum("sum", Move::change, day).named("balance");
        var around = payments.by(define.entity("device", Long.class), Payment::device)
                .linkedTo(card, Payment::card, day)
                .atMost(CAP)
                .sum("linked", balance)
                .named("around");
        define.publish("checked", define.service("payment", payments, balance, around));
        define.scorer("check", define.service("checks", payments, balance, around))
                .acceptsMissing()
                .rule("ring", around.atLeast(1000), "DECLINE")
                .otherwise("APPROVE")
                .from(0.5, "DECLINE");
    };

    private final AtomicBoolean done = new AtomicBoolean();

    @Test
    void noReadLacksAValueWhileInstancesJoinAndLinksThenSpanThem(@TempDir Path folder) throws Exception {
        ExecutorService callers = Executors.newCachedThreadPool();
        try (Deployed deployed = new Deployed(folder)) {
            deployed.partitions = 6;
            deployed.standbys = 0;
            Instance first = deployed.start(TICKS, "1", Map.of(), PLAIN);
            String token = first.calls()
                    .append(
                            "events",
                            IntStream.range(0, LANES)
                                    .mapToObj(lane -> "{\"id\":%s,\"at\":\"%s\",\"lane\":%s}"
                                            .formatted(lane, Instant.now().minusSeconds(1), lane)
                                            .getBytes(UTF_8))
                                    .toList())
                    .token();
            first.calls().awaitScored(token, Deployed.TIMEOUT);

            List<Instance> instances = new ArrayList<>(List.of(first));
            List<Future<Set<String>>> seen = new ArrayList<>();
            try {
                while (instances.size() < 3) {
                    Instance newest = instances.get(instances.size() - 1);
                    seen.add(callers.submit(() -> valuesSeenAt(newest)));
                    instances.add(deployed.start(TICKS, "1", Map.of(), PLAIN));
                    await().atMost(Deployed.TIMEOUT)
                            .until(() -> instances.stream()
                                    .allMatch(instance -> IntStream.range(0, 6)
                                            .anyMatch(instance.calls().cluster().replicas()::runs)));
                }
            } finally {
                done.set(true);
                callers.shutdown();
            }
            for (Future<Set<String>> values : seen) {
                assertThat(values.get()).containsExactly("{\"ticks\":1}");
            }
            checkLinksAndUnions(deployed, instances);
        }
    }

    /** Over gRPC at each instance, and in the stream. Device n sees n + 1 cards, so the cap cuts the last two. */
    private static void checkLinksAndUnions(Deployed deployed, List<Instance> instances) throws IOException {
        Instant start = Instant.now().minusSeconds(10).truncatedTo(ChronoUnit.MILLIS);
        List<Payment> payments = new ArrayList<>();
        for (int device = 0; device < DEVICES; device++) {
            for (int card = device; card <= 2 * device; card++) {
                int id = payments.size();
                payments.add(new Payment(id, start.plusMillis(id), card, device, 100 + 7L * id));
            }
        }
        // Each ties with a payment, whose score does not count it, since refunds come second in the union.
        List<Refund> refunds = payments.stream()
                .filter(payment -> payment.id() % 2 == 0)
                .map(payment -> new Refund(payment.id(), payment.at(), payment.card(), 1 + payment.id()))
                .toList();
        Books books = new Books(payments, refunds);
        Instant end = start.plusMillis(payments.size());

        Receipt refunded;
        Receipt paid;
        try (FreshetClient one = clientOf(instances.get(1));
                FreshetClient other = clientOf(instances.get(2))) {
            refunded = one.append("refunds", refunds);
            paid = other.append("payments", payments);
        }
        List<Payment> asked = LongStream.range(0, DEVICES)
                .mapToObj(device -> new Payment(1000, end, device, device, 5))
                .toList();
        for (Instance instance : instances) {
            try (FreshetClient client = clientOf(instance)) {
                FreshetClient after = client.after(new Receipt(Token.decode(refunded.token())
                        .and(Token.decode(paid.token()))
                        .encode()));
                List<EntityRow> rows = after.features("balance", "around")
                        .asOf(end)
                        .getAll(asked.stream()
                                .map(at -> Map.of("card", at.card(), "device", at.device()))
                                .toList());
                for (int i = 0; i < DEVICES; i++) {
                    Payment at = asked.get(i);
                    assertThat(summaryOf(rows.get(i).features())).isEqualTo(books.summaryAt(at));
                    Books with = new Books(
                            Stream.concat(payments.stream(), Stream.of(at)).toList(), refunds);
                    assertThat(summaryOf(after.score("check", at).features())).isEqualTo(with.summaryAt(at));
                }
                assertThat(rows)
                        .map(row -> row.features().statuses().get("around"))
                        .containsExactly(null, null, null, null, Status.TRUNCATED, Status.TRUNCATED);
            }
        }

        instances.get(0).calls().awaitScored(paid.token(), Deployed.TIMEOUT);
        assertThat(deployed.records("-published-checked"))
                .map(result -> result.get("id").asText() + ": " + result.at("/features/balance") + " "
                        + result.at("/features/around") + " "
                        + result.at("/statuses/around").asText("whole"))
                .containsExactlyInAnyOrderElementsOf(payments.stream()
                        .map(at -> at.id() + ": " + books.summaryAt(at))
                        .toList());
    }

    /** The features by brute force. */
    private record Books(List<Payment> payments, List<Refund> refunds) {
        String summaryAt(Payment at) {
            List<Long> cards = payments.stream()
                    .filter(one -> one.device() == at.device() && !one.at().isAfter(at.at()))
                    .sorted(Comparator.comparing(Payment::at).reversed())
                    .map(Payment::card)
                    .distinct()
                    .toList();
            return balanceOf(at.card(), at.at()) + " "
                    + cards.stream()
                            .limit(CAP)
                            .mapToLong(card -> balanceOf(card, at.at()))
                            .sum() + (cards.size() > CAP ? " TRUNCATED" : " whole");
        }

        private long balanceOf(long card, Instant at) {
            return payments.stream()
                            .filter(one -> one.card() == card && !one.at().isAfter(at))
                            .mapToLong(Payment::amount)
                            .sum()
                    - refunds.stream()
                            .filter(one -> one.card() == card && one.at().isBefore(at))
                            .mapToLong(Refund::amount)
                            .sum();
        }
    }

    private static String summaryOf(FeatureValues values) {
        return values.integer("balance").orElseThrow() + " "
                + values.integer("around").orElseThrow() + " "
                + Objects.toString(values.statuses().get("around"), "whole");
    }

    private Set<String> valuesSeenAt(Instance instance) throws Exception {
        String read = IntStream.range(0, LANES)
                .mapToObj(lane -> "{\"lane\":" + lane + "}")
                .collect(Collectors.joining(",", "{\"service\":\"lane\",\"entities\":[", "]}"));
        Set<String> seen = new HashSet<>();
        while (!done.get()) {
            Deployed.post(instance, "/v1/features", read)
                    .json()
                    .required("rows")
                    .forEach(row -> seen.add(row.get("values").toString()));
        }
        return seen;
    }
}
