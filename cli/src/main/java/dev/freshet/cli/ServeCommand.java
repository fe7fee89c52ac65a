package dev.freshet.cli;

import dev.freshet.error.Messages;
import dev.freshet.kafka.streams.RuntimeSettings;
import dev.freshet.kafka.topic.KafkaSettings;
import dev.freshet.serving.Instance;
import dev.freshet.serving.settings.InstanceSettings;
import dev.freshet.serving.settings.ServingTiming;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(name = "serve", description = "Run a pipeline, and serve its features and scores.", sortOptions = false)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class ServeCommand implements Callable<Integer> {
    private static final int DEFAULT_BROKER_PORT = 9092;

    @Spec
    CommandSpec command;

    @Mixin
    PipelineOptions pipeline;

    @Option(
            names = "--model",
            paramLabel = "SCORER=FILE",
            converter = Assignment.Converter.class,
            description = "An ONNX model for a scorer.")
    List<Assignment> models = new ArrayList<>();

    @Mixin
    TopicOptions topics;

    @Option(
            names = "--data-dir",
            paramLabel = "DIR",
            defaultValue = DataFolder.DEFAULT,
            description = "For the state and the embedded broker (default: ${DEFAULT-VALUE}).")
    Path dataFolder;

    @Mixin
    TuningOptions tuning;

    @Mixin
    KafkaOptions kafkaOptions;

    @Mixin
    RegistryOptions registry;

    @Mixin
    ProtectionOptions guard;

    @Option(
            names = "--host",
            paramLabel = "ADDRESS",
            defaultValue = "127.0.0.1",
            description = "Where both APIs listen (default: ${DEFAULT-VALUE}).")
    String host;

    @Option(
            names = "--http-port",
            paramLabel = "PORT",
            defaultValue = "8080",
            converter = PortNumber.class,
            description = "Default: ${DEFAULT-VALUE}; 0 takes a free one.")
    int httpPort;

    @Option(
            names = "--grpc-port",
            paramLabel = "PORT",
            defaultValue = "9090",
            converter = PortNumber.class,
            description = "Default: ${DEFAULT-VALUE}.")
    int grpcPort;

    @Option(
            names = "--advertise",
            paramLabel = "HOST[:PORT]",
            description = "Where other instances and clients reach gRPC (default: where it listens).")
    @Nullable
    String advertised;

    @Option(
            names = "--broker-port",
            paramLabel = "PORT",
            converter = PortNumber.class,
            description = "Of the embedded broker (default: 9092).")
    @Nullable
    Integer brokerPort;

    @Option(
            names = "--bootstrap-servers",
            paramLabel = "HOST:PORT",
            description = "Use these brokers, not an embedded one. Needs --name.")
    @Nullable
    String bootstrapServers;

    @Option(
            names = "--score-backlog",
            description = "At the first start on a topic of yours, score the events that it holds already.")
    boolean scoreBacklog;

    @Option(
            names = "--prompt",
            paramLabel = "SCORER",
            description = "Decide each event of your topics as soon as it is read. Give it to every instance.")
    List<String> prompt = new ArrayList<>();

    @Option(names = "--cut-over", description = "Take over from the version that serves, once this one has caught up.")
    boolean cutOver;

    @Override
    public Integer call() throws IOException {
        require(
                bootstrapServers == null || topics.name != null,
                "--bootstrap-servers needs --name, so that nobody joins a deployment by accident");
        require(
                bootstrapServers == null || brokerPort == null,
                "--broker-port is for the embedded broker, which --bootstrap-servers replaces");
        topics.check();
        require(tuning.threads >= 1, "--threads must be 1 or more");
        require(tuning.indexDays >= 0, "--index-days must be 0 or more");
        require(tuning.standbys >= 0, "--standbys must be 0 or more");
        require(
                advertised == null || advertised.matches("([\\w.-]+|\\[[\\p{XDigit}:]+])(:\\d{1,5})?"),
                "--advertise must be HOST or HOST:PORT");
        KafkaSettings kafka = kafkaOptions.toSettings();
        Map<String, Path> modelFiles = new HashMap<>();
        models.forEach(model ->
                require(modelFiles.put(model.name(), Path.of(model.value())) == null, "--model names a scorer twice"));

        CompletableFuture<Void> stop = StopSignal.listen();
        InstanceSettings settings = new InstanceSettings(
                pipeline.find(),
                modelFiles,
                prompt,
                host,
                httpPort,
                grpcPort,
                advertised,
                registry.toSettings(),
                guard.toProtection(),
                ServingTiming.DEFAULT);
        try (DataFolder folder = new DataFolder(dataFolder);
                Instance instance = new Instance(settings, () -> engineSettings(folder, kafka))) {
            Logs.say("Listening: HTTP at " + (settings.protection().tls() == null ? "http://" : "https://") + host + ":"
                    + instance.httpPort() + ", gRPC at " + host
                    + ":" + instance.grpcPort() + "; Kafka is at "
                    + instance.deployment().bootstrapServers());
            if (instance.awaitReady(stop::isDone)) {
                if (cutOver) {
                    instance.changes().cutOverWhenReady();
                } else if (instance.changes().versions().stream()
                        .anyMatch(other -> other.answering() && !other.state().equals("publishing"))) {
                    Logs.say("Version " + topics.version
                            + " answers calls, but publishes no new events until 'freshet cut-over'.");
                }
                Logs.say("Ready.");
            }
            CompletableFuture.anyOf(stop, instance.failure()).join();
            requireRunning(instance);
        }
        return 0;
    }

    static void requireRunning(Instance instance) {
        if (instance.failure().isDone()) {
            throw new CommandException("the pipeline has stopped: "
                    + Messages.rootCause(instance.failure().join()));
        }
    }

    private RuntimeSettings engineSettings(DataFolder folder, KafkaSettings kafka) {
        Path state = folder.claimState();
        String brokers = bootstrapServers != null
                ? bootstrapServers
                : folder.startBroker(Objects.requireNonNullElse(brokerPort, DEFAULT_BROKER_PORT));
        return new RuntimeSettings(
                topics.toDeployment(brokers, kafka),
                state,
                topics.partitions,
                tuning.toTuning(),
                topics.toPolicy(scoreBacklog));
    }

    private void require(boolean condition, String message) {
        if (!condition) {
            throw new ParameterException(command.commandLine(), message);
        }
    }
}
