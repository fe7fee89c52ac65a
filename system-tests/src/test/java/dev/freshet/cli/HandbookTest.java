package dev.freshet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.examples.handbook.Handbook;
import dev.freshet.planner.Plan;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** The Fraud Detection Handbook's transactions give the feature values that its authors published. */
@Tag("long")
@Timeout(value = 30, unit = TimeUnit.MINUTES)
@ExtendWith(Optimized.class)
class HandbookTest {
    static final Path SHARED = Path.of(System.getProperty("freshet.root"), "../shared")
            .toAbsolutePath()
            .normalize();
    private static final String SERVE = "--pipeline handbook --partitions 4";
    static final String MODEL = "--model=handbook=" + SHARED.resolve("data/models/logreg_zipmap.onnx");

    @TempDir
    Path folder;

    @BeforeEach
    void needsOutsideData() {
        assumeTrue(Files.isDirectory(SHARED.resolve("data/handbook")), "the outside data is not at " + SHARED);
    }

    @Test
    @Tag("stack")
    void aprilLoadedAtFullSpeed() throws Exception {
        loadTrainAndAudit(List.of("04"), 288_062);
    }

    @Test
    @Tag("replay")
    void aprilToAugustLoadedAtFullSpeed() throws Exception {
        loadTrainAndAudit(List.of("04", "05", "06", "07", "08"), 1_466_282, "--auc", "0.870");
    }

    private void loadTrainAndAudit(List<String> months, long rows, String... checks) throws Exception {
        try (Freshet server = Freshet.serve(folder, SERVE, MODEL)) {
            Freshet.run(
                            folder,
                            "load transactions --wait --server " + server.url(),
                            months.stream().map(HandbookTest::fileOf).toArray())
                    .succeeded();

            Path scores = check(folder, server, months, checks);
            trainingSetsEqual(scores, months, rows);
            aNotebookGetsTheSame(server, months);
            auditFindsOnlyWhatIsPlanted(server, rows);
        }
    }

    @Test
    @Tag("replay")
    void aprilAndMayFromAKeylessProducerWhileItRuns() throws Exception {
        List<String> months = List.of("04", "05");
        try (Freshet broker = Freshet.start(folder, "broker --port 0").ready();
                Admin admin = Admin.create(Map.of("bootstrap.servers", broker.brokers()))) {
            admin.createTopics(List.of(new NewTopic("payments", 4, (short) 1)))
                    .all()
                    .get();
            try (Freshet server = Freshet.serve(
                    folder,
                    SERVE + " --name book --topic transactions=payments --bootstrap-servers " + broker.brokers(),
                    MODEL)) {
                long sent = produce(broker.brokers(), months);
                try (Freshet follower = Freshet.start(folder, "scores handbook --follow --server", server.url())) {
                    await().atMost(Duration.ofMinutes(8))
                            .pollInterval(Duration.ofSeconds(2))
                            .until(() -> linesIn(follower.stdoutFile()) >= sent);
                }

                check(folder, server, months);
                Freshet early = Freshet.run(
                        folder,
                        "get handbook customer_id=596 terminal_id=3156 --as-of 2018-04-30 --server",
                        server.url());
                assertThat(early.stderr())
                        .as("April has been pruned")
                        .contains("the earliest instant that works is 2018-05-24T");
            }
        }
    }

