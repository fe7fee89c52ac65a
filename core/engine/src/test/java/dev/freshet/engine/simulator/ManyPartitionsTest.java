package dev.freshet.engine.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The simulator with every topic and stage as wide as in production. Each run is checked against the oracle. */
@Tag("long")
class ManyPartitionsTest {
    private record Bytes(long progress, long envelopes) {}

    @ParameterizedTest
    @ValueSource(ints = {16, 128, 1024})
    void itStaysExactThroughFaults(int partitions) {
        for (long seed = 1; seed <= 3; seed++) {
            Simulator simulator = new Simulator(seed, partitions);
            simulator.runOneEpisode(true);
            assertThat(simulator.world.tally).containsKeys("score by version 1", "commit aborted");
        }
    }

    /**
     * These runs have no faults. Each restarted task reports once, so the number of kills would decide the comparison.
     */
    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void progressGrowsNoFasterThanThePartitions(long seed) {
        Bytes fewer = bytes(seed, 16);
        for (int partitions : new int[] {128, 1024}) {
            Bytes more = bytes(seed, partitions);
            assertThat(more.progress()).isLessThan(8 * fewer.progress());
            assertThat(more.envelopes()).isLessThan(8 * fewer.envelopes());
            fewer = more;
        }
    }

    private static Bytes bytes(long seed, int partitions) {
        Simulator simulator = new Simulator(seed, partitions);
        simulator.runOneEpisode(false);
        Broker broker = simulator.world.broker;
        Bytes bytes = new Bytes(broker.progressOf("1").bytes, broker.envelopeBytes);
        System.out.println("Seed " + seed + " at " + partitions + " partitions: " + bytes);
        return bytes;
    }
}
