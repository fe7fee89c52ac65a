package dev.freshet.serving.calls;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Gathers work into batches without ever waiting for more: a batch is all that has come while the threads were busy.
 * So under light load each item starts at once, and under heavy load many share the cost of a round trip.
 */
final class Batcher<T> {
    private static final int LARGEST = 256;

    /** An item that has waited this long is behind batches that are stuck, on a peer or on a broker. */
    private static final long PATIENCE_MILLIS = 100;

    private final Executor threads;
    private final Executor afterPatience;
    private final int usual;
    private final int most;
    private final Consumer<List<T>> work;
    private final Deque<T> waiting = new ArrayDeque<>();
    private int running;
    private long batches;

    /**
     * One that runs {@code usual} batches at once, and up to {@code most} while those are stuck. With one thread, items
     * keep their order. {@code work} must not throw.
     */
    Batcher(Executor threads, int usual, int most, Consumer<List<T>> work) {
        this.threads = threads;
        this.usual = usual;
        this.most = most;
        this.work = work;
        afterPatience = CompletableFuture.delayedExecutor(PATIENCE_MILLIS, TimeUnit.MILLISECONDS, Runnable::run);
    }

    synchronized void add(T item) {
        waiting.addLast(item);
        if (running < usual) {
            start();
        } else if (waiting.size() == 1) {
            watch();
        }
    }

    private void start() {
        threads.execute(() -> {
            for (List<T> batch = next(); !batch.isEmpty(); batch = next()) {
                work.accept(batch);
            }
        });
        running++;
    }

    private void watch() {
        long before = batches;
        if (running < most) {
            afterPatience.execute(() -> relieve(before));
        }
    }

    private synchronized void relieve(long before) {
        if (batches == before && running < most) {
            start();
        }
    }

    private synchronized List<T> next() {
        List<T> batch = new ArrayList<>();
        while (batch.size() < LARGEST && !waiting.isEmpty()) {
            batch.add(waiting.removeFirst());
        }
        batches++;
        if (batch.isEmpty()) {
            running--;
        } else if (!waiting.isEmpty()) {
            watch();
        }
        return batch;
    }
}
