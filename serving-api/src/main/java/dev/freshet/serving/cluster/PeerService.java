package dev.freshet.serving.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.engine.admit.RecordedCalls;
import dev.freshet.engine.online.KeyRequest;
import dev.freshet.engine.online.KeyResponse;
import dev.freshet.engine.online.ReadConsistency;
import dev.freshet.engine.time.Token;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.planner.Plan;
import dev.freshet.serving.cluster.proto.PeerGrpc;
import dev.freshet.serving.cluster.proto.PeerProto;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerInterceptors;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** Serves the calls of the other instances, which {@link Peers} makes. */
public final class PeerService implements PeerGrpc.AsyncService, ServerInterceptor {
    private static final Context.Key<byte[]> INCARNATION = Context.key("incarnation");

    /** This instance's part of what the console shows of the whole deployment. */
    public interface ConsoleData {
        PeerProto.Stats localStats();

        PeerProto.Found localDecisions(PeerProto.Search request);

        PeerProto.Events localEvents(PeerProto.EventsRequest request);
    }

    private final Supplier<Cluster> started;
    private final Supplier<? extends ConsoleData> console;
    private final Function<PeerProto.Search, PeerProto.Found> index;
    private final BiConsumer<StreamObserver<?>, Runnable> workers;

    /** The suppliers throw while the instance is starting. */
    public PeerService(
            Supplier<Cluster> started,
            Supplier<? extends ConsoleData> console,
            Function<PeerProto.Search, PeerProto.Found> index,
            BiConsumer<StreamObserver<?>, Runnable> workers) {
        this.started = started;
        this.console = console;
        this.index = index;
        this.workers = workers;
    }

    /** The service without its schema, so that gRPC reflection does not offer it to clients. */
    public ServerServiceDefinition definition() {
        var unlisted = ServerServiceDefinition.builder(PeerGrpc.SERVICE_NAME);
        PeerGrpc.bindService(this).getMethods().forEach(unlisted::addMethod);
        return ServerInterceptors.intercept(unlisted.build(), this);
    }

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        return Contexts.interceptCall(
                Context.current().withValue(INCARNATION, headers.get(Peers.INCARNATION)), call, headers, next);
    }

    @Override
    public void fetch(PeerProto.FetchRequest request, StreamObserver<PeerProto.FetchResponse> caller) {
        serve(caller, cluster -> {
            List<KeyResponse> responses = cluster.replicas()
                    .read(
                            keysOf(cluster, request),
                            new ReadConsistency(Token.decode(request.getAfter()), request.getMaxLagMs()),
                            Duration.ofMillis(request.getWaitMs()));
            return PeerProto.FetchResponse.newBuilder()
                    .addAllKeys(responses.stream().map(FetchMessages::toMessage).toList())
                    .addAllReleased(cluster.runtime()
                            .local()
                            .releasedWithin(cluster.timing().move()))
                    .build();
        });
    }

    @Override
    public void searchNearest(PeerProto.NearestRequest request, StreamObserver<PeerProto.NearestResponse> caller) {
        serve(caller, cluster -> cluster.searches().answer(request));
    }

    @Override
    public void registerCalls(PeerProto.RecordedCalls calls, StreamObserver<PeerProto.Registered> caller) {
        serve(caller, cluster -> {
            PeerProto.Registered.Builder registered = PeerProto.Registered.newBuilder();
            for (PeerProto.RecordedCall call : calls.getCallsList()) {
                registered.addEarlier(PeerMessages.toMessage(Objects.requireNonNullElse(
                        cluster.runtime().local().register(PeerMessages.fromMessage(call)),
                        RecordedCalls.Earlier.UNKNOWN)));
            }
            return registered.build();
        });
    }

    @Override
    public void remember(PeerProto.FetchRequest request, StreamObserver<PeerProto.Empty> caller) {
        serve(caller, cluster -> {
            cluster.replicas().remember(keysOf(cluster, request));
            return Peers.EMPTY;
        });
    }

    private static List<KeyRequest> keysOf(Cluster cluster, PeerProto.FetchRequest request) {
        Plan plan = cluster.runtime().context().plan();
        return request.getKeysList().stream()
                .map(key -> FetchMessages.fromMessage(plan, key))
                .toList();
    }

    @Override
    public void checkBarrier(PeerProto.Barrier barrier, StreamObserver<PeerProto.Partitions> caller) {
        serve(
                caller,
                cluster -> PeerProto.Partitions.newBuilder()
                        .addAllNumbers(cluster.barriers().reachedHere(barrier))
                        .build());
    }

    @Override
    public void getMember(PeerProto.Empty request, StreamObserver<PeerProto.Member> caller) {
        serve(caller, cluster -> PeerMessages.toMessage(cluster.report()));
    }

    @Override
    public void getHorizons(PeerProto.Empty request, StreamObserver<PeerProto.Horizons> caller) {
        serve(
                caller,
                cluster -> PeerProto.Horizons.newBuilder()
                        .addAllSources(cluster.localHorizons().stream()
                                .map(PeerMessages::toMessage)
                                .toList())
                        .build());
    }

    @Override
    public void getStats(PeerProto.Empty request, StreamObserver<PeerProto.Stats> caller) {
        serve(caller, cluster -> console.get().localStats());
    }

    @Override
    public void getEvents(PeerProto.EventsRequest request, StreamObserver<PeerProto.Events> caller) {
        serve(caller, cluster -> console.get().localEvents(request));
    }

    @Override
    public void searchDecisions(PeerProto.Search request, StreamObserver<PeerProto.Found> caller) {
        serve(caller, cluster -> console.get().localDecisions(request));
    }

    @Override
    public void askIndex(PeerProto.Search request, StreamObserver<PeerProto.Found> caller) {
        serve(caller, cluster -> index.apply(request));
    }

    @Override
    public void answerHttp(PeerProto.HttpCall call, StreamObserver<PeerProto.HttpAnswer> caller) {
        serve(caller, cluster -> cluster.relay().answer(call));
    }

    private <T> void serve(StreamObserver<T> caller, Function<Cluster, T> method) {
        byte[] incarnation = INCARNATION.get();
        workers.accept(caller, () -> {
            T response;
            try {
                Cluster cluster = started.get();
                // Another deployment may have taken over an address that a dead instance of ours had.
                if (!Arrays.equals(incarnation, cluster.runtime().incarnation().getBytes(UTF_8))) {
                    throw RequestException.tryAgain(
                            "this instance belongs to another deployment, or to another version");
                }
                response = method.apply(cluster);
            } catch (RuntimeException failure) {
                boolean tooLarge = failure instanceof RequestException refused
                        && refused.kind() == RequestException.Kind.TOO_LARGE;
                caller.onError((tooLarge ? Status.RESOURCE_EXHAUSTED : Status.UNAVAILABLE)
                        .withDescription(Messages.rootCause(failure))
                        .asRuntimeException());
                return;
            }
            caller.onNext(response);
            caller.onCompleted();
        });
    }
}
