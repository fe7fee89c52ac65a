package dev.freshet.serving.grpc;

import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Threads for calls that wait. They are bounded, since with Kafka down every append holds one until it gives up. */
final class Workers {
    private static final int MOST = 512;

    private final ExecutorService threads =
            new ThreadPoolExecutor(0, MOST, 1, TimeUnit.MINUTES, new SynchronousQueue<>());

    /** Starts work for a caller, or tells it to try again. */
    void start(StreamObserver<?> caller, Runnable work) {
        try {
            threads.execute(work);
        } catch (RejectedExecutionException full) {
            caller.onError(Status.UNAVAILABLE
                    .withDescription("this instance has too many calls waiting; try again")
                    .asRuntimeException());
        }
    }

    void stop() {
        threads.shutdownNow();
    }
}
