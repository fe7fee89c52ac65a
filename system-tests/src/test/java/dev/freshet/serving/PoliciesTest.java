package dev.freshet.serving;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.freshet.api.Pipeline;
import dev.freshet.api.Windows;
import dev.freshet.broker.TestBroker;
import dev.freshet.examples.handbook.Handbook;
import dev.freshet.kafka.streams.RuntimeSettings;
import dev.freshet.kafka.streams.Tuning;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.TopicPolicy;
import dev.freshet.serving.settings.InstanceSettings;
import dev.freshet.v1.AppendLabelsRequest;
import dev.freshet.v1.BacktestRequest;
import dev.freshet.v1.ChangeListRequest;
import dev.freshet.v1.Fields;
import dev.freshet.v1.GetPolicyRequest;
import dev.freshet.v1.GetQualityRequest;
import dev.freshet.v1.PoliciesGrpc;
import dev.freshet.v1.SetPolicyRequest;
import dev.freshet.v1.Value;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.assertj.core.data.Offset;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Policies, lists, labels and roll-outs on a running instance. JSON is written with back quotes for double ones. */
@ExtendWith(TestBroker.Shared.class)
@Tag("long")
class PoliciesTest {
    private static final TopicPolicy PLAIN = new TopicPolicy(false, null);
    private static final String STEPS =
            "`otherwise`: `APPROVE`, `thresholds`: [{`from`: 0.5, `decision`: `REVIEW`}, {`from`: 0.9, `decision`: `DECLINE`}]";

    record Sale(
            long id,
            Instant at,
            long card,
            double amount,
            @Nullable String country) {}

    @TempDir
    Path folder;

    private final Instant start = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    private Instance instance;

    private static Pipeline shop(boolean withUsual) {
        return define -> {
            var card = define.entity("card", Long.class);
            var sales = define.source("events", Sale.class).at(Sale::at).id(Sale::id);
            var perCard = sales.by(card, Sale::card);
            var scorer = define.scorer(
                    "risk",
                    define.service(
                            "risk",
                            sales,
                            sales.field(Sale::amount),
                            perCard.count("count", Windows.last(Windows.days(1)))));
            scorer.rule("huge", sales.field(Sale::amount).moreThan(1000), "DECLINE")
                    .otherwise("APPROVE")
                    .from(0.5, "REVIEW")
                    .from(0.9, "DECLINE");
            if (withUsual) {
                scorer.alsoReads(perCard.mean(
                        "usual", Sale::amount, Windows.last(Windows.days(1)).withoutScoredEvent()));
            }
        };
    }

    private RunningInstance.Answer send(String request, String body) throws Exception {
        String[] words = request.split(" ", -1);
        return RunningInstance.send(
                instance,
                words[0],
                words[1],
                body.replace("STEPS", STEPS).replace('`', '"').getBytes(UTF_8));
    }

    private JsonNode ok(String request, String body) throws Exception {
        RunningInstance.Answer answer = send(request, body);
        assertThat(answer.status()).as("%s: %s", request, answer.json()).isEqualTo(200);
        return answer.json();
    }

    private String sale(long id, long card, double amount) {
        return "{`id`: %s, `at`: `%s`, `card`: %s, `amount`: %s, `country`: `FR`}"
                .formatted(id, start.plusMillis(id), card, amount);
    }

    private JsonNode record(long id, long card, double amount) throws Exception {
        return ok("POST /v1/score/risk", "{`record`: true, `event`: " + sale(id, card, amount) + "}");
    }

    private static String summaryOf(JsonNode score) {
        return score.get("id") + " " + score.get("decision").asText() + " " + score.get("policy") + score.path("rules");
    }

