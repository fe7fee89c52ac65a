package dev.freshet.benchmarks.serving;

import com.google.protobuf.Timestamp;
import dev.freshet.benchmarks.Broker;
import dev.freshet.benchmarks.Ratio;
import dev.freshet.benchmarks.Served;
import dev.freshet.benchmarks.ingest.Oracle;
import dev.freshet.benchmarks.ingest.Transaction;
import dev.freshet.benchmarks.load.GrpcLoad;
import dev.freshet.v1.Fields;
import dev.freshet.v1.FreshetGrpc;
import dev.freshet.v1.ReadFeaturesRequest;
import dev.freshet.v1.ScoreRequest;
import dev.freshet.v1.Value;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;

/** Score calls with XGBoost on the Handbook's features, beside reads of the same features. */
public final class ScoreBenchmark {
    private static final String NAME = "score";
    private static final int HISTORY = 500_000;
    private static final int ASKED = 20_000;
    private static final int CALLS_A_SECOND = 2000;

    private ScoreBenchmark() {}

    public static List<Ratio> run() throws Exception {
        List<Transaction> sent = Transaction.readAll().subList(0, HISTORY);
        List<Transaction> asked = sent.subList(HISTORY - ASKED, HISTORY);
        Oracle oracle = new Oracle(sent);
        try (Broker broker = new Broker()) {
            broker.create(Broker.inputOf(NAME));
            try (Served server = Served.start(
                    broker, NAME, "handbook", "transactions", List.of("--model=handbook=" + Transaction.XGBOOST))) {
                broker.feed(NAME, 0, HISTORY, number -> sent.get(number).toJson(), server::await);
                // The answers are worked out beforehand, since the generator must not stall on them.
                List<Map<String, Double>> read = asked.stream()
                        .map(at -> oracle.features(at, Long.MAX_VALUE, 7))
                        .toList();
                List<Map<String, Double>> scored = asked.stream()
                        .map(at -> oracle.features(at, at.id(), 7))
                        .toList();
                return List.of(compare(
                        "Score call with XGBoost",
                        server,
                        "handbook",
                        CALLS_A_SECOND,
                        asked.stream().map(ScoreBenchmark::fieldsOf).toList(),
                        asked.stream().map(Transaction::time).toList(),
                        read,
                        scored));
            }
        }
    }

    /**
     * Times Score calls for some events, and reads at their times. Each event comes with the values that are right for
     * either.
     */
    static Ratio compare(
            String work,
            Served server,
            String scorer,
            int perSecond,
            List<Fields> events,
            List<Long> times,
            List<Map<String, Double>> read,
            List<Map<String, Double>> scored) {
        try (var reads = new GrpcLoad<>(
                        server.grpc(),
                        FreshetGrpc.getReadFeaturesMethod(),
                        IntStream.range(0, events.size())
                                .mapToObj(i -> ReadFeaturesRequest.newBuilder()
                                        .setService(scorer)
                                        .addEntities(events.get(i))
                                        .setAsOf(Timestamp.newBuilder()
                                                .setSeconds(times.get(i) / 1000)
                                                .setNanos((int) (times.get(i) % 1000) * 1_000_000))
                                        .build())
                                .toList(),
                        (index, answer) -> agree(
                                read.get(index),
                                answer.getNamesList(),
                                answer.getRows(0).getValuesList()));
                var scores = new GrpcLoad<>(
                        server.grpc(),
                        FreshetGrpc.getScoreMethod(),
                        events.stream()
                                .map(event -> ScoreRequest.newBuilder()
                                        .setScorer(scorer)
                                        .setEvent(event)
                                        .build())
                                .toList(),
                        (index, answer) -> agree(scored.get(index), answer.getNamesList(), answer.getValuesList()))) {
            reads.rate(10);
            scores.rate(10);
            return Ratio.atMost(
                    1.5,
                    String.format(Locale.ROOT, "%s at %,d calls/s", work, perSecond),
                    "a read of its features",
                    "p99 ms",
                    scores.p99(perSecond),
                    reads.p99(perSecond));
        }
    }

    static Fields fieldsOf(Transaction at) {
        return Protobufs.integers(Map.of(
                        "transaction_id",
                        at.id(),
                        "tx_datetime",
                        at.time(),
                        "customer_id",
                        at.customer(),
                        "terminal_id",
                        at.terminal(),
                        "tx_fraud",
                        (long) at.fraud()))
                .putFields("tx_amount", Protobufs.number(at.amount()))
                .build();
    }

    static boolean agree(Map<String, Double> expected, List<String> names, List<Value> values) {
        List<Double> numbers = Protobufs.numbers(values);
        return expected.entrySet().stream()
                .allMatch(feature -> Oracle.agree(feature.getValue(), numbers.get(names.indexOf(feature.getKey()))));
    }
}
