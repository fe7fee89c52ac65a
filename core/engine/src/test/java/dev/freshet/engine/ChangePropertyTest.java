package dev.freshet.engine;

import static dev.freshet.api.Windows.days;
import static dev.freshet.api.Windows.last;
import static dev.freshet.api.Windows.lifetime;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.api.Keyed;
import dev.freshet.api.Pipeline;
import dev.freshet.engine.control.ControlRecord;
import dev.freshet.engine.online.ReadPlan;
import dev.freshet.engine.simulator.Task;
import dev.freshet.planner.Difference;
import dev.freshet.planner.FormatOneManifest;
import dev.freshet.planner.Market;
import dev.freshet.planner.Plan;
import dev.freshet.planner.RecordJson;
import dev.freshet.store.value.Values;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Definitions that change in place, and erasures, equal the oracle at whatever moment they come. */
class ChangePropertyTest {
    static LongStream seeds() {
        return LongStream.range(0, 8);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void newWindowsAndAggregatesCoverWhatIsKeptAndNoWaitingEventIsLost(long seed) {
        Random random = new Random(seed);
        Simulation cluster = new Simulation(new Shop(true), 1 + (int) seed % 3);
        ShopHistory history = new ShopHistory(seed, 1500, seed < 4 ? 1 : 6);
        history.deliveries.forEach(delivery -> cluster.send(
                delivery.fact().source(), delivery.partition(), delivery.fact().json()));

        for (int change = 1; change <= 3; change++) {
            int scored = 50 * change * (1 + (int) seed % 2);
            runUntil(cluster, random, () -> cluster.scores.size() >= scored);
            cluster.restartWith(new Shop(change == 2));
        }
        cluster.settle();
        cluster.settle();

        assertThat(cluster.plan.stamp()).isEqualTo(3);
        // Only an event that had left keep by then, in a backlog longer than the history, may have lost its rows.
        assertThat(cluster.deadLetters)
                .hasSizeLessThan(seed < 4 ? 1 : history.payments().size())
                .allMatch(letter -> letter.get("detail").asText().contains("definitions changed"));
        cluster.deadLetters.forEach(
                letter -> history.unscored.add(letter.get("id").asLong()));
        assertThat(cluster.scores)
                .anyMatch(score -> score.get("features").has("dropped_1d"))
                .anyMatch(score -> score.get("features").has("min_6h"));
        history.checkScores(cluster.scores);
        history.checkReads(cluster.reader);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void anErasedKeyHasOnlyItsLaterEvents(long seed) {
        Random random = new Random(seed);
        Simulation cluster = new Simulation(new Shop(), 1 + (int) seed % 3);
        ShopHistory history = new ShopHistory(seed, 1200, 2);
        history.deliveries.forEach(delivery -> cluster.send(
                delivery.fact().source(), delivery.partition(), delivery.fact().json()));
        runUntil(cluster, random, () -> cluster.scores.size() >= 80 * seed);
        // The end of a step of the coarse windows, which go whole.
        long at = ShopHistory.START + 36 * ShopHistory.HOUR - 1;

        cluster.control.erasures().add(new ControlRecord.Erased("card", Values.encode(new Object[] {1L}), at));
        runUntil(
                cluster,
                random,
                () -> cluster.reader.isScored(cluster.token())
                        && cluster.local.havingErased(1).size() == cluster.local.partitions());

        history.erase(1, at);
        history.checkReads(cluster.reader);
    }

    @Test
    void anErasedRowLeavesItsGroupOnce() {
        Simulation cluster = new Simulation(new Market(), 2);
        Instant start = Instant.ofEpochMilli(ShopHistory.START);
        LongStream.range(0, 2)
                .forEach(shop -> cluster.send(
                        "stores",
                        0,
                        new String(RecordJson.of(new Market.Store(shop, start, shop, 7L, 1.0, false)), UTF_8)));
        cluster.settle();

        cluster.control
                .erasures()
                .add(new ControlRecord.Erased(
                        "shop",
                        Values.encode(new Object[] {0L}),
                        start.plusSeconds(10).toEpochMilli()));
        cluster.settle();
        cluster.send(
                "stores",
                0,
                new String(RecordJson.of(new Market.Store(2, start.plusSeconds(20), 0, 7L, 1.0, false)), UTF_8));
        cluster.settle();

        ReadPlan shops = cluster.reader.online.planFor(List.of("shops"));
        assertThat(Stream.of(15, 25)
                        .map(second -> cluster.reader.read(
                                        shops,
                                        "{\"kind\":7}".getBytes(UTF_8),
                                        start.plusSeconds(second).toEpochMilli())
                                .values()[0]))
                .containsExactly(1L, 2L);
    }

    @Test
    void tellsWhatNeedsARebuild() {
        FormatOneManifest stored = FormatOneManifest.of(Plan.of(shopWith(keyed -> {})));
        Function<Consumer<Keyed<Shop.Payment>>, Difference> adding =
                more -> Difference.between(stored, Plan.of(shopWith(more)));

        Difference window = adding.apply(
                keyed -> keyed.count("more", last(days(14))).times(2).named("twice"));
        assertThat(window.definitions())
                .map(Difference.Change::describe)
                .containsExactly("adds feature more_14d", "adds feature twice");
        assertThat(window.rebuild()).isEmpty();
        assertThat(window.restart()).isEmpty();
        assertThat(adding.apply(keyed -> keyed.max("more", Shop.Payment::amount, last(days(14)))))
                .satisfies(
                        aggregate -> assertThat(aggregate.rebuild()).isEmpty(),
                        aggregate -> assertThat(aggregate.restart()).hasSize(1));
        assertThat(adding.apply(keyed -> keyed.count("more", last(days(31)))).rebuild())
                .containsExactly("needs windows of payments by card=card back 31d, but 30d are kept");
        assertThat(adding.apply(keyed -> keyed.of(Shop.Payment::merchant).distinct("more", last(days(1))))
                        .rebuild())
                .singleElement()
                .asString()
                .contains("merchant string");
        assertThat(adding.apply(keyed -> keyed.count("more", lifetime())).rebuild())
                .singleElement()
                .asString()
                .startsWith("adds lifetime summary");
    }

    private static Pipeline shopWith(Consumer<Keyed<Shop.Payment>> more) {
        return define -> {
            var keyed = define.source("payments", Shop.Payment.class)
                    .at(Shop.Payment::at)
                    .by(define.entity("card", Long.class), Shop.Payment::card);
            keyed.count("count", last(days(30)));
            keyed.mean("mean", Shop.Payment::amount, last(days(30)));
            more.accept(keyed);
        };
    }

    private static void runUntil(Simulation cluster, Random random, BooleanSupplier done) {
        for (int turn = 0; !done.getAsBoolean(); turn++) {
            assertThat(turn).as("turns without an end").isLessThan(100_000);
            Task task = cluster.tasks.get(random.nextInt(cluster.tasks.size()));
            task.process(task.inputs.get(random.nextInt(task.inputs.size())), 1 + random.nextInt(12));
            cluster.now += random.nextInt(30);
            int fate = random.nextInt(100);
            if (fate < 60) {
                cluster.commit(task);
            } else if (fate < 62) {
                task.flush();
                task.crash();
            }
        }
    }
}
