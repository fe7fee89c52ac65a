package dev.freshet.benchmarks.serving;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.benchmarks.Broker;
import dev.freshet.benchmarks.Ratio;
import dev.freshet.benchmarks.Scratch;
import dev.freshet.benchmarks.Served;
import dev.freshet.benchmarks.ingest.Transaction;
import dev.freshet.definition.Signature;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Ingest, restore and Score calls for {@link Wide}, on 100 days of seeded payments. One merchant has a fifth of them.
 */
public final class WideBenchmark {
    private static final String NAME = "wide";
    static final int KEPT = 1_500_000;
    private static final int SCORED = 300_000;
    private static final int ASKED = 2000;
    private static final List<Integer> KEYS = List.of(100_000, 5000, 120_000, 80_000, 100_000, 500);
    private static final long STEP = Duration.ofDays(100).toMillis() / KEPT;

    private final long first;

    /** By entity, the key of each payment. */
    private final int[][] keys = new int[KEYS.size()][];

    /** @param first the time of the first payment */
    WideBenchmark(Instant first) {
        this.first = first.toEpochMilli();
        Random random = new Random(1);
        Arrays.setAll(
                keys, entity -> random.ints(KEPT + SCORED, 0, KEYS.get(entity)).toArray());
        Arrays.setAll(keys[1], id -> random.nextInt(5) == 0 ? 0 : keys[1][id]);
    }

    public static List<Ratio> run() throws Exception {
        try (Broker broker = new Broker()) {
            return new WideBenchmark(Instant.parse("2024-01-01T00:00:00Z")).measure(broker);
        }
    }

    private List<Ratio> measure(Broker broker) throws Exception {
        broker.create(Broker.inputOf(NAME));
        double keep;
        long start = System.nanoTime();
        double emptyStart;
        try (Served server = Served.start(broker, NAME, Wide.class.getName(), "payments", List.of())) {
            emptyStart = (double) (System.nanoTime() - start) / 1e9;
            broker.feed(NAME, 0, KEPT * 2 / 3, this::event, server::await);
            keep = broker.feed(NAME, KEPT * 2 / 3, KEPT, this::event, server::await);
        }
        Scratch.delete(broker.folderOf(NAME));
        List<String> model = List.of("--model=wide=" + Files.write(broker.folderOf("wide.onnx"), widenedModel()));
        start = System.nanoTime();
        try (Served server = Served.start(broker, NAME, Wide.class.getName(), "payments", model)) {
            double restore = (double) (System.nanoTime() - start) / 1e9;
            broker.feed(NAME, KEPT, KEPT + SCORED * 2 / 3, this::event, server::await);
            double score = broker.feed(NAME, KEPT + SCORED * 2 / 3, KEPT + SCORED, this::event, server::await);
            List<Integer> asked = IntStream.range(KEPT + SCORED - ASKED, KEPT + SCORED)
                    .boxed()
                    .toList();
            List<Map<String, Double>> right =
                    asked.stream().map(this::featuresOf).toList();
            Ratio call = ScoreBenchmark.compare(
                    "Wide: Score call",
                    server,
                    "wide",
                    1000,
                    asked.stream()
                            .map(id -> Protobufs.integers(fieldsOf(id)).build())
                            .toList(),
                    asked.stream().map(id -> first + id * STEP).toList(),
                    right,
                    right);
            return List.of(
                    Ratio.atLeast(
                            0, "Wide: score in the stream", "keeping its features alone", "events/s", score, keep),
                    Ratio.atMost(0, call.work(), call.against(), call.unit(), call.ours(), call.theirs()),
                    Ratio.atMost(
                            0,
                            "Wide: ready after restoring 1,500,000 events",
                            "ready with none",
                            "s",
                            restore,
                            emptyStart));
        }
    }

    /** The XGBoost model with an input of 60 columns. Its trees still use the first 15. */
    private static byte[] widenedModel() throws IOException {
        byte[] model = Files.readAllBytes(Transaction.XGBOOST);
        // In protobuf, a dimension of 15.
        String dimension = new String(new byte[] {0x0A, 2, 8, 15}, StandardCharsets.ISO_8859_1);
        model[new String(model, StandardCharsets.ISO_8859_1).lastIndexOf(dimension) + 3] = 60;
        return model;
    }

    Map<String, Long> fieldsOf(int id) {
        Map<String, Long> fields =
                new HashMap<>(Map.of("id", (long) id, "at", first + id * STEP, "amount", amountOf(id)));
        for (int entity = 0; entity < keys.length; entity++) {
            fields.put(Wide.ENTITIES.get(entity), (long) keys[entity][id]);
        }
        return fields;
    }

    byte[] event(int id) {
        return toJson(fieldsOf(id));
    }

    static byte[] toJson(Map<String, Long> fields) {
        return fields.entrySet().stream()
                .map(field -> "\"" + field.getKey() + "\":" + field.getValue())
                .collect(Collectors.joining(",", "{", "}"))
                .getBytes(UTF_8);
    }

    /** By brute force. */
    private Map<String, Double> featuresOf(int id) {
        Map<String, Double> features = new HashMap<>();
        for (int entity = 0; entity < keys.length; entity++) {
            int[] ofEntity = keys[entity];
            long count = 0;
            long sum = 0;
            int other = id;
            for (Duration size : Wide.WINDOWS) {
                for (long millis = size.toMillis(); (id - other) * STEP < millis; other--) {
                    if (ofEntity[other] == ofEntity[id]) {
                        count++;
                        sum += amountOf(other);
                    }
                }
                features.put(
                        Wide.ENTITIES.get(entity) + "_count_" + Signature.duration(size.toMillis()), (double) count);
                features.put(Wide.ENTITIES.get(entity) + "_sum_" + Signature.duration(size.toMillis()), (double) sum);
            }
        }
        return features;
    }

    private static long amountOf(int id) {
        return id * 7919L % 1009;
    }
}
