package dev.freshet.serving;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.api.Pipeline;
import dev.freshet.api.Windows;
import dev.freshet.broker.TestBroker;
import dev.freshet.engine.event.EventTags;
import dev.freshet.kafka.control.Inspection;
import dev.freshet.kafka.topic.TopicPolicy;
import dev.freshet.kafka.topic.TopicReader;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Versions side by side, archives and erasures, on a real broker. */
@ExtendWith(TestBroker.Shared.class)
@Tag("long")
class VersionsTest {
    private static final TopicPolicy PLAIN = new TopicPolicy(false, null);
    private static final TopicPolicy ARCHIVED = new TopicPolicy(false, Duration.ZERO);

    /** It has no id, so nothing but offsets can keep it from counting twice. */
    record Tick(Instant at, long lane, long number) {}

    @TempDir
    Path folder;

    private final Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);

    private static Pipeline ticks(int days, String name) {
        return define -> {
            var ticks = define.source("events", Tick.class).at(Tick::at);
            var lane = define.entity("lane", Long.class);
            var perLane = ticks.by(lane, Tick::lane);
            var longest =
                    perLane.count("count", Windows.last(Windows.days(days))).named("longest");
            define.publishUpdates(
                    "quiet",
                    define.source("quiet", Tick.class)
                            .at(Tick::at)
                            .by(lane, Tick::lane)
                            .latest()
                            .get(Tick::number)
                            .named("quiet"));
            define.service("lane", perLane.count("count", Windows.last(Windows.days(1))), longest);
            var service = define.service("ticks", ticks, ticks.field(Tick::number), longest.named(name));
            define.publish("ticks", service);
            define.scorer("judged", service)
                    .overrule("first", ticks.field(Tick::number).lessThan(1), "FIRST")
                    .otherwise("LATER");
        };
    }

    @Test
    void aCutOverToMorePartitionsUnderTrafficPublishesAndScoresEachEventOnce() throws Exception {
        try (Deployed deployed = new Deployed(folder)) {
            deployed.partitions = 4;
            deployed.produce(0, tick(0, 1, -1));
            Instance first = deployed.start(ticks(7, "first"), "1", Map.of(), PLAIN);
            // These partitions end with a transaction's marker, and stay quiet.
            first.calls().load(Map.of("quiet", List.of(tick(0, 1, -2).getBytes(UTF_8))), new EventTags(1, false));
            AtomicInteger sent = new AtomicInteger();
            AtomicBoolean sending = new AtomicBoolean(true);
            FutureTask<Void> traffic = new FutureTask<>(() -> {
                for (; sending.get(); sent.incrementAndGet()) {
                    String tick = "{\"at\":\"" + Instant.now() + "\",\"lane\":1,\"number\":" + sent + "}";
                    if (sent.get() % 3 == 0) {
                        first.calls().append("events", List.of(tick.getBytes(UTF_8)));
                    } else {
                        deployed.produce(sent.get() % 2, tick);
                    }
                }
                return null;
            });
            new Thread(traffic).start();
            Instance second;
            try {
                deployed.partitions = 16;
                assertThatThrownBy(() -> deployed.start(ticks(30, "second"), "1", Map.of(), PLAIN))
                        .hasMessageContaining("has 4 partitions, which cannot change to 16");
                second = deployed.start(ticks(30, "second"), "2", Map.of(), PLAIN);
                assertThat(second.calls().cluster().status().partitions()).isEqualTo(16);
                // Each version takes the other's tokens.
                for (Instance appending : List.of(first, second)) {
                    String token = appending
                            .calls()
                            .append("quiet", List.of(tick(0, 2, -3).getBytes(UTF_8)))
                            .token();
                    (appending == first ? second : first).calls().awaitScored(token, Deployed.TIMEOUT);
                }

                assertThat(Deployed.post(second, "/v1/cut-over", "").json().findValuesAsText("state"))
                        .containsExactly("standing by", "publishing");
                int atCutOver = sent.get();
                await().until(() -> sent.get() > atCutOver + 100);
            } finally {
                sending.set(false);
                traffic.get();
            }
            first.close();

            await().atMost(Deployed.TIMEOUT)
                    .until(() -> deployed.records("-published-ticks").size() >= sent.get());
            List<JsonNode> published = deployed.records("-published-ticks");
            assertThat(published.stream()
                            .map(record -> record.at("/features/number").asInt())
                            .sorted())
                    .as("all but the backlog")
                    .containsExactlyElementsOf(
                            IntStream.range(0, sent.get()).boxed().toList());
            await().atMost(Deployed.TIMEOUT)
                    .until(() -> deployed.records("-scores-judged").size() >= sent.get());
            assertThat(deployed.records("-scores-judged").stream()
                            .map(score -> score.at("/features/number").asInt())
                            .sorted())
                    .containsExactlyElementsOf(
                            IntStream.range(0, sent.get()).boxed().toList());
            Function<String, IntSummaryStatistics> numbers = version -> published.stream()
                    .filter(record -> record.get("features").has(version))
                    .mapToInt(record -> record.at("/features/number").asInt())
                    .summaryStatistics();
            assertThat(numbers.apply("first").getCount()).isPositive();
            assertThat(numbers.apply("second").getCount()).isGreaterThan(100);
            assertThat(read(second, 1).at("/values/longest").asInt()).isEqualTo(sent.get() + 1);
        }
    }

    @Test
    void aRebuildTakesFromTheArchiveWhatTheTopicHasLostButNotWhatWasErased() throws Exception {
        try (Deployed deployed = new Deployed(folder)) {
            for (int age : new int[] {20, 20, 10, 10}) {
                deployed.produce(age / 10 - 1, tick(age, 1, 0));
                deployed.produce(0, tick(age, 2, 0));
            }
            Instance first = deployed.start(ticks(30, "first"), "1", Map.of(), ARCHIVED);
            assertThat(read(first, 1).get("statuses").toString()).isEqualTo("{\"longest\":\"WARMING\"}");
            deployed.expire();
            deployed.produce(1, tick(0, 1, 1));

            assertThat(Deployed.post(first, "/v1/erase/lane", "{\"entities\":[{\"lane\":2}]}")
                            .json()
                            .get("complete")
                            .asBoolean())
                    .isTrue();
            assertThat(read(first, 2).at("/values/longest").asInt(-1)).isZero();
            deployed.produce(0, tick(1, 2, 2));
            await().atMost(Deployed.TIMEOUT)
                    .until(() -> deployed.records("-published-ticks").size() == 2);
            assertThat(read(first, 2).at("/values/longest").asInt(-1))
                    .as("after a late event")
                    .isZero();
            assertThat(timelinesInChangelog(deployed)).isEqualTo(1);
            first.close();
            try (Inspection existing = new Inspection(deployed.deployment("1"), "1")) {
                existing.remove(existing.version());
            }
            deployed.produce(0, tick(0, 1, 3));

            Instance again = deployed.start(ticks(15, "again"), "1", Map.of(), PLAIN);

            assertThat(read(again, 1).toString()).contains("\"longest\":4}", "\"statuses\":{}");
            assertThat(read(again, 2).at("/values/longest").asInt(-1)).isZero();
            await().atMost(Deployed.TIMEOUT)
                    .until(() -> deployed.records("-published-ticks").size() >= 3);
            assertThat(deployed.records("-published-ticks"))
                    .map(record -> record.at("/features/number").asInt())
                    .containsExactlyInAnyOrder(1, 2, 3);
        }
    }

    @Test
    void aTopicThatRetentionHasCutStartsAtItsLatestCut() throws Exception {
        try (Deployed deployed = new Deployed(folder)) {
            for (int partition = 0; partition < 2; partition++) {
                deployed.produce(partition, tick(30, 1, 0));
            }
            deployed.expire();
            deployed.produce(0, tick(9, 1, 0));
            deployed.produce(1, tick(5, 1, 0));

            Instance instance = deployed.start(ticks(7, "first"), "1", Map.of(), PLAIN);

            assertThat(read(instance, 1).get("statuses").toString()).isEqualTo("{\"longest\":\"WARMING\"}");
            instance.calls()
                    .awaitScored(
                            instance.calls()
                                    .load(
                                            Map.of(
                                                    "events",
                                                    List.of(tick(12, 1, 0).getBytes(UTF_8))),
                                            new EventTags(1, false))
                                    .token(),
                            Deployed.TIMEOUT);
            assertThat(read(instance, 1).get("statuses"))
                    .as("once history is loaded")
                    .isEmpty();
            assertThat(deployed.records("-published-ticks")).isEmpty();
        }
    }

    /** Those that compaction will leave. */
    private static long timelinesInChangelog(Deployed deployed) {
        Map<ByteBuffer, Boolean> live = new HashMap<>();
        try (TopicReader changelog = new TopicReader(deployed.deployment("1"), deployed.name + "-keep-changelog")) {
            changelog.forEach(record ->
                    live.put(ByteBuffer.wrap(record.key()), record.value() != null && record.key()[0] == 'h'));
        }
        return live.values().stream().filter(head -> head).count();
    }

    private String tick(int daysOld, long lane, long number) {
        return "{\"at\":\"" + now.minus(Duration.ofDays(daysOld)) + "\",\"lane\":" + lane + ",\"number\":" + number
                + "}";
    }

    private static JsonNode read(Instance instance, long lane) throws Exception {
        return Deployed.post(instance, "/v1/features", "{\"service\":\"lane\",\"entities\":[{\"lane\":" + lane + "}]}")
                .json()
                .at("/rows/0");
    }
}
