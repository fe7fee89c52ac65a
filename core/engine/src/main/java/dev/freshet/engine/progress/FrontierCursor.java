package dev.freshet.engine.progress;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.atomic.AtomicReference;

/** One partition's way along the frontiers of its stage. It never goes back, and is safe for many threads. */
public final class FrontierCursor {
    private final OffsetQueue<Frontier> queue;
    private final int partition;
    private final AtomicReference<Frontier> last;

    FrontierCursor(OffsetQueue<Frontier> queue, int partition, Frontier start) {
        this.queue = queue;
        this.partition = partition;
        last = new AtomicReference<>(start);
    }

    /** The newest frontier that holds once the partition's input has been taken below an offset. */
    @SuppressWarnings("ReferenceEquality") // Each read asks, and seldom finds another.
    public Frontier at(long offset) {
        Frontier known = requireNonNull(last.get());
        Frontier found = known.orNewer(queue.at(partition, offset));
        return found == known ? known : last.accumulateAndGet(found, Frontier::orNewer);
    }
}
