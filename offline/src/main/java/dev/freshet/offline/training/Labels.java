package dev.freshet.offline.training;

import dev.freshet.offline.replay.SpillStore;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The columns that a training set adds to each event, by its id. */
public abstract class Labels implements AutoCloseable {
    final SpillStore byId;
    long unlabelled;

    Labels(long heap) {
        byId = new SpillStore(heap / 8);
    }

    abstract Stream<OutputColumn> columns();

    /** An event's values, which are all null if it has no label. */
    abstract @Nullable Object[] of(@Nullable Object id);

    /** How many of the events asked for have none. */
    public long unlabelled() {
        return unlabelled;
    }

    @Override
    public void close() {
        byId.close();
    }
}
