package dev.freshet.engine;

import static dev.freshet.api.Windows.days;
import static dev.freshet.api.Windows.hours;
import static dev.freshet.api.Windows.last;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.api.Column;
import dev.freshet.api.DefinitionException;
import dev.freshet.api.Definitions;
import dev.freshet.api.Keyed;
import dev.freshet.api.Pipeline;
import dev.freshet.api.Source;
import dev.freshet.api.Windows;
import dev.freshet.definition.ScorerSpec;
import dev.freshet.planner.Difference;
import dev.freshet.planner.FormatOneManifest;
import dev.freshet.planner.Plan;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Date;
import java.util.UUID;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** A wrong definition fails at compile time where types allow, and else at start-up with its name and the cause. */
class DefinitionsTest {
    record Card(long id, String country) {}

    record Sale(Instant at, Card card, long shop, double amount, Long optional) {}

    record Dated(Instant at, Date when) {}

    @SuppressWarnings("ArrayRecordComponent")
    record Shapeless(Instant at, float[] vector) {}

    record Twins(Instant at, long cardId, Card card) {}

    record Chain(Instant at, Chain next) {}

    static Stream<Arguments> wrongDefinitions() {
        return Stream.of(
                wrong("it defines no source", define -> {}),
                wrong("source 'sales': it has no event time", define -> define.source("sales", Sale.class)),
                wrong(
                        "source 'my sales': a name starts with a letter",
                        define -> define.source("my sales", Sale.class)),
                wrong("source 'Sales': it is defined twice", define -> {
                    sales(define);
                    define.source("Sales", Sale.class);
                }),
                wrong(
                        "source 'sales': a column must be named by a method reference",
                        define -> sales(define).id(sale -> sale.shop() + 1)),
                wrong(
                        "source 'sales': 'card' is not a column",
                        define -> sales(define).id(Sale::card)),
                wrong(
                        "source 'sales': an id must be an integer or text, not double",
                        define -> sales(define).id(Sale::amount)),
                wrong(
                        "source 'sales': its id 'optional' is optional",
                        define -> sales(define).id(Sale::optional)),
                wrong(
                        "source 'sales': its grace must be",
                        define -> sales(define).grace(days(-1))),
                wrong("source 's', column 'when': Date cannot be used", define -> define.source("s", Dated.class)),
                wrong("source 's', column 'vector': every float[]", define -> define.source("s", Shapeless.class)),
                wrong("cannot be told apart from 'card_id'", define -> define.source("s", Twins.class)),
                wrong("the record Chain contains itself", define -> define.source("s", Chain.class)),
                wrong("entity 'price': a key must be", define -> define.entity("price", Double.class)),
                wrong(
                        "feature 'n': its window and its delay must be whole multiples of its resolution, 7h",
                        define -> perShop(define).count("n", last(days(1)).withResolution(hours(7)))),
                wrong(
                        "feature 'n': its window is empty",
                        define -> perShop(define).count("n", last(Duration.ZERO))),
                wrong(
                        "feature 'n_1d': it is an integer, so its default cannot be 0.5",
                        define -> perShop(define).count("n", last(days(1))).orElse(0.5)),
                wrong("feature 'n_1d': two different features have this name", define -> {
                    var perShop = perShop(define);
                    perShop.count("n", last(days(1)));
                    perShop.count("n", last(hours(24)).delayedBy(days(1)));
                }),
                wrong("feature 'n_1d': two different features have this name", define -> {
                    var mean = perShop(define).mean("n", Sale::amount, last(days(1)));
                    define.service("one", mean);
                    define.service("other", mean.orElse(0));
                }),
                wrong(
                        "feature 'card_country': its type is string, not a number",
                        define -> sales(define)
                                .field(Column.of(Sale::card).then(Card::country))
                                .asNumber()),
                wrong(
                        "service 's': its feature number 1 has no name",
                        define -> define.service(
                                "s", sales(define).field(Sale::amount).times(2))),
                wrong(
                        "service 's': it cannot tell which column of 'other' holds the key 'store'; name it with joining",
                        define -> define.service(
                                "s",
                                define.source("other", Sale.class).at(Sale::at),
                                sales(define)
                                        .by(define.entity("store", Long.class), Sale::shop)
                                        .count("n", last(days(1))))),
                wrong(
                        "service 's': it describes 'other', but uses the field 'amount' of 'sales'",
                        define -> define.service(
                                "s",
                                define.source("other", Sale.class).at(Sale::at),
                                sales(define).field(Sale::amount))),
                wrong("scorer 's': thresholds must rise", define -> {
                    var sales = sales(define);
                    define.scorer("s", define.service("s", sales, sales.field(Sale::amount)))
                            .otherwise("A")
                            .from(0.9, "B")
                            .from(0.5, "C");
                }),
                wrong(
                        "feature 'n': its window must be from 1 to 1000 whole hops",
                        define -> perShop(define).count("n", Windows.hopping(hours(5), hours(2)))),
                wrong(
                        "feature 'n': a window in a zone must move by whole days",
                        define -> perShop(define)
                                .count("n", Windows.tumbling(hours(1)).in(ZoneOffset.UTC))),
                wrong(
                        "feature 'n': a resolution needs a sliding window, and an aggregate of a bounded size",
                        define -> perShop(define)
                                .of(Sale::optional)
                                .distinct("n", last(days(1)).withResolution(hours(1)))),
                wrong(
                        "feature 'n': it needs embeddings",
                        define -> perShop(define).of(Sale::amount).meanEmbedding("n", last(days(1)))),
                wrong(
                        "feature 'amount': its type is double, so it cannot be compared with a string",
                        define -> sales(define).field(Sale::amount).is("5")),
                wrong(
                        "publication 'p': it needs one tumbling, hopping or session window",
                        define -> define.publishFinals("p", perShop(define).count("n", last(days(1))))),
                wrong(
                        "publication 'p': its features must all be of one key",
                        define -> define.publishUpdates("p", sales(define).field(Sale::amount))),
                wrong(
                        "source 'big': it is made from other sources, so it has no grace",
                        define -> sales(define)
                                .filter("big", 1, sale -> sale.amount() > 9)
                                .grace(days(1))),
                wrong(
                        "source 'sales': it is deletable, but has no table",
                        define -> sales(define).deletable()),
                wrong("source 'pairs': Card must have two components, a Sale and a Sale", define -> {
                    var perShop = perShop(define);
                    define.join("pairs", Card.class, perShop, perShop);
                }),
                wrong("its deletes cannot reach the table of a source that is mapped from it", define -> {
                    var sales = sales(define).deletable();
                    var shop = define.entity("shop", Long.class);
                    define.service(
                            "s",
                            sales.by(shop, Sale::shop).latest().get(Sale::optional),
                            sales.filter("some", 1, sale -> true)
                                    .by(shop, Sale::shop)
                                    .latest()
                                    .get(Sale::amount));
                }),
                wrong(
                        "its define method threw java.lang.NumberFormatException",
                        define -> sales(define).grace(days(Long.parseLong("x")))));
    }

