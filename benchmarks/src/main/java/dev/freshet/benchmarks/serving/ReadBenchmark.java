package dev.freshet.benchmarks.serving;

import dev.freshet.benchmarks.Broker;
import dev.freshet.benchmarks.Child;
import dev.freshet.benchmarks.Ratio;
import dev.freshet.benchmarks.Served;
import dev.freshet.benchmarks.load.GrpcLoad;
import dev.freshet.benchmarks.load.Pace;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Reads of ten windowed features, for 100,000 cards of 20 payments each. One server runs at a time, except under
 * ingest.
 */
public final class ReadBenchmark {
    static final int REQUESTS = 300_000;
    static final int WARM_UP_SECONDS = 20;

    private static final String NAME = "read";
    private static final String GRPC = "gRPC read of 1 row";
    private static final String NO_OP = "a no-op server";
    private static final String CALLS = "calls/s";
    private static final int READS_UNDER_INGEST = 2000;

    private final CardHistory history = history();
    private final List<Ratio> ratios = new ArrayList<>();

    private ReadBenchmark() {}

    public static List<Ratio> run() throws Exception {
        return new ReadBenchmark().compare();
    }

    static CardHistory history() {
        return new CardHistory(
                100_000,
                List.of(700, 650, 600, 550, 500, 450, 400, 350, 300, 250, 200, 150, 120, 90, 60, 30, 20, 10, 4, 0),
                Instant.now());
    }

    private List<Ratio> compare() throws Exception {
        RedisRivals redis = RedisRivals.measure(history);
        try (Child noOp = Child.java(
                        GrpcRival.class,
                        history.featuresOf(0).stream().map(String::valueOf).toList());
                var theirs = history.reads(noOp.await("gRPC at (.*)"), REQUESTS, false)) {
            double theirRate = theirs.rate(WARM_UP_SECONDS);
            // Half of the rate that Freshet aims at. It is fixed first, so that the rival is timed with nothing beside
            // it.
            double half = 0.7 * theirRate / 2;
            double theirP99 = theirs.p99(half);
            try (Broker broker = new Broker()) {
                broker.create(Broker.inputOf(NAME));
                try (Served server = Served.start(broker, NAME, Cards.class.getName(), "payments", List.of());
                        var ours = history.reads(server.grpc(), REQUESTS, true)) {
                    broker.feed(NAME, 0, history.size() / 2, history::event, server::await);
                    double capacity =
                            broker.feed(NAME, history.size() / 2, history.size(), history::event, server::await);
                    double rate = ours.rate(WARM_UP_SECONDS);
                    ratios.add(Ratio.atLeast(0.7, GRPC, NO_OP, CALLS, rate, theirRate));
                    ratios.add(Ratio.atMost(
                            1.5,
                            String.format(Locale.ROOT, "%s at %,.0f calls/s", GRPC, half),
                            NO_OP,
                            "p99 ms",
                            ours.p99(half),
                            theirP99));
                    ratios.add(Ratio.atLeast(1.3, GRPC, "that server on Redis", CALLS, rate, redis.grpc()));
                    ratios.add(Ratio.atLeast(
                            30,
                            "HTTP read of 1 row",
                            "Feast on Redis",
                            CALLS,
                            history.httpReads(server.httpPort(), REQUESTS, 1).rate(2 * WARM_UP_SECONDS),
                            redis.feastOneRow()));
                    ratios.add(Ratio.atLeast(
                            50,
                            "HTTP read of 100 rows",
                            "Feast on Redis",
                            CALLS,
                            history.httpReads(server.httpPort(), REQUESTS, 100).rate(10),
                            redis.feastHundredRows()));
                    underIngest(broker, capacity / 3, ours, theirs);
                }
            }
        }
        return ratios;
    }

    /** The payments are those of other cards, so the right answers stay the same. */
    private void underIngest(Broker broker, double perSecond, GrpcLoad<?> ours, GrpcLoad<?> theirs) {
        AtomicBoolean running = new AtomicBoolean(true);
        try (var producer = broker.producer(Map.of())) {
            CompletableFuture<Void> ingest =
                    CompletableFuture.runAsync(() -> Pace.keep(perSecond, number -> running.get(), (number, due) -> {
                        var unused = producer.send(new ProducerRecord<>(
                                Broker.inputOf(NAME),
                                new Cards.Payment(
                                                history.size() + (long) number,
                                                Instant.now(),
                                                history.cards() + (long) (number % history.cards()),
                                                1)
                                        .toJson()));
                    }));
            try {
                // A lap for the JIT, which has not seen live traffic.
                ours.p99(READS_UNDER_INGEST);
                ratios.add(Ratio.atMost(
                        2,
                        String.format(Locale.ROOT, "%s while ingesting %,.0f events/s", GRPC, perSecond),
                        NO_OP + " beside that ingest",
                        "p99 ms",
                        ours.p99(READS_UNDER_INGEST),
                        theirs.p99(READS_UNDER_INGEST)));
            } finally {
                running.set(false);
                ingest.join();
            }
        }
    }
}