    @Test
    @Tag("replay")
    void aprilDecidedPromptlyThroughAKill() throws Exception {
        List<String> april = List.of("04");
        try (Freshet broker = Freshet.start(folder, "broker --port 0").ready();
                Admin admin = Admin.create(Map.of("bootstrap.servers", broker.brokers()))) {
            admin.createTopics(List.of(new NewTopic("payments", 4, (short) 1)))
                    .all()
                    .get();
            String book = " --name book --bootstrap-servers " + broker.brokers();
            String serve = SERVE + " --prompt handbook --topic transactions=payments" + book;
            long sent;
            try (Freshet server = Freshet.serve(folder, serve, MODEL)) {
                sent = produce(broker.brokers(), april);
                await().atMost(Freshet.TIMEOUT).until(() -> endOf(admin, "book-decisions-handbook") > sent / 3);
                server.kill();
            }
            assertThat(endOf(admin, "book-decisions-handbook"))
                    .as("decisions before the kill")
                    .isLessThan(sent);
            try (Freshet server = Freshet.serve(folder, serve, MODEL)) {
                try (Freshet follower = Freshet.start(folder, "scores handbook --follow --server", server.url())) {
                    await().atMost(Duration.ofMinutes(8))
                            .pollInterval(Duration.ofSeconds(2))
                            .until(() -> linesIn(follower.stdoutFile()) >= sent);
                }
                check(folder, server, april);
                Path decisions = Freshet.run(folder, "decisions handbook --server", server.url())
                        .succeeded()
                        .stdoutFile();
                BitSet decided = new BitSet();
                try (Stream<String> lines = Files.lines(decisions)) {
                    lines.map(line -> Server.parse(line.getBytes(UTF_8)))
                            .filter(decision -> decision.hasNonNull("decision"))
                            .forEach(decision -> decided.set(decision.get("id").asInt()));
                }
                assertThat(decided.nextClearBit(0))
                        .as("the first id without a decision")
                        .isEqualTo(sent);
            }
            Freshet.run(folder, "training-set handbook --pipeline handbook --out april.csv" + book)
                    .succeeded();
            check(folder.resolve("april.csv"), april);
            List<JsonNode> audit = Freshet.run(folder, "audit --json --pipeline handbook" + book)
                    .succeeded()
                    .jsonLines();
            System.out.println(audit.get(2));
            assertThat(audit.get(2).get("checked").asLong())
                    .isGreaterThan(sent / 4)
                    .isEqualTo(sent - audit.get(2).get("left_to_stream").asLong());
        }
    }

    private static long endOf(Admin admin, String topic) throws Exception {
        return admin
                .listOffsets(IntStream.range(0, 4)
                        .boxed()
                        .collect(Collectors.toMap(
                                number -> new TopicPartition(topic, number), number -> OffsetSpec.latest())))
                .all()
                .get()
                .values()
                .stream()
                .mapToLong(end -> end.offset())
                .sum();
    }

    private void trainingSetsEqual(Path scores, List<String> months, long rows) throws Exception {
        String command = "training-set handbook --pipeline handbook --out ";
        Freshet.run(
                        folder,
                        command + "sorted.csv",
                        months.stream()
                                .map(month -> "--input=transactions=" + fileOf(month))
                                .toArray())
                .succeeded();
        check(folder.resolve("sorted.csv"), months);
        try (Connection duck = DriverManager.getConnection("jdbc:duckdb:");
                Statement sql = duck.createStatement()) {
            String files =
                    months.stream().map(month -> "'" + fileOf(month) + "'").collect(Collectors.joining(", "));
            sql.execute("COPY (FROM read_csv([" + files + "]) ORDER BY hash(TRANSACTION_ID)) TO '"
                    + folder.resolve("shuffled.parquet") + "'");
            // The heap holds neither the events nor the timelines.
            try (Freshet small = Freshet.startWithHeap(
                    folder, "96m", command + "shuffled.csv --input transactions=shuffled.parquet")) {
                small.succeeded();
            }
            check(folder.resolve("shuffled.csv"), months);
            List<String> features =
                    Plan.of(new Handbook()).scorer("handbook").selection().names();
            try (ResultSet equal = sql.executeQuery("SELECT count(*) FROM '" + folder.resolve("shuffled.csv")
                    + "' t JOIN read_json('" + scores + "') s ON s.id = t.transaction_id WHERE "
                    + features.stream()
                            .map(name -> "abs(t.# - s.features.#) <= 1e-9 * abs(t.#)".replace("#", name))
                            .collect(Collectors.joining(" AND ")))) {
                assertThat(equal.next() ? equal.getLong(1) : 0)
                        .as("rows that equal their scores")
                        .isEqualTo(rows);
            }
        }
    }

    private void aNotebookGetsTheSame(Freshet server, List<String> months) throws Exception {
        assertThat(Stack.run(
                        folder,
                        Stack.PYTHON,
                        Stack.ROOT.resolve("system-tests/src/test/stack/training_set.py"),
                        server.grpcAddress(),
                        "frame.csv"))
                .contains(
                        "'transaction_id': 'Int64'",
                        "'tx_datetime': 'datetime64[ms, UTC]'",
                        "'customer_mean_7d': 'float64'");
        check(folder.resolve("frame.csv"), months);
    }

