package dev.freshet.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.api.DefinitionException;
import dev.freshet.api.Definitions;
import dev.freshet.api.Dimension;
import dev.freshet.api.Index;
import dev.freshet.api.Pipeline;
import dev.freshet.api.Table;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.IntToDoubleFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Searches of an index, through the real topology. */
class NearestTest {
    private static final Instant NOON = Instant.parse("2024-05-01T12:00:00Z");
    private static final Duration LIFE = Duration.ofSeconds(40);

    enum Genre {
        DRAMA,
        COMEDY,
        HORROR
    }

    @SuppressWarnings("ArrayRecordComponent")
    record Item(
            Instant at,
            long itemId,
            @Dimension(3) float @Nullable [] embedding,
            @Nullable Genre genre,
            long year,
            double price,
            boolean deleted) {}

    private final Random random = new Random(11);

    private static Pipeline items(boolean replicated, BiConsumer<Definitions, Table<Item>> more) {
        return define -> {
            var table = define.source("items", Item.class)
                    .at(Item::at)
                    .deletable()
                    .by(define.entity("item_id", Long.class), Item::itemId)
                    .latest()
                    .expiringAfter(LIFE);
            more.accept(define, replicated ? table.replicated() : table);
        };
    }

    private static Pipeline indexed(String metric, boolean replicated) {
        return items(replicated, (define, table) -> {
            Index index = define.index("items", table.get(Item::embedding))
                    .filteredBy(table.get(Item::genre), table.get(Item::year));
            var unused = metric.equals("dot")
                    ? index.byDotProduct()
                    : metric.equals("distance") ? index.byDistance() : index;
        });
    }

    @ParameterizedTest
    @CsvSource({"cosine, false", "dot, true", "distance, false"})
    void equalsBruteForceThroughUpdatesDeletesExpiryAndRowsOfThePastAndTheFuture(String metric, boolean replicated) {
        Map<Long, TreeMap<Instant, Item>> history = new HashMap<>();
        try (var kit = TestPipeline.of(indexed(metric, replicated)).startAt(NOON)) {
            for (int step = 0; step < 300; step++) {
                Item item = new Item(
                        kit.now().plusSeconds(random.nextInt(30) - 15).plusMillis(step),
                        random.nextInt(25),
                        random.nextInt(12) == 0 ? null : random.nextInt(12) == 0 ? new float[3] : vector(),
                        random.nextInt(6) == 0 ? null : Genre.values()[random.nextInt(3)],
                        2020 + random.nextInt(2),
                        1,
                        random.nextInt(6) == 0);
                kit.send("items", item);
                history.computeIfAbsent(item.itemId(), key -> new TreeMap<>()).put(item.at(), item);
                kit.advance(Duration.ofSeconds(random.nextInt(20) == 0 ? 25 : random.nextInt(2)));

                float[] query = vector();
                boolean filtered = random.nextBoolean();
                List<Item> expected = history.values().stream()
                        .flatMap(rows -> Stream.ofNullable(rows.floorEntry(kit.now())))
                        .map(Map.Entry::getValue)
                        .filter(row -> !row.deleted()
                                && row.embedding() != null
                                && row.at().plus(LIFE).isAfter(kit.now()))
                        .filter(row ->
                                !filtered || (row.year() == 2021 && row.genre() != null && row.genre() != Genre.HORROR))
                        .filter(row -> !Double.isNaN(score(metric, query, row)))
                        .sorted(Comparator.<Item>comparingDouble(
                                        row -> (metric.equals("distance") ? 1 : -1) * score(metric, query, row))
                                .thenComparing(Item::itemId))
                        .limit(5)
                        .toList();
                JsonNode found = kit.nearest(
                                "items",
                                query,
                                filtered ? Map.of("genre", List.of(Genre.DRAMA, Genre.COMEDY), "year", 2021) : Map.of(),
                                5)
                        .get("neighbours");

                assertThat(found.findValues("item_id"))
                        .as("step %d", step)
                        .map(JsonNode::asLong)
                        .isEqualTo(expected.stream().map(Item::itemId).toList());
                for (int i = 0; i < expected.size(); i++) {
                    assertThat(found.get(i).get("score").asDouble())
                            .isCloseTo(score(metric, query, expected.get(i)), within(1e-12));
                }
            }
        }
    }

    private float[] vector() {
        return new float[] {(float) random.nextGaussian(), (float) random.nextGaussian(), (float) random.nextGaussian()
        };
    }

    private static double score(String metric, float[] query, Item item) {
        ToDoubleFunction<IntToDoubleFunction> sum =
                term -> IntStream.range(0, 3).mapToDouble(term).sum();
        float[] row = item.embedding();
        double product = sum.applyAsDouble(i -> (double) query[i] * row[i]);
        return switch (metric) {
            case "dot" -> product;
            case "distance" -> Math.sqrt(sum.applyAsDouble(i -> Math.pow((double) query[i] - row[i], 2)));
            default ->
                product
                        / Math.sqrt(sum.applyAsDouble(i -> Math.pow(query[i], 2)))
                        / Math.sqrt(sum.applyAsDouble(i -> Math.pow(row[i], 2)));
        };
    }

