package dev.freshet.benchmarks.load;

import com.google.protobuf.MessageLite;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiPredicate;
import java.util.function.DoubleSupplier;
import java.util.function.IntFunction;
import org.HdrHistogram.ConcurrentHistogram;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** Calls one gRPC method with requests in turn, and checks every 64th answer. */
public final class GrpcLoad<A> implements AutoCloseable {
    private static final int CHANNELS = 2;
    private static final int IN_FLIGHT = 128;
    private static final int CHECKED_EVERY = 64;
    private static final int WARM_UP_RATE = 3000;
    private static final int ROUNDS = 5;
    private static final int ROUND_SECONDS = 3;

    /** Leaves messages as bytes, so that the generator takes as little from the server as it can. */
    private static final class Raw implements MethodDescriptor.Marshaller<byte[]> {
        @Override
        public InputStream stream(byte[] message) {
            return new ByteArrayInputStream(message);
        }

        @Override
        public byte[] parse(InputStream message) {
            try {
                byte[] bytes = new byte[message.available()];
                message.readNBytes(bytes, 0, bytes.length);
                return bytes;
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }
    }

    private final List<ManagedChannel> channels = new ArrayList<>();
    private final MethodDescriptor<?, A> method;
    private final MethodDescriptor<byte[], byte[]> raw;
    private final int count;
    private final IntFunction<byte[]> requests;
    private final BiPredicate<Integer, A> isRight;
    private final AtomicLong sent = new AtomicLong();
    private final LongAdder answered = new LongAdder();
    private volatile @Nullable String failure;

    /** A generator whose {@code isRight} is given the index of a request, and its answer. */
    public <R extends MessageLite> GrpcLoad(
            String address, MethodDescriptor<R, A> method, List<R> requests, BiPredicate<Integer, A> isRight) {
        this(
                address,
                method,
                requests.size(),
                requests.stream().map(R::toByteArray).toList()::get,
                isRight);
    }

    /** One that makes each of so many requests when it is sent. */
    public GrpcLoad(
            String address,
            MethodDescriptor<?, A> method,
            int count,
            IntFunction<byte[]> requests,
            BiPredicate<Integer, A> isRight) {
        this.method = method;
        this.count = count;
        raw = method.toBuilder(new Raw(), new Raw()).build();
        this.requests = requests;
        this.isRight = isRight;
        while (channels.size() < CHANNELS) {
            channels.add(Grpc.newChannelBuilder(address, InsecureChannelCredentials.create())
                    .directExecutor()
                    .disableRetry()
                    .build());
        }
    }

    /** The most calls a second, as the median of some rounds after a warm-up. */
    public double rate(int warmUpSeconds) {
        // At first the load is light, since a JIT that has to fight for a core takes minutes.
        Pace.keep(WARM_UP_RATE, number -> number < WARM_UP_RATE * warmUpSeconds, (number, due) -> call(() -> {}));
        // Full load takes other paths, and the JIT is slower still to compile them.
        return atFullLoad(() -> Rounds.medianRate(answered, 2 * warmUpSeconds, ROUNDS, ROUND_SECONDS));
    }

    /** Keeps up full load for some seconds, and returns how many calls that made. */
    public long callsIn(int seconds) {
        long before = sent.get();
        var unused = atFullLoad(() -> Rounds.rate(answered, seconds));
        return sent.get() - before;
    }

    /** The calls a second in one short spell of full load. */
    public double burst() {
        return atFullLoad(() -> Rounds.briefRate(answered));
    }

    private double atFullLoad(DoubleSupplier measure) {
        AtomicBoolean running = new AtomicBoolean(true);
        for (int caller = 0; caller < IN_FLIGHT; caller++) {
            callWhile(running);
        }
        double rate = measure.getAsDouble();
        running.set(false);
        finish();
        return rate;
    }

    /**
     * The 99th percentile in milliseconds at a fixed rate, as the median of some rounds. A call is timed from when it
     * was due.
     */
    public double p99(double perSecond) {
        // The first round lets the JIT adapt to the new load, and is left out.
        round(perSecond);
        return Rounds.median(ROUNDS, () -> round(perSecond));
    }

    private double round(double perSecond) {
        return (double) latencies(perSecond, ROUND_SECONDS).getValueAtPercentile(99) / 1e6;
    }

    /** The nanoseconds of each call at a fixed rate, from when it was due. */
    public Histogram latencies(double perSecond, int seconds) {
        Histogram nanos = new ConcurrentHistogram(3);
        Pace.keep(
                perSecond,
                number -> number < perSecond * seconds,
                (number, due) -> call(() -> nanos.recordValue(System.nanoTime() - due)));
        finish();
        return nanos;
    }

    private void callWhile(AtomicBoolean running) {
        if (running.get() && failure == null) {
            call(() -> callWhile(running));
        }
    }

    private void call(Runnable then) {
        long number = sent.getAndIncrement();
        int index = (int) (number % count);
        ClientCall<byte[], byte[]> call =
                channels.get((int) (number % CHANNELS)).newCall(raw, CallOptions.DEFAULT);
        call.start(
                new ClientCall.Listener<>() {
                    @Override
                    public void onMessage(byte[] answer) {
                        if (number % CHECKED_EVERY == 0
                                && !isRight.test(index, method.parseResponse(new ByteArrayInputStream(answer)))) {
                            failure = "a wrong answer to request " + index + ": "
                                    + method.parseResponse(new ByteArrayInputStream(answer));
                        }
                    }

                    @Override
                    public void onClose(Status status, Metadata trailers) {
                        if (!status.isOk()) {
                            failure = status.toString();
                        }
                        then.run();
                        answered.increment();
                    }
                },
                new Metadata());
        call.request(1);
        call.sendMessage(requests.apply(index));
        call.halfClose();
    }

    private void finish() {
        while (failure == null && answered.sum() < sent.get()) {
            LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
        }
        if (failure != null) {
            throw new IllegalStateException(failure);
        }
    }

    @Override
    public void close() {
        channels.forEach(ManagedChannel::shutdownNow);
    }
}
