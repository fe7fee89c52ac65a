package dev.freshet.serving;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.freshet.api.Features;
import dev.freshet.api.Pipeline;
import dev.freshet.api.Windows;
import dev.freshet.broker.TestBroker;
import dev.freshet.engine.backfill.RevisionStatus;
import dev.freshet.kafka.control.Inspection;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.TopicPolicy;
import dev.freshet.kafka.topic.TopicReader;
import dev.freshet.serving.calls.DeadLetterJson;
import dev.freshet.serving.feast.proto.GetOnlineFeaturesRequest;
import dev.freshet.serving.feast.proto.RepeatedValue;
import dev.freshet.serving.feast.proto.ServingServiceGrpc;
import dev.freshet.serving.feast.proto.Value;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Pipelines that change in place, on a real broker. */
@ExtendWith(TestBroker.Shared.class)
@Tag("long")
class RevisionsTest {
    private static final TopicPolicy PLAIN = new TopicPolicy(false, null);

    record Tick(long id, Instant at, long lane) {}

    /** The new column stands among the others. */
    record WiderTick(long id, Long weight, Instant at, long lane) {}

    record Lane(Instant at, long lane, long road) {}

    @TempDir
    Path folder;

    private final Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    private int ticks;

    private static Pipeline counts(int... days) {
        return define -> {
            var events = define.source("events", Tick.class).at(Tick::at).id(Tick::id);
            var perLane = events.by(define.entity("lane", Long.class), Tick::lane);
            var counts = Features.of(IntStream.of(days)
                    .<Features>mapToObj(size -> perLane.count("count", Windows.last(Windows.days(size))))
                    .toList());
            define.service("lane", counts);
            define.scorer("judged", define.service("ticks", events, counts))
                    .overrule("first", events.field(Tick::id).lessThan(1), "FIRST")
                    .otherwise("LATER");
        };
    }

    private static Pipeline withRoads() {
        return define -> {
            var lane = define.entity("lane", Long.class);
            var events =
                    define.source("events", WiderTick.class).at(WiderTick::at).id(WiderTick::id);
            var road = define.source("lanes", Lane.class)
                    .at(Lane::at)
                    .by(lane, Lane::lane)
                    .latest()
                    .get(Lane::road);
            var perLane = events.by(lane, WiderTick::lane);
            var day = perLane.count("count", Windows.last(Windows.days(1)));
            var weight = perLane.sum("weight", WiderTick::weight, Windows.last(Windows.days(30)));
            var onRoad =
                    events.by(define.entity("road", Long.class), road).count("on_road", Windows.last(Windows.days(30)));
            define.service("lane", day, weight);
            define.service("road", onRoad);
            var service = define.service("ticks", events, day, weight, onRoad);
            define.publish("ticks", service);
            define.scorer("judged", service)
                    .overrule("first", events.field(WiderTick::id).lessThan(1), "FIRST")
                    .otherwise("LATER");
        };
    }

