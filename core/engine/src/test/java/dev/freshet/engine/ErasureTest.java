package dev.freshet.engine;

import static dev.freshet.api.Windows.days;
import static dev.freshet.api.Windows.lifetime;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.engine.control.ControlRecord;
import dev.freshet.engine.control.Erasures;
import dev.freshet.engine.simulator.Task;
import dev.freshet.engine.time.Progress;
import dev.freshet.store.value.Values;
import java.lang.management.ManagementFactory;
import java.time.Instant;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** An erasure takes what came before it and nothing else, however many there are. */
class ErasureTest {
    record Visit(Instant at, long card, long shop) {}

    private final Simulation cluster = new Simulation(
            define -> {
                var perCard = define.source("visits", Visit.class)
                        .at(Visit::at)
                        .by(define.entity("card", Long.class), Visit::card);
                define.service(
                        "visits",
                        perCard.count("anywhere", lifetime()),
                        perCard.and(define.entity("shop", Long.class), Visit::shop)
                                .count("here", lifetime()));
            },
            1,
            1 << 20);

    @Test
    void whatAKeyHasGatheredSinceItsErasureOutlivesThatOfAnother() {
        visit(1, 7);
        visit(2, 7);
        erase("card", 1);
        cluster.settle();
        visit(1, 7);
        visit(1, 7);
        letFold();
        assertThat(read(1, 7)).containsExactly(2L, 2L);

        erase("card", 2);
        erase("shop", 8);
        cluster.settle();
        assertThat(read(1, 7)).containsExactly(2L, 2L);
        assertThat(read(2, 7)).containsExactly(0L, 0L);

        erase("shop", 7);
        cluster.settle();
        assertThat(read(1, 7)).containsExactly(2L, 0L);
    }

    @Test
    void laterEventsSurviveAnErasureThatTakesManyCommits() {
        visit(1, 7);
        LongStream.range(100, 200_100).forEach(card -> erase("card", card));
        erase("card", 1);
        Task keep = cluster.tasks.stream()
                .filter(task -> task.name.equals("keep"))
                .findAny()
                .orElseThrow();
        // A backlog, so that time moves on by months while the erasures are under way.
        for (int month = 0; month < 3; month++) {
            cluster.now += days(30).toMillis();
            send(1, 7);
            cluster.drain(task -> task != keep);
            cluster.now += 5000;
            cluster.drain(task -> task != keep);
        }
        keep.process(keep.inputs.get(0), Integer.MAX_VALUE);
        cluster.commit(keep);
        assertThat(cluster.local.havingErased(200_001)).as("after one commit").isEmpty();
        for (int turn = 0; turn < 20 && cluster.local.havingErased(200_001).isEmpty(); turn++) {
            cluster.settle();
        }

        assertThat(cluster.local.havingErased(200_001)).hasSize(1);
        assertThat(read(1, 7)).containsExactly(3L, 3L);
    }

    @Test
    void aMillionErasuresTakeLittleHeapAndEachIsFound() {
        long before = liveHeap();
        Erasures erasures = new Erasures();
        for (long card = 0; card < 1_000_000; card++) {
            erasures.add(new ControlRecord.Erased("card", key(card * 7919), card));
        }
        erasures.add(new ControlRecord.Erased("card", key(7919), 0));
        erasures.add(new ControlRecord.Erased("shop", key(7919), 5));

        assertThat(liveHeap() - before).isLessThan(48 << 20);
        assertThat(LongStream.range(0, 1_000_000)
                        .filter(card -> erasures.timeOf(List.of("card"), key(card * 7919)) != card
                                || erasures.timeOf(List.of("card"), key(card * 7919 + 1)) != Progress.NEVER)
                        .count())
                .isZero();
        assertThat(erasures.timeOf(List.of("card", "shop"), Values.encode(new Object[] {0L, 7919L})))
                .isEqualTo(5);
    }

    private static long liveHeap() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    private void letFold() {
        for (int month = 0; month < 2; month++) {
            cluster.now += days(30).toMillis();
            visit(3, 9);
        }
    }

    private void visit(long card, long shop) {
        send(card, shop);
        cluster.settle();
    }

    private void send(long card, long shop) {
        cluster.send(
                "visits",
                0,
                "{\"at\": \"" + Instant.ofEpochMilli(cluster.now) + "\", \"card\": " + card + ", \"shop\": " + shop
                        + "}");
    }

    private void erase(String entity, long key) {
        cluster.control.erasures().add(new ControlRecord.Erased(entity, key(key), cluster.now));
    }

    private static byte[] key(long value) {
        return Values.encode(new Object[] {value});
    }

    private List<Object> read(long card, long shop) {
        var values = cluster.read("visits", "{\"card\": " + card + ", \"shop\": " + shop + "}", cluster.now);
        return List.of(values.get("anywhere"), values.get("here"));
    }
}
