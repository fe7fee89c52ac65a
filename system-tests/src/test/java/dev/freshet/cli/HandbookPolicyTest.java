package dev.freshet.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.assertj.core.data.Offset;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** A month of the Handbook under a policy: its quality against the book's figures, and backtests against the stream. */
@Tag("long")
@Timeout(value = 20, unit = TimeUnit.MINUTES)
@ExtendWith(Optimized.class)
class HandbookPolicyTest {
    private static final String POLICY = """
            {"otherwise": "APPROVE",
             "thresholds": [{"from": 0.3, "decision": "REVIEW"}, {"from": 0.9, "decision": "DECLINE"}],
             "rules": [{"name": "large", "when": "amount > 220", "decision": "DECLINE"},
                       {"name": "spree", "when": "tx_amount > 2 * customer_mean_30d && customer_count_1d >= 6", "decision": "REVIEW"},
                       {"name": "trusted", "when": "listed('customers', customer_id)", "decision": "APPROVE", "overrule": true},
                       {"name": "trial", "when": "score > 0.1 && terminal_risk_7d > 0", "decision": "REVIEW", "shadow": true}]}""";

    @TempDir
    Path folder;

    private Freshet run(String words, Object... more) throws Exception {
        return Freshet.run(folder, words, more).succeeded();
    }

