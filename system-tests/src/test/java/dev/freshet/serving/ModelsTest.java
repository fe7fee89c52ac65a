package dev.freshet.serving;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.freshet.api.Column;
import dev.freshet.api.Definitions;
import dev.freshet.api.Feature;
import dev.freshet.api.Features;
import dev.freshet.api.Service;
import dev.freshet.broker.TestBroker;
import dev.freshet.kafka.topic.TopicPolicy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/**
 * Seven models in the shapes that users bring, rolled out to running instances, against the scores that Python gave for
 * them.
 */
@ExtendWith(TestBroker.Shared.class)
@Tag("long")
class ModelsTest {
    private static final Path MODELS = Path.of(System.getProperty("freshet.root"), "../shared/data/models");
    private static final TopicPolicy PLAIN = new TopicPolicy(false, null);
    private static final int FIRST_FEATURE = 3;
    private static final int NUMBERS = 15;
    private static final Map<String, String> SCORERS = Map.of(
            "logreg_zipmap",
            "strict",
            "random_forest",
            "strict",
            "mlp_double",
            "strict",
            "regressor",
            "strict",
            "xgboost",
            "lenient",
            "lightgbm",
            "lenient",
            "column_transformer",
            "named");

    record Row(
            long id,
            Instant at,
            Double a,
            Double b,
            Double c,
            Double d,
            Double e,
            Double f,
            Double g,
            Double h,
            Double i,
            Double j,
            Double k,
            Double l,
            Double m,
            Double n,
            Double o,
            String p,
            long q) {}

    @TempDir
    Path folder;

    private List<String> header;
    private List<List<String>> rows;

    @BeforeEach
    void needsOutsideData() throws IOException {
        assumeTrue(Files.isDirectory(MODELS), "the outside data is not at " + MODELS);
        List<List<String>> table = Files.readAllLines(MODELS.resolve("expected_scores.csv")).stream()
                .map(line -> List.of(line.split(",", -1)))
                .toList();
        header = table.get(0);
        rows = table.subList(1, table.size());
    }

    private void define(Definitions define) {
        var events = define.source("events", Row.class).at(Row::at).id(Row::id);
        List<Column<Row, ?>> columns = List.of(
                Row::a, Row::b, Row::c, Row::d, Row::e, Row::f, Row::g, Row::h, Row::i, Row::j, Row::k, Row::l, Row::m,
                Row::n, Row::o, Row::p, Row::q);
        List<Feature> all = IntStream.range(0, columns.size())
                .mapToObj(i -> events.field(columns.get(i))
                        .named(header.get(FIRST_FEATURE + i).toLowerCase(Locale.ROOT)))
                .toList();
        Service numbers = define.service("numbers", events, Features.of(all.subList(0, NUMBERS)));
        define.scorer("strict", numbers).fallback("REVIEW");
        define.scorer("lenient", numbers).acceptsMissing();
        define.scorer("named", define.service("all", events, Features.of(all))).fallback("REVIEW");
    }

    @Test
    void eachGivesItsExpectedScoresInlineAndOnRequest() throws Exception {
        try (Deployed deployed = new Deployed(folder)) {
            Instance instance = deployed.start(this::define, "1", Map.of(), PLAIN);
            int firstId = 0;
            for (String model : new TreeSet<>(SCORERS.keySet())) {
                String scorer = SCORERS.get(model);
                String name = deploy(instance, scorer + "/live", model)
                        .json()
                        .get("live")
                        .asText();
                int from = firstId;
                List<byte[]> events = IntStream.range(0, rows.size())
                        .mapToObj(row -> event(from + row).getBytes(UTF_8))
                        .toList();
                instance.calls()
                        .awaitScored(instance.calls().append("events", events).token(), Deployed.TIMEOUT);
                List<JsonNode> scores = new ArrayList<>(deployed.records("-scores-" + scorer).stream()
                        .filter(score -> score.get("id").asInt() >= from)
                        .toList());
                for (int row = 0; row < rows.size(); row++) {
                    scores.add(score(instance, scorer, row).json());
                }

                assertThat(name)
                        .matches(model + "\\.onnx@v\\d:"
                                + RunningInstance.JSON
                                        .readTree(
                                                MODELS.resolve(model + ".json").toFile())
                                        .get("sha256")
                                        .asText()
                                        .substring(0, 12));
                assertThat(scores)
                        .hasSize(2 * rows.size())
                        .allSatisfy(this::check)
                        .allMatch(score -> score.get("model").asText().equals(name));
                assertThat(scores)
                        .filteredOn(score -> score.path("fallback").asBoolean())
                        .hasSize(scorer.equals("lenient") ? 0 : 120)
                        .allMatch(score -> score.get("decision").asText().equals("REVIEW")
                                && score.get("reasons").toString().contains("is missing"));
                firstId += rows.size();
            }
        }
    }