    @Test
    void aKeyMayHaveSeveralPartsAndTwoIndexesOneColumnName() {
        Pipeline two = items(false, (define, table) -> {
            define.index("items", table.get(Item::embedding));
            define.index(
                    "pairs",
                    define.source("others", Item.class)
                            .at(Item::at)
                            .by(define.entity("year", Long.class), Item::year)
                            .and(define.entity("kind", Genre.class), Item::genre)
                            .latest()
                            .get(Item::embedding));
        });
        try (var kit = TestPipeline.of(two).startAt(NOON)) {
            kit.send("others", new Item(NOON, 1, new float[] {0, 2, 0}, Genre.DRAMA, 2020, 1, false));

            assertThat(kit.nearest("pairs", new float[] {0, 1, 0}, Map.of(), 3).get("neighbours"))
                    .hasToString("[{\"key\":{\"kind\":\"DRAMA\",\"year\":2020},\"score\":1.0}]");
            assertThat(kit.nearest("items", new float[] {0, 1, 0}, Map.of(), 3).get("neighbours"))
                    .isEmpty();
        }
    }

    @Test
    void aBadSearchIsRefusedWithItsCause() {
        float[] good = {1, 0, 0};
        try (var kit = TestPipeline.of(indexed("cosine", false)).startAt(NOON)) {
            assertThatThrownBy(() -> kit.nearest("itmes", good, Map.of(), 1))
                    .hasMessageContaining("did you mean 'items'?");
            assertThatThrownBy(() -> kit.nearest("items", new float[] {1, 2}, Map.of(), 1))
                    .hasMessage("'vector' has 2 numbers, but those of index 'items' have 3");
            assertThatThrownBy(() -> kit.nearest("items", new float[3], Map.of(), 1))
                    .hasMessageContaining("all zeros");
            assertThatThrownBy(() -> kit.nearest("items", new float[] {1, Float.NaN, 0}, Map.of(), 1))
                    .hasMessageContaining("not a finite");
            assertThatThrownBy(() -> kit.nearest("items", good, Map.of(), 1001))
                    .hasMessage("'top' must be from 1 to 1000");
            assertThatThrownBy(() -> kit.nearest("items", good, Map.of(), 0))
                    .hasMessage("'top' must be from 1 to 1000");
            Map.of(
                            "{\"gnere\": \"DRAMA\"}", "did you mean 'genre'?",
                            "{\"genre\": \"OPERA\"}", "one of [DRAMA, COMEDY, HORROR]",
                            "{\"genre\": null}", "has no value",
                            "{\"year\": 2020.5}", "field 'year'",
                            "{\"year\": [[2020]]}", "field 'year'",
                            "{\"year\": {\"above\": 2020}}", "field 'year'",
                            "{\"year\": 2020, \"Year\": 2021}", "given twice")
                    .forEach((filter, cause) -> assertThatThrownBy(() -> kit.nearest("items", good, filter, 1))
                            .hasMessageContaining(cause));
        }
    }

    @Test
    void aBadDefinitionIsRefusedWithItsCause() {
        Map.<String, BiConsumer<Definitions, Table<Item>>>of(
                        "needs an embedding",
                        (define, table) -> define.index("i", table.get(Item::year)),
                        "as a table gives it",
                        (define, table) ->
                                define.index("i", table.get(Item::embedding).orZeros()),
                        "a text, a whole number or a boolean",
                        (define, table) ->
                                define.index("i", table.get(Item::embedding)).filteredBy(table.get(Item::price)),
                        "the same table",
                        (define, table) -> define.index("i", table.get(Item::embedding))
                                .filteredBy(table.replicated().get(Item::year)),
                        "but not both",
                        (define, table) -> define.index("i", table.get(Item::embedding))
                                .byDistance()
                                .byDotProduct(),
                        "near an embedding of 3 numbers",
                        (define, table) -> define.ranker("r", table.get(Item::price))
                                .candidatesFrom(
                                        define.index("i", table.get(Item::embedding)), table.get(Item::year), 5),
                        "from 1 to 1000 candidates",
                        (define, table) -> define.ranker("r", table.get(Item::price))
                                .candidatesFrom(
                                        define.index("i", table.get(Item::embedding)),
                                        table.get(Item::embedding),
                                        1001))
                .forEach((cause, wrong) -> assertThatThrownBy(
                                () -> TestPipeline.of(items(false, wrong)).startAt(NOON))
                        .isInstanceOf(DefinitionException.class)
                        .hasMessageContaining(cause));
    }
}
