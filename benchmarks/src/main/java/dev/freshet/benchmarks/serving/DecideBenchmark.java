package dev.freshet.benchmarks.serving;

import dev.freshet.benchmarks.Broker;
import dev.freshet.benchmarks.Child;
import dev.freshet.benchmarks.Ratio;
import dev.freshet.benchmarks.Served;
import dev.freshet.benchmarks.ingest.Oracle;
import dev.freshet.benchmarks.ingest.Transaction;
import dev.freshet.benchmarks.load.GrpcLoad;
import dev.freshet.engine.time.Token;
import dev.freshet.v1.FreshetGrpc;
import dev.freshet.v1.ScoreRequest;
import dev.freshet.v1.ScoreResponse;
import io.lettuce.core.RedisClient;
import io.lettuce.core.codec.ByteArrayCodec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import org.HdrHistogram.Histogram;

/** Recorded Score calls that go on from a history of the Handbook's transactions, against {@link ValkeyRival}. */
public final class DecideBenchmark {
    private static final String NAME = "decide";
    private static final String UNINDEXED = "unindexed";
    private static final String WORK = "Recorded Score with XGBoost";
    private static final String RIVAL = "a gRPC service on Valkey";

    /** More than every window, and a multiple of the step between the answers that are checked. */
    private static final int HISTORY = 400_000;

    private static final int CHECKED_EVERY = 64;
    private static final int LIGHT_LOAD = 1000;

    /** Calls overtake each other, so only a customer with no other transaction this near has one right answer. */
    private static final long APART = Transaction.DAY / 2;

    private final List<Transaction> once = Transaction.readAll();
    private final List<Transaction> all = Transaction.laps(once, 100);
    private final Map<Integer, Map<String, Double>> expected = new HashMap<>();
    private final AtomicReference<Token> recorded = new AtomicReference<>(Token.NOTHING);

    private record Figures(double rate, Histogram nanos) {
        double millis(double percentile) {
            return (double) nanos.getValueAtPercentile(percentile) / 1e6;
        }

        List<Ratio> beside(Figures theirs, String work) {
            String light = work + " at 1,000 calls/s";
            return List.of(
                    Ratio.atLeast(1.5, work, RIVAL, "calls/s", rate, theirs.rate),
                    Ratio.atMost(1, light, RIVAL, "p99 ms", millis(99), theirs.millis(99)),
                    Ratio.atMost(1, light, RIVAL, "p99.9 ms", millis(99.9), theirs.millis(99.9)));
        }
    }

    /** Waits until a contestant has nothing left to do for the calls so far. */
    private interface Settling {
        void await() throws IOException, InterruptedException;
    }

    /** The answers are worked out beforehand, since the generator must not stall on them. */
    private DecideBenchmark() throws IOException {
        Oracle oracle = new Oracle(once);
        for (int id = HISTORY; id < 3 * once.size(); id += CHECKED_EVERY) {
            Transaction at = once.get(id % once.size());
            if (at.id() >= HISTORY && at.id() < once.size() - HISTORY / 10 && oracle.isAlone(at, APART)) {
                expected.put(id, oracle.features(at, at.id(), 7));
            }
        }
    }

    public static List<Ratio> run() throws Exception {
        return new DecideBenchmark().compare();
    }

    private List<Ratio> compare() throws Exception {
        try (Broker broker = new Broker()) {
            Figures theirs = ofValkey(broker);
            List<Ratio> ratios = new ArrayList<>();
            try (Served server = start(broker, NAME)) {
                feed(broker, NAME, server);
                double plain = plainRate(server);
                Figures ours = measure(server);
                ratios.addAll(ours.beside(theirs, WORK));
                ratios.add(Ratio.atLeast(0.33, WORK, "Score without recording", "calls/s", ours.rate(), plain));
            }
            // The rival has no search of decisions and no Quality, so this shows what those cost.
            try (Served server = start(broker, UNINDEXED, "--index-days=0")) {
                feed(broker, UNINDEXED, server);
                ratios.addAll(measure(server).beside(theirs, WORK + " and no indexes"));
            }
            return ratios;
        }
    }

    private Served start(Broker broker, String name, String... more) throws Exception {
        // The rival turns no call away either, so a pause shows as latency.
        List<String> options = new ArrayList<>(List.of("--model=handbook=" + Transaction.XGBOOST, "--max-calls=4096"));
        options.addAll(List.of(more));
        broker.create(Broker.inputOf(name));
        return Served.start(broker, name, "handbook", "transactions", options);
    }