    @ParameterizedTest
    @MethodSource("wrongDefinitions")
    void failsAtStartUp(String message, Pipeline pipeline) {
        assertThatThrownBy(() -> Plan.of(pipeline))
                .isInstanceOf(DefinitionException.class)
                .hasMessageContaining(message);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "true  | sales.by(shop, Sale::shop).sum(\"n\", Sale::amount, day).times(sales.field(Sale::amount))",
                "false | sales.by(shop, Sale::name)",
                "false | sales.by(shop, Sale::shop).sum(\"n\", Sale::name, day)",
                "false | sales.field(Sale::name).times(2)",
                "false | sales.field(String::length)",
                "false | define.source(\"s\", Sale.class).at(Sale::shop)",
                "false | define.source(\"s\", Sale.class).by(shop, Sale::shop)",
                "false | define.source(\"s\", String.class)",
                "false | define.scorer(\"s\", define.service(\"s\", sales.field(Sale::amount)))"
            })
    void compilesOnlyIfItsTypesFit(boolean compiles, String statement, @TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("P.java"), """
                import dev.freshet.api.*;
                class P {
                  record Sale(java.time.Instant at, long shop, String name, double amount) {}
                  void f(Definitions define, Source<Sale> sales, Entity<Long> shop, Window day) {
                """ + statement + ";}}");

        int status = ToolProvider.getSystemJavaCompiler()
                .run(null, null, OutputStream.nullOutputStream(), "-proc:none", file.toString());

        assertThat(status == 0).isEqualTo(compiles);
    }

    @Test
    void aJoinFindsTheKeyInANestedRecord() {
        Simulation cluster = new Simulation(
                define -> {
                    var shop = define.entity("shop", Long.class);
                    var count = sales(define).by(shop, Sale::shop).count("n", last(days(1)));
                    var visits = define.source("visits", Sale.class).at(Sale::at);
                    define.scorer(
                            "s",
                            define.service(
                                    "s",
                                    visits.joining(shop, Column.of(Sale::card).then(Card::id)),
                                    count));
                },
                2);
        cluster.send(
                "sales", 0, "{\"at\":\"2018-01-01\",\"card\":{\"id\":1,\"country\":\"BE\"},\"shop\":7,\"amount\":1}");
        cluster.send(
                "visits", 0, "{\"at\":\"2018-01-01\",\"card\":{\"id\":7,\"country\":\"BE\"},\"shop\":2,\"amount\":1}");
        cluster.settle();

        assertThat(cluster.scores)
                .singleElement()
                .extracting(score -> score.at("/features/n_1d").asInt())
                .isEqualTo(1);
    }

    @Test
    void aJoinLeavesTheKeysOfTheSourcesOwnFeaturesAlone() {
        Simulation cluster = new Simulation(
                define -> {
                    var shop = define.entity("shop", Long.class);
                    var sales = sales(define);
                    define.scorer(
                            "s",
                            define.service(
                                    "s",
                                    sales.joining(shop, Sale::optional),
                                    sales.by(shop, Sale::shop).count("n", last(days(1)))));
                },
                2);
        cluster.send(
                "sales",
                0,
                "{\"at\":\"2018-01-01\",\"card\":{\"id\":1,\"country\":\"BE\"},\"shop\":7,\"amount\":1,\"optional\":8}");
        cluster.settle();

        assertThat(cluster.scores.get(0).at("/features/n_1d").asInt()).isEqualTo(1);
    }

    @Test
    void theFingerprintTellsTextFromAUuid() {
        record Text(Instant at, String key) {}
        record Typed(Instant at, UUID key) {}

        assertThat(Difference.between(
                                FormatOneManifest.of(Plan.of(
                                        define -> define.source("s", Text.class).at(Text::at))),
                                Plan.of(define ->
                                        define.source("s", Typed.class).at(Typed::at)))
                        .rebuild())
                .singleElement()
                .asString()
                .contains("key string", "key uuid");
    }

    @Test
    void aScoreCallThatCouldNotEqualTheStreamIsRefused() {
        Plan plan = Plan.of(define -> {
            var sales = sales(define);
            var shop = define.entity("shop", Long.class);
            var some = sales.filter("some", 1, sale -> true);
            define.scorer("mapped", define.service("mapped", some, some.field(Sale::amount)));
            define.scorer(
                    "groups",
                    define.service(
                            "groups",
                            sales,
                            sales.by(shop, Sale::shop)
                                    .latest()
                                    .by(shop, Sale::optional)
                                    .count("rows")));
        });

        assertThat(plan.scorers())
                .hasSize(2)
                .allSatisfy(scorer ->
                        assertThatThrownBy(scorer::requireCalls).hasMessageContaining("scores only in the stream"));
    }

    @Test
    void thresholdsIncludeTheirOwnValue() {
        Plan plan = Plan.of(define -> {
            var sales = sales(define);
            define.scorer("s", define.service("s", sales, sales.field(Sale::amount)))
                    .otherwise("A")
                    .from(0.5, "B")
                    .from(0.9, "C");
        });

        assertThat(Stream.of(-1.0, 0.4999, 0.5, 0.9, 7.0)
                        .map(score -> ScorerSpec.Threshold.decide(
                                plan.scorer("s").spec().thresholds(), score)))
                .containsExactly("A", "A", "B", "C", "C");
    }

    private static Arguments wrong(String message, Pipeline pipeline) {
        return Arguments.of(message, pipeline);
    }

    private static Source<Sale> sales(Definitions define) {
        return define.source("sales", Sale.class).at(Sale::at);
    }

    private static Keyed<Sale> perShop(Definitions define) {
        return sales(define).by(define.entity("shop", Long.class), Sale::shop);
    }
}
