package dev.freshet.benchmarks.serving;

import com.google.common.collect.Iterables;
import dev.freshet.benchmarks.Broker;
import dev.freshet.benchmarks.Ratio;
import dev.freshet.benchmarks.Served;
import dev.freshet.benchmarks.ingest.Transaction;
import dev.freshet.benchmarks.load.GrpcLoad;
import dev.freshet.v1.FreshetGrpc;
import dev.freshet.v1.ScoreRequest;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** What a large policy adds to a Score call, and what Quality and a backtest cost. */
public final class PolicyBenchmark {
    private static final String NAME = "policy";
    private static final int FIRST_DAY = 9488;
    private static final int APRIL = 288_062;
    private static final int ASKED = 20_000;
    private static final int LISTED = 1_000_000;
    private static final int RULES = 100;
    private static final int CALLS_A_SECOND = 2000;
    private static final int ROUNDS = 9;
    private static final String POLICY = "/v1/policies/handbook";

    private PolicyBenchmark() {}

    public static List<Ratio> run() throws Exception {
        List<Transaction> sent = Transaction.readAll().subList(0, APRIL);
        try (Broker broker = new Broker()) {
            broker.create(Broker.inputOf(NAME));
            try (Served server = Served.start(
                    broker, NAME, "handbook", "transactions", List.of("--model=handbook=" + Transaction.XGBOOST))) {
                broker.feed(NAME, 0, FIRST_DAY, number -> sent.get(number).toJson(), server::await);
                double early = qualityMillis(server, sent.subList(0, FIRST_DAY));
                long start = System.nanoTime();
                broker.feed(NAME, FIRST_DAY, APRIL, number -> sent.get(number).toJson(), server::await);
                double scoring = (System.nanoTime() - start) / 1e9;
                double late = qualityMillis(server, sent.subList(FIRST_DAY, APRIL));
                for (int from = 0; from < LISTED; from += 10_000) {
                    server.send(
                            "POST",
                            "/v1/lists/cards",
                            IntStream.range(from, from + 10_000)
                                    .mapToObj(number -> "{\"value\": " + 100L * number + "}")
                                    .toList()
                                    .toString());
                }
                start = System.nanoTime();
                String report = server.send(
                        "POST", "/v1/backtests/handbook", "{\"amount\": \"amount\", \"policy\": " + policy() + "}");
                double backtest = (System.nanoTime() - start) / 1e9;
                if (!report.startsWith("{\"events\":" + APRIL + ",\"labelled\":" + APRIL)) {
                    throw new IllegalStateException("the backtest lacks events");
                }
                return List.of(
                        scoreCalls(server, sent.subList(APRIL - ASKED, APRIL)),
                        Ratio.atMost(
                                0,
                                "a backtest of April with those rules",
                                "scoring it in the stream",
                                "s",
                                backtest,
                                scoring),
                        Ratio.atMost(
                                0,
                                "Quality of one day, with April scored and labelled",
                                "with that day alone",
                                "median ms",
                                late,
                                early));
            }
        }
    }

    /** Three in five compare numbers with constants, one asks the list, and one computes, which CEL's runtime does. */
    private static String policy() {
        return IntStream.range(0, RULES)
                .mapToObj(number -> "{\"name\": \"r" + number + "\", \"decision\": \"REVIEW\", \"when\": \""
                        + switch (number % 5) {
                            case 0 ->
                                "listed('cards', " + (number % 2 == 0 ? "customer_id" : "terminal_id")
                                        + ") && amount > " + 2 * number;
                            case 1 -> "amount > " + (3 + number / 10.0) + " * customer_mean_30d";
                            case 2 -> "customer_count_1d >= 2 && amount > " + (150 + number);
                            case 3 -> "terminal_risk_7d > 0.5 || score > 0." + (500 + number);
                            default -> "night == 1 && customer_count_7d < " + number + " && amount > 200";
                        }
                        + "\"}")
                .collect(Collectors.joining(
                        ", ",
                        "{\"otherwise\": \"APPROVE\", \"thresholds\": [{\"from\": 0.5, \"decision\": \"REVIEW\"}, {\"from\": 0.9, \"decision\": \"DECLINE\"}], \"rules\": [",
                        "]}"));
    }

    /** One instance takes turns at the two policies. */
    private static Ratio scoreCalls(Served server, List<Transaction> asked) throws Exception {
        AtomicBoolean ruled = new AtomicBoolean();
        try (var calls = new GrpcLoad<>(
                server.grpc(),
                FreshetGrpc.getScoreMethod(),
                asked.stream()
                        .map(event -> ScoreRequest.newBuilder()
                                .setScorer("handbook")
                                .setEvent(ScoreBenchmark.fieldsOf(event))
                                .build())
                        .toList(),
                (index, answer) -> answer.getRulesList().contains("r0")
                        == (ruled.get()
                                && asked.get(index).customer() % 100 == 0
                                && asked.get(index).amount() > 0))) {
            double[][] medians = new double[2][ROUNDS];
            for (int turn = -4; turn < 2 * ROUNDS; turn++) {
                ruled.set(turn % 2 != 0);
                server.send("PUT", POLICY, ruled.get() ? policy() : server.send("GET", POLICY + "?version=1", ""));
                calls.latencies(CALLS_A_SECOND, 1);
                if (turn < 0) {
                    calls.callsIn(5);
                } else {
                    medians[turn % 2][turn / 2] =
                            calls.latencies(CALLS_A_SECOND, 3).getValueAtPercentile(50) / 1e3;
                }
            }
            System.err.println("Medians in microseconds, without rules and with: " + Arrays.deepToString(medians));
            return Ratio.atMost(
                    1.2,
                    "Score with 100 rules and a list of a million",
                    "without rules",
                    "median µs",
                    median(medians[1]),
                    median(medians[0]));
        }
    }

    private static double qualityMillis(Served server, List<Transaction> scored) throws Exception {
        for (List<Transaction> some : Iterables.partition(scored, 10_000)) {
            server.send(
                    "POST",
                    "/v1/labels/handbook",
                    some.stream()
                            .map(event -> "{\"id\": " + event.id() + ", \"label\": " + event.fraud() + "}")
                            .toList()
                            .toString());
        }
        String day = "/v1/quality/handbook?amount=amount&to=2018-04-02&wait_ms=";
        if (!server.send("GET", day + 60_000, "").contains("\"complete\":true")) {
            throw new IllegalStateException("Quality does not catch up");
        }
        double[] millis = new double[501];
        for (int round = 0; round < 2 * millis.length; round++) {
            long start = System.nanoTime();
            server.send("GET", day + 0, "");
            millis[round % millis.length] = (System.nanoTime() - start) / 1e6;
        }
        return median(millis);
    }

    private static double median(double[] values) {
        return DoubleStream.of(values).sorted().toArray()[values.length / 2];
    }
}
