package dev.freshet.planner;

import static dev.freshet.api.Windows.days;
import static dev.freshet.api.Windows.last;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.api.Definitions;
import dev.freshet.api.Dimension;
import dev.freshet.api.Keyed;
import dev.freshet.api.Pipeline;
import dev.freshet.api.Source;
import dev.freshet.api.Table;
import dev.freshet.decoding.EventDecoder;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What a pipeline reuses of the revisions before it, and what it adds. */
class FitTest {
    record Payment(long id, Instant at, long card, double amount) {}

    record Reordered(double amount, @Nullable String shop, long card, Instant at, long id) {}

    record Retyped(long id, Instant at, String card, double amount) {}

    private static final Pipeline FIRST = with((payments, perCard) -> {});

    private static Pipeline with(BiConsumer<Source<Payment>, Keyed<Payment>> more) {
        return define -> {
            var payments =
                    define.source("payments", Payment.class).at(Payment::at).id(Payment::id);
            var perCard = payments.by(define.entity("card", Long.class), Payment::card);
            define.scorer(
                    "risk",
                    define.service(
                            "risk",
                            payments,
                            perCard.count("count", last(days(30))),
                            perCard.mean("mean", Payment::amount, last(days(30)))));
            more.accept(payments, perCard);
        };
    }

    static Stream<Pipeline> pipelines() {
        return Stream.of(new EveryDefinition(), new Market());
    }

    @ParameterizedTest
    @MethodSource("pipelines")
    void storedDefinitionsGiveThePlanOfTheCode(Pipeline pipeline) {
        Plan defined = Plan.of(pipeline);
        Fit fit = Fit.of(deployed(pipeline), defined);
        assertThat(fit.added()).isNull();
        assertThat(fit.plan().lost()).isEmpty();
        assertThat(fit.plan().features()).containsExactlyElementsOf(defined.features());
        assertThat(FormatOneManifest.of(fit.plan())).isEqualTo(FormatOneManifest.of(defined));
    }

    @Test
    void anotherPipelineFeedsAllThatNeedsNoCode() {
        Lineage lineage = deployed(new EveryDefinition());
        Plan other = Fit.of(lineage, Plan.of(FIRST)).plan();
        assertThat(other.timelines())
                .map(TimelinePlan::piece)
                .startsWith(Plan.of(new EveryDefinition()).timelines().stream()
                        .map(TimelinePlan::name)
                        .toArray(String[]::new));
        assertThat(other.lost())
                .anyMatch(piece -> piece.contains("Peak"))
                .noneMatch(piece -> piece.startsWith("windows of refunds"));
    }

    @Test
    void onlyWhatIsNewIsBuilt() {
        assertThat(addedBy(with((payments, perCard) ->
                        perCard.count("count", last(days(7))).times(2).named("twice"))))
                .isEmpty();
        assertThat(addedBy(with((payments, perCard) -> perCard.max("max", Payment::amount, last(days(7))))))
                .containsExactly("AGGREGATE max of amount double");
        assertThat(addedBy(with((payments, perCard) -> perCard.count("count", last(days(60))))))
                .containsExactly("AGGREGATE count", "TIMELINE the columns [], back 60d", "BACKFILL payments");
    }

    @Test
    void existingFeaturesStayOnTheTimelineThatHasTheirHistory() {
        Plan plan = Fit.of(
                        deployed(FIRST), Plan.of(with((payments, perCard) -> perCard.count("count", last(days(60))))))
                .plan();
        assertThat(plan.piecesOf(plan.feature("count_30d")))
                .containsExactly("count in windows of payments by card=card");
        assertThat(plan.piecesOf(plan.feature("count_60d")))
                .singleElement()
                .asString()
                .endsWith("#1");
    }

    @Test
    void reorderingAndRenamingBuildNoState() {
        Pipeline renamed = define -> {
            var payments =
                    define.source("payments", Reordered.class).at(Reordered::at).id(Reordered::id);
            var perCard = payments.by(define.entity("card", Long.class), Reordered::card);
            define.scorer(
                    "risk",
                    define.service(
                            "risk",
                            payments,
                            perCard.mean("usual", Reordered::amount, last(days(30))),
                            perCard.count("n", last(days(30)))));
        };
        assertThat(addedBy(renamed)).singleElement().asString().startsWith("SCORER");
        assertThat(Fit.of(deployed(FIRST), Plan.of(renamed))
                        .plan()
                        .source("payments")
                        .spec()
                        .columns())
                .map(ColumnSpec::name)
                .containsExactly("id", "at", "card", "amount", "shop");
    }

