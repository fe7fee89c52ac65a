package dev.freshet.engine;

import static dev.freshet.engine.ShopHistory.DAY;
import static dev.freshet.engine.ShopHistory.HOUR;
import static dev.freshet.engine.ShopHistory.START;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.decoding.Formats;
import dev.freshet.engine.event.OffsetReset;
import dev.freshet.engine.simulator.ProgressReader;
import dev.freshet.engine.simulator.Task;
import dev.freshet.engine.time.SourcePartition;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What follows from progress going through a log that each instance reads at its own pace. */
class ProgressLogTest {
    private final Simulation cluster = new Simulation(new Shop(), 8);

    @Test
    void idleTasksCommitNothingAndTheirLagStaysTrue() {
        pay(1, START);
        cluster.settle();
        cluster.settle();
        for (int second = 0; second < 30; second++) {
            cluster.now += 1000;
            assertThat(cluster.tasks).filteredOn(cluster::commit).isEmpty();
            assertThat(caughtUpAt()).containsOnly(cluster.now);
        }

        long heard = cluster.now;
        pay(2, START + 1);
        cluster.now += 5000;
        cluster.drain(task -> !task.name.equals("admit"));
        assertThat(caughtUpAt()).as("while an event is in flight").containsOnly(heard);
    }

    @Test
    void anEventWakesOnlyTheTasksOnItsWay() {
        pay(1, START);
        cluster.settle();
        cluster.settle();
        pay(2, START + 1);
        Set<Task> committing = new HashSet<>();
        for (int turn = 0; turn < 10; turn++, cluster.now += 300) {
            for (Task task : cluster.tasks) {
                task.inputs.forEach(input -> task.process(input, Integer.MAX_VALUE));
                if (cluster.commit(task)) {
                    committing.add(task);
                }
            }
        }

        assertThat(cluster.scores).hasSize(2);
        // One of each stage, and of keep one for each key.
        assertThat(committing)
                .hasSizeLessThanOrEqualTo(
                        3 + cluster.plan.scorer("shop").selection().lookups().size());
    }

    @Test
    void keepMarksALateEventThatAdmitHasNotHeardToBeLate() {
        deafenAdmit();
        pay(1, START + HOUR);
        cluster.settle();
        pay(2, START);
        cluster.settle();

        assertThat(cluster.scores)
                .map(score -> score.get("id") + " " + score.get("late"))
                .containsExactly("1 false", "2 true");
    }

    @Test
    void keepRefusesALookupWhoseRowsAdmitHasNotHeardToBePruned() {
        deafenAdmit();
        pay(1, START);
        cluster.settle();
        pay(2, START + 30 * DAY);
        cluster.settle();
        pay(3, START + 1);
        cluster.settle();

        assertThat(cluster.scores).map(score -> score.get("id").asInt()).containsExactly(1, 2);
        assertThat(cluster.deadLetters).singleElement().asString().contains("UNSCORED", "\"id\":3", "no longer kept");
    }

    @Test
    void anInstanceThatStartsFromACheckpointKnowsWhenTheSourcesBegan() {
        pay(1, START);
        for (int second = 0; second < 100; second++) {
            cluster.settle();
        }
        assertThat(cluster.broker.progressOf("1").start()).isPositive();
        cluster.restartWith(new Shop());
        cluster.settle();

        assertThat(cluster.local
                        .keeping(0)
                        .visible()
                        .of(new SourcePartition("payments", 0))
                        .firstTime())
                .isEqualTo(START);
        assertThat(cluster.reader.isScored(cluster.token())).isTrue();
    }

    @Test
    void aRouteOnAnInstanceThatIsBehindDoesNotUndoARewind() {
        SourcePartition payments = new SourcePartition("payments", 0);
        LongStream.range(0, 5).forEach(id -> pay(id, START + id));
        cluster.settle();
        Engine behind = new Engine(cluster.context, Shop.models(cluster.plan), Formats.JSON, cluster.control, true);
        var unused = new ProgressReader(behind, cluster.broker.progressOf("1"), 100, () -> {});
        Task route = cluster.tasks.get(0);
        cluster.broker.log(payments).subList(2, 5).clear();
        route.reset(payments, new OffsetReset(OffsetReset.Cause.DIVERGED, 5, 2, 2));
        cluster.settle();
        route.startOn(behind);
        cluster.settle();
        cluster.restartWith(new Shop());
        cluster.settle();

        pay(5, START + 5);
        cluster.now += 2000;
        cluster.drain(task -> task != route);
        assertThat(cluster.reader.isScored(cluster.token()))
                .as("before the new record is routed")
                .isFalse();
        cluster.settle();
        assertThat(cluster.scores)
                .map(score -> score.at("/features/count_1h").asInt())
                .containsExactlyInAnyOrder(1, 2, 3, 4, 5, 6);
    }

    /** Moves admit to an instance that reads none of the progress log. */
    private void deafenAdmit() {
        Engine deaf = new Engine(cluster.context, Shop.models(cluster.plan), Formats.JSON, cluster.control, true);
        cluster.tasks.stream().filter(task -> task.name.equals("admit")).forEach(task -> task.startOn(deaf));
    }

    private Stream<Long> caughtUpAt() {
        return IntStream.range(0, 8)
                .mapToObj(partition -> cluster.local
                        .keeping(partition)
                        .caughtUpAt(cluster.plan.source("payments").index()));
    }

    private void pay(long id, long time) {
        cluster.send("payments", 0, new ShopHistory.Fact("payments", id, time, 1, "m", 10L).json());
    }
}
