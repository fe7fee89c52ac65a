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
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What cannot start says why in one line. */
@Tag("long")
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

            try (Freshet serve = Freshet.startWithTiming(
                    folder,
                    "adminTimeout",
                    Duration.ofSeconds(1),
                    SERVE + "handbook --name x --bootstrap-servers " + address)) {
                serve.exitCode();
                assertFails(serve, "cannot reach Kafka at " + address);
            }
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

        assertFails(
                Freshet.run(folder, SERVE + "frod"),
                "'frod'",
                "[feed, fraud, handbook, laundering, recommend, retail, surge]");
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

    @Test
    void aFlagWinsOverTheEnvironmentAndThatOverTheFile() throws Exception {
        Files.writeString(folder.resolve("settings"), "# Mine\npipeline = surge\nhttp-port = 1\n");
        Map<String, String> environment =
                Map.of("FRESHET_CONFIG", "settings", "FRESHET_PIPELINE", "feed", "FRESHET_SERVICE_HOST", "a link");
        try (Freshet file = Freshet.startIn(Map.of(), folder, "describe --config settings");
                Freshet variable = Freshet.startIn(environment, folder, "describe");
                Freshet flag = Freshet.startIn(environment, folder, "describe --pipeline fraud")) {
            assertThat(file.succeeded().stdout()).contains("free_drivers");
            assertThat(variable.succeeded().stdout()).contains("posts_seen");
            assertThat(flag.succeeded().stdout()).contains("card_mean_30d");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
htp-port = 1 | FRESHET_LOG | handbook | line 1: unknown setting 'htp-port'; did you mean 'http-port'?
threads = 1 | FRESHET_PARTITON | handbook | did you mean 'FRESHET_PARTITIONS'?
kafka.lingr.ms = 1 | FRESHET_LOG | handbook | did you mean 'linger.ms'?
kafka.sasl.jaas.config = Module required password=a hunter2; | FRESHET_LOG | handbook | 'sasl.jaas.config' is not of the form
threads = 1 | FRESHET_LOG | handbook --kafka ssl.key.password=hunter2 | as FRESHET_KAFKA_SSL_KEY_PASSWORD
threads = 1 | FRESHET_TOKENS | handbook | line 1 of FRESHET_TOKENS must be rights
threads = 1 | FRESHET_LOG | handbook --schema-registry http://me:hunter2@127.0.0.1:1 | in a file or the environment
    threads = 1 | FRESHET_TOKENS_FILE | handbook | in place of FRESHET_TOKENS
    host = 0.0.0.0 | FRESHET_LOG | handbook | needs --tokens-file, or --allow-anonymous
""")
    void aWrongSettingIsNamedAndASecretIsNot(String line, String variable, String words, String cause)
            throws Exception {
        Files.writeString(folder.resolve("settings"), line);
        // No broker is at this address, so nothing would listen even if the setting were taken.
        try (Freshet command = Freshet.startIn(
                Map.of(variable, variable.equals("FRESHET_LOG") ? "error" : "hunter2"),
                folder,
                SERVE + words + " --config settings --name x --bootstrap-servers 127.0.0.1:1")) {
            assertThat(command.exitCode()).isPositive();
            assertThat(command.stderr()).contains(cause).doesNotContain("hunter2");
        }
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
