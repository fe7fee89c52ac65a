package dev.freshet.engine.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Set;
import java.util.TreeSet;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs the {@link Simulator} with indexes. It takes the properties of {@link SimulatorTest}, and a twentieth of its seeds. */
class NearestSimulatorTest {
    private static final Long ONLY = Long.getLong("freshet.seed");
    private static final long SEEDS = Math.max(6, Long.getLong("freshet.seeds", 0) / 20);
    private static final Set<String> HAPPENED = new TreeSet<>();

    static LongStream seeds() {
        return ONLY != null ? LongStream.of(ONLY) : LongStream.range(0, SEEDS);
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void searchesEqualBruteForce(long seed) {
        SimulatedIndexes indexes = new SimulatedIndexes(seed);
        Simulator simulator = new Simulator(seed, null, indexes);
        try {
            simulator.run();
        } catch (RuntimeException | AssertionError failure) {
            throw new AssertionError(
                    "seed " + seed + ": " + failure.getMessage()
                            + "\nReplay it: mvn test -pl nearest -am -Dtest=NearestSimulatorTest -Dsurefire.failIfNoSpecifiedTests=false -Dfreshet.seed="
                            + seed,
                    failure);
        } finally {
            if (ONLY != null) {
                simulator.world.story.forEach(System.out::println);
            }
        }
        HAPPENED.addAll(simulator.world.tally.keySet());
        HAPPENED.addAll(indexes.happened);
    }

    /** A simulator that has stopped bringing something about would pass for ever. */
    @AfterAll
    static void everythingHasHappened() {
        if (!HAPPENED.isEmpty() && ONLY == null) {
            assertThat(HAPPENED)
                    .contains(
                            "commit aborted",
                            "CutOver",
                            "instance killed",
                            "neighbour amid faults",
                            "rolling restart",
                            "row deleted",
                            "row erased",
                            "row expired",
                            "search that chooses",
                            "task moved after a commit",
                            "task moved without a commit");
        }
    }
}