    @Test
    void aPieceThatWasDroppedIsBuiltAgain() {
        Pipeline longer = with((payments, perCard) -> perCard.count("count", last(days(60))));
        Lineage both = deployed(FIRST, longer);
        assertThat(Fit.of(both, Plan.of(longer)).added()).isNull();
        Lineage expired = new Lineage(
                both.first(),
                both.manifests(),
                2,
                both.manifests().get(1).adds().stream().collect(Collectors.toMap(Piece::name, any -> 2)));
        assertThat(Fit.of(expired, Plan.of(longer)).added().adds()).hasSize(3).allMatch(piece -> piece.revision() == 2);
    }

    @Test
    void anotherTypeTimeOrIdNeedsANewVersion() {
        assertThat(Fit.misfits(
                        deployed(FIRST),
                        Plan.of(define -> define.source("payments", Retyped.class)
                                .at(Retyped::at)
                                .id(Retyped::id))))
                .containsExactly("changes the type of column card of source payments from {int64} to {string}");
        assertThat(Fit.misfits(
                        deployed(FIRST),
                        Plan.of(define ->
                                define.source("payments", Payment.class).at(Payment::at))))
                .containsExactly(
                        "changes the events of source payments from {timed by at, identified by id} to {timed by at}");
    }

    record Fee(long id, Instant at, long card, double amount, long fee) {}

    record TextFee(long id, Instant at, long card, double amount, String fee) {}

    @Test
    void aColumnWhosePiecesNeverStartedMayTakeAnotherType() {
        Lineage started = deployed(
                FIRST,
                define -> define.source("payments", Fee.class)
                        .at(Fee::at)
                        .id(Fee::id)
                        .by(define.entity("card", Long.class), Fee::card)
                        .sum("fees", Fee::fee, last(days(1))));
        Lineage canary = new Lineage(started.first(), started.manifests(), 1, Map.of());
        Plan corrected = Plan.of(define ->
                define.source("payments", TextFee.class).at(TextFee::at).id(TextFee::id));
        assertThat(Fit.misfits(started, corrected)).hasSize(1);
        assertThat(Fit.misfits(canary, corrected)).isEmpty();
        assertThat(Fit.of(canary, corrected).plan().lost()).anyMatch(piece -> piece.startsWith("sum of fee"));
    }

    @Test
    void aLostFunctionTakesOnlyItsOwnColumnFromATimeline() {
        Pipeline coded = define -> {
            var payments =
                    define.source("payments", Payment.class).at(Payment::at).id(Payment::id);
            var perCard = payments.by(define.entity("card", Long.class), Payment::card);
            perCard.mean("mean", Payment::amount, last(days(30)));
            perCard.of(define.function(
                                    "half",
                                    1,
                                    Double.class,
                                    arguments -> arguments.number(0) / 2,
                                    payments.field(Payment::amount))
                            .asNumber())
                    .sum("halves", last(days(30)));
        };
        Fit fit = Fit.of(deployed(coded), Plan.of(FIRST));
        assertThat(fit.plan().lost()).hasSize(2).allMatch(piece -> piece.contains("half@1"));
        assertThat(fit.added().backfilled()).isEmpty();
        assertThat(Values.decode(
                        fit.plan()
                                .timelines()
                                .get(0)
                                .cellsOf(new Cells()
                                        .moveTo(Values.encode(new Object[] {1L, Instant.EPOCH, 7L, 5.0}), 0)),
                        2))
                .containsExactly(5.0, null);
    }

    record Leg(long card, double amount) {}

    record BareLeg(long card) {}

    @Test
    void aMappingGoesOnWithoutAColumnThatItsParentHasGainedAndIsLostWithOneOfItsOwn() {
        Lineage mapped = deployed(define -> define.source("payments", Payment.class)
                .at(Payment::at)
                .map("legs", 1, Leg.class, payment -> new Leg(payment.card(), 1))
                .by(define.entity("card", Long.class), Leg::card)
                .count("n", last(days(1))));
        Plan wider = Fit.of(
                        mapped,
                        Plan.of(define -> define.source("payments", Fee.class)
                                .at(Fee::at)
                                .map("legs", 1, Leg.class, payment -> new Leg(payment.card(), 1))
                                .by(define.entity("card", Long.class), Leg::card)
                                .count("n", last(days(1)))))
                .plan();
        assertThat(MappedEvents.madeFrom(
                        wider.timelines().get(0).source(),
                        wider.timelines().get(0).source().parents().get(0),
                        1,
                        new MappedEvents.Part(
                                new byte[1], Values.encode(new Object[] {1L, Instant.EPOCH, 7L, 5.0, null}))))
                .hasSize(1);
        assertThat(Fit.of(
                                mapped,
                                Plan.of(define -> define.source("payments", Payment.class)
                                        .at(Payment::at)
                                        .map("legs", 1, BareLeg.class, payment -> new BareLeg(payment.card()))))
                        .plan()
                        .lost())
                .contains("source legs");
    }

