package dev.freshet.pipeline.topology;

import dev.freshet.pipeline.error.StartupException;
import dev.freshet.pipeline.kafka.Appender;
import dev.freshet.pipeline.kafka.Deployment;
import dev.freshet.pipeline.kafka.TopicSetup;
import dev.freshet.pipeline.kafka.TopicWatch;
import dev.freshet.pipeline.model.Models;
import dev.freshet.pipeline.plan.Plan;
import dev.freshet.pipeline.stage.LocalStages;
import dev.freshet.pipeline.stage.StageContext;
import dev.freshet.store.state.RocksMemory;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;

/** One instance's share of a running pipeline. */
public final class Engine implements AutoCloseable {
    private static final Duration CLOSE_PATIENCE = Duration.ofSeconds(30);

    private final Deque<Runnable> closers;
    private final StageContext context;
    private final LocalStages local;
    private final Appender appender;
    private final KafkaStreams streams;
    private final CompletableFuture<Throwable> failure = new CompletableFuture<>();

    /** Starts the topology. The models must stay open until the engine has closed. */
    public static Engine start(Plan plan, Models models, EngineSettings settings) {
        Deque<Runnable> closers = new ArrayDeque<>();
        try {
            return new Engine(plan, models, settings, closers);
        } catch (RuntimeException failure) {
            closers.forEach(Runnable::run);
            throw failure instanceof KafkaException
                    ? new StartupException(
                            "cannot start on Kafka at " + settings.deployment().bootstrapServers(), failure)
                    : failure;
        }
    }

    private Engine(Plan plan, Models models, EngineSettings settings, Deque<Runnable> closers) {
        this.closers = closers;
        Deployment deployment = settings.deployment();
        Admin admin = TopicSetup.connect(deployment);
        closers.push(() -> admin.close(Duration.ZERO));
        int partitions = TopicSetup.prepare(admin, deployment, plan, settings.partitions());
        String instanceId = settings.instanceId();
        Appender inboxes = new Appender(deployment, partitions, instanceId);
        appender = inboxes;
        closers.push(appender::close);
        TopicWatch topics = new TopicWatch(admin, deployment, plan, letter -> inboxes.keepDeadLetters(List.of(letter)));
        closers.push(topics::close);

        context = new StageContext(
                plan, models, topics, partitions, System::currentTimeMillis, EngineSettings.cacheBytes() / partitions);
        local = new LocalStages(partitions);
        RocksMemory memory = new RocksMemory(settings.tuning().memoryBytes());
        Map<String, Object> config = settings.forStreams(instanceId, TopicSetup.incarnation(admin, deployment));
        config.putAll(memory.streamsSettings());
        KafkaStreams created =
                new KafkaStreams(FeatureTopology.build(context, deployment, local), new StreamsConfig(config));
        streams = created;
        closers.push(() -> {
            // Memory that a stuck thread still uses is better leaked than freed.
            if (created.close(CLOSE_PATIENCE)) {
                memory.close();
            }
        });
        streams.setUncaughtExceptionHandler(cause -> {
            failure.complete(cause);
            return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
        });
        streams.start();
    }

    public StageContext context() {
        return context;
    }

    public LocalStages local() {
        return local;
    }

    public Appender appender() {
        return appender;
    }

    /** Completes with the cause if the topology stops by itself. */
    public CompletableFuture<Throwable> failure() {
        return failure;
    }

    @Override
    public void close() {
        while (!closers.isEmpty()) {
            closers.pop().run();
        }
    }
}
