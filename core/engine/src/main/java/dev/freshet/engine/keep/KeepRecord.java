package dev.freshet.engine.keep;

import dev.freshet.engine.control.TopicAssignment;
import dev.freshet.engine.progress.Coverage;
import dev.freshet.engine.progress.Frontier;
import dev.freshet.engine.stage.Stage;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.time.FormatOneProgress;
import dev.freshet.engine.time.Progress;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import java.util.Collections;
import java.util.List;

/**
 * The start of a keep partition's own record, which is all that a standby reads of it.
 *
 * @param savedAt a wall time no later than its writing
 * @param storedBelow the stored timelines have the rows of the envelopes below this offset
 * @param coverage what those were known to cover, for an instance that knows no more
 * @param horizons for each source, the earliest instant for which no row has been pruned
 */
record KeepRecord(long savedAt, long storedBelow, Coverage coverage, List<Long> horizons) {
    static KeepRecord start(int sources) {
        return new KeepRecord(Progress.NEVER, 0, Coverage.none(sources), Collections.nCopies(sources, Progress.NEVER));
    }

    static KeepRecord read(Stage.Saved saved, StageContext context, TopicAssignment assignment) {
        ByteReader in = saved.in();
        int sources = context.plan().sources().size();
        if (saved.format() == 1) {
            FormatOneProgress stored = FormatOneProgress.read(in);
            FormatOneProgress.readTable(in);
            Coverage coverage = Coverage.of(stored.table(), context.plan(), context.topics(), assignment);
            return new KeepRecord(
                    Collections.max(coverage.caughtUpAt()),
                    0,
                    coverage,
                    Stage.Saved.fitted(stored.times(), sources, Progress.NEVER));
        }

        return new KeepRecord(
                in.readLong(),
                in.readUnsigned(),
                Coverage.read(in, saved.sources()).fittedTo(sources),
                saved.perSource(context.plan(), in::readLong, Progress.NEVER));
    }

    /** What is known to be covered, given a frontier that holds for the timelines. */
    Coverage coverageAt(Frontier frontier) {
        return frontier.hasBegun() ? frontier.coverage().after(coverage) : coverage;
    }

    void writeTo(ByteWriter out) {
        coverage.writeTo(out.writeLong(savedAt).writeUnsigned(storedBelow));
        horizons.forEach(out::writeLong);
    }
}
