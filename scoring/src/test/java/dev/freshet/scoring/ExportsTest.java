package dev.freshet.scoring;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.freshet.api.Features;
import dev.freshet.api.Scorer;
import dev.freshet.definition.Resource;
import dev.freshet.definition.Warnings;
import dev.freshet.engine.decision.Candidate;
import dev.freshet.engine.decision.Models;
import dev.freshet.engine.decision.Outcome;
import dev.freshet.error.StartupException;
import dev.freshet.planner.Plan;
import dev.freshet.planner.StoredIds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the usual libraries export, against the scores that those libraries gave. {@code export.py} makes both. */
class ExportsTest {
    private static final Path MODELS = Path.of(System.getProperty("freshet.root"), "scoring/src/test/models");
    private static final List<String> NUMBERS = List.of("amount", "visits", "night");
    private static final List<String> ALL = List.of("amount", "visits", "night", "country");

    record Visit(Instant at, double amount, long visits, boolean night, String country) {}

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
    forest        |
    xgboost       |
    lightgbm      |
    one_hot       |
    true_false    |
    one_zero      |
    two_files     |
    no_batch      |
    softmax       |
    typed         |
    named_map     | class=fraud
    named_tensor  | class=fraud
    named_bayes   | class=fraud
    named_stack   | class=fraud
    named_columns | output=sfraud
    named_ridge   | output=probabilities
    one_two       | class=1
    three_classes | class=2
    hidden_classes | class=0
    margins       | raw
    logits        | logits
    logit         | logits
    two_heads     | output=sigmoid
    """)
    void scoresAsTheLibraryThatTrainedIt(String model, String naming) throws IOException {
        List<List<String>> table = Files.readAllLines(MODELS.resolve("rows.csv")).stream()
                .map(line -> List.of(line.split(",", -1)))
                .toList();
        List<List<String>> rows = table.subList(1, table.size());

        List<Outcome> outcomes = score(
                fileOf(model),
                model.equals("one_hot") ? ALL : NUMBERS,
                scorer -> name(scorer, naming),
                rows.stream()
                        .map(row -> new Object[] {
                            Double.valueOf(row.get(0)),
                            Long.valueOf(row.get(1)),
                            Boolean.valueOf(row.get(2)),
                            row.get(3)
                        })
                        .toArray(Object[][]::new));

        assertThat(outcomes)
                .hasSize(12)
                .zipSatisfy(
                        rows,
                        (outcome, row) -> assertThat(((Outcome.Score) outcome).score())
                                .isCloseTo(
                                        Double.parseDouble(row.get(table.get(0).indexOf(model))), within(1e-6)));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
    named_map     |              | its classes are [fraud, legit]; name the one that is scored with positiveClass(...)
    named_tensor  |              | its classes are [fraud, legit]
    named_bayes   |              | its classes are [fraud, legit]
    named_stack   |              | its classes are [fraud, legit]
    one_two       |              | its classes are [1, 2]
    one_two_packed |             | its classes are [1, 2]
    hidden_classes |             | does not show which column is whose
    three_classes |              | its classes are [0, 1, 2]
    named_tensor  | class=Fraud  | it has no class 'Fraud', only [fraud, legit]
    xgboost       | class=fraud  | it has no class 'fraud', only [0, 1]
    named_ridge   |              | it gives one number for the classes [fraud, legit]
    named_ridge   | class=fraud  | output("probabilities")
    two_files     | class=0      | it has no class '0'
    logits        |              | are not probabilities; declare logits() or rawScores()
    margins       |              | are not probabilities; declare logits() or rawScores()
    softmax       | logits       | it gives probabilities, but the scorer declares logits()
    two_files     | logits       | it gives probabilities, but the scorer declares logits()
    two_heads     |              | [div, sigmoid]; name the one that has the score with output(...)
    two_heads     | output=score | it has no output of fractions named 'score', only [div, sigmoid]
    """)
    void isRefusedWhileItsScoreWouldBeAGuess(String model, String naming, String remedy) {
        assertThatThrownBy(() -> score(fileOf(model), NUMBERS, scorer -> name(scorer, naming)))
                .isInstanceOf(StartupException.class)
                .hasMessageContaining(remedy);
    }

    @ParameterizedTest
    @CsvSource({
        "first_float,  0.9,        0.9,                 DECLINE",
        "first_float,  0.8999999,  0.8999999165534973,  REVIEW",
        "first_float,  0.1,        0.10000000149011612, REVIEW",
        "first_half,   0.9,        0.9,                 DECLINE",
        "first_half,   0.8994,     0.8994140625,        REVIEW",
        "first_double, 0.8999999761581421, 0.8999999761581421, REVIEW"
    })
    void aThresholdIsMetInThePrecisionOfTheModel(String model, double given, double score, String decision) {
        Outcome outcome = score(
                        fileOf(model),
                        NUMBERS,
                        scorer ->
                                scorer.otherwise("APPROVE").from(0.1f, "REVIEW").from(0.9, "DECLINE"),
                        new Object[] {given, 0L, false})
                .get(0);

        assertThat((Outcome.Score) outcome)
                .returns(decision, Outcome.Score::decision)
                .returns(score, Outcome.Score::score);
    }

    @Test
    void aZipMapOfDoublesIsRefusedWithTheRemedy() {
        assertThatThrownBy(() -> score(fileOf("doubles_in_map"), NUMBERS, scorer -> {}))
                .hasMessageContaining("export it for float32, or with options={'zipmap': False}");
    }

    @Test
    void columnsInAnotherOrderAreRefusedWhereTheMetadataNamesThem() {
        List<String> swapped = List.of("visits", "amount", "night");

        assertThatThrownBy(() -> score(fileOf("first_float"), swapped, scorer -> {}))
                .hasMessageContaining(
                        "its metadata 'feature_names' has 'amount' in place 1, where the service has 'visits'");
        assertThat(score(fileOf("first_half"), swapped, scorer -> {})).isEmpty();
    }

    @Test
    void aCategoryThatTheEncoderRefusesSpoilsOnlyItsOwnRow() {
        assertThat(score(fileOf("one_hot"), ALL, scorer -> {}, new Object[] {1.0, 2L, false, "DE"}, new Object[] {
                    1.0, 2L, false, "PT"
                }))
                .satisfiesExactly(
                        known -> assertThat(known).isInstanceOf(Outcome.Score.class),
                        unknown -> assertThat(((Outcome.Unscored) unknown).reason())
                                .contains("Unknown Category"));
    }

    @Test
    void aNumberThatANarrowInputCannotHoldIsNotScored() {
        assertThat(score(fileOf("typed"), NUMBERS, scorer -> {}, new Object[] {70_000.0, 2L, false}, new Object[] {
                    1.0, 1L << 31, false
                }))
                .map(outcome -> ((Outcome.Unscored) outcome).reason())
                .containsExactly(
                        "the feature 'amount' is 70000.0, too large for the model's input",
                        "the feature 'visits' is 2147483648, too large for the model's input");
    }

    @Test
    void weightsAreNotTakenFromOutsideTheModelsFolder(@TempDir Path folder) throws IOException {
        String model =
                Files.readString(fileOf("two_files"), ISO_8859_1).replace("two_files.onnx.data", "../_files.onnx.data");
        Path moved = Files.writeString(folder.resolve("moved.onnx"), model, ISO_8859_1);

        assertThatThrownBy(() -> score(moved, NUMBERS, scorer -> {})).hasMessageContaining("outside its folder");
    }

    @Test
    void aFileOfWeightsThatIsAbsentOrCutShortIsNamed(@TempDir Path folder) throws IOException {
        Path model = Files.copy(fileOf("two_files"), folder.resolve("renamed.onnx"));
        assertThatThrownBy(() -> score(model, NUMBERS, scorer -> {}))
                .hasMessageContaining("its weights are in 'two_files.onnx.data' beside it, but there is no such file");

        Files.write(folder.resolve("two_files.onnx.data"), new byte[500]);
        assertThatThrownBy(() -> score(model, NUMBERS, scorer -> {}))
                .hasMessageContaining("its weights are in 'two_files.onnx.data' beside it, but that is cut short");
    }

    @ParameterizedTest
    @CsvSource({"named_tensor, 0.52271402", "one_two, 0.49681586", "margins, -0.00307664", "first_float, 237"})
    void aModelThatAnEarlierReleaseHasStoredScoresAsItDid(String model, double lastColumn) {
        List<String> features = model.equals("first_float") ? List.of("amount", "night", "visits") : NUMBERS;
        try (OnnxModel stored = ModelFiles.loadStored(
                planOf(features, scorer -> {}).scorer("risk"),
                ModelFiles.Onnx.read(new Resource(fileOf(model).toString(), null)))) {
            assertThat(stored.score(List.<Object[]>of(new Object[] {237.0, 5L, false}))[0])
                    .isCloseTo(lastColumn, within(1e-6));
        }
    }

    @Test
    void logitsThatPassForProbabilitiesAtFirstAreNotScored() {
        assertThat(score(fileOf("complement"), NUMBERS, scorer -> {}, new Object[] {0.25, 0L, false}, new Object[] {
                    3.0, 0L, false
                }))
                .satisfiesExactly(
                        within -> assertThat(((Outcome.Score) within).score()).isEqualTo(0.25),
                        beyond -> assertThat(((Outcome.Unscored) beyond).reason())
                                .contains("[-2.0, 3.0], which are not probabilities"));
    }

    @Test
    void namingAClassIsAChangeOfTheModelsInputs() {
        assertThat(StoredIds.inputsOf(
                        planOf(NUMBERS, scorer -> scorer.positiveClass("fraud")).scorer("risk")))
                .isNotEqualTo(StoredIds.inputsOf(planOf(NUMBERS, scorer -> {}).scorer("risk")));
    }

    @Test
    void withoutAModelAnOutageLeadsToTheFallbackAndNotToApproval() {
        Plan plan = Plan.of(define -> {
            var visits = define.source("visits", Visit.class).at(Visit::at);
            define.scorer("risk", define.service("risk", visits, visits.field(Visit::amount)))
                    .overrule("large", visits.field(Visit::amount).moreThan(9), "DECLINE")
                    .fallback("REVIEW")
                    .otherwise("APPROVE");
        });
        Candidate event = Candidate.plain(null, 0, new Object[2], Warnings.NONE.with(1, Warnings.Kind.UNAVAILABLE));

        assertThat((Outcome.Score) new Models(Map.of())
                        .score(plan.scorer("risk"), List.of(event))
                        .get(0))
                .returns("REVIEW", Outcome.Score::decision)
                .returns(true, Outcome.Score::fallback);
    }

    private static void name(Scorer scorer, String naming) {
        String[] parts = String.valueOf(naming).split("=", 2);
        switch (parts[0]) {
            case "class" -> scorer.positiveClass(parts[1]);
            case "output" -> scorer.output(parts[1]);
            case "logits" -> scorer.logits();
            case "raw" -> scorer.rawScores();
            default -> assertThat(naming).isNull();
        }
    }

    private static Path fileOf(String model) {
        return MODELS.resolve(model + ".onnx");
    }

    private static Plan planOf(List<String> features, Consumer<Scorer> more) {
        return Plan.of(define -> {
            var visits = define.source("visits", Visit.class).at(Visit::at);
            var byName = Map.of(
                    "amount", visits.field(Visit::amount),
                    "visits", visits.field(Visit::visits),
                    "night", visits.field(Visit::night),
                    "country", visits.field(Visit::country));
            more.accept(define.scorer(
                    "risk",
                    define.service(
                            "risk",
                            visits,
                            Features.of(features.stream().map(byName::get).toList()))));
        });
    }

    private static List<Outcome> score(Path model, List<String> features, Consumer<Scorer> more, Object[]... rows) {
        Plan plan = planOf(features, more);
        try (Models models = ModelFiles.load(plan, Map.of("risk", model))) {
            return models.score(
                    plan.scorer("risk"),
                    Stream.of(rows)
                            .map(row -> Candidate.plain(null, 0, row, Warnings.NONE))
                            .toList());
        }
    }
}
