package dev.freshet.serving.training;

import dev.freshet.error.RequestException;
import java.io.File;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** Keeps one thread's long work to a share of a core, and ends it if its caller has gone or the disk is nearly full. */
final class Pace implements Runnable {

    /** A quarter of the machine, which from four cores on is the whole thread. */
    private static final double SHARE = Math.min(1, Runtime.getRuntime().availableProcessors() / 4.0);

    private static final long SLICE_NANOS = Duration.ofMillis(5).toNanos();
    private static final long LEAST_FREE_BYTES = 1L << 30;
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    private final TableCaller caller;
    private final File temporary = new File(System.getProperty("java.io.tmpdir"));
    private long sliceStart = System.nanoTime();
    private long workedBefore = THREADS.getCurrentThreadCpuTime();

    Pace(TableCaller caller) {
        this.caller = caller;
    }

    @Override
    public void run() {
        long elapsed = System.nanoTime() - sliceStart;
        if (elapsed < SLICE_NANOS) {
            return;
        }
        caller.requirePresent();
        // The stores may be on the same disk.
        if (temporary.getUsableSpace() < LEAST_FREE_BYTES) {
            throw new RequestException(
                    RequestException.Kind.TOO_LARGE,
                    "the instance's temporary folder has less than 1 GiB left; JAVA_OPTS=-Djava.io.tmpdir=DIR names another");
        }
        long worked = Math.min(elapsed, THREADS.getCurrentThreadCpuTime() - workedBefore);
        LockSupport.parkNanos((long) ((double) worked / SHARE) - elapsed);
        sliceStart = System.nanoTime();
        workedBefore = THREADS.getCurrentThreadCpuTime();
    }
}