    @Test
    void anEventIsDecidedUnderThePolicyAndTheListsThatItArrivedUnder() throws Exception {
        try (Deployed deployed = new Deployed(folder)) {
            instance = deployed.start(shop(true), "1", Map.of(), PLAIN);
            JsonNode first = ok("GET /v1/policies/risk", "");
            assertThat(first.at("/rules/0/when").asText()).isEqualTo("pipeline_rule(\"huge\")");

            // The stream scores each of these a second or more later, when the policy or the list has changed again.
            List<JsonNode> told = new ArrayList<>(List.of(record(1, 7, 10)));
            JsonNode set = ok("PUT /v1/policies/risk", """
                    {STEPS, `why`: `an attack`, `by`: `Ana`, `rules`: [
                      {`name`: `spike`, `when`: `amount > 3 * usual_1d && country == 'FR'`, `decision`: `REVIEW`},
                      {`name`: `blocked`, `when`: `listed('cards', card)`, `decision`: `DECLINE`, `overrule`: true}]}""");
            assertThat(set.get("warnings").toString()).contains("there is no list 'cards'");
            told.add(record(2, 7, 2000));
            ok("PUT /v1/lists/cards/7", "{`reason`: `stolen`}");
            told.add(record(3, 7, 10));
            ok("DELETE /v1/lists/cards/7", "");
            told.add(record(4, 7, 10));
            ok("PUT /v1/lists/cards/8", "{`expires`: `" + start.minusSeconds(1) + "`}");
            told.add(record(5, 8, 10));
            ok("POST /v1/events/events", sale(6, 7, 9000));
            assertThat(ok("POST /v1/policies/risk/rollback", "")
                            .at("/changed/restores")
                            .asInt())
                    .isOne();
            told.add(record(7, 7, 9000));

            List<String> expected = List.of(
                    "1 APPROVE 1",
                    "2 REVIEW 2[\"spike\"]",
                    "3 DECLINE 2[\"blocked\"]",
                    "4 APPROVE 2",
                    "5 APPROVE 2",
                    "6 REVIEW 2[\"spike\"]",
                    "7 DECLINE 3[\"huge\"]");
            assertThat(told.stream().map(PoliciesTest::summaryOf))
                    .containsExactlyElementsOf(expected.stream()
                            .filter(one -> !one.startsWith("6"))
                            .toList());
            assertThat(summaryOf(record(3, 7, 10))).as("a retry").isEqualTo(expected.get(2));
            await().atMost(Deployed.TIMEOUT)
                    .until(() -> deployed.records("-scores-risk").size() == 7);
            assertThat(deployed.records("-scores-risk").stream().map(PoliciesTest::summaryOf))
                    .containsExactlyInAnyOrderElementsOf(expected);

            JsonNode backtest = ok("POST /v1/backtests/risk", "{`amount`: `amount`, `policy`: " + set + "}");
            assertThat(backtest.at("/rules/blocked/fired").asInt())
                    .as("the list as it stood")
                    .isOne();
            assertThat(backtest.at("/rules/spike/amount").asDouble()).isEqualTo(20_000);
            assertThat(backtest.get("changes").findValuesAsText("id")).containsExactly("7");
            assertThat(ok("GET /v1/scores/risk/search?rule=spike", "")
                            .get("decisions")
                            .valueStream()
                            .map(one -> one.get("id").asText()))
                    .containsExactly("6", "2");
            assertThat(ok("GET /v1/lists/cards/7", "").get("history").findValuesAsText("removed"))
                    .containsExactly("true", "false");
            assertThat(ok("GET /v1/policies/risk/history", "").at("/versions/1").toString())
                    .contains("\"by\":\"Ana\"", "\"why\":\"an attack\"");

            assertThat(send("PUT /v1/policies/risk", "{STEPS, `replaces`: 2}").status())
                    .isEqualTo(409);
            assertThat(send("POST /v1/policies/risk/rollback", "").detail()).contains("no earlier policy");
            assertThat(ok("PUT /v1/policies/risk", set.toString())
                            .get("version")
                            .asInt())
                    .isEqualTo(4);
            assertThatThrownBy(() -> deployed.restart(instance, shop(false), Map.of()))
                    .hasMessageContaining("policy 4 of scorer 'risk' does not fit this pipeline")
                    .hasMessageContaining("'usual_1d'");
        }
    }

    @Test
    void aFeatureForRulesIsAddedByARestart() throws Exception {
        String policy = "{STEPS, `rules`: [{`name`: `spike`, `when`: `amount > 3 * usual_1d`, `decision`: `REVIEW`}]}";
        try (Deployed deployed = new Deployed(folder)) {
            instance = deployed.start(shop(false), "1", Map.of(), PLAIN);
            record(1, 7, 10);
            assertThat(send("PUT /v1/policies/risk", policy).detail()).contains("unknown name 'usual_1d'");
            await().atMost(Deployed.TIMEOUT)
                    .until(() -> deployed.records("-scores-risk").size() == 1);
            instance = deployed.restart(instance, shop(true), Map.of());
            await().atMost(Deployed.TIMEOUT)
                    .until(() -> send("PUT /v1/policies/risk", policy).status() == 200);
            JsonNode told = record(2, 7, 31);
            assertThat(summaryOf(told)).isEqualTo("2 REVIEW 2[\"spike\"]");
            assertThat(record(2, 7, 31)).as("a retry").isEqualTo(told);
            await().atMost(Deployed.TIMEOUT)
                    .until(() -> deployed.records("-scores-risk").size() == 2);
            JsonNode backtest = ok("POST /v1/backtests/risk", "");
            assertThat(Stream.of("changed", "lacking_inputs", "rules/spike/fired", "rules/spike/undecided")
                            .map(field -> backtest.at("/" + field).asInt(-1)))
                    .containsExactly(0, 1, 1, 1);
        }
    }

