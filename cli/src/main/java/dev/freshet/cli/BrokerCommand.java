package dev.freshet.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "broker", description = "Run the embedded Kafka broker alone, on loopback.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class BrokerCommand implements Callable<Integer> {
    @Option(
            names = "--data-dir",
            paramLabel = "DIR",
            defaultValue = DataFolder.DEFAULT,
            description = "For its topics (default: ${DEFAULT-VALUE}).")
    Path dataFolder;

    @Option(
            names = "--port",
            paramLabel = "PORT",
            defaultValue = "9092",
            converter = PortNumber.class,
            description = "Default: ${DEFAULT-VALUE}; 0 takes a free one.")
    int port;

    @Override
    public Integer call() throws IOException {
        CompletableFuture<Void> stop = StopSignal.listen();
        try (DataFolder folder = new DataFolder(dataFolder)) {
            Logs.say("Kafka is at " + folder.startBroker(port));
            Logs.say("Ready.");
            stop.join();
        }
        return 0;
    }
}
