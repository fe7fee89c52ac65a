package dev.freshet.engine.control;

import dev.freshet.engine.time.Timing;
import java.util.OptionalLong;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes two versions hand over at the same offsets, so that each event is decided once. A {@link Cut} is fixed in the same way.
 *
 * <p>Neither version may route past those offsets without knowing of them. So route works only under a lease, which runs
 * from the last time that this instance saw no cut-over announced. The offsets are the topics' ends a whole lease after
 * an announcement, so every record that was routed under a lease is below them.
 *
 * <p>One thread renews it, and any may ask. Times are nanoseconds of a monotonic clock.
 */
public final class CutOverLease {
    private record Lease(TopicAssignment assignment, long until) {}

    /** @param id the offset of its control record */
    private record Announcement(long id, long seenAt) {}

    private final Versions versions;
    private final Supplier<TopicAssignment> assignments;
    private final Timing timing;
    private final LongSupplier ticker;
    private volatile Lease lease;
    private long seenPosition = -1;
    private @Nullable Announcement announcement;

    /** @param assignments gives this instance's, as the versions stand now */
    public CutOverLease(Versions versions, Supplier<TopicAssignment> assignments, Timing timing, LongSupplier ticker) {
        this.versions = versions;
        this.assignments = assignments;
        this.timing = timing;
        this.ticker = ticker;
        lease = new Lease(assignments.get(), ticker.getAsLong());
    }

    /** The assignment as last seen, which may be out of date. */
    public TopicAssignment latest() {
        return lease.assignment();
    }

    /** The assignment that holds for every record fetched so far, or null if the lease has run out. */
    public @Nullable TopicAssignment confirmed() {
        Lease held = lease;
        return held.until() - ticker.getAsLong() > 0 ? held.assignment() : null;
    }

    /**
     * Renews the lease, unless a cut-over is announced. Call it after each reading of the control log to its end.
     *
     * @param readAt when that reading began
     * @param position that it has reached
     * @return an announcement whose offsets the caller is to fix now, with a {@link ControlRecord.CutOver} or a {@link RevisionRecord.Settled}
     */
    public OptionalLong renew(long readAt, long position) {
        Versions.Handover handover = versions.announced();
        OptionalLong announced = handover != null
                ? OptionalLong.of(handover.id())
                : versions.revisionsOf(latest().version().id()).announced();
        // Another thread may have applied a record that the position does not show yet.
        boolean changed = position != seenPosition || announcement != null;
        lease = new Lease(
                changed ? assignments.get() : latest(),
                announced.isEmpty() ? readAt + timing.lease().toNanos() : lease.until());
        seenPosition = position;
        if (announced.isEmpty()) {
            announcement = null;
        } else if (announcement == null || announcement.id() != announced.getAsLong()) {
            announcement = new Announcement(announced.getAsLong(), ticker.getAsLong());
        } else if (ticker.getAsLong() - announcement.seenAt()
                > timing.lease().plus(timing.leaseMargin()).toNanos()) {
            return announced;
        }
        return OptionalLong.empty();
    }

    public boolean awaitsCutOver() {
        return announcement != null;
    }
}
