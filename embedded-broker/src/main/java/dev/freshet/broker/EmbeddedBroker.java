package dev.freshet.broker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.common.MetadataVersion;

/** One real Kafka node, both broker and controller, on loopback. Its data stays in its folder between runs. */
public final class EmbeddedBroker implements AutoCloseable {
    private static final String HOST = "127.0.0.1";
    private static final int NODE = 1;
    private static final String PORT_FILE = "last-port";
    private static final int NEVER_RAN = -1;

    private final KafkaRaftServer server;
    private final int port;

    private EmbeddedBroker(KafkaRaftServer server, int port) {
        this.server = server;
        this.port = port;
    }

    /**
     * Starts a broker on a port, and returns once it takes requests. For 0 it takes its last port if that is free, else
     * any.
     */
    public static EmbeddedBroker start(Path folder, int port) throws IOException {
        String logs = Files.createDirectories(folder).toAbsolutePath().toString();
        if (logs.contains(",")) {
            throw new IOException("Kafka cannot use a folder with a comma in its path");
        } else if (!Files.exists(folder.resolve("meta.properties"))) {
            format(logs);
        }
        Path portFile = folder.resolve(PORT_FILE);
        int lastPort = lastPort(portFile);
        EmbeddedBroker broker = run(logs, port == 0 && isFree(lastPort) ? lastPort : port);
        if (broker.port != lastPort && lastPort != NEVER_RAN) {
            // Kafka sends the markers of transactions that a stop cut short to the address that it last registered, for
            // ever.
            // Those transactions would block their readers. This start has registered the new address, for the next to
            // use.
            broker.close();
            broker = run(logs, broker.port);
        }
        Files.writeString(portFile, String.valueOf(broker.port));
        return broker;
    }

    /** The port of the last start that was completed, or 0 if that is not known. */
    private static int lastPort(Path file) throws IOException {
        if (!Files.exists(file)) {
            Files.writeString(file, "");
            return NEVER_RAN;
        }
        String text = Files.readString(file);
        // Until this start completes, either port may be the registered one.
        Files.writeString(file, "");
        return text.matches("\\d{1,5}") ? Integer.parseInt(text) : 0;
    }

    private static boolean isFree(int port) {
        try {
            listen(port).close();
            return true;
        } catch (IOException | IllegalArgumentException taken) {
            return false;
        }
    }

    private static EmbeddedBroker run(String logs, int port) throws IOException {
        int brokerPort;
        int controllerPort;
        // A controller's port cannot be 0, and a failure to bind is clearer here than from deep inside Kafka.
        try (ServerSocket broker = listen(port);
                ServerSocket controller = listen(0)) {
            brokerPort = broker.getLocalPort();
            controllerPort = controller.getLocalPort();
        }
        KafkaRaftServer server =
                new KafkaRaftServer(new KafkaConfig(settings(logs, brokerPort, controllerPort), false), Time.SYSTEM);
        try {
            server.startup();
        } catch (RuntimeException failure) {
            server.shutdown();
            throw new IOException(failure);
        }
        return new EmbeddedBroker(server, brokerPort);
    }

    /** The value for a client's {@code bootstrap.servers}. */
    public String address() {
        return HOST + ":" + port;
    }

    @Override
    public void close() {
        server.shutdown();
        server.awaitShutdown();
    }

    private static ServerSocket listen(int port) throws IOException {
        return new ServerSocket(port, 1, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
    }

    private static void format(String logs) throws IOException {
        try {
            new Formatter()
                    .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8))
                    .setNodeId(NODE)
                    .setClusterId(Uuid.randomUuid().toString())
                    .addDirectory(logs)
                    .setMetadataLogDirectory(logs)
                    .setControllerListenerName("CONTROLLER")
                    .setReleaseVersion(MetadataVersion.LATEST_PRODUCTION)
                    .run();
        } catch (Exception failure) {
            throw new IOException(failure);
        }
    }

    private static Map<String, Object> settings(String logs, int brokerPort, int controllerPort) {
        Map<String, Object> settings = new HashMap<>();
        settings.put("process.roles", "broker,controller");
        settings.put("node.id", NODE);
        settings.put("log.dirs", logs);
        settings.put(
                "listeners", "PLAINTEXT://" + HOST + ":" + brokerPort + ",CONTROLLER://" + HOST + ":" + controllerPort);
        settings.put("controller.listener.names", "CONTROLLER");
        settings.put("controller.quorum.voters", NODE + "@" + HOST + ":" + controllerPort);
        for (String topic : List.of("offsets.topic", "transaction.state.log", "share.coordinator.state.topic")) {
            settings.put(topic + ".replication.factor", (short) 1);
            settings.put(topic + ".num.partitions", 1);
        }
        settings.put("transaction.state.log.min.isr", 1);
        settings.put("share.coordinator.state.topic.min.isr", (short) 1);
        // Nothing else is coming, so there is no reason to wait for it.
        settings.put("group.initial.rebalance.delay.ms", 0);
        settings.put("transaction.abort.timed.out.transaction.cleanup.interval.ms", 1000);
        // After a crash, the broker cannot register again until its old session has run out.
        settings.put("broker.heartbeat.interval.ms", 500);
        settings.put("broker.session.timeout.ms", 4000);
        settings.put("log.cleaner.dedupe.buffer.size", 32L << 20);
        settings.put("num.network.threads", 2);
        settings.put("num.io.threads", 4);
        return settings;
    }
}
