package dev.freshet.engine;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.freshet.engine.simulator.Task;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.planner.Market;
import java.io.IOException;
import java.io.InputStream;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The first release wrote these files, and they never change. Each is a run of {@link Market} that was stopped part of
 * the way: its stores, with lookups and timers waiting, its results so far, and the envelopes in flight before each
 * stage.
 */
class FormatOneTest {
    record Input(String topic, int offset, List<byte[]> inFlight) {}

    record Stopped(String name, int partition, List<Input> inputs, List<List<byte[]>> store) {}

    record Run(long now, List<Stopped> tasks, List<JsonNode> scores, Map<String, List<JsonNode>> published) {}

    @ParameterizedTest
    @ValueSource(longs = {1, 2})
    void aRunThatWasStoppedGoesOnToTheOraclesResults(long seed) throws IOException {
        Run run;
        try (InputStream in =
                new GZIPInputStream(getClass().getResourceAsStream("format-1-run-" + seed + ".json.gz"))) {
            run = new ObjectMapper().readValue(in, Run.class);
        }
        List<Stopped> stages = run.tasks().stream()
                .filter(task -> !task.name().equals("route"))
                .toList();
        assertThat(stages).allMatch(task -> !task.inputs().get(0).inFlight().isEmpty(), "has envelopes in flight");
        Simulation cluster = new Simulation(
                new Market(),
                stages.size() / 3,
                1 << 20,
                broker -> stages.forEach(task -> {
                    List<byte[]> log = broker.log(new SourcePartition("1-to-" + task.name(), task.partition()));
                    log.addAll(Collections.nCopies(task.inputs().get(0).offset(), null));
                    log.addAll(task.inputs().get(0).inFlight());
                }));
        cluster.now = run.now();
        cluster.scores.addAll(run.scores());
        cluster.published.putAll(run.published());
        for (int i = 0; i < cluster.tasks.size(); i++) {
            Task task = cluster.tasks.get(i);
            Stopped stopped = run.tasks().get(i);
            stopped.store().forEach(entry -> task.records().put(entry.get(0), entry.get(1)));
            for (int input = 0; input < task.inputs.size(); input++) {
                task.resumeAt(
                        task.inputs.get(input), stopped.inputs().get(input).offset());
            }
        }
        if (seed == 2) {
            // Stopped for over a week, so that only the stores know what has been read.
            cluster.tasks.forEach(Task::forgetOffsets);
        }

        Random random = new Random(seed);
        JoinsPropertyTest.runAndCheck(random, cluster, new MarketHistory(random, cluster::send));
    }
}
