package dev.freshet.engine;

import static dev.freshet.engine.ShopHistory.DAY;
import static dev.freshet.engine.ShopHistory.HOUR;
import static dev.freshet.engine.ShopHistory.START;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.engine.simulator.Task;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** When lookups are released, and what becomes of events that are late, old, early or repeated. */
class RulesOfTimeTest {
    private final Simulation cluster = new Simulation(new Shop(), 2);

    @Test
    void silenceNeverReleasesALookup() {
        pay(0, 2, START + HOUR / 2, 1);
        pay(3, 1, START, 1);
        for (int seconds = 0; seconds < 60; seconds += 6) {
            cluster.drain(task -> !(task.name.equals("route") && task.partition == 3));
            cluster.now += 6000;
        }
        assertThat(cluster.scores).isEmpty();

        cluster.settle();
        assertThat(featureOf(2, "count_1h")).isEqualTo(2);
    }

    @Test
    void progressReleasesOnlyOnceItIsStrictlyPastTheGrace() {
        pay(0, 1, START, 1);
        advanceEveryPartitionTo(START + 1000);
        assertThat(cluster.scores).isEmpty();

        advanceEveryPartitionTo(START + 1001);
        assertThat(cluster.scores).extracting(score -> score.get("id").asLong()).containsExactly(1L);
    }

    @Test
    void beingCaughtUpReleasesOnlyAfterASecond() {
        pay(0, 1, START, 1);
        cluster.drain(task -> true);
        cluster.now += 1000;
        cluster.drain(task -> true);
        assertThat(cluster.scores).isEmpty();
        assertThat(read(1, START)).as("reads do not wait").containsEntry("count_1h", 1L);

        cluster.now += 1;
        cluster.drain(task -> true);
        assertThat(cluster.scores).hasSize(1);
    }

    @Test
    void neitherLateEventsNorOnesDatedAheadStarveAnyLookup() {
        pay(0, 1, cluster.now, 1);
        cluster.settle();
        pay(0, 2, cluster.now + HOUR / 2, 1);
        for (int i = 0; i < 20; i++) {
            pay(0, 100 + i, cluster.now, 1);
            pay(1, 200 + i, cluster.now - HOUR, 1);
            cluster.drain(task -> true);
            cluster.now += 300;
        }

        assertThat(cluster.scores).extracting(score -> score.get("id").asInt()).contains(2, 100, 114, 200, 214);
    }

    @Test
    void aRetryCountsOnceAndAConflictIsReportedWhateverKeysItClaims() {
        pay(0, 1, START, 1);
        cluster.settle();
        pay(1, 1, START, 1);
        cluster.send("payments", 2, new ShopHistory.Fact("payments", 1, START, 2, "elsewhere", 5L).json());
        cluster.settle();

        assertThat(cluster.scores).hasSize(1);
        assertThat(read(1, START)).containsEntry("count_1h", 1L);
        assertThat(read(2, START)).containsEntry("count_1h", 0L);
        assertThat(reasons()).containsExactly("CONFLICT");
        assertThat(cluster.deadLetters.get(0).at("/event/merchant").asText()).isEqualTo("elsewhere");
    }

    @Test
    void theHorizonDecidesWhatIsScoredCountedOrTooOld() {
        // Two days of history, and windows that reach back two more.
        long horizon = START + 8 * DAY;
        pay(0, 1, horizon + 2 * DAY, 9);
        cluster.settle();
        pay(0, 2, horizon, 1);
        pay(0, 3, horizon - 1, 1);
        pay(0, 4, horizon - 2 * DAY + 1, 1);
        pay(0, 5, horizon - 2 * DAY, 1);
        cluster.settle();

        assertThat(cluster.scores).extracting(score -> score.get("id").asInt()).containsExactly(1, 2);
        assertThat(cluster.deadLetters)
                .extracting(letter ->
                        letter.at("/event/id") + " " + letter.get("reason").asText())
                .containsExactlyInAnyOrder("3 UNSCORED", "4 UNSCORED", "5 TOO_OLD");
        assertThat(read(1, horizon)).containsEntry("count_2d", 3L);
        assertThatThrownBy(() -> read(1, horizon - 1))
                .hasMessageContaining("the earliest instant that works is 2018-04-09T00:00:00Z");
    }

    @Test
    void neitherTheWallClockNorARefusedEventMovesTime() {
        pay(0, 1, START, 1);
        pay(0, 2, Instant.parse("2099-01-01T00:00:00Z").toEpochMilli(), 1);
        cluster.send("payments", 0, "{\"id\":3,\"at\":\"2023-01-01T00:00:00Z\"}");
        cluster.settle();
        cluster.now += 400 * DAY;
        cluster.tasks.forEach(Task::forgetOffsets);
        cluster.settle();

        assertThat(reasons()).containsExactly("INVALID", "INVALID");
        assertThat(read(1, START)).containsEntry("count_1h", 1L);
    }

