package dev.freshet.benchmarks.load;

import com.google.common.util.concurrent.Uninterruptibles;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.DoubleSupplier;
import java.util.stream.DoubleStream;

/** Repeated measurements. The median keeps one stall of a shared machine from deciding a figure. */
final class Rounds {
    private Rounds() {}

    static double median(int rounds, DoubleSupplier round) {
        return DoubleStream.generate(round).limit(rounds).sorted().toArray()[rounds / 2];
    }

    /** By how much a counter grows in a second. */
    static double medianRate(LongAdder counter, int warmUpSeconds, int rounds, int roundSeconds) {
        rate(counter, warmUpSeconds);
        return median(rounds, () -> rate(counter, roundSeconds));
    }

    /** By how much a counter grows in a second, once the load has had a moment to build up. */
    static double briefRate(LongAdder counter) {
        Uninterruptibles.sleepUninterruptibly(100, TimeUnit.MILLISECONDS);
        return rate(counter, 1);
    }

    static double rate(LongAdder counter, int seconds) {
        long before = counter.sum();
        long start = System.nanoTime();
        Uninterruptibles.sleepUninterruptibly(seconds, TimeUnit.SECONDS);
        return (double) (counter.sum() - before) * 1e9 / (double) (System.nanoTime() - start);
    }
}
