package dev.freshet.engine.keep;

import dev.freshet.engine.progress.Coverage;
import dev.freshet.engine.time.ProgressTable;
import dev.freshet.store.state.RecordReader;
import java.time.Duration;

/** One instance's committed copy of a keep partition, for any thread. */
public interface Replica {
    /** Compaction spares a changelog's records for longer than this, which {@link Standby} relies on. */
    Duration LONGEST_STANDBY_LAG = Duration.ofMinutes(3);

    RecordReader committed();

    /** Events that later reads reflect. */
    Coverage coverage();

    default ProgressTable visible() {
        return coverage().progress();
    }

    /** A wall time at which later reads hold every event of a source. */
    default long caughtUpAt(int source) {
        return coverage().caughtUpAt().get(source);
    }

    /** The time from which a source is known to have every event. */
    default long startOf(int source) {
        return coverage().completeSince().get(source);
    }

    /** The earliest instant for which earlier reads had all of a source's events. */
    long horizonOf(int source);
}
