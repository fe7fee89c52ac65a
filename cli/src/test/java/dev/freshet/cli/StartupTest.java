package dev.freshet.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.examples.fraud.Fraud;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What cannot start says why in one line. */
class StartupTest {
    private static final String SERVE = "serve --http-port 0 --grpc-port 0 --pipeline ";

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "serve --pipeline handbook --grpc-port 0 --broker-port 0 --http-port",
                "serve --pipeline handbook --http-port 0 --broker-port 0 --grpc-port",
                SERVE + "handbook --broker-port",
                "broker --port"
            })
    void aPortInUse(String words) throws Exception {
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            assertFails(Freshet.run(folder, words, taken.getLocalPort()), "port " + taken.getLocalPort(), "in use");
        }
    }

    @Test
    void anUnreachableBroker() throws Exception {
        try (Socket closed = new Socket()) {
            closed.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            String address = "127.0.0.1:" + closed.getLocalPort();

            assertFails(
                    Freshet.run(folder, SERVE + "handbook --name x --bootstrap-servers", address),
                    "cannot reach Kafka at " + address);
            assertFails(Freshet.run(folder, "get handbook customer_id=1 --server", address), "cannot reach " + address);
        }
    }

    @Test
    void aTopicThatDoesNotExist() throws Exception {
        assertFails(
                Freshet.run(folder, SERVE + "handbook --broker-port 0 --topic transactions=nowhere"),
                "the topic 'nowhere' does not exist");
    }

    @Test
    void aModelOfTheWrongWidthOrNoModelAtAll() throws Exception {
        try (InputStream model = Fraud.class.getResourceAsStream("fraud.onnx")) {
            Files.copy(model, folder.resolve("narrow.onnx"));
        }
        Files.writeString(folder.resolve("text.onnx"), "not a model");

        assertFails(
                Freshet.run(folder, SERVE + "handbook --model handbook=narrow.onnx"),
                "scorer 'handbook'",
                "a width of 11",
                "give 15");
        assertFails(Freshet.run(folder, SERVE + "handbook --model handbook=text.onnx"), "text.onnx", "cannot load it");
        assertFails(
                Freshet.run(folder, SERVE + "handbook --model handbook=absent.onnx"), "absent.onnx", "no such file");
        assertFails(Freshet.run(folder, SERVE + "handbook --model handbok=narrow.onnx"), "did you mean 'handbook'?");
    }

    @Test
    void aKafkaSettingThatWouldBreakAGuarantee() throws Exception {
        assertFails(
                Freshet.run(folder, SERVE + "handbook --kafka consumer.isolation.level=read_uncommitted"),
                "'consumer.isolation.level' cannot be changed");
    }

    @Test
    void aWrongPipeline() throws Exception {
        Files.writeString(folder.resolve("Broken.java"), "class Broken {\n int x = y; }");
        Files.writeString(
                folder.resolve("Empty.java"),
                "package p; class Empty implements dev.freshet.api.Pipeline { public void define(dev.freshet.api.Definitions d) {} }");

        assertFails(Freshet.run(folder, SERVE + "frod"), "'frod'", "[feed, fraud, handbook, recommend, retail, surge]");
        assertFails(Freshet.run(folder, SERVE + "Broken.java"), "Broken.java:2: cannot find symbol");
        assertFails(Freshet.run(folder, SERVE + "Empty.java"), "pipeline p.Empty: it defines no source");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "serve",
                "sevre",
                "serve --pipeline handbook --bootstrap-servers 127.0.0.1:1",
                "serve --pipeline handbook --http-port 70000",
                "serve --pipeline handbook --memory 512",
                "get card 17"
            })
    void wrongUsageExitsWithTwo(String words) throws Exception {
        Freshet command = Freshet.run(folder, words);

        assertThat(command.exitCode()).isEqualTo(2);
        assertThat(command.stderr()).startsWith("freshet: ");
    }

    private static void assertFails(Freshet command, String... parts) throws Exception {
        assertThat(command.stderr().lines())
                .singleElement()
                .asString()
                .startsWith("freshet: ")
                .contains(parts);
        assertThat(command.exitCode()).isEqualTo(1);
        assertThat(command.stdout()).isEmpty();
    }
}
