package dev.freshet.kafka.streams;

import dev.freshet.decoding.Formats;
import dev.freshet.engine.Engine;
import dev.freshet.engine.backfill.RevisionStatus;
import dev.freshet.engine.decision.Models;
import dev.freshet.engine.online.LocalStages;
import dev.freshet.engine.route.PromptScoring;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.stage.WorkLimits;
import dev.freshet.error.StartupException;
import dev.freshet.kafka.backfill.BackfillThread;
import dev.freshet.kafka.control.ControlWatch;
import dev.freshet.kafka.control.Registration;
import dev.freshet.kafka.progress.ProgressTopic;
import dev.freshet.kafka.store.CommitGroup;
import dev.freshet.kafka.store.DamagedStores;
import dev.freshet.kafka.store.LocalState;
import dev.freshet.kafka.store.RocksMemory;
import dev.freshet.kafka.topic.Appender;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.Replication;
import dev.freshet.kafka.topic.RuntimeTiming;
import dev.freshet.kafka.topic.TopicWatch;
import dev.freshet.planner.Plan;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Metric;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.errors.ProcessorStateException;
import org.jspecify.annotations.Nullable;

/** Runs one instance's share of a pipeline on Kafka Streams. */
public final class StreamsRuntime implements AutoCloseable {

    private final Deque<Runnable> closers;
    private final Engine engine;
    private final Appender appender;
    private final KafkaStreams streams;
    private final Membership membership;
    private final Restores restores = new Restores();
    private final ThreadFailures failures;
    private final Registration registration;
    private final LocalState state;
    private final TopicWatch topics;

    /** Starts an instance that no other can call, and whose models never change. */
    public static StreamsRuntime start(Plan plan, Models models, RuntimeSettings settings) {
        return start(plan, models, any -> Formats.JSON, PromptScoring.NONE, settings, null, registration -> {});
    }

    /**
     * Starts the topology. The models must stay open until this has closed.
     *
     * @param formats gives those of the plan with all its revisions
     * @param address where other instances reach this one, as HOST:PORT
     * @param beforeEvents called once the instance has registered, before it reads any event
     */
    public static StreamsRuntime start(
            Plan plan,
            Models models,
            Function<Plan, Formats> formats,
            PromptScoring prompt,
            RuntimeSettings settings,
            @Nullable String address,
            Consumer<Registration> beforeEvents) {
        Deque<Runnable> closers = new ArrayDeque<>();
        try {
            Registration registration = new Registration(
                    settings.deployment(),
                    plan,
                    settings.partitions(),
                    settings.policy(),
                    settings.memberId(),
                    address);
            closers.push(registration::close);
            beforeEvents.accept(registration);
            registration.settle();
            return new StreamsRuntime(
                    registration, models, formats.apply(registration.plan()), prompt, settings, address, closers);
        } catch (RuntimeException failure) {
            closers.forEach(Runnable::run);
            throw failure instanceof KafkaException
                    ? new StartupException(
                            "cannot start on Kafka at " + settings.deployment().bootstrapServers(), failure)
                    : failure;
        }
    }

