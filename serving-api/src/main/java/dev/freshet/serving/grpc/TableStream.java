package dev.freshet.serving.grpc;

import dev.freshet.error.RequestException;
import dev.freshet.v1.TablePart;
import dev.freshet.v1.TrainingSetRequest;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One call for a long table, as a thread that may wait sees it. Flow control holds it to one message in each direction. */
final class TableStream extends TableMessages implements StreamObserver<TrainingSetRequest> {

    /** How long a caller that neither sends nor reads may keep the others waiting. */
    private static final Duration PATIENCE = Duration.ofMinutes(5);

    private final ServerCallStreamObserver<TablePart> call;
    private final Runnable freeRoom = CallGuard.freeingRoom();
    private @Nullable TrainingSetRequest arrived;
    private boolean ended;
    private volatile boolean gone;

    /** To be made as the call starts. */
    TableStream(StreamObserver<TablePart> caller) {
        call = (ServerCallStreamObserver<TablePart>) caller;
        call.setOnReadyHandler(this::wake);
        call.setOnCancelHandler(this::leave);
    }

    /** For a call whose caller streams too. */
    TableStream receiving() {
        call.disableAutoRequest();
        return this;
    }

    @Override
    public synchronized void onNext(TrainingSetRequest message) {
        arrived = message;
        notifyAll();
    }

    @Override
    public synchronized void onCompleted() {
        ended = true;
        notifyAll();
    }

    @Override
    public void onError(Throwable cancelled) {
        leave();
    }

    @Override
    protected @Nullable TrainingSetRequest next() {
        freeRoom.run();
        call.request(1);
        synchronized (this) {
            await(() -> arrived != null || ended);
            TrainingSetRequest message = arrived;
            arrived = null;
            return message;
        }
    }

    @Override
    protected void put(TablePart part) {
        await(call::isReady);
        call.onNext(part);
    }

    @Override
    protected void offer(TablePart part) {
        if (!gone && call.isReady()) {
            call.onNext(part);
        }
    }

    @Override
    public void requirePresent() {
        if (gone) {
            throw RequestException.tryAgain("the call has been cancelled");
        }
    }

    /** Does the call's work, and ends it. */
    void run(Runnable work) {
        try {
            work.run();
            call.onCompleted();
        } catch (RuntimeException failure) {
            if (!gone) {
                call.onError(FreshetService.statusOf(failure).asRuntimeException());
            }
        }
    }

    private void leave() {
        gone = true;
        wake();
    }

    private synchronized void wake() {
        notifyAll();
    }

    private synchronized void await(BooleanSupplier condition) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        try {
            for (requirePresent(); !condition.getAsBoolean(); requirePresent()) {
                if (System.nanoTime() > deadline) {
                    throw RequestException.tryAgain(
                            "the caller has neither sent nor read for " + PATIENCE.toMinutes() + " minutes");
                }
                wait(1000);
            }
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
            throw RequestException.tryAgain("this instance is stopping; try again");
        }
    }
}
