package dev.freshet.benchmarks.freshness;

import java.time.Duration;
import java.util.List;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.locks.LockSupport;
import org.HdrHistogram.ConcurrentHistogram;
import org.HdrHistogram.Histogram;

/** The times at which numbered events were due to be sent, and how long each took to show up somewhere. */
public final class Arrivals {
    private final NavigableMap<Long, Long> awaited = new ConcurrentSkipListMap<>();
    private final Histogram nanos = new ConcurrentHistogram(3);

    public void expect(long id, long due) {
        awaited.put(id, due);
    }

    public List<Long> awaited() {
        return List.copyOf(awaited.keySet());
    }

    public void arrived(long id) {
        Long due = awaited.remove(id);
        if (due != null) {
            nanos.recordValue(System.nanoTime() - due);
        }
    }

    /** Waits for all that are expected, and returns the 99th percentile in milliseconds since it was last asked. */
    public double p99() {
        long deadline = System.nanoTime() + Duration.ofMinutes(1).toNanos();
        while (!awaited.isEmpty()) {
            if (System.nanoTime() > deadline) {
                throw new IllegalStateException(awaited.size() + " events never showed up");
            }
            LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
        }
        double millis = (double) nanos.getValueAtPercentile(99) / 1e6;
        nanos.reset();
        return millis;
    }
}
