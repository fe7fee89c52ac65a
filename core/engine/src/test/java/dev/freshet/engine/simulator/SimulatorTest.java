package dev.freshet.engine.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Runs the {@link Simulator}. {@code -Dfreshet.seeds=N} runs the seeds below N, and {@code -Dfreshet.seed=S} replays
 * one and prints all that happened in it.
 */
class SimulatorTest {
    private static final Long ONLY = Long.getLong("freshet.seed");
    private static final long SEEDS = Long.getLong("freshet.seeds", 60);
    private static final Map<String, Integer> TALLY = new TreeMap<>();

    static LongStream seeds() {
        return ONLY != null ? LongStream.of(ONLY) : LongStream.range(0, SEEDS);
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void theEngineEqualsTheOracle(long seed) {
        Simulator simulator = new Simulator(seed);
        try {
            simulator.run();
        } catch (RuntimeException | AssertionError failure) {
            throw new AssertionError(
                    "seed " + seed + ": " + failure.getMessage()
                            + "\nReplay it: mvn test -pl core/engine -am -Dtest=SimulatorTest -Dsurefire.failIfNoSpecifiedTests=false -Dfreshet.seed="
                            + seed,
                    failure);
        } finally {
            if (ONLY != null) {
                simulator.world.story.forEach(System.out::println);
            }
        }
        simulator.world.tally.forEach((what, times) -> TALLY.merge(what, times, Integer::sum));
    }

    /**
     * In the first two, a joined source's horizon once passed a payment that was still being enriched. In the third, an
     * aggregate that was added in place had the name of one in a new copy of its timeline.
     */
    @ParameterizedTest
    @ValueSource(longs = {84, 881, 40})
    void seedsThatHaveFoundAFault(long seed) {
        theEngineEqualsTheOracle(seed);
    }

    @Test
    void aSeedReplaysExactly() {
        Simulator first = new Simulator(7);
        Simulator second = new Simulator(7);
        first.run();
        second.run();

        assertThat(second.world.story).isEqualTo(first.world.story);
        assertThat(second.world.results).isNotEmpty().isEqualTo(first.world.results);
    }

    /** A simulator that has stopped bringing something about would pass for ever. */
    @AfterAll
    static void everythingHasHappened() {
        if (!TALLY.isEmpty() && ONLY == null) {
            System.out.println("In " + SEEDS + " seeds: " + TALLY);
            assertThat(TALLY)
                    .containsKeys(
                            "backfill batch failed",
                            "Backfilled",
                            "backlog",
                            "clock set",
                            "links cut",
                            "links whole",
                            "commit aborted",
                            "commits crossed",
                            "control log unseen",
                            "CutOver",
                            "erasure",
                            "fault with a journal",
                            "final results",
                            "going back",
                            "instance killed",
                            "instance paused",
                            "late event",
                            "offsets forgotten",
                            "partition delayed",
                            "progress log unseen",
                            "progress read from a checkpoint",
                            "read",
                            "read of a backfilling feature",
                            "read refused",
                            "record CONFLICT",
                            "record INVALID",
                            "record RETRY",
                            "score by version 2",
                            "shadow with more features",
                            "task moved without a commit",
                            "unused pieces removed");
        }
    }
}