    @Test
    void anEventIsLateOnceALookupForItsTimeCouldHaveBeenReleased() {
        long start = cluster.now;
        for (int id = 0; id < 19; id++) {
            pay(0, id, cluster.now, 1);
            cluster.drain(task -> true);
            cluster.now += 100;
        }
        // It is 1.9 s after the start, and the scores up to 0.7 s are out.
        assertThat(cluster.scores).hasSize(8);
        pay(1, -1, start + 700, 1);
        pay(1, -2, start + 701, 1);
        cluster.settle();

        assertThat(cluster.scores)
                .filteredOn(score -> score.get("late").asBoolean())
                .extracting(score -> score.get("id").asInt())
                .containsExactly(-1);
    }

    @Test
    void aConflictInATableIsReportedHoweverOld() {
        IntStream.range(0, 600)
                .forEach(id -> cluster.send(
                        "profiles", 0, new ShopHistory.Fact("profiles", id, START + id * HOUR, id, null, 100L).json()));
        cluster.settle();
        cluster.send("profiles", 0, new ShopHistory.Fact("profiles", 1, START + HOUR, 1, null, 500L).json());
        cluster.settle();

        assertThat(reasons()).containsExactly("CONFLICT");
        assertThat(read(1, START + 30 * DAY)).containsEntry("limit", 100L);
    }

    @Test
    void aTopicThatIsCreatedAgainIsReadFromItsStart() {
        pay(0, 1, START, 1);
        cluster.settle();
        cluster.tasks.forEach(Task::crash);
        cluster.settle();
        cluster.recreateTopics();
        pay(0, 2, START + 1, 1);
        cluster.settle();

        assertThat(featureOf(2, "count_1h")).isEqualTo(2);
    }

    @Test
    void keysThatFallSilentGiveTheirSpaceBack() {
        LongStream.range(0, 500).forEach(id -> pay(0, id, START + id, id));
        cluster.settle();
        long before = cluster.storedBytes();
        pay(0, 1000, START + 10 * DAY, 1);
        cluster.settle();

        assertThat(cluster.storedBytes()).isLessThan(before / 10);
    }

    @Test
    void aTableKeepsItsLatestRowHoweverOld() {
        cluster.send("profiles", 0, new ShopHistory.Fact("profiles", 1, START + 300 * DAY, 2, null, 1L).json());
        cluster.settle();
        cluster.send("profiles", 0, new ShopHistory.Fact("profiles", 2, START, 1, null, 70L).json());
        cluster.send("profiles", 0, new ShopHistory.Fact("profiles", 3, START + 900 * DAY, 2, null, 2L).json());
        cluster.settle();

        assertThat(read(1, START + 900 * DAY)).containsEntry("limit", 70L);
        assertThat(cluster.deadLetters).isEmpty();
    }

    @Test
    void aSourceThatIsAheadIsNotPrunedUnderLookupsStillToBeRouted() {
        cluster.send("refunds", 1, new ShopHistory.Fact("refunds", 0, START, 1, null, 7L).json());
        cluster.send("refunds", 1, new ShopHistory.Fact("refunds", 0, START + 50 * DAY, 1, null, 8L).json());
        pay(0, 1, START + 1, 1);
        Task stuck = cluster.tasks.get(0);
        for (int i = 0; i < 5; i++) {
            cluster.commit(stuck);
            cluster.drain(task -> task != stuck);
            cluster.now += 2000;
        }
        cluster.settle();

        assertThat(featureOf(1, "refunded_1d")).isEqualTo(7);
    }

    private void advanceEveryPartitionTo(long time) {
        for (String source : List.of("payments", "refunds", "profiles")) {
            for (int partition = 0; partition < ShopHistory.PARTITIONS; partition++) {
                cluster.send(
                        source, partition, new ShopHistory.Fact(source, time + partition, time, 9, null, 1L).json());
            }
        }
        cluster.drain(task -> true);
    }

    private void pay(int partition, long id, long time, long card) {
        cluster.send("payments", partition, new ShopHistory.Fact("payments", id, time, card, "m", 10L).json());
    }

    private Map<String, Object> read(long card, long time) {
        return cluster.read("shop", "{\"card\":" + card + ",\"merchant\":\"m\"}", time);
    }

    private int featureOf(long id, String name) {
        return cluster.scores.stream()
                .filter(score -> score.get("id").asLong() == id)
                .findFirst()
                .orElseThrow()
                .get("features")
                .get(name)
                .asInt();
    }

    private List<String> reasons() {
        return cluster.deadLetters.stream()
                .map(letter -> letter.get("reason").asText())
                .toList();
    }
}
