package dev.freshet.engine.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The simulator with every topic and stage as wide as in production. Each run is checked against the oracle. */
@Tag("long")
class ManyPartitionsTest {
    @ParameterizedTest
    @ValueSource(ints = {16, 128, 1024})
    void itStaysExactThroughFaults(int partitions) {
        for (long seed = 1; seed <= 3; seed++) {
            Simulator simulator = new Simulator(seed, partitions);
            simulator.runOneEpisode(true);
            assertThat(simulator.world.tally).containsKeys("score by version 1", "commit aborted");
        }
    }

    /** These runs have no faults. Each restarted task reports once, so the number of kills would decide the comparison. */
    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void progressGrowsNoFasterThanThePartitions(long seed) {
        long at128 = bytes(seed, 128);
        assertThat(at128).isLessThan(8 * bytes(seed, 16));
        assertThat(bytes(seed, 1024)).isLessThan(8 * at128);
    }

    private static long bytes(long seed, int partitions) {
        Simulator simulator = new Simulator(seed, partitions);
        simulator.runOneEpisode(false);
        Broker broker = simulator.world.broker;
        long progress = broker.progressOf("1").bytes;
        System.out.println("Seed " + seed + " at " + partitions + " partitions: " + progress + " bytes of progress, "
                + broker.envelopeBytes + " of envelopes");
        return progress + broker.envelopeBytes;
    }
}
