package dev.freshet.engine.control;

import dev.freshet.planner.FormatOneManifest;
import dev.freshet.planner.Manifest;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A control record about one version's {@link Revisions}. Where it has an {@code after}, that is the offset of the last change that
 * its writer had seen. It counts only if no other has come since.
 */
public sealed interface RevisionRecord extends ControlRecord {
    long version();

    @Override
    default void applyTo(ControlState state, long offset) {
        state.versions().apply(offset, this);
    }

    /**
     * An instance has started with a pipeline that is no revision yet.
     *
     * @param first with the first revision, what it has kept
     * @param inboxes those of all the revision's sources, as {@code shared} and {@code feeds} are all that it has in common with other versions
     */
    record Defined(
            long version,
            long after,
            Manifest manifest,
            @Nullable FormatOneManifest first,
            List<String> inboxes,
            List<String> shared,
            List<String> feeds)
            implements RevisionRecord {}

    /**
     * An instance has started with a revision as its own, and knows all the others and all the topics so far.
     *
     * @param address of its gRPC server, if it has one
     */
    record Joined(
            long version,
            long after,
            String instance,
            int revision,
            @Nullable String address) implements RevisionRecord {}

    /**
     * Every instance runs a revision, so its scorers and publications are to take over.
     *
     * @param knownThrough the offset up to which all know the definitions and the topics. If any of those have yet to start, that takes
     *     a cut, which is still to be fixed
     */
    record Settling(long version, long after, int revision, long knownThrough) implements RevisionRecord {}

    /**
     * That cut.
     *
     * @param announcement the offset of its {@link Settling}
     * @param at a wall time after its offsets were read
     */
    record Settled(long version, long announcement, long at, Map<String, Cut.Topic> topics) implements RevisionRecord {}

    /** A revision's pieces have all the events from below its cut. */
    record Backfilled(long version, int revision) implements RevisionRecord {}

    /** At a wall time, these are all the pieces that nothing uses. */
    record Unused(long version, long after, long at, List<String> pieces) implements RevisionRecord {}

    /**
     * Some pieces are given up.
     *
     * @param goneAt the wall time until which they are still fed, so that every instance can stop reading them first
     */
    record Dropped(long version, long after, List<String> pieces, long goneAt) implements RevisionRecord {}
}
