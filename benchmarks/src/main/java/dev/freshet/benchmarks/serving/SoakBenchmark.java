package dev.freshet.benchmarks.serving;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.api.Definitions;
import dev.freshet.api.Features;
import dev.freshet.api.Pipeline;
import dev.freshet.api.Windows;
import dev.freshet.benchmarks.Broker;
import dev.freshet.benchmarks.Ratio;
import dev.freshet.benchmarks.Scratch;
import dev.freshet.benchmarks.Served;
import dev.freshet.benchmarks.ingest.Transaction;
import dev.freshet.benchmarks.load.Pace;
import dev.freshet.client.FreshetClient;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Twenty minutes of ingest, reads and scores, on windows of a minute, so that nothing has a reason to grow. */
public final class SoakBenchmark {
    private static final String NAME = "soak";
    private static final int MINUTES = 20;
    private static final int EVENTS_A_SECOND = 1000;
    private static final int CALLS_A_SECOND = 100;

    /** New cards keep coming and old ones fall silent. */
    private static final int CARDS = 5000;

    /** With all of the heap resident from the start, any growth of resident memory is native. */
    private static final List<String> JVM = List.of("-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch");

    /** Fifteen features, as the XGBoost model takes. */
    public static final class Brief implements Pipeline {
        @Override
        public void define(Definitions define) {
            var payments = define.source("payments", Cards.Payment.class)
                    .at(Cards.Payment::at)
                    .id(Cards.Payment::id);
            var perCard = payments.by(define.entity("card", Long.class), Cards.Payment::card);
            var windows = Windows.last(
                    Windows.seconds(5),
                    Windows.seconds(10),
                    Windows.seconds(20),
                    Windows.seconds(40),
                    Windows.seconds(60));
            var features = Features.of(List.of(
                    perCard.count("count", windows),
                    perCard.sum("sum", Cards.Payment::amount, windows),
                    perCard.mean("mean", Cards.Payment::amount, windows)));
            define.service("cards", features);
            define.scorer("cards", define.service("scored", payments, features));
        }
    }

    private record Reading(double heap, double resident, double disk) {}

    private SoakBenchmark() {}

    public static List<Ratio> run() throws Exception {
        List<Reading> readings = new ArrayList<>();
        ExecutorService load = Executors.newCachedThreadPool();
        try (Broker broker = new Broker()) {
            broker.create(Broker.inputOf(NAME));
            try (Served server = new Served(
                            broker,
                            NAME,
                            Brief.class.getName(),
                            "payments",
                            JVM,
                            List.of("--memory=64MiB", "--model=cards=" + Transaction.XGBOOST));
                    var producer = broker.producer(Map.of());
                    FreshetClient client = FreshetClient.connect(server.grpc())) {
                AtomicBoolean running = new AtomicBoolean(true);
                AtomicInteger sent = new AtomicInteger();
                List<Future<?>> work = List.of(
                        load.submit(() -> Pace.keep(EVENTS_A_SECOND, any -> running.get(), (number, due) -> {
                            var unused = producer.send(new ProducerRecord<>(
                                    Broker.inputOf(NAME),
                                    paymentOf(sent.getAndIncrement()).toJson()));
                        })),
                        load.submit(() -> Pace.keep(CALLS_A_SECOND, any -> running.get(), (number, due) -> {
                            Cards.Payment next = paymentOf(sent.get());
                            if (client.service("cards")
                                            .get(Map.of("card", next.card()))
                                            .features()
                                            .integer("count_1m")
                                            .isEmpty()
                                    || client.score("cards", next).score().isEmpty()) {
                                throw new IllegalStateException("a call has no value for " + next);
                            }
                        })));
                for (int half = 0; half < 2 * MINUTES; half++) {
                    TimeUnit.SECONDS.sleep(30);
                    server.get("/metrics").close();
                    readings.add(new Reading(
                            server.process().liveHeap(),
                            server.process().resident(),
                            (double) Scratch.sizeOf(broker.folderOf(NAME), "", "") / (1 << 20)));
                    System.err.println(readings.get(half));
                }
                running.set(false);
                for (Future<?> part : work) {
                    part.get();
                }
                producer.flush();
                requireScored(server, sent.get());
            }
        } finally {
            load.shutdownNow();
        }
        return List.of(
                growth(readings, "Live heap", Reading::heap),
                growth(readings, "Resident memory", Reading::resident),
                growth(readings, "State on disk", Reading::disk));
    }

    private static Cards.Payment paymentOf(int number) {
        return new Cards.Payment(number, Instant.now(), number / 20 + (long) (number % CARDS), 1 + number % 97);
    }

    private static void requireScored(Served server, long events) throws IOException, InterruptedException {
        TimeUnit.SECONDS.sleep(10);
        try (BufferedReader scores = new BufferedReader(new InputStreamReader(server.get("/v1/scores/cards"), UTF_8))) {
            long scored = scores.lines().count();
            if (scored != events) {
                throw new IllegalStateException("Freshet gave " + scored + " scores for " + events + " events");
            }
            System.err.println(scored + " events were scored.");
        }
    }

    /** The first two fifths are left out, in which the JIT and the caches settle. */
    private static Ratio growth(List<Reading> readings, String what, ToDoubleFunction<Reading> figure) {
        int span = 3 * readings.size() / 10;
        List<Double> peaks = Stream.of(span, 2 * span)
                .map(back -> readings.stream()
                        .skip((long) readings.size() - back)
                        .limit(span)
                        .mapToDouble(figure)
                        .max()
                        .orElseThrow())
                .toList();
        return Ratio.atMost(
                1.1, what + ", peak in minutes 14 to 20", "minutes 8 to 14", "MiB", peaks.get(0), peaks.get(1));
    }
}