    private void auditFindsOnlyWhatIsPlanted(Freshet server, long rows) throws Exception {
        assertThat(Freshet.run(folder, "audit --pipeline handbook").succeeded().stdout())
                .startsWith("handbook: 0 of " + rows + " scores differ");
        String header = "transaction_id,tx_datetime,customer_id,terminal_id,tx_amount\n";
        Files.writeString(
                folder.resolve("prompt.csv"),
                header
                        + "9000001,2018-09-01 10:00,70001,1,10\n9000002,2018-09-01 11:00,70001,1,10\n9000003,2018-09-03 11:00,70001,1,10\n");
        Files.writeString(folder.resolve("late.csv"), header + "9000004,2018-09-01 10:30,70001,1,10\n");
        for (String file : List.of("prompt.csv", "late.csv")) {
            Freshet.run(folder, "load transactions --wait --server " + server.url(), file)
                    .succeeded();
        }

        Freshet audit = Freshet.run(folder, "audit --pipeline handbook");

        assertThat(audit.exitCode()).isEqualTo(1);
        assertThat(audit.stdout())
                .contains(
                        "handbook: 2 of " + (rows + 4) + " scores differ",
                        "customer_count_1d: 1; a late event: 1",
                        "customer_count_7d: 2; a late event: 2",
                        "customer_mean_7d: 0\n",
                        "9000002 at 2018-09-01T11:00:00Z had 2, and now has 3 (a late event: 9000004 of 'transactions'");
    }

    private static long produce(String brokers, List<String> months) throws IOException {
        long sent = 0;
        try (var producer = new KafkaProducer<>(
                Map.<String, Object>of("bootstrap.servers", brokers), new StringSerializer(), new StringSerializer())) {
            for (String month : months) {
                try (var rows = new BufferedReader(
                        new InputStreamReader(new GZIPInputStream(Files.newInputStream(fileOf(month))), UTF_8))) {
                    rows.readLine();
                    for (String row = rows.readLine(); row != null; row = rows.readLine(), sent++) {
                        String[] cells = row.split(",", -1);
                        var unused = producer.send(new ProducerRecord<>(
                                "payments",
                                "{\"transaction_id\":" + cells[0] + ",\"tx_datetime\":\"" + cells[1]
                                        + "\",\"customer_id\":" + cells[2] + ",\"terminal_id\":" + cells[3]
                                        + ",\"tx_amount\":" + cells[4] + ",\"tx_fraud\":" + cells[7] + "}"));
                    }
                }
            }
        }
        return sent;
    }

    static Path check(Path folder, Freshet server, List<String> months, String... more) throws Exception {
        Path scores = Freshet.run(folder, "scores handbook --server", server.url())
                .succeeded()
                .stdoutFile();
        check(scores, months, more);
        return scores;
    }

    private static void check(Path scores, List<String> months, String... more) throws Exception {
        Verdict verdict = verdictOn(scores, months, more);
        assertThat(verdict.exitCode()).as(verdict.text()).isZero();
    }

    record Verdict(int exitCode, String text) {}

    /** Compares scores with the published values of whole months. */
    static Verdict verdictOn(Path scores, List<String> months, String... more) throws Exception {
        List<String> command = new ArrayList<>(
                List.of("python3", SHARED.resolve("bin/check-handbook").toString(), scores.toString(), "--months"));
        command.addAll(months);
        command.addAll(List.of(more));
        Process checker = new ProcessBuilder(command).redirectErrorStream(true).start();
        String verdict = new String(checker.getInputStream().readAllBytes(), UTF_8);
        System.out.print(verdict);
        return new Verdict(checker.waitFor(), verdict);
    }

    private static long linesIn(Path file) throws IOException {
        try (Stream<String> lines = Files.lines(file)) {
            return lines.count();
        }
    }

    static Path fileOf(String month) {
        return SHARED.resolve("data/handbook/transactions-2018-" + month + ".csv.gz");
    }
}
