package dev.freshet.engine.event;

import dev.freshet.engine.time.SourcePartition;
import dev.freshet.planner.SourcePlan;
import org.jspecify.annotations.Nullable;

/** The ids that results give to events that have none of their own. */
public final class EventIds {
    private EventIds() {}

    public static String ofRecord(SourcePartition from, long offset) {
        return from + "@" + offset;
    }

    /** For one of the events that are made from another. */
    public static @Nullable Object ofPart(@Nullable Object whole, int index, int parts) {
        return parts == 1 ? whole : whole + "#" + index;
    }

    /** What an event of a parent is called in a source that is made from that. Two members of a union may have the same ids. */
    public static @Nullable Object in(SourcePlan child, SourcePlan parent, @Nullable Object id) {
        return child.isUnion() ? parent.name() + ":" + id : id;
    }
}
