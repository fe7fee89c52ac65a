package dev.freshet.serving.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.FutureCallback;
import com.google.common.util.concurrent.Futures;
import com.google.protobuf.ByteString;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.kafka.streams.StreamsRuntime;
import dev.freshet.serving.cluster.proto.PeerGrpc;
import dev.freshet.serving.cluster.proto.PeerProto;
import dev.freshet.serving.guard.Protection;
import dev.freshet.serving.settings.ServingTiming;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.stub.ClientCalls;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Passes reads, Score, Rank and Nearest on to the version that publishes, so that the instances of two versions can stand behind one address.
 * A call stays here if it names this version, or needs a feature that only this has. One that has been passed on is never passed on
 * again. It is safe for many threads.
 */
public final class Relay implements AutoCloseable {
    /** The header, or the gRPC metadata, with which a caller asks for an instance's own answer. */
    public static final String VERSION = "freshet-version";

    private static final Logger LOG = LoggerFactory.getLogger(Relay.class);

    /** What a call is about: a scorer, an index, a service, or else some features. */
    public record Asked(
            @Nullable String scorer,
            @Nullable String index,
            @Nullable String service,
            List<String> features) {
        public static Asked ofScorer(String name) {
            return new Asked(name, null, null, List.of());
        }

        public static Asked ofIndex(String name) {
            return new Asked(null, name, null, List.of());
        }

        /** Feast puts the name of a view before a feature's. */
        public static Asked ofRead(@Nullable String service, List<String> features) {
            return new Asked(
                    null,
                    null,
                    service == null || service.isEmpty() ? null : service,
                    features.stream()
                            .map(name -> name.substring(name.indexOf(':') + 1))
                            .toList());
        }
    }

    private record Link(String incarnation, String address) {}

    private final StreamsRuntime runtime;
    private final Protection protection;
    private final ServingTiming timing;
    private final Map<Link, ManagedChannel> channels = new ConcurrentHashMap<>();
    private final AtomicInteger turn = new AtomicInteger();
    private final ScheduledExecutorService watch = Executors.newSingleThreadScheduledExecutor();
    private volatile @Nullable ServingVersion serving;
    private volatile Function<PeerProto.HttpCall, byte[]> answers = any -> {
        throw RequestException.tryAgain("this instance is starting; try again");
    };

    @SuppressWarnings("FutureReturnValueIgnored") // It runs until this closes.
    Relay(StreamsRuntime runtime, Protection protection, ServingTiming timing) {
        this.runtime = runtime;
        this.protection = protection;
        this.timing = timing;
        watch.scheduleWithFixedDelay(
                runtime.supervised(this::look), 0, timing.handOverPoll().toMillis(), TimeUnit.MILLISECONDS);
    }

    private void look() {
        try {
            ServingVersion now = ServingVersion.besides(runtime.registration());
            serving = now;
            channels.forEach((link, channel) -> {
                if ((now == null || !now.addresses().contains(link.address())) && channels.remove(link, channel)) {
                    channel.shutdown();
                }
            });
        } catch (KafkaException failure) {
            LOG.debug("Cannot tell which instances serve", failure);
        }
    }

    /** Whether any call may be passed on now. */
    public boolean isActive() {
        return serving != null && !runtime.registration().publishes();
    }

    /** Whether a call is, given its {@link #VERSION} header. */
    public boolean takes(@Nullable String version, Supplier<Asked> asked) {
        ServingVersion other = serving;
        return other != null
                && isActive()
                && !runtime.registration().deployment().version().equals(version)
                && other.canAnswer(asked.get(), runtime.context().plan());
    }

    /** Whether a call that has been passed on is for this version. An address may have been taken over by another. */
    public boolean isOwn(byte[] incarnation) {
        return runtime.incarnation().equals(new String(incarnation, UTF_8));
    }

    /** Calls an instance of that version, and the next if it cannot be reached. Each of these calls may be made twice. */
    public <Q, A> CompletableFuture<A> call(MethodDescriptor<Q, A> method, Q request) {
        ServingVersion other = serving;
        CompletableFuture<A> answer = new CompletableFuture<>();
        if (other == null) {
            answer.completeExceptionally(Status.UNAVAILABLE
                    .withDescription("another version has just taken over; try again")
                    .asException());
        } else {
            call(other, turn.getAndIncrement(), other.addresses().size(), method, request, answer);
        }
        return answer;
    }

    private <Q, A> void call(
            ServingVersion other,
            int next,
            int left,
            MethodDescriptor<Q, A> method,
            Q request,
            CompletableFuture<A> answer) {
        ManagedChannel channel = channels.computeIfAbsent(
                new Link(
                        other.incarnation(),
                        other.addresses()
                                .get(Math.floorMod(next, other.addresses().size()))),
                link -> Peers.connect(link.address(), link.incarnation(), protection));
        Futures.addCallback(
                ClientCalls.futureUnaryCall(
                        channel.newCall(method, CallOptions.DEFAULT.withDeadlineAfter(timing.changeTimeout())),
                        request),
                new FutureCallback<A>() {
                    @Override
                    public void onSuccess(@Nullable A response) {
                        answer.complete(requireNonNull(response));
                    }

                    @Override
                    public void onFailure(Throwable failure) {
                        Status status = Status.fromThrowable(failure);
                        if (status.getCode() == Status.Code.UNAVAILABLE && status.getCause() != null) {
                            channel.resetConnectBackoff();
                        }
                        if (status.getCode() == Status.Code.UNAVAILABLE && left > 1) {
                            call(other, next + 1, left - 1, method, request, answer);
                        } else {
                            answer.completeExceptionally(failure);
                        }
                    }
                },
                Runnable::run);
    }

    /** That version's answer to an HTTP call, or its refusal as a {@link RequestException}. */
    public CompletableFuture<byte[]> call(String route, String name, byte[] body) {
        return call(
                        PeerGrpc.getAnswerHttpMethod(),
                        PeerProto.HttpCall.newBuilder()
                                .setRoute(route)
                                .setName(name)
                                .setBody(ByteString.copyFrom(body))
                                .build())
                .handle((answer, failure) -> {
                    if (failure != null) {
                        throw RequestException.tryAgain(
                                "the version that serves does not answer; try again: " + Messages.rootCause(failure));
                    } else if (!answer.getRefusal().isEmpty()) {
                        throw new RequestException(
                                RequestException.Kind.valueOf(answer.getRefusal()), answer.getDetail());
                    }
                    return answer.getJson().toByteArray();
                });
    }

    /** Gives it what answers the HTTP calls that are passed on to this instance. */
    public void answerWith(Function<PeerProto.HttpCall, byte[]> local) {
        answers = local;
    }

    PeerProto.HttpAnswer answer(PeerProto.HttpCall call) {
        try {
            return PeerProto.HttpAnswer.newBuilder()
                    .setJson(ByteString.copyFrom(answers.apply(call)))
                    .build();
        } catch (RequestException refused) {
            return PeerProto.HttpAnswer.newBuilder()
                    .setRefusal(refused.kind().name())
                    .setDetail(String.valueOf(refused.getMessage()))
                    .build();
        }
    }

    @Override
    public void close() {
        watch.shutdownNow();
        channels.values().forEach(ManagedChannel::shutdownNow);
    }
}
