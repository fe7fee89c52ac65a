package dev.freshet.benchmarks.load;

import java.util.concurrent.locks.LockSupport;
import java.util.function.IntPredicate;

/** An open loop: work is started on a schedule, however long earlier work takes. */
public final class Pace {
    /** One piece of work. */
    public interface Step {
        /** Starts the piece of this number, which was due at this {@link System#nanoTime}. */
        void start(int number, long due);
    }

    private Pace() {}

    /** Starts work at a rate for as long as its number passes the test. */
    public static void keep(double perSecond, IntPredicate more, Step step) {
        long start = System.nanoTime();
        for (int number = 0; more.test(number); number++) {
            long due = start + (long) (number * 1e9 / perSecond);
            while (System.nanoTime() < due) {
                LockSupport.parkNanos(due - System.nanoTime());
            }
            step.start(number, due);
        }
    }
}
