package dev.freshet.serving.grpc;

import static java.util.Objects.requireNonNull;

import dev.freshet.error.RequestException;
import dev.freshet.serving.desk.Author;
import dev.freshet.serving.guard.Admission;
import dev.freshet.serving.guard.Right;
import dev.freshet.serving.guard.Tokens;
import dev.freshet.v1.ScoreRequest;
import io.grpc.Context;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerStreamTracer;
import io.grpc.Status;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Checks each call's token, and ends a call as soon as its bytes find no room. */
final class CallGuard extends ServerStreamTracer.Factory implements ServerInterceptor {
    private static final Metadata.Key<String> AUTHORIZATION =
            Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);
    private static final Context.Key<Arrival> ARRIVAL = Context.key("arrival");
    private static final int HEAP_FOR_A_BYTE = 16;

    /** By service or method. Any other needs an admin's token. */
    private static final Map<String, Right> NEEDED = Map.ofEntries(
            Map.entry("grpc.health.v1.Health", Right.NONE),
            Map.entry("grpc.reflection.v1.ServerReflection", Right.READ),
            Map.entry("grpc.reflection.v1alpha.ServerReflection", Right.READ),
            Map.entry("feast.serving.ServingService", Right.READ),
            Map.entry("freshet.v1.Freshet/ReadFeatures", Right.READ),
            Map.entry("freshet.v1.Freshet/Score", Right.READ),
            Map.entry("freshet.v1.Freshet/Rank", Right.READ),
            Map.entry("freshet.v1.Freshet/Nearest", Right.READ),
            Map.entry("freshet.v1.Freshet/GetStatus", Right.READ),
            Map.entry("freshet.v1.Freshet/GetRouting", Right.READ),
            Map.entry("freshet.v1.Freshet/AppendEvents", Right.WRITE),
            Map.entry("freshet.v1.Policies/GetPolicy", Right.READ),
            Map.entry("freshet.v1.Policies/GetQuality", Right.READ),
            Map.entry("freshet.v1.Policies/Backtest", Right.READ),
            Map.entry("freshet.v1.Policies/SearchScores", Right.READ),
            Map.entry("freshet.v1.Training", Right.READ),
            Map.entry("freshet.v1.Models/GetModels", Right.READ),
            Map.entry("freshet.v1.Policies/SetPolicy", Right.POLICY),
            Map.entry("freshet.v1.Policies/ChangeList", Right.POLICY),
            Map.entry("freshet.v1.Policies/AppendLabels", Right.LABEL));

    /** A call as it comes in. All but its end happens on its connection's thread. */
    private final class Arrival extends ServerStreamTracer {
        final Admission.Share share = admission.forRequest();

        @Nullable
        ServerCall<?, ?> call;

        boolean refused;

        @Nullable
        String holder;

        @Override
        public Context filterContext(Context context) {
            return context.withValue(ARRIVAL, this);
        }

        @Override
        public void inboundWireSize(long bytes) {
            makeRoomFor(bytes);
        }

        boolean makeRoomFor(long bytes) {
            return check(() -> share.grow(bytes * HEAP_FOR_A_BYTE));
        }

        /** Tells whether the call goes on. */
        boolean check(Runnable test) {
            try {
                if (!refused && call != null) {
                    test.run();
                }
            } catch (RequestException refusal) {
                refused = true;
                requireNonNull(call).close(FreshetService.statusOf(refusal), new Metadata());
            }
            return !refused;
        }

        @Override
        public void streamClosed(Status status) {
            refused = true;
            share.close();
        }
    }

    private final Tokens tokens;
    private final Admission admission;

    CallGuard(Tokens tokens, Admission admission) {
        this.tokens = tokens;
        this.admission = admission;
    }

    /** Tells whether the current call goes on, with so many more bytes. */
    static boolean makeRoomFor(long bytes) {
        return requireNonNull(ARRIVAL.get()).makeRoomFor(bytes);
    }

    /** What gives back the room that the current call's messages have taken so far, for one that keeps none of them. */
    static Runnable freeingRoom() {
        return requireNonNull(ARRIVAL.get()).share::close;
    }

    /** That of the current call. */
    static Author author() {
        return new Author(requireNonNull(ARRIVAL.get()).holder);
    }

    /** Ends the current call. */
    static void refuse(RequestException why) {
        requireNonNull(ARRIVAL.get()).check(() -> {
            throw why;
        });
    }

    @Override
    public ServerStreamTracer newServerStreamTracer(String method, Metadata headers) {
        return new Arrival();
    }

    @Override
    public <Q, A> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
        Arrival arrival = requireNonNull(ARRIVAL.get());
        arrival.call = call;
        String header = tokens.isEmpty() ? null : headers.get(AUTHORIZATION);
        Right needed = NEEDED.getOrDefault(
                call.getMethodDescriptor().getFullMethodName(),
                NEEDED.getOrDefault(call.getMethodDescriptor().getServiceName(), Right.ADMIN));
        if (!arrival.check(() -> arrival.holder = tokens.require(needed, header))) {
            return new ServerCall.Listener<>() {};
        }
        return new SimpleForwardingServerCallListener<>(next.startCall(call, headers)) {
            @Override
            public void onMessage(Q message) {
                Right more = message instanceof ScoreRequest score && score.getRecord() ? Right.WRITE : Right.NONE;
                if (arrival.check(() -> tokens.require(more, header))) {
                    super.onMessage(message);
                }
            }

            @Override
            public void onHalfClose() {
                if (!arrival.refused) {
                    super.onHalfClose();
                }
            }
        };
    }
}
