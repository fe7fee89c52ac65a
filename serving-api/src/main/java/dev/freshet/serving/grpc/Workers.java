package dev.freshet.serving.grpc;

import dev.freshet.serving.guard.Admission;
import io.grpc.stub.StreamObserver;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/** Threads for calls that wait. They are bounded, since with Kafka down every append holds one until it gives up. */
final class Workers {
    private final int most;
    private final Admission admission;
    private final Semaphore slots;
    private final ExecutorService threads = Executors.newCachedThreadPool();

    Workers(int most, Admission admission) {
        this.most = most;
        this.admission = admission;
        slots = new Semaphore(most);
    }

    /** Starts work for a caller, or tells it to try again. */
    void start(StreamObserver<?> caller, Runnable work) {
        if (!admit(caller)) {
            return;
        }
        threads.execute(() -> {
            try (Admission.Share share = admission.forRequest()) {
                Admission.during(share, work::run);
            } finally {
                slots.release();
            }
        });
    }

    /** The same for a call that holds no thread while it is under way. */
    <T> void startWithoutThread(StreamObserver<T> caller, Supplier<CompletableFuture<T>> call) {
        if (!admit(caller)) {
            return;
        }
        var unused = CompletableFuture.completedFuture(call)
                .thenCompose(Supplier::get)
                .whenComplete((response, failure) -> {
                    slots.release();
                    if (failure != null) {
                        caller.onError(FreshetService.statusOf(Objects.requireNonNullElse(failure.getCause(), failure))
                                .asRuntimeException());
                    } else {
                        caller.onNext(response);
                        caller.onCompleted();
                    }
                });
    }

    private boolean admit(StreamObserver<?> caller) {
        boolean admitted = slots.tryAcquire();
        if (!admitted) {
            caller.onError(FreshetService.statusOf(admission.refusal("has its limit of " + most + " calls in flight"))
                    .asRuntimeException());
        }
        return admitted;
    }

    void stop() {
        threads.shutdownNow();
    }
}