    @Test
    void aRollOutFailsNoCallAndOutlivesItsInstances() throws Exception {
        try (Deployed deployed = new Deployed(folder)) {
            Map<String, Path> initial = Map.of("strict", MODELS.resolve("logreg_zipmap.onnx"));
            Instance one = deployed.start(this::define, "1", initial, PLAIN);
            Instance other = deployed.start(this::define, "1", Map.of(), PLAIN);
            await().atMost(Deployed.TIMEOUT)
                    .until(() -> one.calls().cluster().status().instances().size() == 2);
            AtomicBoolean calling = new AtomicBoolean(true);
            FutureTask<Integer> caller = new FutureTask<>(() -> {
                int calls = 0;
                for (; calling.get(); calls++) {
                    check(score(other, "strict", calls % rows.size()).json());
                }
                return calls;
            });
            new Thread(caller).start();
            try {
                deploy(one, "strict/shadow", "random_forest");
                assertThat(modelsOf(other)).matches("logreg_zipmap.onnx@v1:\\w+ random_forest.onnx@v2:\\w+");
                one.calls()
                        .awaitScored(
                                one.calls()
                                        .append("events", List.of(event(0).getBytes(UTF_8)))
                                        .token(),
                                Deployed.TIMEOUT);
                assertThat(deployed.records("-scores-strict"))
                        .singleElement()
                        .satisfies(this::check)
                        .matches(score -> score.has("shadow"));
                // A recorded call does not wait for the shadow, which scores its event in the stream.
                JsonNode recorded = Deployed.post(
                                other, "/v1/score/strict", "{\"record\": true, \"event\":" + event(1) + "}")
                        .json();
                one.calls().awaitScored(recorded.get("token").asText(), Deployed.TIMEOUT);
                assertThat(recorded.has("shadow")).isFalse();
                assertThat(deployed.records("-scores-strict"))
                        .hasSize(2)
                        .allSatisfy(this::check)
                        .allMatch(score -> score.has("shadow"));
                Deployed.post(one, "/v1/models/strict/promote", "");
                assertThat(Deployed.post(one, "/v1/models/strict/live", "not a model")
                                .detail())
                        .contains("nothing has changed");
                assertThat(deploy(one, "strict/live", "column_transformer").status())
                        .isEqualTo(400);
                assertThat(modelsOf(other)).matches("random_forest.onnx@v2:\\w+ ");
                deploy(one, "strict/live", "mlp_double");
                assertThat(modelsOf(other)).startsWith("mlp_double.onnx@v3:");
                Deployed.post(one, "/v1/models/strict/rollback", "");
                assertThat(modelsOf(other)).startsWith("random_forest.onnx@v2:");
            } finally {
                calling.set(false);
            }
            assertThat(caller.get()).isPositive();
            one.close();
            other.close();

            assertThat(modelsOf(deployed.start(this::define, "1", initial, PLAIN)))
                    .startsWith("random_forest.onnx@v2:");
        }
    }

    private String modelsOf(Instance instance) throws Exception {
        JsonNode score = score(instance, "strict", 0).json();
        return score.get("model").asText() + " " + score.at("/shadow/model").asText();
    }

    private void check(JsonNode score) {
        List<String> row = rows.get(score.get("id").asInt() % rows.size());
        for (JsonNode given : score.has("shadow") ? List.of(score, score.get("shadow")) : List.of(score)) {
            if (!score.path("fallback").asBoolean()) {
                assertThat(given.get("score").asDouble(-1))
                        .as("%s", score)
                        .isCloseTo(
                                Double.parseDouble(row.get(header.indexOf(
                                        "score_" + given.get("model").asText().replaceAll("\\..*", "")))),
                                within(1e-6));
            }
        }
    }

    private String event(int id) {
        ObjectNode event = RunningInstance.JSON
                .createObjectNode()
                .put("id", id)
                .put("at", RunningInstance.T.plusSeconds(id).toString());
        List<String> row = rows.get(id % rows.size());
        IntStream.range(0, NUMBERS + 2)
                .forEach(i -> event.put(
                        Character.toString('a' + i), row.get(FIRST_FEATURE + i).replaceAll("(?i)^nan$", "")));
        return event.toString();
    }

    private RunningInstance.Answer score(Instance instance, String scorer, int id) throws Exception {
        return Deployed.post(instance, "/v1/score/" + scorer, "{\"event\":" + event(id) + "}");
    }

    private static RunningInstance.Answer deploy(Instance instance, String where, String model) throws Exception {
        return RunningInstance.post(
                instance,
                "/v1/models/" + where + "?name=" + model + ".onnx",
                Files.readAllBytes(MODELS.resolve(model + ".onnx")));
    }
}