    @Test
    void aColumnThatIsNoLongerDeclaredRefusesNoEvent() {
        record Bare(long id, Instant at, long card) {}
        SourcePlan source = Fit.of(
                        deployed(FIRST),
                        Plan.of(define -> define.source("payments", Bare.class)
                                .at(Bare::at)
                                .id(Bare::id)))
                .plan()
                .source("payments");
        for (EventDecoder decoder :
                List.of(source.decoder(), source.recordDecoders().get(0))) {
            Function<String, Object> amountOf = amount -> Values.decode(
                    decoder.decode(
                                    ("{\"id\":1,\"at\":\"2024-01-01\",\"card\":7,\"amount\":" + amount + "}")
                                            .getBytes(UTF_8),
                                    Long.MAX_VALUE / 2)
                            .cells(),
                    4)[3];
            assertThat(Stream.of("5", "{\"cents\":500}", "null").map(amountOf)).containsExactly(5.0, null, null);
        }
    }

    @Test
    void theFirstReleasesPipelineIsFoundWithinOneThatAddsToIt() {
        Pipeline wider = define -> {
            var payments =
                    define.source("payments", Reordered.class).at(Reordered::at).id(Reordered::id);
            var perCard = payments.by(define.entity("card", Long.class), Reordered::card);
            define.scorer(
                    "risk",
                    define.service(
                            "risk",
                            payments,
                            perCard.count("count", last(days(30))),
                            perCard.of(Reordered::shop).distinct("shops", last(days(90))),
                            perCard.mean("mean", Reordered::amount, last(days(30)))));
        };
        FormatOneManifest stored = FormatOneManifest.of(Plan.of(FIRST));
        assertThat(Adoption.of(stored, Plan.of(wider)).orElseThrow().first()).isEqualTo(stored);
        assertThat(Adoption.of(FormatOneManifest.of(Plan.of(wider)), Plan.of(FIRST)))
                .as("one that takes away")
                .isEmpty();
    }

    @SuppressWarnings("ArrayRecordComponent")
    record Item(Instant at, long id, @Dimension(2) float[] embedding, String genre) {}

    private static Pipeline items(BiConsumer<Definitions, Table<Item>> more) {
        return define -> {
            var items = define.source("items", Item.class)
                    .at(Item::at)
                    .by(define.entity("id", Long.class), Item::id)
                    .latest();
            define.service("item", items.get(Item::embedding));
            more.accept(define, items);
        };
    }

    @Test
    void anIndexBuildsNoStateButForANewColumn() {
        Pipeline plain = items((define, items) -> {});
        Pipeline indexed = items((define, items) -> define.index("near", items.get(Item::embedding)));
        Pipeline filtered = items((define, items) ->
                define.index("near", items.get(Item::embedding)).byDistance().filteredBy(items.get(Item::genre)));
        Lineage lineage = deployed(plain, indexed, filtered);

        assertThat(lineage.manifests().get(0).pipeline().has("indexes")).isFalse();
        assertThat(lineage.manifests().get(1).adds()).isEmpty();
        assertThat(lineage.manifests().get(2).backfilled()).containsExactly("items");
        assertThat(lineage.manifests()).map(Manifest::fingerprint).doesNotHaveDuplicates();
        Fit fit = Fit.of(lineage, Plan.of(filtered));
        assertThat(fit.added()).isNull();
        assertThat(fit.plan().index("near").spec())
                .isEqualTo(Plan.of(filtered).index("near").spec());
        assertThat(Fit.of(lineage, Plan.of(plain)).plan().indexes()).isEmpty();
    }

    private static List<String> addedBy(Pipeline next) {
        return deployed(FIRST, next).manifests().get(1).adds().stream()
                .map(piece -> piece.kind() + " " + piece.holds())
                .toList();
    }

    private static Lineage deployed(Pipeline... pipelines) {
        Lineage lineage = new Lineage(FormatOneManifest.of(Plan.of(pipelines[0])), List.of(), 1, Map.of());
        for (Pipeline pipeline : pipelines) {
            lineage = new Lineage(
                    lineage.first(),
                    Stream.concat(
                                    lineage.manifests().stream(),
                                    Stream.of(Fit.of(lineage, Plan.of(pipeline)).added()))
                            .toList(),
                    lineage.manifests().size() + 1,
                    Map.of());
        }
        return lineage;
    }
}
