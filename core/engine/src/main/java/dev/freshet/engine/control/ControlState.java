package dev.freshet.engine.control;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * All that the control topic's records add up to.
 *
 * @param references by scorer
 * @param replaced by scorer, the reference before that one
 */
public record ControlState(
        Versions versions,
        ModelRegistry models,
        Erasures erasures,
        Map<String, ControlRecord.Referenced> references,
        Map<String, ControlRecord.Referenced> replaced,
        ChangeHistory history) {
    public ControlState() {
        this(
                new Versions(),
                new ModelRegistry(),
                new Erasures(),
                new ConcurrentHashMap<>(),
                new ConcurrentHashMap<>(),
                new ChangeHistory());
    }

    /** What holds for a version, or null if it has been removed. */
    public @Nullable TopicAssignment assignmentOf(long version) {
        return versions.assignmentOf(version, models);
    }

    public void apply(long offset, long writtenAt, ControlRecord record) {
        history.note(writtenAt, record, versions, models);
        record.applyTo(this, offset);
    }
}
