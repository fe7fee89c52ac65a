package dev.freshet.engine.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The simulator with every topic and stage as wide as in production. Each run is checked against the oracle, faults and all. */
class ManyPartitionsTest {
    private static final long SEED = Long.getLong("freshet.seed", 3);

    @Test
    void upTo128() {
        growsNoFasterThanThePartitions(16, 128);
    }

    @Test
    @Tag("long")
    void upTo1024() {
        growsNoFasterThanThePartitions(128, 1024);
    }

    private static void growsNoFasterThanThePartitions(int few, int many) {
        assertThat(bytesPerRecord(many)).isLessThan(bytesPerRecord(few) * many / few);
    }

    /** Those of the progress log and of all envelopes, for each record that the producers have written. */
    private static long bytesPerRecord(int partitions) {
        Simulator simulator = new Simulator(SEED, partitions);
        simulator.runOneEpisode();
        World world = simulator.world;
        long progress = world.broker.progressOf("1").bytes;
        int records = world.tally.get("record ORIGINAL");
        System.out.println(partitions + " partitions: " + progress + " bytes of progress and "
                + world.broker.envelopeBytes + " of envelopes, for " + world.tally);
        assertThat(world.tally).containsKeys("score by version 1", "read", "instance killed");
        return (progress + world.broker.envelopeBytes) / records;
    }
}
