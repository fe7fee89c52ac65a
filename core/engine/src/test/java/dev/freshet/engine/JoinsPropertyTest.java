package dev.freshet.engine;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.engine.simulator.Task;
import dev.freshet.engine.time.Token;
import dev.freshet.planner.Market;
import dev.freshet.planner.RecordJson;
import dev.freshet.planner.ScorerPlan;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Joins, aggregates over tables and publications equal the oracle however the tasks are interleaved, and whenever they
 * crash.
 */
class JoinsPropertyTest {
    @Tag("long")
    @ParameterizedTest
    @ValueSource(longs = {3, 4, 5, 6, 7, 8, 9, 10, 11})
    void equalTheOracleWithMoreSeeds(long seed) {
        equalTheOracle(seed);
    }

    @ParameterizedTest
    @ValueSource(longs = {0, 1, 2})
    void equalTheOracle(long seed) {
        Random random = new Random(seed);
        Simulation cluster = new Simulation(new Market(), 1 + (int) seed % 3, seed % 2 == 0 ? 4000 : 1 << 20);
        MarketHistory history = new MarketHistory(random, cluster::send);
        runAndCheck(random, cluster, history);
    }

    /** Runs the tasks until the history is scored, and compares every result with the oracle. */
    static void runAndCheck(Random random, Simulation cluster, MarketHistory history) {
        List<Task> turns = new ArrayList<>();
        cluster.tasks.forEach(task ->
                turns.addAll(Collections.nCopies(task.name.equals("route") ? 1 << random.nextInt(4) : 6, task)));

        Token token = cluster.token();
        for (int turn = 0; !cluster.reader.isScored(token); turn++) {
            assertThat(turn).as("turns without an end").isLessThan(100_000);
            Task task = turns.get(random.nextInt(turns.size()));
            task.process(
                    task.inputs.get(random.nextInt(task.inputs.size())),
                    1 + random.nextInt(task.name.equals("route") ? 10 : 40));
            cluster.now += random.nextInt(30);
            int fate = random.nextInt(100);
            if (fate < 60) {
                cluster.commit(task);
            } else if (fate < 63) {
                task.flush();
                task.crash();
            }
        }

        // The token promised all of these.
        assertThat(cluster.deadLetters).isEmpty();
        Map<Long, JsonNode> scores = cluster.scores.stream()
                .collect(Collectors.toMap(score -> score.get("id").asLong(), score -> score));
        assertThat(scores).hasSameSizeAs(history.transfers);
        history.transfers.forEach(transfer -> check(
                scores.get(transfer.id())
                        .get("features")
                        .valueStream()
                        .map(JsonNode::numberValue)
                        .toList(),
                history,
                transfer));
        assertThat(cluster.scores).noneMatch(score -> score.get("late").asBoolean());
        assertThat(lines(cluster, "near", "/event_time", "/features/transfer_id", "/features/login_id"))
                .containsExactlyInAnyOrderElementsOf(history.pairs());
        assertThat(lines(cluster, "hops", "/key/account", "/window_start", "/features/hop_6m"))
                .containsExactlyInAnyOrderElementsOf(history.hops());
        assertThat(lines(cluster, "visits", "/key/account", "/window_start", "/features/visit"))
                .containsExactlyInAnyOrderElementsOf(history.visits());
        List<String> updates = lines(cluster, "sent", "/key/account", "/event_time", "/features/sent_10m");
        LongStream.range(0, 4)
                .forEach(payer -> assertThat(updates.stream()
                                .filter(update -> update.startsWith(payer + " "))
                                .map(update -> update.substring(2)))
                        .containsExactlyElementsOf(history.updates(payer)));

        checkScoreCalls(random, cluster, history);
    }

    private static void checkScoreCalls(Random random, Simulation cluster, MarketHistory history) {
        cluster.settle();
        ScorerPlan scorer = cluster.plan.scorer("market");
        for (int call = 0; call < 20; call++) {
            Market.Transfer transfer = MarketHistory.transfer(
                    random,
                    2000,
                    Instant.ofEpochMilli(ShopHistory.START + (118 + random.nextInt(6)) * MarketHistory.MINUTE));
            Object[] values = cluster.reader
                    .read(
                            scorer,
                            scorer.source().declared().decoder().decode(RecordJson.of(transfer), cluster.now),
                            Token.NOTHING)
                    .values();
            history.transfers.add(transfer);
            check(Arrays.stream(values).map(Number.class::cast).toList(), history, transfer);
            history.transfers.remove(transfer);
        }
    }

    static void check(List<Number> actual, MarketHistory history, Market.Transfer transfer) {
        assertThat(actual)
                .as("%s", transfer)
                .usingElementComparator((one, other) -> ((one == null || other == null)
                                ? Objects.equals(one, other)
                                : Math.abs(one.doubleValue() - other.doubleValue()) < 1e-9)
                        ? 0
                        : 1)
                .containsExactlyElementsOf(history.features(transfer));
    }

    private static List<String> lines(Simulation cluster, String publication, String... paths) {
        return cluster.published.get(publication).stream()
                .map(record ->
                        Stream.of(paths).map(path -> record.at(path).asText()).collect(Collectors.joining(" ")))
                .toList();
    }
}
