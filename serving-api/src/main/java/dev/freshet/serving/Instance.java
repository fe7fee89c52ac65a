package dev.freshet.serving;

import com.google.common.base.Suppliers;
import dev.freshet.definition.Names;
import dev.freshet.engine.decision.Models;
import dev.freshet.engine.online.OnlineReader;
import dev.freshet.engine.online.OnlineScorer;
import dev.freshet.error.StartupException;
import dev.freshet.formats.WireFormats;
import dev.freshet.kafka.control.Inspection;
import dev.freshet.kafka.streams.RuntimeSettings;
import dev.freshet.kafka.streams.StreamsRuntime;
import dev.freshet.kafka.topic.DecisionWriter;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.scoring.ModelFiles;
import dev.freshet.serving.calls.CallMeters;
import dev.freshet.serving.calls.Calls;
import dev.freshet.serving.calls.Changes;
import dev.freshet.serving.calls.DeadLetterReplay;
import dev.freshet.serving.calls.DeadLetters;
import dev.freshet.serving.calls.PromptDecisions;
import dev.freshet.serving.calls.Recorder;
import dev.freshet.serving.calls.Rollout;
import dev.freshet.serving.cluster.Cluster;
import dev.freshet.serving.desk.Desk;
import dev.freshet.serving.desk.PolicyLog;
import dev.freshet.serving.grpc.GrpcApi;
import dev.freshet.serving.guard.Admission;
import dev.freshet.serving.http.HttpApi;
import dev.freshet.serving.index.Indexes;
import dev.freshet.serving.monitor.Monitor;
import dev.freshet.serving.settings.InstanceSettings;
import dev.freshet.serving.settings.Ports;
import dev.freshet.serving.training.TrainingCalls;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** One Freshet process's worth of work: the topology, the models and both APIs. */
public final class Instance implements AutoCloseable {

    private final Deque<Runnable> closers = new ArrayDeque<>();
    private final Deployment deployment;
    private final StreamsRuntime runtime;
    private final Calls calls;
    private final Changes changes;
    private final Desk desk;
    private final Monitor monitor;
    private final HttpApi http;
    private final GrpcApi grpc;

