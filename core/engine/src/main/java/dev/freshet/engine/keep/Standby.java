package dev.freshet.engine.keep;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.control.TopicAssignment;
import dev.freshet.engine.progress.Coverage;
import dev.freshet.engine.progress.Frontier;
import dev.freshet.engine.progress.FrontierCursor;
import dev.freshet.engine.stage.Stage;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.store.state.RecordReader;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A keep partition's store that follows its changelog, as a standby or while it is restored.
 *
 * <p>It must not answer from a half-restored store. To tell, each commit writes the stage's own record last, with the
 * wall time in it, and an idle partition writes it again now and then. Kafka does not compact the newest part of the
 * changelog, so a store whose record is younger than {@link #LONGEST_STANDBY_LAG} has every write before that record.
 */
public final class Standby implements Replica {
    private final RecordReader committed;
    private final Supplier<KeepRecord> record;
    private final Frontier frontier;
    private final Coverage coverage;

    private Standby(RecordReader committed, Supplier<KeepRecord> record, Frontier frontier, Coverage coverage) {
        this.committed = committed;
        this.record = record;
        this.frontier = frontier;
        this.coverage = coverage;
    }

    /** The store as a replica, or null if it may not be whole. */
    public static @Nullable Standby of(
            StageContext context, TopicAssignment assignment, FrontierCursor frontiers, RecordReader store) {
        Stage.Saved saved = Stage.savedIn(store);
        KeepRecord last = saved == null ? null : KeepRecord.read(saved, context, assignment);
        if (last == null || context.now() - last.savedAt() > LONGEST_STANDBY_LAG.toMillis()) {
            return null;
        }
        Frontier frontier = frontiers.at(last.storedBelow());
        return new Standby(
                store,
                () -> KeepRecord.read(requireNonNull(Stage.savedIn(store)), context, assignment),
                frontier,
                last.coverageAt(frontier));
    }

    @Override
    public RecordReader committed() {
        return committed;
    }

    @Override
    public Coverage coverage() {
        return coverage;
    }

    @Override
    public long horizonOf(int source) {
        return Math.max(record.get().horizons().get(source), frontier.of(source).horizon());
    }
}