    @Test
    void aColumnASourceAndALookedUpKeyComeByARollingRestartAndGoAgain() throws Exception {
        try (Deployed deployed = new Deployed(folder)) {
            String lanes = deployed.name + ".lanes";
            TestBroker.shared().createTopic(lanes, 3);
            // The lane was on road 1 until 15 days ago.
            deployed.produceTo(lanes, "{\"at\":\"" + daysAgo(40) + "\",\"lane\":1,\"road\":1}");
            deployed.produceTo(lanes, "{\"at\":\"" + daysAgo(15) + "\",\"lane\":1,\"road\":2}");
            String old = tick(daysAgo(20), "5");
            deployed.produce(0, old);
            deployed.produce(1, old);
            deployed.produce(0, tick(daysAgo(10), "null"));
            deployed.produce(1, tick(daysAgo(9), "\"heavy\""));
            Instance one = deployed.start(counts(1), "1", Map.of(), PLAIN);
            Instance other = deployed.start(counts(1), "1", Map.of(), PLAIN);
            String recent = tick(Instant.now(), "7");
            append(other, recent);

            deployed.moreTopics = Map.of(lanes, List.of("lanes"));
            one = deployed.restart(one, withRoads(), Map.of());
            append(other, tick(Instant.now(), "1"));
            append(one, tick(Instant.now(), "2"));
            assertThat(read(one, "lane").toString())
                    .contains("{\"count_1d\":3,\"weight_30d\":null}", "{\"weight_30d\":\"BACKFILLING\"}");
            assertThat(read(other, "lane").toString()).contains("{\"count_1d\":3}");
            assertThat(one.monitor().revisions()).map(RevisionStatus::state).containsExactly("in force", "waiting");

            other = deployed.restart(other, withRoads(), Map.of());
            awaitWhole(one, other);
            append(one, recent);
            append(other, tick(Instant.now(), "10"));
            deployed.produce(0, tick(Instant.now(), "\"light\""));
            await().atMost(Deployed.TIMEOUT)
                    .until(() -> deployed.records("-published-ticks").size() == 2);
            assertThat(read(one, "lane").get("values").toString()).isEqualTo("{\"count_1d\":5,\"weight_30d\":25}");
            assertThat(Deployed.post(
                                    other,
                                    "/v1/features",
                                    "{\"service\":\"road\",\"entities\":[{\"road\":1},{\"road\":2}]}")
                            .json()
                            .get("rows"))
                    .map(row -> row.at("/values/on_road_30d").asInt())
                    .containsExactly(1, 7);
            assertThat(deployed.records("-dead-letters"))
                    .as("the retry is no conflict")
                    .filteredOn(letter -> !letter.get("reason").asText().equals("TOO_OLD"))
                    .singleElement()
                    .asString()
                    .contains("it counts, but without", "light");

            deployed.moreTopics = Map.of();
            one = deployed.restart(one, counts(1), Map.of());
            append(one, tick(Instant.now(), "100"));
            assertThat(read(other, "lane").at("/values/weight_30d").asInt())
                    .as("fed by an instance that does not define it")
                    .isEqualTo(125);
            other = deployed.restart(other, counts(1), Map.of());
            Instance back = other;
            await().atMost(Deployed.TIMEOUT)
                    .untilAsserted(() -> assertThat(back.monitor().revisions())
                            .map(RevisionStatus::state)
                            .containsExactly("in force", "kept"));
            append(back, tick(Instant.now(), "0"));
            List<JsonNode> scores = deployed.records("-scores-judged").stream()
                    .sorted(Comparator.comparing(score -> score.get("id").asInt()))
                    .toList();
            assertThat(scores)
                    .map(score -> score.at("/features/count_1d").asInt())
                    .containsExactly(1, 2, 3, 4, 5, 6, 7);
            assertThat(scores)
                    .map(score -> score.at("/features/on_road_30d").asInt())
                    .containsExactly(0, 0, 0, 6, 7, 8, 0);
        }
    }

    @Test
    void aBackfillTakesFromTheArchiveWhatTheTopicHasLost() throws Exception {
        assertThat(afterRetention(new TopicPolicy(false, Duration.ofDays(60))))
                .contains("\"count_30d\":4}", "\"statuses\":{}");
    }

    @Test
    void withoutAnArchiveItsWindowIsWarming() throws Exception {
        assertThat(afterRetention(PLAIN)).contains("{\"count_1d\":1,\"count_30d\":2}", "{\"count_30d\":\"WARMING\"}");
    }

    private String afterRetention(TopicPolicy policy) throws Exception {
        try (Deployed deployed = new Deployed(folder)) {
            for (int age : new int[] {40, 20, 10}) {
                deployed.produce(0, tick(daysAgo(age), "1"));
            }
            Instance instance = deployed.start(counts(1), "1", Map.of(), policy);
            deployed.expire();
            deployed.produce(0, tick(daysAgo(3), "1"));
            append(instance, tick(Instant.now(), "1"));
            try (Inspection existing = new Inspection(deployed.deployment("1"), "1")) {
                assertThat(existing.historyOf(deployed.topic).lostBefore() == null)
                        .isEqualTo(policy.archive() != null);
            }
            instance = deployed.restart(instance, counts(1, 30), Map.of());
            awaitWhole(instance);
            return read(instance, "lane").toString();
        }
    }