    private StreamsRuntime(
            Registration registration,
            Models models,
            Formats formats,
            PromptScoring prompt,
            RuntimeSettings settings,
            @Nullable String address,
            Deque<Runnable> closers) {
        this.closers = closers;
        this.registration = registration;
        Deployment deployment = registration.deployment();
        RuntimeTiming timing = deployment.timing();
        failures = new ThreadFailures(timing.failureWindow());
        Plan plan = registration.plan();
        Replication replication = registration.replication();
        int partitions = registration.partitions();
        ControlWatch control = new ControlWatch(registration, failures.fatal()::complete);
        closers.push(control::close);
        String instanceId = settings.instanceId();
        Appender inboxes = new Appender(deployment, registration.sharedPartitions(), instanceId);
        appender = inboxes;
        closers.push(appender::close);

        topics = new TopicWatch(
                registration.admin(),
                deployment,
                plan,
                () -> control.assignment().standing().unreadTopics());
        StageContext context = new StageContext(
                plan,
                topics,
                partitions,
                System::currentTimeMillis,
                timing.engine(),
                WorkLimits.of(RuntimeSettings.cacheBytes(), partitions));
        engine = new Engine(context, models, formats, control, registration.standbysAnswer());
        ProgressTopic progress = new ProgressTopic(registration.admin(), deployment, engine);
        closers.push(progress::close);
        progress.start(failures::died);
        OrphanedTransactions orphans = new OrphanedTransactions(registration.admin(), deployment, instanceId, engine);
        topics.start(
                engine.local()::routes,
                engine.progress()::lastRouted,
                () -> {
                    progress.heartbeat();
                    orphans.abortIfStalled();
                },
                failures::died);
        closers.push(topics::close);
        closers.push(new BackfillThread(registration, engine, topics, progress, failures::died)::close);
        TaskSetup setup = new TaskSetup(
                engine,
                prompt,
                deployment,
                settings.tuning().atLeastOnce() ? inboxes : null,
                ThreadLocal.withInitial(() -> new CommitGroup(progress::append))::get);
        RocksMemory memory = new RocksMemory(settings.tuning().memoryBytes(), partitions);

        // State left by another deployment of the same name must not be taken for this one's.
        state = new LocalState(
                settings.stateFolder().resolve(registration.incarnation()),
                timing.longestAbsence(),
                timing.lastRunInterval());
        closers.push(state::close);
        Map<String, Object> config = settings.forStreams(instanceId, state.folder(), address, replication, partitions);
        config.putAll(memory.streamsSettings());
        KafkaStreams created = new KafkaStreams(
                FeatureTopology.build(setup, settings.tuning().inMemory()),
                new StreamsConfig(config),
                new StreamsClients(setup, topics, orphans));
        streams = created;
        DamagedStores stores = new DamagedStores(state.folder().resolve(deployment.applicationId()));
        closers.push(() -> {
            // Memory that a stuck thread still uses is better leaked than freed.
            if (close(created, stores)) {
                memory.close();
            }
        });
        // A thread that waits for the control topic would hold up the close.
        closers.push(control::stopWaiting);
        streams.setGlobalStateRestoreListener(restores);
        membership = new Membership(streams, deployment);
        start(streams, stores);
        for (String source : plan.feeds().keySet()) {
            KafkaStreams feed = new KafkaStreams(
                    Feeds.topologyOf(plan, source, deployment),
                    new StreamsConfig(settings.forFeed(source, state.folder(), replication)));
            DamagedStores ofFeed = new DamagedStores(state.folder().resolve(deployment.feedOf(source)));
            closers.push(() -> close(feed, ofFeed));
            start(feed, ofFeed);
        }
    }

    private void start(KafkaStreams application, DamagedStores stores) {
        application.setUncaughtExceptionHandler(failures);
        try {
            stores.remove();
            application.start();
        } catch (IOException | UncheckedIOException | ProcessorStateException failure) {
            throw new StartupException("cannot use the folder " + state.folder(), failure);
        }
    }

    private boolean close(KafkaStreams application, DamagedStores stores) {
        boolean closed = application.close(
                CloseOptions.timeout(registration.deployment().timing().streamsClose())
                        .withGroupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP));
        if (closed) {
            stores.noteSizes();
        }
        return closed;
    }

    public Engine engine() {
        return engine;
    }

    public StageContext context() {
        return engine.context();
    }

    public LocalStages local() {
        return engine.local();
    }

    /**
     * The metrics of Kafka Streams and its clients, but for the stores' own, which crash the JVM if read during a
     * close.
     */
    public List<Metric> kafkaMetrics() {
        return streams.metrics().values().stream()
                .filter(metric -> !metric.metricName().group().equals(RuntimeSettings.STORE_METRICS))
                .map(Metric.class::cast)
                .toList();
    }

    public boolean kafkaAnswers() {
        return topics.isAnswered();
    }

    /** The size of its stores on disk. */
    public long stateBytes() {
        return state.bytes();
    }

    /** The folder of its stores. */
    public Path folder() {
        return state.folder();
    }

    public Membership membership() {
        return membership;
    }

    public Restores restores() {
        return restores;
    }

    public Registration registration() {
        return registration;
    }

    /** An id that is the same only on instances which can answer each other's reads. */
    public String incarnation() {
        return registration.incarnation();
    }

    /** How far the revisions of its version have come. */
    public List<RevisionStatus> revisions() {
        return RevisionStatus.of(
                engine, registration.control().state().versions().revisionsOf(registration.versionId()));
    }

    public Appender appender() {
        return appender;
    }

    /** Wraps a periodic task, so that a failure stops the instance. An executor would only drop the task. */
    public Runnable supervised(Runnable task) {
        return () -> {
            try {
                task.run();
            } catch (RuntimeException | Error failure) {
                // Closing interrupts it.
                if (!Thread.currentThread().isInterrupted()) {
                    failures.died(failure);
                }
                throw failure;
            }
        };
    }

    /** Completes with the cause if the topology stops by itself. */
    public CompletableFuture<Throwable> failure() {
        return failures.fatal();
    }

    @Override
    public void close() {
        while (!closers.isEmpty()) {
            closers.pop().run();
        }
    }
}
