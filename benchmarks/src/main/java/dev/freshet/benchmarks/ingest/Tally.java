package dev.freshet.benchmarks.ingest;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Inside a rival's process: its arguments, how far it has come, and its answers for the checked transactions. */
final class Tally {
    final String brokers;
    final String name;
    final String topic;
    final String folder;
    final String variant;
    final LongAdder done = new LongAdder();

    /** The latest value of each answer, by anything that tells it from the others. */
    final Map<Object, Double> answers = new ConcurrentHashMap<>();

    private final long firstChecked;
    private final long lastChecked;

    Tally(String[] arguments) {
        brokers = arguments[0];
        name = arguments[1];
        topic = arguments[2];
        folder = arguments[3];
        firstChecked = Long.parseLong(arguments[4]);
        lastChecked = Long.parseLong(arguments[5]);
        variant = arguments[6];
    }

    boolean isChecked(long id) {
        return firstChecked <= id && id <= lastChecked;
    }

    /** Prints the tally for as long as the job runs. */
    void report(BooleanSupplier running) {
        while (running.getAsBoolean()) {
            System.out.println("done " + done.sum() + " checksum "
                    + answers.values().stream().mapToDouble(value -> value).sum());
            LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
        }
        Runtime.getRuntime().halt(1);
    }
}
