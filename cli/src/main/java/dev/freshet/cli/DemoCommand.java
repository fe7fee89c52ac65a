package dev.freshet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.api.Pipeline;
import dev.freshet.engine.event.EventTags;
import dev.freshet.error.Messages;
import dev.freshet.examples.Examples;
import dev.freshet.examples.scenario.Message;
import dev.freshet.examples.scenario.Scenario;
import dev.freshet.files.TemporaryFolder;
import dev.freshet.kafka.streams.RuntimeSettings;
import dev.freshet.kafka.streams.Tuning;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.planner.Plan;
import dev.freshet.serving.Instance;
import dev.freshet.serving.calls.Calls;
import dev.freshet.serving.settings.InstanceSettings;
import dev.freshet.serving.settings.Ports;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "demo",
        description = "Run a bundled pipeline on made-up traffic. Needs nothing else, and keeps nothing.")
final class DemoCommand implements Callable<Integer> {
    private static final String HOST = DemoScreen.HOST;
    private static final String USUAL = "fraud";
    private static final int HISTORY_BATCH = 2500;
    private static final Duration HISTORY_PATIENCE = Duration.ofMinutes(5);
    private static final long TICK_MILLIS = 500;

    @Parameters(
            arity = "0..1",
            paramLabel = "NAME",
            description = "fraud (the default), surge, recommend, feed or laundering.")
    String name = USUAL;

    @Option(
            names = "--http-port",
            paramLabel = "PORT",
            converter = PortNumber.class,
            description = "Default: 8080, or a free one if that is taken.")
    @Nullable
    Integer httpPort;

    @Option(
            names = "--grpc-port",
            paramLabel = "PORT",
            converter = PortNumber.class,
            description = "Default: 9090, or a free one.")
    @Nullable
    Integer grpcPort;

    @Option(
            names = "--seconds",
            paramLabel = "N",
            description = "Stop after this much live traffic (default: at Ctrl-C).")
    long seconds = Long.MAX_VALUE;

    @Override
    public Integer call() throws IOException {
        Supplier<Scenario> scenario = Examples.DEMOS.get(name);
        if (scenario == null) {
            throw new CommandException(Messages.unknown("demo", name, Examples.DEMOS.keySet()));
        }
        Pipeline pipeline = Pipelines.find(name, List.of());
        CompletableFuture<Void> stop = StopSignal.listen();
        Path temporary = new TemporaryFolder("demo").path();
        System.err.println("Starting Kafka and the " + name + " pipeline...");
        InstanceSettings settings = new InstanceSettings(
                pipeline,
                Map.of(),
                HOST,
                httpPort != null ? httpPort : Ports.orAny(HOST, 8080),
                grpcPort != null ? grpcPort : Ports.orAny(HOST, 9090),
                null);
        try (DataFolder folder = new DataFolder(temporary);
                Instance instance = new Instance(
                        settings,
                        () -> new RuntimeSettings(
                                new Deployment(folder.startBroker(0), "demo", Map.of()),
                                folder.claimState(),
                                2,
                                Tuning.withThreads(1)))) {
            if (instance.awaitReady(stop::isDone)) {
                Scenario traffic = scenario.get();
                Instant start = now();
                LateLabels labels = new LateLabels(instance);
                loadHistory(instance.calls(), traffic, labels);
                if (name.equals(USUAL)) {
                    instance.monitor().drift().referToPeriod(USUAL, start, now());
                }
                try (DemoScreen screen = name.equals(USUAL)
                        ? new FraudScreen(instance, traffic)
                        : new RecordScreen(instance, traffic, Plan.of(pipeline))) {
                    runLive(
                            instance.calls(),
                            traffic,
                            labels,
                            screen,
                            () -> stop.isDone() || instance.failure().isDone());
                }
            }
            ServeCommand.requireRunning(instance);
        }
        return 0;
    }

    private void loadHistory(Calls calls, Scenario traffic, LateLabels labels) {
        List<Message> history = traffic.history(now());
        try (ProgressBar progress = new ProgressBar("History", history.size(), "events")) {
            for (int from = 0; from < history.size(); from += HISTORY_BATCH) {
                List<Message> batch = history.subList(from, Math.min(history.size(), from + HISTORY_BATCH));
                // The latest are scored, so that the console has decisions and a reference from the start.
                boolean scored = !name.equals(USUAL) || history.size() - from <= 4 * HISTORY_BATCH;
                labels.expect(scored ? batch : List.of(), LateLabels.IN_HISTORY);
                String token =
                        calls.load(bySource(batch), new EventTags(0, scored)).token();
                if (from + HISTORY_BATCH >= history.size()) {
                    calls.awaitScored(token, HISTORY_PATIENCE);
                }
                progress.advance(batch.size());
            }
        }
    }

    private void runLive(
            Calls calls, Scenario traffic, LateLabels labels, DemoScreen screen, BooleanSupplier stopping) {
        long start = System.currentTimeMillis();
        long nextTick = start;
        while (!stopping.getAsBoolean() && (System.currentTimeMillis() - start) / 1000 < seconds) {
            if (System.currentTimeMillis() >= nextTick) {
                nextTick = System.currentTimeMillis() + TICK_MILLIS;
                List<Message> events = traffic.live(now());
                events.forEach(screen::sent);
                bySource(events).forEach(calls::append);
                labels.expect(events, LateLabels.LIVE);
                labels.sendDue();
            }
            if (!screen.show()) {
                return;
            }
        }
    }

    private static Map<String, List<byte[]>> bySource(List<Message> events) {
        return events.stream()
                .collect(Collectors.groupingBy(
                        Message::source,
                        Collectors.mapping(event -> event.json().getBytes(UTF_8), Collectors.toList())));
    }

    private static Instant now() {
        return Instant.ofEpochMilli(System.currentTimeMillis());
    }
}
