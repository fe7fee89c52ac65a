package dev.freshet.kafka.topic;

import dev.freshet.engine.time.Progress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Where one partition ended at recent wall times. A reader under steady load never reaches the newest end, but it does
 * reach older ones, and so is known to have been caught up then.
 */
final class EndOffsets {
    private static final int MOST_SAMPLES = 256;

    private record Sample(long polledAt, long end) {}

    private final List<Sample> samples = new ArrayList<>();
    private long passed;
    private long committed;

    /** Records an end offset that was requested at the given time, and tells whether it has moved. */
    synchronized boolean add(long polledAt, long end) {
        boolean moved = samples.isEmpty() || samples.get(samples.size() - 1).end() != end;
        // The ends from before a truncation go too.
        while (!samples.isEmpty() && samples.get(samples.size() - 1).end() >= end) {
            samples.remove(samples.size() - 1);
        }
        if (samples.size() == MOST_SAMPLES) {
            samples.remove(leastNeeded());
        }
        samples.add(new Sample(polledAt, end));
        return moved;
    }

    /** The sample whose neighbours are closest in time, so that those left stay evenly spread. */
    private int leastNeeded() {
        return IntStream.range(1, samples.size() - 1)
                .boxed()
                .min(Comparator.comparingLong(index -> samples.get(index + 1).polledAt()
                        - samples.get(index - 1).polledAt()))
                .orElseThrow();
    }

    synchronized long committed() {
        return committed;
    }

    /** Notes where the log starts and what has been committed. Nothing below either is left to read. */
    synchronized void passed(long start, long committedOffset) {
        committed = committedOffset;
        passed = Math.max(start, committed);
        while (samples.size() > 1 && samples.get(1).end() <= passed) {
            samples.remove(0);
        }
    }

    /** How many offsets are left to read. After a truncation it is negative, until the reader has gone back. */
    synchronized long unread() {
        return samples.isEmpty() ? 0 : samples.get(samples.size() - 1).end() - passed;
    }

    /** Whether a reader at this offset has anything left to pass. */
    synchronized boolean endsBeyond(long nextOffset) {
        return !samples.isEmpty() && samples.get(samples.size() - 1).end() > Math.max(nextOffset, passed);
    }

    synchronized long caughtUpAt(long nextOffset) {
        for (int index = samples.size() - 1; index >= 0; index--) {
            if (samples.get(index).end() <= Math.max(nextOffset, passed)) {
                return samples.get(index).polledAt();
            }
        }
        return Progress.NEVER;
    }
}