    @Test
    void aModelWithANewFeatureIsAShadowThenLiveAndThenRolledBack() throws Exception {
        // Each model gives its first input.
        byte[] model = Files.readAllBytes(
                Path.of(System.getProperty("freshet.root"), "scoring/src/test/models/first_double.onnx"));
        Map<String, Path> flag = Map.of("judged", Files.write(folder.resolve("three.onnx"), model));
        model[new String(model, ISO_8859_1).lastIndexOf("\n\2\b\3") + 3] = 4;
        try (Deployed deployed = new Deployed(folder)) {
            deployed.produce(0, tick(daysAgo(20), "1"));
            Instance instance =
                    deployed.restart(deployed.start(counts(1, 2, 3), "1", flag, PLAIN), counts(30, 1, 2, 3), flag);
            assertThat(decided(deployed, instance)).containsExactly("three 1 of 3", "three 1 of 3");
            awaitWhole(instance);
            assertThat(decided(deployed, instance)).containsExactly("three 2 of 3", "three 2 of 3");

            RunningInstance.post(instance, "/v1/models/judged/shadow?name=four.onnx", model);
            assertThat(decided(deployed, instance)).containsExactly("three 3 of 3, four 4", "three 3 of 3, four 4");
            Deployed.post(instance, "/v1/models/judged/promote", "");
            assertThat(decided(deployed, instance)).containsExactly("four 5 of 4", "four 5 of 4");
            assertThat(Deployed.post(instance, "/v1/models/judged/rollback", "")
                            .json()
                            .get("live")
                            .asText())
                    .startsWith("three");
            assertThat(decided(deployed, instance)).containsExactly("three 5 of 3", "three 5 of 3");
            instance = deployed.restart(
                    instance, counts(30, 1, 2, 3), Map.of("judged", Files.write(folder.resolve("four.onnx"), model)));
            assertThat(decided(deployed, instance))
                    .as("after a restart")
                    .containsExactly("three 6 of 3", "three 6 of 3");
            assertThat(Deployed.post(instance, "/v1/models/judged/rollback", "").detail())
                    .contains("no earlier model");
            assertThat(deployed.records("-scores-judged")).hasSize(6);
        }
    }

    /** One more event's score in a call and then in the stream: the model, its score, how many features it had, and any shadow. */
    private List<String> decided(Deployed deployed, Instance instance) throws Exception {
        String tick = tick(Instant.now(), "1");
        JsonNode called = Deployed.post(instance, "/v1/score/judged", "{\"event\":" + tick + "}")
                .json();
        append(instance, tick);
        Function<JsonNode, String> scoreOf =
                result -> result.path("model").asText().replaceFirst("\\..*", " ")
                        + result.path("score").asInt();
        return Stream.concat(
                        Stream.of(called),
                        deployed.records("-scores-judged").stream()
                                .filter(score -> score.get("id").asInt() == ticks))
                .map(score ->
                        scoreOf.apply(score) + " of " + score.path("features").size()
                                + (score.has("shadow") ? ", " + scoreOf.apply(score.get("shadow")) : ""))
                .toList();
    }

