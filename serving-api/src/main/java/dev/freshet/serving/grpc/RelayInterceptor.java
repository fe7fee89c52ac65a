package dev.freshet.serving.grpc;

import dev.freshet.serving.cluster.Peers;
import dev.freshet.serving.cluster.Relay;
import dev.freshet.serving.feast.proto.GetOnlineFeaturesRequest;
import dev.freshet.v1.NearestRequest;
import dev.freshet.v1.RankRequest;
import dev.freshet.v1.ReadFeaturesRequest;
import dev.freshet.v1.ScoreRequest;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Gives the {@link Relay} the gRPC calls that it takes. It comes after the {@link CallGuard}. */
record RelayInterceptor(Supplier<@Nullable Relay> started) implements ServerInterceptor {
    private static final Metadata.Key<String> VERSION =
            Metadata.Key.of(Relay.VERSION, Metadata.ASCII_STRING_MARSHALLER);

    @Override
    public <Q, A> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
        Relay relay = started.get();
        byte[] passedOnTo = headers.get(Peers.INCARNATION);
        if (relay != null && passedOnTo != null && !relay.isOwn(passedOnTo)) {
            call.close(
                    Status.UNAVAILABLE.withDescription(
                            "this instance belongs to another deployment, or to another version"),
                    new Metadata());
            return new ServerCall.Listener<>() {};
        } else if (relay == null || passedOnTo != null || !relay.isActive()) {
            return next.startCall(call, headers);
        }
        return new SimpleForwardingServerCallListener<>(next.startCall(call, headers)) {
            private boolean taken;

            @Override
            public void onMessage(Q request) {
                Relay.Asked asked = askedBy(request);
                if (taken) {
                    return;
                }
                taken = asked != null && relay.takes(headers.get(VERSION), () -> asked);
                if (taken) {
                    var unused = relay.call(call.getMethodDescriptor(), request)
                            .whenComplete((response, failure) -> answer(call, response, failure));
                } else {
                    super.onMessage(request);
                }
            }

            @Override
            public void onHalfClose() {
                if (!taken) {
                    super.onHalfClose();
                }
            }
        };
    }

    private static Relay.@Nullable Asked askedBy(Object request) {
        if (request instanceof ReadFeaturesRequest read) {
            return Relay.Asked.ofRead(read.getService(), read.getFeaturesList());
        } else if (request instanceof GetOnlineFeaturesRequest read) {
            return Relay.Asked.ofRead(
                    read.getFeatureService(), read.getFeatures().getValList());
        } else if (request instanceof NearestRequest search) {
            return Relay.Asked.ofIndex(search.getIndex());
        }
        return request instanceof ScoreRequest score
                ? Relay.Asked.ofScorer(score.getScorer())
                : request instanceof RankRequest rank ? Relay.Asked.ofScorer(rank.getScorer()) : null;
    }

    private static <A> void answer(ServerCall<?, A> call, A response, @Nullable Throwable failure) {
        if (failure == null) {
            call.sendHeaders(new Metadata());
            call.sendMessage(response);
        }
        call.close(failure == null ? Status.OK : Status.fromThrowable(failure), new Metadata());
    }
}
