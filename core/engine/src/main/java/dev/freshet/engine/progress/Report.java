package dev.freshet.engine.progress;

import dev.freshet.engine.time.Progress;
import dev.freshet.engine.time.SourcePartition;
import java.util.BitSet;
import java.util.List;

/**
 * One fact in the progress log. A task reports in the transaction of the work that it reports on, and a task that has
 * done nothing reports nothing. Offsets are exclusive: each is the one after the last record that is meant.
 */
public sealed interface Report {
    /** A source partition has been routed this far. */
    record Routed(SourcePartition partition, Progress progress, Routed.Kind kind) implements Report {
        /** How it relates to the reports before it. The order of these is stored. */
        public enum Kind {
            ADVANCED,
            /** Other records have taken the place of some that were read, so the offset goes back. */
            REWOUND,
            /** It comes from format 1, and so is older than any other. */
            INHERITED
        }
    }

    /** Every record that some partitions of a topic had at a wall time is in an earlier report. */
    record CaughtUp(String topic, long time, BitSet partitions) implements Report {}

    /** A stage has been sent envelopes below this offset of its partition. */
    record Sent(Hop hop, int partition, long offset) implements Report {}

    /** A stage has taken all that its partition has below this offset. */
    record Read(Hop hop, int partition, long offset) implements Report {}

    /**
     * What a keep partition has done with the envelopes that it has taken.
     *
     * @param storedBelow readers see the rows of those below this offset
     */
    record Kept(int partition, long storedBelow, List<Answered> byTrigger) implements Report {}

    /**
     * How far a keep partition has answered one trigger's lookups.
     *
     * @param below those that came below this offset have all been answered
     * @param earliest the time of the first that waits in the order of event time, or the greatest long
     */
    record Answered(long below, long earliest) {}
}