    @Test
    void aFunctionWithAnotherVersionTakesOverAtOnceAndOneThatStateNeedsIsKept() throws Exception {
        BiFunction<Integer, Integer, Pipeline> coded = (derived, filter) -> define -> {
            var events = define.source("events", Tick.class).at(Tick::at).id(Tick::id);
            var wanted = define.function("wanted", filter, Boolean.class, arguments -> true, events.field(Tick::id))
                    .asCondition();
            var count = events.by(define.entity("lane", Long.class), Tick::lane)
                    .where(wanted)
                    .count("count", Windows.last(Windows.days(1)));
            define.publish(
                    "ticks",
                    define.service(
                            "ticks",
                            events,
                            define.function(
                                            "times",
                                            derived,
                                            Long.class,
                                            arguments -> arguments.get(0, Long.class) * derived,
                                            count)
                                    .named("times")));
        };
        try (Deployed deployed = new Deployed(folder)) {
            Instance old = deployed.start(coded.apply(1, 1), "1", Map.of(), PLAIN);
            append(old, tick(Instant.now(), "1"));
            old.close();
            deployed.produce(0, tick(Instant.now(), "1"));
            Instance next = deployed.restart(old, coded.apply(10, 1), Map.of());
            append(next, tick(Instant.now(), "1"));
            await().atMost(Deployed.TIMEOUT)
                    .untilAsserted(() -> assertThat(deployed.records("-published-ticks"))
                            .map(row -> row.at("/features/times").asInt())
                            .containsExactlyInAnyOrder(1, 20, 30));
            assertThatThrownBy(() -> deployed.restart(next, coded.apply(10, 2), Map.of()))
                    .hasMessageContainingAll("publication ticks", "function wanted@1", "keep the old code");
        }
    }

    @Test
    void twoVersionsAnswerFromTheOneThatServes() throws Exception {
        try (Deployed deployed = new Deployed(folder)) {
            // They tell themselves apart by what they mean by one name.
            IntFunction<Pipeline> meaning = days -> define -> {
                var events = define.source("events", Tick.class).at(Tick::at).id(Tick::id);
                var count = events.by(define.entity("lane", Long.class), Tick::lane)
                        .count("of" + days, Windows.last(Windows.days(days)))
                        .named("n");
                define.service("lane", count);
                define.scorer("judged", define.service("ticks", events, count))
                        .overrule("first", events.field(Tick::id).lessThan(1), "FIRST")
                        .otherwise("LATER");
            };
            deployed.produce(0, tick(daysAgo(3), "1"));
            Instance first = deployed.start(meaning.apply(1), "1", Map.of(), PLAIN);
            Instance second = deployed.start(meaning.apply(7), "2", Map.of(), PLAIN);
            await().atMost(Deployed.TIMEOUT).until(second.calls().cluster().relay()::isActive);
            assertThat(answersOf(second)).containsExactly(0L, 0L, 0L, 1L);
            assertThat(Deployed.post(second, "/v1/features", "{\"features\":[\"of7_7d\"],\"entities\":[{\"lane\":1}]}")
                            .json()
                            .at("/rows/0/values/of7_7d")
                            .asInt())
                    .as("what only this has")
                    .isEqualTo(1);
            RunningInstance.Answer refused =
                    Deployed.post(second, "/v1/features", "{\"service\":\"lane\",\"entities\":[{}]}");
            assertThat(refused.status() + " " + refused.detail()).contains("400", "the key 'lane' is required");

            second.changes().cutOverWhenReady();
            await().atMost(Deployed.TIMEOUT).until(first.calls().cluster().relay()::isActive);
            await().atMost(Deployed.TIMEOUT)
                    .until(() -> !second.calls().cluster().relay().isActive());
            assertThat(answersOf(first)).isEqualTo(answersOf(second)).containsExactly(1L, 1L, 1L, 2L);
            String call = "{\"record\":true,\"event\":" + tick(Instant.now(), "1") + "}";
            assertThat(Deployed.post(first, "/v1/score/judged", call)
                            .json()
                            .at("/features/n")
                            .asInt())
                    .isEqualTo(2);

            second.close();
            await().atMost(Deployed.TIMEOUT)
                    .until(() -> !first.calls().cluster().relay().isActive());
            assertThat(read(first, "lane").at("/values/n").asInt())
                    .as("with no other to ask")
                    .isEqualTo(1);
        }
    }

