package dev.freshet.benchmarks.serving;

import static java.util.Objects.requireNonNull;

import dev.freshet.benchmarks.Broker;
import dev.freshet.benchmarks.Ratio;
import dev.freshet.benchmarks.Served;
import dev.freshet.benchmarks.freshness.Arrivals;
import dev.freshet.benchmarks.load.Pace;
import dev.freshet.client.EntityRow;
import dev.freshet.client.FreshetClient;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;

/** What it costs to add one timeline to {@link Wide} under live traffic, beside building all of its state again. */
public final class BackfillBenchmark {
    private static final String NAME = "backfill";
    private static final int RATE = 1000;
    private static final int PROBED_EVERY = 20;
    private static final int WARM_UP_SECONDS = 90;
    private static final int CHECKED_CARDS = 200;

    private final Broker broker;
    private final WideBenchmark history =
            new WideBenchmark(Instant.now().minus(Duration.ofDays(100)).minusSeconds(60));
    private long nextId = 2L * WideBenchmark.KEPT;

    private BackfillBenchmark(Broker broker) {
        this.broker = broker;
    }

    public static List<Ratio> run() throws Exception {
        try (Broker broker = new Broker()) {
            return new BackfillBenchmark(broker).measure();
        }
    }

    private List<Ratio> measure() throws Exception {
        broker.create(Broker.inputOf(NAME));
        broker.feed(NAME, 0, WideBenchmark.KEPT, history::event, written -> {});
        long start = System.nanoTime();
        double rebuild;
        double usual;
        AtomicBoolean rebuilding = new AtomicBoolean(true);
        CompletableFuture<Void> traffic = CompletableFuture.runAsync(
                () -> send(rebuilding::get, new Arrivals()), task -> new Thread(task).start());
        try (Served server = start(Wide.class)) {
            rebuild = secondsSince(start);
            rebuilding.set(false);
            traffic.join();
            freshness(server, forSeconds(WARM_UP_SECONDS));
            usual = freshness(server, forSeconds(30));
        } finally {
            rebuilding.set(false);
        }
        double restarted;
        try (Served server = start(Wide.class)) {
            restarted = freshness(server, forSeconds(30));
        }
        start = System.nanoTime();
        try (Served server = start(Wide.Wider.class);
                FreshetClient client = FreshetClient.connect(server.grpc())) {
            CompletableFuture<Long> whole =
                    CompletableFuture.supplyAsync(() -> awaitWhole(client), task -> new Thread(task).start());
            double meanwhile = freshness(server, () -> !whole.isDone());
            double backfill = (double) (whole.join() - start) / 1e9;
            check(client);
            String readable = "Event to readable during that backfill";
            return List.of(
                    Ratio.atMost(
                            0.5,
                            "Backfill one new timeline of 1,500,000 events",
                            "rebuilding the wide pipeline",
                            "s",
                            backfill,
                            rebuild),
                    Ratio.atMost(2, readable, "a warm instance without one", "p99 ms", meanwhile, usual),
                    Ratio.atMost(0, readable, "a restart without one", "p99 ms", meanwhile, restarted));
        }
    }

    private Served start(Class<?> pipeline) throws IOException {
        return Served.start(broker, NAME, pipeline.getName(), "payments", List.of());
    }

    private static long awaitWhole(FreshetClient client) {
        while (client.features("card_count_120d")
                .get(Map.of("card", 1L))
                .features()
                .integer("card_count_120d")
                .isEmpty()) {
            LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
        }
        return System.nanoTime();
    }

    /** Live payments have cards of their own, so these have only their history. */
    private void check(FreshetClient client) {
        Map<Long, Long> counts = IntStream.range(0, WideBenchmark.KEPT)
                .mapToObj(id -> requireNonNull(history.fieldsOf(id).get("card")))
                .filter(card -> card < CHECKED_CARDS)
                .collect(Collectors.groupingBy(card -> card, Collectors.counting()));
        counts.forEach((card, count) -> {
            long found = client.features("card_count_120d")
                    .get(Map.of("card", card))
                    .features()
                    .integer("card_count_120d")
                    .orElseThrow();
            if (found != count) {
                throw new IllegalStateException("card " + card + " has " + found + " payments, and not " + count);
            }
        });
    }

    /** Sends live payments for a while, and returns the 99th percentile of the time until a read counts one. */
    private double freshness(Served server, BooleanSupplier sending) {
        Arrivals readable = new Arrivals();
        AtomicBoolean polling = new AtomicBoolean(true);
        try (FreshetClient client = FreshetClient.connect(server.grpc())) {
            CompletableFuture<Void> reads = CompletableFuture.runAsync(
                    () -> {
                        while (polling.get()) {
                            poll(client, readable);
                        }
                    },
                    task -> new Thread(task).start());
            send(sending, readable);
            try {
                return readable.p99();
            } finally {
                polling.set(false);
                reads.join();
            }
        }
    }

    private void send(BooleanSupplier sending, Arrivals readable) {
        try (var producer = broker.producer(Map.of())) {
            Pace.keep(RATE * 1.013, any -> sending.getAsBoolean(), (number, due) -> {
                long id = nextId++;
                Map<String, Long> fields = history.fieldsOf(number % WideBenchmark.KEPT);
                fields.putAll(Map.of("id", id, "card", id, "at", System.currentTimeMillis()));
                if (number % PROBED_EVERY == 0) {
                    readable.expect(id, due);
                }
                var unused = producer.send(new ProducerRecord<>(Broker.inputOf(NAME), WideBenchmark.toJson(fields)));
            });
        }
    }

    private static void poll(FreshetClient client, Arrivals readable) {
        List<Long> cards = readable.awaited();
        List<EntityRow> rows = cards.isEmpty()
                ? List.of()
                : client.features("card_count_1h")
                        .getAll(cards.stream().map(card -> Map.of("card", card)).toList());
        IntStream.range(0, cards.size())
                .filter(i -> rows.get(i).features().integer("card_count_1h").orElseThrow() == 1)
                .forEach(i -> readable.arrived(cards.get(i)));
        LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
    }

    private static BooleanSupplier forSeconds(int seconds) {
        long start = System.nanoTime();
        return () -> secondsSince(start) < seconds;
    }

    private static double secondsSince(long start) {
        return (double) (System.nanoTime() - start) / 1e9;
    }
}