    @Test
    void august() throws Exception {
        Path data = HandbookTest.SHARED.resolve("data/handbook");
        assumeTrue(Files.isDirectory(data), "the outside data is not at " + data);
        Files.writeString(folder.resolve("policy.json"), POLICY);
        Files.write(
                folder.resolve("trusted.csv"),
                IntStream.range(-1, 200)
                        .mapToObj(id -> id < 0 ? "Value" : id + ".0")
                        .toList());
        try (Freshet server =
                        Freshet.serve(folder, "--pipeline handbook --partitions 4 --name book", HandbookTest.MODEL);
                Connection duck = DriverManager.getConnection("jdbc:duckdb:");
                Statement sql = duck.createStatement()) {
            String at = " --server " + server.url();
            sql.execute("CREATE TABLE august AS FROM read_csv('" + HandbookTest.fileOf("08") + "')");
            sql.execute(
                    "COPY (SELECT TRANSACTION_ID, TX_FRAUD AS label, '2018-09-01' AS known_at FROM august SEMI JOIN read_csv('"
                            + data.resolve("test-set-ids.csv.gz") + "') USING (TRANSACTION_ID)) TO '"
                            + folder.resolve("labels.csv") + "'");
            run("list load customers trusted.csv" + at);
            assertThat(run("policy set handbook policy.json" + at).stdout()).contains("Policy 2 is in force.");
            run("load transactions --no-score" + at, HandbookTest.fileOf("07"));
            run("load transactions --wait" + at, HandbookTest.fileOf("08"));
            run("labels handbook labels.csv" + at);

            JsonNode quality = run("quality handbook --amount amount --json" + at)
                    .jsonLines()
                    .get(0);
            assertThat(quality.get("labelled").asLong())
                    .isEqualTo(valueOf(sql, "SELECT count(*) FROM '" + folder.resolve("labels.csv") + "'"));
            assertThat(quality.get("auc").asDouble()).isCloseTo(0.870, Offset.offset(0.0005));
            assertThat(quality.get("average_precision").asDouble()).isCloseTo(0.605, Offset.offset(0.0005));
            assertThat(run("quality handbook --by-day" + at).stdout()).contains("rule large", "2018-08-08", "0.870");

            String files =
                    "backtest handbook --pipeline handbook --policy policy.json --list customers=trusted.csv --label TX_FRAUD --amount tx_amount";
            JsonNode fromFiles = run(
                            files + " --from 2018-08-01 --json --out again.jsonl",
                            HandbookTest.MODEL,
                            "--input=transactions=" + HandbookTest.fileOf("07"),
                            HandbookTest.fileOf("08"))
                    .jsonLines()
                    .get(0);
            String decided = "SELECT id, score, decision, rules, shadow_rules FROM read_ndjson('%s', sample_size = -1)";
            sql.execute("CREATE TABLE stream AS "
                    + decided.formatted(run("scores handbook" + at).stdoutFile()));
            sql.execute("CREATE TABLE again AS " + decided.formatted(folder.resolve("again.jsonl")));
            assertThat(
                            valueOf(
                                    sql,
                                    "SELECT count(*) FROM stream s JOIN again a USING (id) WHERE s.decision = a.decision AND abs(s.score - a.score) < 1e-6"
                                            + " AND s.rules IS NOT DISTINCT FROM a.rules AND s.shadow_rules IS NOT DISTINCT FROM a.shadow_rules"))
                    .as("the events that are decided alike")
                    .isEqualTo(valueOf(sql, "SELECT count(*) FROM august"))
                    .isEqualTo(fromFiles.get("events").asLong());
            assertThat(fromFiles.at("/rules/large/fired").asLong())
                    .isEqualTo(valueOf(sql, "SELECT count(*) FROM august WHERE TX_AMOUNT > 220"));
            assertThat(fromFiles.at("/rules/trusted/positives").asLong())
                    .isEqualTo(valueOf(sql, "SELECT sum(TX_FRAUD) FROM august WHERE CUSTOMER_ID < 200"));
            assertThat(fromFiles.at("/rules/large/amount").asDouble())
                    .isCloseTo(
                            valueOf(sql, "SELECT round(100 * sum(TX_AMOUNT)) FROM august WHERE TX_AMOUNT > 220")
                                    / 100.0,
                            Offset.offset(0.005));

            for (String again : List.of(
                    "backtest handbook --label tx_fraud --amount tx_amount --json" + at,
                    files + " --json --scores again.jsonl")) {
                JsonNode report = run(again).jsonLines().get(0);
                assertThat(report.get("changed").asLong(-1)).as(again).isZero();
                assertThat(report.get("decisions")).isEqualTo(fromFiles.get("decisions"));
                assertThat(report.get("rules").findValues("fired"))
                        .isEqualTo(fromFiles.get("rules").findValues("fired"));
            }

            assertThat(run("backtest handbook --genuine-after 30 --to 2018-08-09 --json" + at)
                            .jsonLines()
                            .get(0)
                            .get("labelled")
                            .asLong())
                    .isEqualTo(valueOf(sql, "SELECT count(*) FROM august WHERE TX_DATETIME < '2018-08-09'"));
            Files.writeString(
                    folder.resolve("stale.json"),
                    run("policy get handbook --version 1" + at).stdout());
            assertThat(Freshet.run(folder, "policy set handbook stale.json" + at)
                            .stderr())
                    .contains("was made from version 1, but 2 is in force");

            Files.writeString(folder.resolve("correction.csv"), "id;label;known_at\n1236698;fraud;2018-10-01\n");
            run("labels handbook correction.csv" + at);
            for (String known : List.of("2018-09-15 0", "now 1")) {
                run(
                        "training-set handbook --pipeline handbook --from-scores --out set.parquet --name book --bootstrap-servers "
                                + server.brokers() + " --labels-as-of " + known.split(" ", -1)[0]);
                assertThat(""
                                + valueOf(
                                        sql,
                                        "SELECT label FROM '" + folder.resolve("set.parquet")
                                                + "' WHERE transaction_id = 1236698"))
                        .isEqualTo(known.split(" ", -1)[1]);
            }
        }
    }

    private static long valueOf(Statement sql, String query) throws SQLException {
        try (ResultSet row = sql.executeQuery(query)) {
            assertThat(row.next()).isTrue();
            assertThat(row.getObject(1)).as(query).isNotNull();
            return row.getLong(1);
        }
    }
}