    @Test
    void aVersionThatRefusesEventsWhichTheOldCountsDoesNotTakeOverByItself() throws Exception {
        record Weighed(long id, Instant at, long lane, long weight) {}
        Pipeline strict = define -> define.service(
                "lane",
                define.source("events", Weighed.class)
                        .at(Weighed::at)
                        .id(Weighed::id)
                        .by(define.entity("lane", Long.class), Weighed::lane)
                        .count("count", Windows.last(Windows.days(1))));
        try (Deployed deployed = new Deployed(folder)) {
            deployed.produce(0, "refused by both");
            deployed.produce(0, tick(now, "null"));
            deployed.produce(0, tick(now, "1"));
            Instance first = deployed.start(counts(1), "1", Map.of(), PLAIN);
            Instance second = deployed.start(strict, "2", Map.of(), PLAIN);

            Supplier<String> obstacle = second.changes().cutOverWhenReady();
            await().atMost(Deployed.TIMEOUT)
                    .untilAsserted(() -> assertThat(obstacle.get()).contains("that version 1 counts", "'weight'"));
            assertThat(read(second, "lane").at("/values/count_1d").asInt()).isEqualTo(2);

            Deployment next = second.deployment();
            List<ObjectNode> letters = new ArrayList<>();
            try (TopicReader reader = new TopicReader(next, next.deadLetters())) {
                reader.forEach(record -> letters.add(DeadLetterJson.letterOf(record)));
            }
            assertThat(letters).hasSize(2);
            ObjectNode mended = letters.get(1)
                    .put("value", letters.get(1).get("value").asText().replace("null", "0"));
            assertThat(Deployed.post(second, "/v1/dead-letters/replay", mended.toString())
                            .json()
                            .path("replayed")
                            .asInt())
                    .isEqualTo(1);
            await().atMost(Deployed.TIMEOUT).until(first.calls().cluster().relay()::isActive);
            assertThat(read(first, "lane").at("/values/count_1d").asInt()).isEqualTo(2);
        }
    }

    /** The one feature, through HTTP, gRPC and Feast's API, and in a score. */
    private List<Long> answersOf(Instance instance) throws Exception {
        ManagedChannel channel = Grpc.newChannelBuilder(
                        "127.0.0.1:" + instance.grpcPort(), InsecureChannelCredentials.create())
                .build();
        try {
            return List.of(
                    read(instance, "lane").at("/values/n").asLong(-1),
                    ServingServiceGrpc.newBlockingStub(channel)
                            .getOnlineFeatures(GetOnlineFeaturesRequest.newBuilder()
                                    .setFeatureService("lane")
                                    .putEntities(
                                            "lane",
                                            RepeatedValue.newBuilder()
                                                    .addVal(Value.newBuilder().setInt64Val(1))
                                                    .build())
                                    .build())
                            .getResults(1)
                            .getValues(0)
                            .getInt64Val(),
                    Deployed.post(
                                    instance,
                                    "/get-online-features",
                                    "{\"feature_service\":\"lane\",\"entities\":{\"lane\":[1]}}")
                            .json()
                            .at("/results/1/values/0")
                            .asLong(-1),
                    Deployed.post(instance, "/v1/score/judged", "{\"event\":" + tick(Instant.now(), "1") + "}")
                            .json()
                            .at("/features/n")
                            .asLong(-1));
        } finally {
            channel.shutdownNow();
        }
    }

    private static void awaitWhole(Instance... instances) {
        for (Instance instance : instances) {
            await().atMost(Deployed.TIMEOUT)
                    .untilAsserted(() -> assertThat(instance.monitor().revisions())
                            .last()
                            .matches(revision ->
                                    revision.revision() == 1 && revision.state().equals("in force")));
        }
    }

    private static void append(Instance instance, String tick) {
        instance.calls()
                .awaitScored(
                        instance.calls()
                                .append("events", List.of(tick.getBytes(UTF_8)))
                                .token(),
                        Deployed.TIMEOUT);
    }

    private Instant daysAgo(int days) {
        return now.minus(Duration.ofDays(days));
    }

    private String tick(Instant at, String weight) {
        return "{\"id\":" + ++ticks + ",\"at\":\"" + at + "\",\"lane\":1,\"weight\":" + weight + "}";
    }

    private static JsonNode read(Instance instance, String service) throws Exception {
        return Deployed.post(instance, "/v1/features", "{\"service\":\"" + service + "\",\"entities\":[{\"lane\":1}]}")
                .json()
                .at("/rows/0");
    }
}