    private void feed(Broker broker, String name, Served server) throws Exception {
        broker.feed(name, 0, HISTORY, number -> once.get(number).toJson(), server::await);
    }

    private Figures ofValkey(Broker broker) throws Exception {
        broker.create(ValkeyRival.EVENTS);
        broker.create(ValkeyRival.DECISIONS);
        int port = Child.freePort();
        try (Child valkey = Child.installed(
                "valkey", "valkey-server", "--bind", "127.0.0.1", "--port", port, "--save", "", "--appendonly", "no")) {
            valkey.await("(Ready to accept)");
            fill(port);
            try (Child server = Child.java(ValkeyRival.class, List.of(String.valueOf(port), broker.address()))) {
                return measure(server.await("gRPC at (.*)"), () -> {});
            }
        }
    }

    private void fill(int port) throws InterruptedException, ExecutionException {
        try (RedisClient client = GrpcRival.clientOf(port);
                var connection = client.connect(ByteArrayCodec.INSTANCE)) {
            for (Transaction at : once.subList(0, HISTORY)) {
                var unused = connection
                        .async()
                        .zadd(ValkeyRival.customerOf(at), (double) at.time(), ValkeyRival.memberOf(at, at.amount()));
                var added = connection
                        .async()
                        .zadd(ValkeyRival.terminalOf(at), (double) at.time(), ValkeyRival.memberOf(at, at.fraud()));
                if ((at.id() + 1) % 1000 == 0) {
                    added.get();
                }
            }
        }
    }

    /** It scores the history's newest transactions again. Their requests are made as those of recorded calls are. */
    private double plainRate(Served server) {
        int from = HISTORY - 20_000;
        Oracle oracle = new Oracle(once.subList(0, HISTORY));
        List<Map<String, Double>> right = once.subList(from, HISTORY).stream()
                .map(at -> oracle.features(at, at.id(), 7))
                .toList();
        try (var load = new GrpcLoad<>(
                server.grpc(),
                FreshetGrpc.getScoreMethod(),
                right.size(),
                index -> requestFor(once.get(from + index), false),
                (index, answer) ->
                        ScoreBenchmark.agree(right.get(index), answer.getNamesList(), answer.getValuesList()))) {
            return load.rate(15);
        }
    }

    private Figures measure(Served server) throws IOException, InterruptedException {
        recorded.set(Token.NOTHING);
        return measure(server.grpc(), () -> server.await(Objects.requireNonNull(recorded.get())));
    }

    private Figures measure(String address, Settling settling) throws IOException, InterruptedException {
        try (var load = new GrpcLoad<>(
                address,
                FreshetGrpc.getScoreMethod(),
                all.size() - HISTORY,
                index -> requestFor(all.get(HISTORY + index), true),
                this::isRight)) {
            // A JIT that has to fight for a core takes minutes, so the load is light at first.
            var unusedLight = load.latencies(LIGHT_LOAD / 2, 10);
            var unusedUsual = load.latencies(LIGHT_LOAD, 30);
            var unusedFull = load.callsIn(60);
            settling.await();
            long start = System.nanoTime();
            long calls = load.callsIn(120);
            // Work that is left over counts, or a contestant could win by falling behind.
            settling.await();
            double rate = (double) calls * 1e9 / (double) (System.nanoTime() - start);
            // The JIT adapts to the lighter load.
            var unusedTimes = load.latencies(LIGHT_LOAD, 20);
            Figures figures = new Figures(rate, load.latencies(LIGHT_LOAD, 60));
            System.err.printf(
                    Locale.ROOT,
                    "%,.0f calls/s; median %.2f ms, p99 %.2f, p99.9 %.2f%n",
                    rate,
                    figures.millis(50),
                    figures.millis(99),
                    figures.millis(99.9));
            return figures;
        }
    }

    private boolean isRight(int index, ScoreResponse answer) {
        if (!answer.getToken().isEmpty()) {
            recorded.accumulateAndGet(Token.decode(answer.getToken()), Token::and);
        }
        return !answer.getStale()
                && ScoreBenchmark.agree(
                        expected.getOrDefault(HISTORY + index, Map.of()),
                        answer.getNamesList(),
                        answer.getValuesList());
    }

    private static byte[] requestFor(Transaction at, boolean record) {
        return ScoreRequest.newBuilder()
                .setScorer("handbook")
                .setRecord(record)
                .setEvent(ScoreBenchmark.fieldsOf(at))
                .build()
                .toByteArray();
    }
}