    /**
     * Starts an instance. It answers health checks at once, and other calls once it {@linkplain #awaitReady is ready}.
     *
     * @param connecting asked only after all that needs no broker has been checked, so that it may start one
     * @throws StartupException with the cause, after stopping whatever had started
     */
    public Instance(InstanceSettings settings, Supplier<RuntimeSettings> connecting) {
        Supplier<RuntimeSettings> kafka = Suppliers.memoize(connecting::get)::get;
        try {
            settings.protection().requireFitFor(settings.host());
            Plan plan = Plan.of(settings.pipeline());
            Ports.requireFree("HTTP", settings.host(), settings.httpPort());
            Ports.requireFree("gRPC", settings.host(), settings.grpcPort());
            Map<String, ModelFiles.Onnx> files = new HashMap<>();
            Models models = ModelFiles.load(
                    plan, settings.models(), files::put, (scorer, file) -> isStored(scorer, file, kafka));
            closers.push(models::close);
            PromptDecisions prompt = new PromptDecisions(plan, settings.prompt(), settings.timing());
            closers.push(prompt::close);
            var unusedButChecked = new WireFormats(plan, settings.registry());
            RuntimeSettings runtimeSettings = kafka.get();
            deployment = runtimeSettings.deployment();
            // The last commit of the runtime waits for it.
            DecisionWriter decisions = new DecisionWriter(deployment);
            closers.push(decisions::close);
            Admission admission = new Admission();
            // The other instances are told the port, so it is taken first.
            grpc = new GrpcApi(
                    settings.host(), settings.grpcPort(), settings.protection(), admission, settings.timing());
            closers.push(grpc::close);
            String address = settings.addressFor(grpc.port());
            Optional.ofNullable(settings.protection().tls()).ifPresent(tls -> tls.checkNames(address));
            Rollout rollout = new Rollout(models, settings.timing());
            closers.push(rollout::close);
            PolicyLog policies = new PolicyLog();
            closers.push(policies::close);
            runtime = StreamsRuntime.start(
                    plan,
                    models,
                    all -> new WireFormats(all, settings.registry()),
                    prompt,
                    runtimeSettings,
                    address,
                    registration -> {
                        prompt.requireTopics(plan, registration.deployment());
                        policies.start(registration, models);
                        rollout.start(registration, files);
                    });
            closers.push(runtime::close);
            closers.push(rollout::close);

            var unused = policies.failure().thenAccept(runtime.failure()::complete);

            Cluster cluster = new Cluster(runtime, address, settings.protection(), settings.timing());
            closers.push(cluster::close);
            CallMeters meters = new CallMeters();
            OnlineScorer online = new OnlineScorer(new OnlineReader(runtime.context(), cluster.replicas()), models);
            prompt.start(deployment, cluster, online, decisions, meters);
            Recorder recorder = new Recorder(runtime, deployment, cluster, online, decisions);
            closers.push(recorder::close);
            calls = new Calls(runtime, deployment, cluster, online, recorder, meters, admission);
            Indexes indexes = new Indexes(
                    runtime,
                    cluster.peers(),
                    policies.history(),
                    runtimeSettings.tuning().index());
            closers.push(indexes::close);
            desk = Desk.of(runtime, policies, rollout, indexes, cluster.peers());
            monitor = new Monitor(runtime, calls, indexes, meters, admission);
            closers.push(monitor::close);
            changes = new Changes(runtime, cluster, rollout);
            closers.push(changes::close);
            http = new HttpApi(
                    calls,
                    cluster.relay(),
                    changes,
                    desk,
                    new DeadLetters(runtime),
                    new DeadLetterReplay(runtime, cluster),
                    monitor,
                    admission,
                    settings);
            closers.push(http::close);
            grpc.serve(new GrpcApi.Served(calls, changes, desk, monitor, new TrainingCalls(settings, deployment)));
            // Calls under way are finished while the runtime still runs.
            closers.push(grpc::close);
            closers.push(cluster::drain);
        } catch (RuntimeException failure) {
            close();
            throw failure;
        }
    }

    /**
     * Whether the deployment has a model already. One that is given for new features may be that of the old, which goes
     * on.
     */
    private static boolean isStored(ScorerPlan scorer, ModelFiles.Onnx file, Supplier<RuntimeSettings> kafka) {
        try (Inspection existing = new Inspection(kafka.get().deployment(), null)) {
            return existing.state().models().withHash(scorer.name(), Names.sha256(file.content())) != null;
        } catch (StartupException none) {
            return false;
        }
    }

    /** Waits until the instance can answer for every key. It gives false if it fails first, or is told to stop. */
    public boolean awaitReady(BooleanSupplier stopping) {
        while (!calls.cluster().isReady()) {
            if (failure().isDone() || stopping.getAsBoolean()) {
                return false;
            }
            LockSupport.parkNanos(calls.cluster().timing().poll().toNanos());
        }
        return true;
    }

    /** Completes with the cause if the topology stops by itself. */
    public CompletableFuture<Throwable> failure() {
        return runtime.failure();
    }

    public Deployment deployment() {
        return deployment;
    }

    public Calls calls() {
        return calls;
    }

    public Changes changes() {
        return changes;
    }

    public Desk desk() {
        return desk;
    }

    public Monitor monitor() {
        return monitor;
    }

    public GrpcApi grpc() {
        return grpc;
    }

    /** Every HTTP route, as its method and its path. */
    public Set<String> routes() {
        return http.routes();
    }

    public int httpPort() {
        return http.port();
    }

    public int grpcPort() {
        return grpc.port();
    }

    @Override
    public void close() {
        while (!closers.isEmpty()) {
            closers.pop().run();
        }
    }
}
