package dev.freshet.cli;

import dev.freshet.pipeline.error.Messages;
import dev.freshet.pipeline.kafka.Deployment;
import dev.freshet.pipeline.kafka.KafkaSettings;
import dev.freshet.pipeline.kafka.TopicPolicy;
import dev.freshet.pipeline.topology.EngineSettings;
import dev.freshet.serving.Instance;
import dev.freshet.serving.InstanceSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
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

    @Option(
            names = "--topic",
            paramLabel = "SOURCE=TOPIC",
            converter = Assignment.Converter.class,
            description = "A topic of yours for a source to read.")
    List<Assignment> topics = new ArrayList<>();

    @Option(
            names = "--data-dir",
            paramLabel = "DIR",
            defaultValue = DataFolder.DEFAULT,
            description = "For the state and the embedded broker (default: ${DEFAULT-VALUE}).")
    Path dataFolder;

    @Option(names = "--partitions", paramLabel = "N", description = "Fixed at a deployment's first start (default: 4).")
    @Nullable
    Integer partitions;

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
            names = "--name",
            paramLabel = "NAME",
            description = "The prefix of the consumer group and of Freshet's topics (default: freshet).")
    @Nullable
    String name;

    @Option(
            names = "--pipeline-version",
            paramLabel = "V",
            description = "Another one builds its own state beside the serving one (default: ${DEFAULT-VALUE}).")
    String version = Deployment.FIRST_VERSION;

    @Option(
            names = "--score-backlog",
            description = "At the first start on a topic of yours, score the events that it holds already.")
    boolean scoreBacklog;

    @Option(
            names = "--archive",
            arity = "0..1",
            fallbackValue = "0",
            paramLabel = "DAYS",
            description =
                    "From now on keep a copy of your topics for rebuilds: as long as the windows need, or this many days if that is longer.")
    @Nullable
    Integer archiveDays;

    @Override
    public Integer call() throws IOException {
        require(
                bootstrapServers == null || name != null,
                "--bootstrap-servers needs --name, so that nobody joins a deployment by accident");
        require(
                bootstrapServers == null || brokerPort == null,
                "--broker-port is for the embedded broker, which --bootstrap-servers replaces");
        require(partitions == null || (partitions >= 1 && partitions <= 256), "--partitions must be from 1 to 256");
        require(tuning.threads >= 1, "--threads must be 1 or more");
        require(tuning.standbys >= 0, "--standbys must be 0 or more");
        require(
                advertised == null || advertised.matches("([\\w.-]+|\\[[\\p{XDigit}:]+])(:\\d{1,5})?"),
                "--advertise must be HOST or HOST:PORT");
        require(archiveDays == null || archiveDays >= 0, "--archive must be 0 or more days");
        KafkaSettings kafka = kafkaOptions.toSettings();
        Map<String, Path> modelFiles = new HashMap<>();
        models.forEach(model ->
                require(modelFiles.put(model.name(), Path.of(model.value())) == null, "--model names a scorer twice"));
        require(Set.copyOf(topics).size() == topics.size(), "--topic gives a source the same topic twice");
        Map<String, List<String>> userTopics = Assignment.namesByValue(topics);

        CompletableFuture<Void> stop = StopSignal.listen();
        InstanceSettings settings = new InstanceSettings(
                pipeline.find(),
                modelFiles,
                host,
                httpPort,
                grpcPort,
                advertised,
                registry.toSettings(),
                guard.toProtection());
        try (DataFolder folder = new DataFolder(dataFolder);
                Instance instance = new Instance(settings, () -> engineSettings(folder, userTopics, kafka))) {
            Logs.say("Listening: HTTP at " + (settings.protection().tls() == null ? "http://" : "https://") + host + ":"
                    + instance.httpPort() + ", gRPC at " + host
                    + ":" + instance.grpcPort() + "; Kafka is at "
                    + instance.deployment().bootstrapServers());
            if (instance.awaitReady(stop::isDone)) {
                if (instance.changes().versions().stream()
                        .anyMatch(other -> other.answering() && !other.state().equals("publishing"))) {
                    Logs.say("Version " + version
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

    private EngineSettings engineSettings(
            DataFolder folder, Map<String, List<String>> userTopics, KafkaSettings kafka) {
        Path state = folder.claimState();
        String brokers = bootstrapServers != null
                ? bootstrapServers
                : folder.startBroker(Objects.requireNonNullElse(brokerPort, DEFAULT_BROKER_PORT));
        return new EngineSettings(
                new Deployment(brokers, Objects.requireNonNullElse(name, "freshet"), userTopics, kafka, version),
                state,
                partitions,
                tuning.toTuning(),
                new TopicPolicy(scoreBacklog, archiveDays == null ? null : Duration.ofDays(archiveDays)));
    }

    private void require(boolean condition, String message) {
        if (!condition) {
            throw new ParameterException(command.commandLine(), message);
        }
    }
}
