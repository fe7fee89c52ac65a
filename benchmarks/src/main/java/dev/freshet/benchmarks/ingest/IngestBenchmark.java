package dev.freshet.benchmarks.ingest;

import dev.freshet.benchmarks.Broker;
import dev.freshet.benchmarks.Ratio;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.IntFunction;

/** Each contestant in turn reads the Handbook's transactions from a keyless topic on one broker. */
public final class IngestBenchmark {
    private static final String KEEP = "Keep the Handbook's features";
    private static final String SCORE = "Keep them and score each event with XGBoost";
    private static final String UNIT = "events/s";

    /** Starts a contestant. */
    private interface Entrant {
        Contestant start(Race race) throws Exception;
    }

    private final List<Transaction> once = Transaction.readAll();
    private final Broker broker;

    private IngestBenchmark(Broker broker) throws IOException {
        this.broker = broker;
    }

    public static List<Ratio> againstRivals() throws Exception {
        try (Broker broker = new Broker()) {
            return new IngestBenchmark(broker).compare();
        }
    }

    /** Against a Flink function for just these features, on each of its state backends. */
    public static List<Ratio> againstFlinkFunction() throws Exception {
        try (Broker broker = new Broker()) {
            IngestBenchmark races = new IngestBenchmark(broker);
            List<Ratio> ratios = new ArrayList<>();
            double score = races.score("score", races.once);
            double keep = races.keep();
            for (String backend : List.of("rocksdb", "hashmap")) {
                boolean heap = backend.equals("hashmap");
                String against = "Flink's function on " + (heap ? "the heap" : "RocksDB");
                double theirKeep = races.keep("keep-" + backend, race -> flinkFunction(backend, race));
                double theirScore = races.score(
                        "score-" + backend,
                        races.once,
                        race -> flinkFunction(backend + FlinkFunctionRival.SCORING, race));
                ratios.add(Ratio.atLeast(heap ? 1 : 2, KEEP, against, UNIT, keep, theirKeep));
                ratios.add(Ratio.atLeast(heap ? 1 : 2, SCORE, against, UNIT, score, theirScore));
            }
            ratios.add(Ratio.atLeast(0.4, SCORE, "keeping the features alone", UNIT, score, keep));
            return ratios;
        }
    }

    private static Contestant flinkFunction(String variant, Race race) throws Exception {
        race.broker().create(Race.scoresOf(race.name()));
        return new Rival(FlinkFunctionRival.class, variant, race, oracle -> oracle.checksum(race.checked(), 7));
    }

    public static List<Ratio> atTenTimes() throws Exception {
        try (Broker broker = new Broker()) {
            IngestBenchmark races = new IngestBenchmark(broker);
            List<Transaction> tenfold = Transaction.tenfold(races.once);
            double tenTimes =
                    races.rate("tenfold", tenfold, tenfold.size() / 2, race -> new FreshetContestant(race, false));
            return List.of(Ratio.atMost(
                    1.5,
                    "Keep ten times the keys and events",
                    "the Handbook's",
                    "us an event",
                    1e6 / tenTimes,
                    1e6 / races.keep()));
        }
    }

    /** Backlogs on many partitions against the usual few, and one with a hot key. */
    public static List<Ratio> atWidth(int partitions) throws Exception {
        double keepFew;
        double scoreFew;
        try (Broker broker = new Broker()) {
            IngestBenchmark races = new IngestBenchmark(broker);
            scoreFew = races.score("score", races.once);
            keepFew = races.keep();
        }
        try (Broker broker = new Broker(partitions)) {
            IngestBenchmark races = new IngestBenchmark(broker);
            double score = races.score("score", races.once);
            double hot = races.score("hot", Transaction.withHotCustomer(races.once));
            String at = " at " + partitions + " partitions";
            String few = Broker.PARTITIONS + " partitions";
            return List.of(
                    Ratio.atLeast(0.6, KEEP + at, few, UNIT, races.keep(), keepFew),
                    Ratio.atLeast(0.6, "Keep and score" + at, few, UNIT, score, scoreFew),
                    // One of two threads has the hot half of the work, and half of the rest.
                    Ratio.atLeast(
                            0.67,
                            "Keep and score, one customer making half of the events," + at,
                            "even traffic",
                            UNIT,
                            hot,
                            score));
        }
    }

    private double score(String name, List<Transaction> sent) throws Exception {
        return score(name, sent, race -> new FreshetContestant(race, true));
    }

    private double score(String name, List<Transaction> sent, Entrant entrant) throws Exception {
        return rate(name, sent, sent.size() / 2, entrant);
    }

    private List<Ratio> compare() throws Exception {
        // These stop early, the slowest before all their windows have filled, which favours them.
        double windows = rate(
                "windows",
                once.subList(0, 60_000),
                40_000,
                race -> new Rival(StreamsRival.class, "windows", race, oracle -> oracle.checksum(race.checked(), 0)));
        double heap = rate("flink-heap", once.subList(0, 450_000), 300_000, race -> flink("hashmap", race));
        double rocks = rate("flink-rocksdb", once.subList(0, 100_000), 60_000, race -> flink("rocksdb", race));
        // The fast ones need laps for the JIT to settle, and come last so that the broker's has.
        double stateless = rate(
                "stateless",
                Transaction.laps(once, 4),
                3 * once.size(),
                race -> new Rival(
                        StreamsRival.class,
                        "stateless",
                        race,
                        oracle -> race.checked().stream()
                                .mapToDouble(at -> at.amount() + at.fraud())
                                .sum()));
        double keep = keep();
        return List.of(
                Ratio.atLeast(50, KEEP, "sliding windows in the Streams DSL", UNIT, keep, windows),
                Ratio.atLeast(10, KEEP, "Flink SQL on RocksDB", UNIT, keep, rocks),
                Ratio.atLeast(0, KEEP, "Flink SQL on the heap", UNIT, keep, heap),
                Ratio.atLeast(0.6, KEEP, "a stateless topology with one repartition", UNIT, keep, stateless));
    }

    private double keep() throws Exception {
        return keep("keep", race -> new FreshetContestant(race, false));
    }

    private double keep(String name, Entrant entrant) throws Exception {
        return rate(name, Transaction.laps(once, 3), 2 * once.size(), entrant);
    }

    private static Contestant flink(String backend, Race race) throws IOException {
        return new Rival(FlinkRival.class, backend, race, oracle -> oracle.checksum(race.checked(), 7));
    }

    private double rate(String name, List<Transaction> sent, int warmUp, Entrant entrant) throws Exception {
        broker.create(Broker.inputOf(name));
        Race race = new Race(broker, name, sent);
        try (Contestant contestant = entrant.start(race)) {
            IntFunction<byte[]> events = number -> sent.get(number).toJson();
            broker.feed(name, 0, warmUp, events, written -> contestant.await(warmUp, written));
            double rate =
                    broker.feed(name, warmUp, sent.size(), events, written -> contestant.await(sent.size(), written));
            contestant.check(new Oracle(race.recent()));
            System.err.printf(Locale.ROOT, "%s: %,.0f %s, with the right answers%n", name, rate, UNIT);
            return rate;
        }
    }
}
