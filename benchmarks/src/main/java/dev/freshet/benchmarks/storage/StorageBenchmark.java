package dev.freshet.benchmarks.storage;

import dev.freshet.api.Source;
import dev.freshet.benchmarks.Broker;
import dev.freshet.benchmarks.Ratio;
import dev.freshet.benchmarks.Scratch;
import dev.freshet.benchmarks.Served;
import dev.freshet.benchmarks.ingest.Transaction;
import dev.freshet.benchmarks.serving.Cards;
import dev.freshet.client.FreshetClient;
import dev.freshet.client.Receipt;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;

/** The bytes that {@link Cards} keeps and writes, for 60 days of seeded payments by 20,000 cards. */
public final class StorageBenchmark {
    private static final int DAYS = 60;
    private static final int A_DAY = 10_000;
    private static final int EVENTS = DAYS * A_DAY;
    private static final int CARDS = 20_000;
    private static final Instant START = Instant.parse("2024-01-01T00:00:00Z");
    private static final String JSON = "the event as JSON";

    /** Keeps no history beyond its windows. */
    public static final class NoHistory extends Cards {
        @Override
        protected void adjust(Source<Payment> payments) {
            payments.history(Duration.ZERO);
        }
    }

    /** Holds its lookups for a week. */
    public static final class LongGrace extends Cards {
        @Override
        protected void adjust(Source<Payment> payments) {
            payments.grace(Duration.ofDays(7));
        }
    }

    /**
     * Bytes in the stores, written to the changelogs, and in the stores once every card has been idle past its windows.
     */
    private record Sizes(double live, double changelogs, double idle) {}

    private StorageBenchmark() {}

    public static List<Ratio> run() throws Exception {
        Sizes usual = measure(Cards.class, true);
        double noHistory = measure(NoHistory.class, false).live();
        double longGrace = measure(LongGrace.class, false).live();
        double json = event(EVENTS).length;
        return List.of(
                Ratio.atMost(
                        0,
                        "State",
                        JSON,
                        "bytes for each event within the windows and history",
                        usual.live() / (37 * A_DAY),
                        json),
                Ratio.atMost(
                        0, "Changelogs before compaction", JSON, "bytes an event", usual.changelogs() / EVENTS, json),
                Ratio.atMost(
                        0, "State with 7 days of history", "with none", "kB", usual.live() / 1000, noHistory / 1000),
                Ratio.atMost(
                        0, "State with 7 days of grace", "with a second", "kB", longGrace / 1000, usual.live() / 1000),
                Ratio.atMost(
                        0,
                        "State after the cards have gone idle",
                        "before",
                        "kB",
                        usual.idle() / 1000,
                        usual.live() / 1000));
    }

    private static Sizes measure(Class<? extends Cards> pipeline, boolean goesIdle) throws Exception {
        String name = "storage";
        try (Broker broker = new Broker()) {
            broker.create(Broker.inputOf(name));
            try (Served server = Served.start(
                            broker,
                            name,
                            pipeline.getName(),
                            "payments",
                            List.of("--model=cards=" + Transaction.XGBOOST));
                    FreshetClient client = FreshetClient.connect(server.grpc()).withTimeout(Duration.ofMinutes(1));
                    LiveState state = new LiveState(broker, name)) {
                suspendCompaction(broker, name);
                // It waits until the events can be read, since with a long grace they are not all scored.
                Broker.Reader readable = written -> client.after(new Receipt(written.encode()))
                        .service("cards")
                        .get(Map.of("card", 0));
                for (int from = 0; from < EVENTS; from += EVENTS / 4) {
                    broker.feed(name, from, from + EVENTS / 4, StorageBenchmark::event, readable);
                }
                double live = (double) state.settledBytes();
                double changelogs = (double) Scratch.sizeOf(broker.folderOf("broker"), "-changelog-", ".log");
                if (goesIdle) {
                    broker.feed(
                            name, 2 * EVENTS, 2 * EVENTS + Broker.PARTITIONS, StorageBenchmark::event, server::await);
                }
                return new Sizes(live, changelogs, goesIdle ? (double) state.settledBytes() : live);
            }
        }
    }

    private static void suspendCompaction(Broker broker, String name) throws ExecutionException, InterruptedException {
        AlterConfigOp suspend =
                new AlterConfigOp(new ConfigEntry("min.compaction.lag.ms", "3600000"), AlterConfigOp.OpType.SET);
        for (String topic : LiveState.changelogsOf(name)) {
            broker.admin()
                    .incrementalAlterConfigs(
                            Map.of(new ConfigResource(ConfigResource.Type.TOPIC, topic), List.of(suspend)))
                    .all()
                    .get();
        }
    }

    private static byte[] event(int id) {
        SplittableRandom random = new SplittableRandom(id);
        return new Cards.Payment(
                        id,
                        START.plus(Duration.ofDays(id).dividedBy(A_DAY)),
                        random.nextInt(CARDS),
                        random.nextInt(20_000) / 100.0)
                .toJson();
    }
}