    @Test
    void labelsComeFromTheApiAndTheTopicAndGrpcMeansTheSame() throws Exception {
        try (Deployed deployed = new Deployed(folder)) {
            instance = deployed.start(shop(false), "1", Map.of(), PLAIN);
            ManagedChannel channel = Grpc.newChannelBuilder(
                            "127.0.0.1:" + instance.grpcPort(), InsecureChannelCredentials.create())
                    .build();
            try {
                var grpc = PoliciesGrpc.newBlockingStub(channel);
                grpc.changeList(ChangeListRequest.newBuilder()
                        .setList("cards")
                        .addEntries(integers("value", 2))
                        .build());
                grpc.setPolicy(SetPolicyRequest.newBuilder()
                        .setScorer("risk")
                        .setPolicy(("{" + STEPS
                                        + ", `rules`: [{`name`: `blocked`, `when`: `listed('cards', card)`, `decision`: `REVIEW`}]}")
                                .replace('`', '"'))
                        .build());
                assertThat(grpc.getPolicy(GetPolicyRequest.newBuilder()
                                        .setScorer("risk")
                                        .build())
                                .getJson())
                        .isEqualTo(ok("GET /v1/policies/risk", "").toString());

                ok(
                        "POST /v1/labels/risk",
                        "[{`id`: 1, `label`: 1}, {`id`: `2.0`, `label`: true}, {`id`: 99, `label`: 0}]");
                for (int id = 1; id <= 4; id++) {
                    deployed.produce(0, sale(id, id == 1 ? 1 : 2, 10 * id).replace('`', '"'));
                }
                grpc.appendLabels(AppendLabelsRequest.newBuilder()
                        .setScorer("risk")
                        .addLabels(integers("id", 3)
                                .putAllFields(integers("label", 1).getFieldsMap()))
                        .build());
                deployed.produceTo(deployed.name + "-labels-risk", "{\"id\": 3, \"label\": \"genuine\"}");
                deployed.produceTo(
                        deployed.name + "-labels-risk", "{\"id\": 2, \"label\": 0, \"known_at\": \"2020-01-01\"}");
                deployed.produceTo(deployed.name + "-labels-risk", "no label");
                assertThat(send("POST /v1/labels/risk", "[{`id`: 4, `label`: 1}, {`id`: 4, `lable`: 1}]")
                                .detail())
                        .isEqualTo("label 2 of 2: 'label' is required, but missing");
                await().atMost(Deployed.TIMEOUT)
                        .until(() -> deployed.records("-scores-risk").size() == 4);

                JsonNode quality = RunningInstance.JSON.readTree(grpc.getQuality(GetQualityRequest.newBuilder()
                                .setScorer("risk")
                                .setAmount("amount")
                                .build())
                        .getJson());
                assertThat(Stream.of(
                                        "events",
                                        "labelled",
                                        "precision",
                                        "recall",
                                        "money/caught",
                                        "money/missed",
                                        "money/wrongly_flagged",
                                        "rules/blocked/fired",
                                        "unmatched_labels",
                                        "refused_labels")
                                .map(field -> quality.at("/" + field).asDouble(-1)))
                        .containsExactly(4.0, 3.0, 0.5, 0.5, 20.0, 10.0, 30.0, 3.0, 1.0, 1.0);
                assertThat(RunningInstance.JSON
                                .readTree(grpc.backtest(BacktestRequest.newBuilder()
                                                .setScorer("risk")
                                                .setAmount("amount")
                                                .build())
                                        .getJson())
                                .get("money"))
                        .isEqualTo(quality.get("money"));
                assertThat(ok("GET /v1/scores/risk/search?outcome=REVIEW&labelled=false", "")
                                .get("decisions")
                                .valueStream()
                                .map(one -> one.get("id").asText()))
                        .containsExactly("4");
            } finally {
                channel.shutdownNow();
            }
        }
    }

    private static Fields.Builder integers(String name, long value) {
        return Fields.newBuilder()
                .putFields(name, Value.newBuilder().setInteger(value).build());
    }

