package dev.freshet.serving.grpc;

import dev.freshet.error.RequestException;
import dev.freshet.serving.calls.Calls;
import dev.freshet.serving.calls.Changes;
import dev.freshet.serving.cluster.PeerService;
import dev.freshet.serving.cluster.Relay;
import dev.freshet.serving.desk.Desk;
import dev.freshet.serving.feast.proto.ServingServiceGrpc;
import dev.freshet.serving.guard.Admission;
import dev.freshet.serving.guard.Protection;
import dev.freshet.serving.guard.Tls;
import dev.freshet.serving.monitor.Monitor;
import dev.freshet.serving.settings.Ports;
import dev.freshet.serving.settings.ServingTiming;
import dev.freshet.serving.training.TrainingCalls;
import dev.freshet.v1.FreshetGrpc;
import io.grpc.BindableService;
import io.grpc.DecompressorRegistry;
import io.grpc.InsecureServerCredentials;
import io.grpc.Server;
import io.grpc.ServerInterceptors;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.services.HealthStatusManager;
import io.grpc.protobuf.services.ProtoReflectionService;
import io.grpc.protobuf.services.ProtoReflectionServiceV1;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The gRPC server, with the standard health and reflection services. */
public final class GrpcApi implements AutoCloseable {

    private static final int MOST_CALLS_ON_A_CONNECTION = 1024;

    /** What the services call. */
    public record Served(Calls calls, Changes changes, Desk desk, Monitor monitor, TrainingCalls training) {}

    private final Workers workers;
    /** Apart, so that calls which wait for another instance cannot starve that one's. */
    private final Workers peerWorkers;

    private final ScheduledExecutorService healthPoll = Executors.newSingleThreadScheduledExecutor();
    private final HealthStatusManager health = new HealthStatusManager();
    private final Server server;
    private final ServingTiming timing;
    private volatile @Nullable Served served;

    /** Starts listening. Calls are told to try again until {@link #serve}. */
    @SuppressWarnings("deprecation") // Older tools know only the alpha reflection service.
    public GrpcApi(String host, int port, Protection protection, Admission admission, ServingTiming timing) {
        this.timing = timing;
        workers = new Workers(protection.mostCalls(), admission);
        peerWorkers = new Workers(2 * protection.mostCalls(), admission);
        CallGuard guard = new CallGuard(protection.tokens(), admission);
        RelayInterceptor relaying = new RelayInterceptor(this::relay);
        Tls tls = protection.tls();
        report(false);
        try {
            server = NettyServerBuilder.forAddress(
                            new InetSocketAddress(host, port),
                            tls == null ? InsecureServerCredentials.create() : tls.forGrpc())
                    .directExecutor()
                    .maxInboundMessageSize(Admission.LARGEST_GRPC_REQUEST)
                    .decompressorRegistry(
                            DecompressorRegistry.getDefaultInstance().with(new BoundedGzip(), true))
                    .maxConcurrentCallsPerConnection(MOST_CALLS_ON_A_CONNECTION)
                    .addStreamTracerFactory(guard)
                    .intercept(guard)
                    .addService(ServerInterceptors.intercept(service(), relaying))
                    .addService(new PeerService(
                                    () -> calls().cluster(),
                                    () -> served().monitor(),
                                    question -> desk().indexed().answerFor(question),
                                    peerWorkers::start)
                            .definition())
                    .addService(ServerInterceptors.intercept(new FeastService(this::calls, workers), relaying))
                    .addService(new PoliciesService(this::desk, workers))
                    .addService(new ModelsService(this::served, workers))
                    .addService(new TrainingService(this::served, workers))
                    .addService(health.getHealthService())
                    .addService(ProtoReflectionServiceV1.newInstance())
                    .addService(ProtoReflectionService.newInstance())
                    .build()
                    .start();
        } catch (IOException failure) {
            throw Ports.cannotListen("gRPC", host, port, failure);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It runs until the server closes.
    public void serve(Served started) {
        served = started;
        healthPoll.scheduleWithFixedDelay(
                () -> report(started.calls().cluster().isReady()),
                0,
                timing.poll().toMillis(),
                TimeUnit.MILLISECONDS);
    }

    private Served served() {
        Served started = served;
        if (started == null) {
            throw RequestException.tryAgain("this instance is starting; try again");
        }
        return started;
    }

    private Calls calls() {
        return served().calls();
    }

    private Desk desk() {
        return served().desk();
    }

    private @Nullable Relay relay() {
        Served started = served;
        return started == null ? null : started.calls().cluster().relay();
    }

    private void report(boolean ready) {
        for (String service : List.of(
                HealthStatusManager.SERVICE_NAME_ALL_SERVICES,
                FreshetGrpc.SERVICE_NAME,
                ServingServiceGrpc.SERVICE_NAME)) {
            health.setStatus(service, ready ? ServingStatus.SERVING : ServingStatus.NOT_SERVING);
        }
    }

    /** Freshet's own service, without its guard. */
    public BindableService service() {
        return new FreshetService(this::calls, () -> desk().explanations(), workers);
    }

    /** The full name of every method. */
    public List<String> methods() {
        return server.getServices().stream()
                .flatMap(service -> service.getMethods().stream())
                .map(method -> method.getMethodDescriptor().getFullMethodName())
                .toList();
    }

    public int port() {
        return server.getPort();
    }

    @Override
    public void close() {
        if (server.isShutdown()) {
            return;
        }
        healthPoll.shutdownNow();
        health.enterTerminalState();
        try {
            server.shutdown().awaitTermination(timing.drain().toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException hurry) {
            Thread.currentThread().interrupt();
        }
        server.shutdownNow();
        workers.stop();
        peerWorkers.stop();
    }
}
