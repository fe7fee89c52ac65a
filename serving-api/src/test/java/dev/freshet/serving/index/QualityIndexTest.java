package dev.freshet.serving.index;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.kafka.index.IndexStore;
import dev.freshet.kafka.streams.IndexLimits;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.policy.quality.Figures;
import dev.freshet.policy.quality.QualityReport;
import dev.freshet.policy.rules.PolicyDocument;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QualityIndexTest {
    private static final long DAY = 86_400_000;

    record Sale(long id, Instant at, double amount) {}

    private static final ScorerPlan SCORER = Plan.of(define -> {
                var sales = define.source("sales", Sale.class).at(Sale::at).id(Sale::id);
                define.scorer("risk", define.service("risk", sales, sales.field(Sale::amount)))
                        .otherwise("APPROVE");
            })
            .scorer("risk");

    @TempDir
    Path folder;

    private long now = 1000 * DAY;

    private ConsumerRecord<byte[], byte[]> recordOf(String topic, String json) {
        return new ConsumerRecord<>(
                topic,
                0,
                0,
                now,
                TimestampType.CREATE_TIME,
                0,
                0,
                null,
                json.replace('\'', '"').getBytes(UTF_8),
                new RecordHeaders(),
                Optional.empty());
    }

    /** It takes a day's scores each day for twenty, and is opened anew each day. */
    @ParameterizedTest
    @CsvSource({"1073741824, 8, 10", "1, 1, 5"})
    void keepsItsDaysOrFewerIfItIsTooLarge(long bytes, int fewest, int most) {
        for (int day = 0; day < 20; day++, now += DAY + 1) {
            IndexStore store = new IndexStore(folder, true);
            try (QualityIndex index = new QualityIndex(
                    store,
                    Map.of(
                            "scores",
                            new QualityIndex.Topic(SCORER, QualityIndex.Kind.SCORES),
                            "labels",
                            new QualityIndex.Topic(SCORER, QualityIndex.Kind.LABELS)),
                    new IndexLimits(1, 8, bytes),
                    () -> now)) {
                index.take(
                        List.of(
                                recordOf("labels", "{'id': " + day + ", 'label': 1}"),
                                recordOf("scores", "[]"),
                                recordOf(
                                        "scores",
                                        "{'id': " + day
                                                + ", 'event_time': '2018-04-01', 'decision': 'APPROVE', 'model': 'm'}")),
                        Map.of("scores-0", (long) day));
                store.flush();
                List<PolicyDocument> policies = List.of(PolicyDocument.of(SCORER));
                QualityReport report = new QualityReport(Figures.under(policies, null), policies, null);
                index.ledgerOf("risk").addTo(report, index.store(), 0, Long.MAX_VALUE);
                long written = Math.min(day + 1, (now - index.since()) / (DAY + 1) + 1);
                assertThat(report.toJson(false).get("positives").asLong())
                        .as("day %s", day)
                        .isEqualTo(written);
                assertThat(written).isBetween(Math.min(day + 1L, fewest), (long) most);
            }
        }
    }
}
