package dev.freshet.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.api.Windows;
import dev.freshet.store.timeline.TimelineReader;
import dev.freshet.store.value.Values;
import java.time.Duration;
import java.util.NavigableSet;
import java.util.Random;
import java.util.TreeSet;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A window by count keeps its newest events before the source's history, and those within it, however long it runs. */
class CountedStorageTest {
    private static final int NEWEST = 5;
    private static final long HISTORY = 20_000;
    private static final int ROUNDS = 40;
    private static final int PER_ROUND = 40;

    private final Random random = new Random(1);

    /** Each is an event's id too, so no two events tie. */
    private final NavigableSet<Long> times = new TreeSet<>();

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void lateEventsAndRetriesLeaveNoMoreRows(boolean alsoByTime) {
        Simulation cluster = new Simulation(
                define -> define.service(
                        "card",
                        define.source("payments", Shop.Payment.class)
                                .at(Shop.Payment::at)
                                .id(Shop.Payment::id)
                                .history(Duration.ofMillis(HISTORY))
                                .by(define.entity("card", Long.class), Shop.Payment::card)
                                .of(Shop.Payment::id)
                                .last(
                                        "ids",
                                        NEWEST,
                                        alsoByTime
                                                ? Windows.last(Windows.days(30)).atMost(NEWEST)
                                                : Windows.lastEvents(NEWEST))
                                .named("newest")),
                2);
        long start = cluster.now - 3_600_000;
        long earlyBytes = 0;
        for (int round = 0; round < ROUNDS; round++) {
            // In the last rounds only late events and retries come, so the horizon stands still.
            boolean advancing = round < ROUNDS - 10;
            for (int i = 0; i < PER_ROUND; i++) {
                if (advancing) {
                    send(cluster, cluster.now - 3000 + i * 50L);
                }
                long newest = times.last();
                send(cluster, random.nextLong(start, newest - HISTORY));
                send(cluster, times.ceiling(random.nextLong(start, newest)));
                send(cluster, times.floor(newest - random.nextInt(1000)));
            }
            cluster.settle();

            // Pruning comes round each time the horizon has moved by a quarter of the history.
            long recent =
                    times.tailSet(times.last() - HISTORY - HISTORY / 4, true).size();
            assertThat(storedRows(cluster)).as("rows after round %d", round).isBetween((long) NEWEST, NEWEST + recent);
            assertThat(cluster.read("card", "{\"card\":1}", cluster.now).get("newest"))
                    .isEqualTo(times.descendingSet().stream().limit(NEWEST).toList());
            earlyBytes = round < ROUNDS / 4 ? Math.max(earlyBytes, keptBytes(cluster)) : earlyBytes;
        }
        assertThat(keptBytes(cluster)).as("the bytes of the timelines").isLessThan(2 * earlyBytes);
    }

    private void send(Simulation cluster, long time) {
        times.add(time);
        cluster.send("payments", 0, new ShopHistory.Fact("payments", time, time, 1, "m", 10L).json());
    }

    /** With any chunks that no head leads to. The ids that tell retries are in another store, and last as long as a window by time. */
    private static long keptBytes(Simulation cluster) {
        return cluster.tasks.stream()
                .filter(task -> task.name.equals("keep"))
                .flatMap(task -> task.records().scan(new byte[0], new byte[] {-1}, Integer.MAX_VALUE).stream())
                .mapToLong(entry -> entry.value().length)
                .sum();
    }

    private static long storedRows(Simulation cluster) {
        byte[] head = cluster.plan.timelines().get(0).layout().headKey(Values.encode(new Object[] {1L}));
        return cluster.tasks.stream()
                .filter(task -> task.name.equals("keep"))
                .mapToLong(task -> TimelineReader.newest(
                                task.records(), head, cluster.now, Integer.MAX_VALUE, row -> row.time())
                        .size())
                .sum();
    }
}
