package dev.freshet.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.api.Windows;
import dev.freshet.decoding.Event;
import dev.freshet.engine.online.FeatureRow;
import dev.freshet.engine.simulator.Task;
import dev.freshet.engine.time.Token;
import dev.freshet.planner.ScorerPlan;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Recorded Score calls count each other at once, and each once, wherever the pipeline has come to. */
class BurstTest {
    private final Simulation cluster = new Simulation(new Shop(), 2);

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5})
    void eachCallCountsAllBeforeItWhateverTheirOrder(long seed) {
        Random random = new Random(seed);
        cluster.settle();
        long start = cluster.now;
        Set<Long> recorded = new HashSet<>();
        for (int call = 0; call < 100; call++) {
            long id = random.nextInt(70);
            recorded.add(id);
            assertThat(score(id, start - id % 5, true).get("count_1h")).isEqualTo((long) recorded.size());
            assertThat(score(1000, start - 2, false).get("count_2d")).isEqualTo(recorded.size() + 1L);
            if (random.nextInt(10) == 0) {
                cluster.drain(task -> true);
            }
        }
        cluster.now += 60_000;
        cluster.settle();

        assertThat(score(1000, start, false).get("count_1h")).isEqualTo(recorded.size() + 1L);
        assertThat(cluster.scores).hasSameSizeAs(recorded);
    }

    @Test
    void aLaterEventCountsOnlyInWindowsThatWouldHoldBoth() {
        cluster.settle();
        score(1, cluster.now, true);

        assertThat(score(2, cluster.now - ShopHistory.HOUR, true))
                .containsEntry("count_1h", 1L)
                .containsEntry("count_2d", 2L);
    }

    @Test
    void anEventStaysCountedForAsLongAsThePipelineLacksIt() {
        cluster.settle();
        long start = cluster.now;
        score(1, start, true);
        cluster.now += 600_000;

        assertThat(score(2, start + 1, true)).containsEntry("count_1h", 2L);
    }

    @Test
    void aNewOwnerSaysThatItMayLackWhatTheOldOneRecorded() {
        cluster.settle();
        cluster.tasks.forEach(Task::crash);
        ScorerPlan scorer = cluster.plan.scorer("shop");
        Event event = scorer.source()
                .decoder()
                .decode(
                        new ShopHistory.Fact("payments", 1, cluster.now, 1, "m", 10L)
                                .json()
                                .getBytes(UTF_8),
                        cluster.now);

        assertThat(cluster.reader.read(scorer, event, Token.NOTHING).stale()).isTrue();
        cluster.settle();
        assertThat(cluster.reader.read(scorer, event, Token.NOTHING).stale()).isFalse();
    }

    @Test
    void aNewOwnerSaysThatItCannotTellWhetherALaterEventWasRecorded() {
        cluster.settle();
        long start = cluster.now;
        score(1, start, true);
        cluster.settle();
        cluster.restartWith(new Shop());
        cluster.settle();

        assertThat(read(2, start - 1, true).stale()).isTrue();
        assertThat(read(3, start, true).stale()).isFalse();
        cluster.now += 30_000;
        cluster.settle();
        assertThat(read(4, start - 1, true).stale()).isFalse();
    }

    /** The overlay has room for about 400 of these events, and the clock never lets any grow old. */
    @Test
    void whatIsCommittedMakesRoom() {
        cluster.settle();
        for (long id = 1; id <= 5000; id++) {
            assertThat(score(id, cluster.now, true))
                    .containsEntry("count_1h", id)
                    .containsEntry("at_merchant_1d", id);
            if (id % 250 == 0) {
                cluster.drain(task -> true);
            }
        }
    }

    @Test
    void whatIsNotCommittedIsNeverDroppedForRoom() {
        cluster.settle();
        AtomicLong id = new AtomicLong();
        assertThatThrownBy(() -> {
                    while (id.incrementAndGet() < 5000) {
                        assertThat(score(id.get(), cluster.now, true)).containsEntry("count_1h", id.get());
                    }
                })
                .hasMessageContaining("too many recorded events are waiting for the pipeline");

        cluster.now++;
        assertThat(read(0, cluster.now, false).stale())
                .as("while the refused event is nowhere but in Kafka")
                .isTrue();
        cluster.drain(task -> true);
        assertThat(read(0, cluster.now, false).stale()).isFalse();
        assertThat(score(id.incrementAndGet(), cluster.now, true)).containsEntry("count_1h", id.get());
    }

    @Test
    void anotherScorerOfTheKeyCountsARecordedEventToo() {
        Simulation two = new Simulation(
                define -> {
                    var payments = define.source("payments", Shop.Payment.class)
                            .at(Shop.Payment::at)
                            .id(Shop.Payment::id);
                    var perCard = payments.by(define.entity("card", Long.class), Shop.Payment::card);
                    define.scorer(
                            "day", define.service("day", payments, perCard.count("n", Windows.last(Windows.days(1)))));
                    define.scorer("ever", define.service("ever", payments, perCard.count("ever", Windows.lifetime())));
                },
                2);
        two.settle();

        for (long id = 1; id <= 2; id++) {
            String json = new ShopHistory.Fact("payments", id, two.now, 1, "m", 10L).json();
            two.send("payments", 0, json);
            ScorerPlan scorer = two.plan.scorer(id == 1 ? "day" : "ever");
            assertThat(two.reader
                            .read(scorer, scorer.source().decoder().decode(json.getBytes(UTF_8), two.now), two.token())
                            .values())
                    .containsExactly(id);
        }
    }

    @Test
    void aLaterEventTakesOnlyTheRoomThatAWindowByCountHasLeft() {
        Simulation counted = new Simulation(
                define -> {
                    var payments = define.source("payments", Shop.Payment.class)
                            .at(Shop.Payment::at)
                            .id(Shop.Payment::id);
                    var ids = payments.by(define.entity("card", Long.class), Shop.Payment::card)
                            .of(Shop.Payment::id);
                    define.scorer(
                            "s",
                            define.service(
                                    "s",
                                    payments,
                                    ids.lag("before", 1),
                                    ids.last("newest", 9, Windows.lastEvents(9)),
                                    ids.last(
                                            "two",
                                            9,
                                            Windows.last(Windows.days(1)).atMost(2)),
                                    ids.last(
                                            "four",
                                            9,
                                            Windows.last(Windows.days(1))
                                                    .atMost(4)
                                                    .withoutScoredEvent())));
                },
                2);
        counted.settle();
        ScorerPlan scorer = counted.plan.scorer("s");
        Object[] values = {};
        for (long id : List.of(1L, 2L, 4L, 5L, 6L, 3L)) {
            // The event 4 ties with 3.
            String json =
                    new ShopHistory.Fact("payments", id, counted.now - 10 + (id == 4 ? 3 : id), 1, "m", 10L).json();
            counted.send("payments", 0, json);
            values = counted.reader
                    .read(scorer, scorer.source().decoder().decode(json.getBytes(UTF_8), counted.now), counted.token())
                    .values();
        }

        assertThat(values).containsExactly(2L, List.of(3L, 2L, 1L), List.of(3L, 2L), List.of(4L, 2L, 1L));
    }

    private FeatureRow read(long id, long time, boolean record) {
        String json = new ShopHistory.Fact("payments", id, time, 1, "m", 10L).json();
        if (record) {
            cluster.send("payments", 0, json);
        }
        ScorerPlan scorer = cluster.plan.scorer("shop");
        Event event = scorer.source().decoder().decode(json.getBytes(UTF_8), cluster.now);
        return cluster.reader.read(scorer, event, record ? cluster.token() : Token.NOTHING);
    }

    private Map<String, Object> score(long id, long time, boolean record) {
        ScorerPlan scorer = cluster.plan.scorer("shop");
        Object[] values = read(id, time, record).values();
        Map<String, Object> named = new HashMap<>();
        IntStream.range(0, values.length)
                .forEach(i -> named.put(scorer.selection().names().get(i), values[i]));
        return named;
    }
}
