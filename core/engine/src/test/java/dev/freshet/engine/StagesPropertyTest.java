package dev.freshet.engine;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.engine.simulator.Task;
import dev.freshet.engine.time.Token;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The stages equal the oracle however their tasks are interleaved, and whenever they crash. */
@Tag("long")
class StagesPropertyTest {
    static LongStream seeds() {
        return LongStream.range(0, 40);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void equalTheOracle(long seed) {
        Random random = new Random(seed);
        ShopHistory history = new ShopHistory(seed, 900, seed % 2 == 0 ? 30 : 8);
        Simulation cluster = new Simulation(new Shop(), 1 + random.nextInt(3), seed % 4 < 2 ? 4000 : 1 << 20);
        history.deliveries.forEach(delivery -> cluster.send(
                delivery.fact().source(), delivery.partition(), delivery.fact().json()));

        // Tasks get very unequal turns, so that source partitions run days apart.
        List<Task> turns = new ArrayList<>();
        cluster.tasks.forEach(task ->
                turns.addAll(Collections.nCopies(task.name.equals("route") ? 1 << random.nextInt(4) : 8, task)));
        Token token = cluster.token();
        int journalsReplayed = 0;
        while (!cluster.reader.isScored(token)) {
            Task task = turns.get(random.nextInt(turns.size()));
            task.process(task.inputs.get(random.nextInt(task.inputs.size())), 1 + random.nextInt(25));
            cluster.now += random.nextInt(30);
            int fate = random.nextInt(400);
            if (fate < 200) {
                cluster.commit(task);
            } else if (fate < (task.hasJournal() ? 240 : 208)) {
                task.flush();
                task.crash();
                journalsReplayed += task.hasJournal() ? 1 : 0;
            } else if (fate == 399 && task.name.equals("route")) {
                task.forgetOffsets();
            }
        }

        if (seed % 4 >= 2) {
            assertThat(journalsReplayed).as("restarts from a journal").isPositive();
        }
        // The token promised these, so they are checked before anything more runs.
        history.checkScores(cluster.scores);
        cluster.tasks.forEach(Task::forgetOffsets);
        cluster.settle();
        history.checkScores(cluster.scores);
        history.checkReads(cluster.reader);

        for (int i = 0; i < 5; i++) {
            ShopHistory.Fact late = history.add("payments", history.end - (12 + random.nextInt(8)) * ShopHistory.HOUR);
            cluster.send("payments", random.nextInt(ShopHistory.PARTITIONS), late.json());
            cluster.settle();
            JsonNode score = cluster.scores.get(cluster.scores.size() - 1);
            assertThat(score.get("id").asLong()).isEqualTo(late.id());
            assertThat(score.get("late").asBoolean()).isTrue();
            history.check(score.get("features"), late);
        }
        history.checkReads(cluster.reader);
        assertThat(cluster.deadLetters).isEmpty();
    }
}