    @Test
    void aShadowIsRolledOutByKeyAndItsScoresAreExplained() throws Exception {
        Path models = Path.of(System.getProperty("freshet.root"), "../shared/data/models");
        assumeTrue(Files.isDirectory(models), "the outside data is not at " + models);
        try (Deployed deployed = new Deployed(folder)) {
            instance = new Instance(
                    new InstanceSettings(
                            new Handbook(),
                            Map.of("handbook", models.resolve("logreg_zipmap.onnx")),
                            "127.0.0.1",
                            0,
                            0,
                            null),
                    () -> new RuntimeSettings(
                            new Deployment(TestBroker.shared().address(), deployed.name, Map.of()),
                            folder,
                            2,
                            Tuning.withThreads(1)));
            try (Instance started = instance) {
                assertThat(started.awaitReady(() -> false)).isTrue();
                assertThat(send("POST /v1/policies/handbook/rollout", "{`share`: 0.3}")
                                .detail())
                        .contains("has no shadow model");
                String trial = RunningInstance.post(
                                instance,
                                "/v1/models/handbook/shadow?name=next.onnx",
                                Files.readAllBytes(models.resolve("xgboost.onnx")))
                        .json()
                        .get("shadow")
                        .asText();
                ok("POST /v1/policies/handbook/rollout", "{`share`: 0.3}");
                Map<Integer, String> arms = new HashMap<>();
                for (int id = 0; id < 300; id++) {
                    String model = ok(
                                    "POST /v1/score/handbook", "{`record`: true, `event`: " + transaction(id, 30) + "}")
                            .get("model")
                            .asText();
                    assertThat(arms.computeIfAbsent(id % 100, any -> model)).isEqualTo(model);
                }
                long inTrial = 3L * Collections.frequency(arms.values(), trial);
                assertThat(inTrial).isBetween(45L, 135L);
                await().atMost(Deployed.TIMEOUT)
                        .until(() -> deployed.records("-scores-handbook").size() == 300);
                assertThat(deployed.records("-scores-handbook")).allSatisfy(score -> {
                    assertThat(score.get("model").asText())
                            .isEqualTo(arms.get(score.get("id").asInt() % 100))
                            .isNotEqualTo(score.at("/shadow/model").asText());
                    assertThat(score.has("rollout"))
                            .isEqualTo(score.get("model").asText().equals(trial));
                });
                JsonNode quality = ok("GET /v1/quality/handbook", "");
                assertThat(quality.get("models").get(trial).get("events").asLong())
                        .isEqualTo(inTrial);
                assertThat(quality.get("shadows").get(trial).get("events").asLong())
                        .isEqualTo(300 - inTrial);
                assertThat(ok("POST /v1/backtests/handbook", "{`model`: `next.onnx`}")
                                .get("events")
                                .asInt())
                        .isEqualTo(300);

                ok("POST /v1/models/handbook/end-shadow", "");
                assertThat(ok("GET /v1/policies/handbook", "").has("rollout")).isFalse();
                explainsALogisticModelAsShapleyDoes();
                int id = arms.keySet().stream()
                        .filter(key -> arms.get(key).equals(trial))
                        .findAny()
                        .orElseThrow();
                JsonNode past = ok("GET /v1/scores/handbook/explain?id=" + id, "");
                assertThat(past.get("model").asText())
                        .as("one that is no longer loaded")
                        .isEqualTo(trial);
                assertAddsUp(past);
            }
        }
    }

    private String transaction(int id, double amount) {
        return "{`transaction_id`: %s, `tx_datetime`: `%s`, `customer_id`: %s, `terminal_id`: 1, `tx_amount`: %s}"
                .formatted(id, start.plusMillis(id), id % 100, amount);
    }

    /** With two features apart from the baseline, brute force takes four scores, which come as the scores of baselines. */
    private void explainsALogisticModelAsShapleyDoes() throws Exception {
        String event = "`event`: " + transaction(1000, 400);
        JsonNode usual = ok("POST /v1/score/handbook", "{`explain`: true, " + event + "}");
        assertAddsUp(usual);
        assertThat(usual.get("baseline_origin").asText()).matches("zeros.*|the medians.*");
        ObjectNode own = (ObjectNode) usual.get("features");
        ObjectNode both = own.deepCopy().put("amount", 20.0).put("customer_mean_1d", 200.0);
        double[] scores = new double[3];
        JsonNode answer = null;
        List<ObjectNode> baselines =
                List.of(own.deepCopy().put("amount", 20.0), own.deepCopy().put("customer_mean_1d", 200.0), both);
        for (int i = 0; i < scores.length; i++) {
            answer = ok("POST /v1/score/handbook", "{`baseline`: " + baselines.get(i) + ", " + event + "}");
            scores[i] = answer.get("baseline").asDouble();
        }
        assertThat(answer.at("/contributions/amount").asDouble())
                .isGreaterThan(0.1)
                .isCloseTo(
                        (answer.get("score").asDouble() - scores[0] + scores[1] - scores[2]) / 2, Offset.offset(1e-6));
        assertThat(answer.at("/contributions/night").asDouble(-1)).isZero();
        assertThat(send("POST /v1/score/handbook", "{`baseline`: {`amuont`: 1}, " + event + "}")
                        .detail())
                .contains("did you mean 'amount'?");
    }

    private static void assertAddsUp(JsonNode explained) {
        assertThat(explained.get("contributions")).hasSize(15);
        assertThat(explained.get("baseline").asDouble()
                        + explained
                                .get("contributions")
                                .valueStream()
                                .mapToDouble(JsonNode::asDouble)
                                .sum())
                .isCloseTo(explained.get("score").asDouble(), Offset.offset(1e-12));
    }
}
