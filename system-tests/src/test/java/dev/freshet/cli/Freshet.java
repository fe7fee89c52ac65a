package dev.freshet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.awaitility.core.ConditionTimeoutException;

/** The command, as a real process. Closing it ends the process if it still runs. */
final class Freshet implements AutoCloseable {
    static final ObjectMapper JSON = new ObjectMapper();
    static final Duration TIMEOUT = Duration.ofMinutes(2);

    private final Process process;
    private final Path out;
    private final Path err;

    private Freshet(
            Path folder, Map<String, String> environment, List<String> jvm, Class<?> main, List<String> arguments)
            throws IOException {
        out = Files.createTempFile(folder, "out", null);
        err = Files.createTempFile(folder, "err", null);
        List<String> options = new ArrayList<>(jvm);
        options.add("-Djava.io.tmpdir=" + folder);
        ProcessBuilder builder = new ProcessBuilder(ChildJvm.command(options, main, arguments));
        builder.environment().putAll(environment);
        process = builder.directory(folder.toFile())
                .redirectOutput(out.toFile())
                .redirectError(err.toFile())
                .start();
    }

    /** Starts it in a folder. The words are split at spaces, and any more are passed as they are. */
    static Freshet start(Path folder, String words, Object... more) throws IOException {
        return new Freshet(
                folder,
                Map.of(),
                Optimized.options(),
                Main.class,
                Stream.concat(Stream.of(words.split(" ")), Stream.of(more).map(String::valueOf))
                        .toList());
    }

    /** Starts another program on the class path. */
    static Freshet startMain(Path folder, Class<?> main, String words) throws IOException {
        return new Freshet(folder, Map.of(), ChildJvm.LIGHT, main, List.of(words.split(" ")));
    }

    static Freshet startIn(Map<String, String> environment, Path folder, String words) throws IOException {
        return new Freshet(folder, environment, ChildJvm.LIGHT, Main.class, List.of(words.split(" ")));
    }

    /** Shortens one of the runtime's time-outs, for a test that would only wait it out. */
    static Freshet startWithTiming(Path folder, String name, Duration value, String words) throws IOException {
        List<String> jvm = new ArrayList<>(ChildJvm.LIGHT);
        jvm.add("-Dfreshet.timing." + name + "=" + value.toMillis());
        return new Freshet(folder, Map.of(), jvm, Main.class, List.of(words.split(" ")));
    }

    /** With the JVM's usual compilers and collector, since what fits a heap depends on them. */
    static Freshet startWithHeap(Path folder, String heap, String words) throws IOException {
        return new Freshet(folder, Map.of(), List.of("-Xmx" + heap), Main.class, List.of(words.split(" ")));
    }

    /** Gives it all of its input. */
    Freshet typing(String text) throws IOException {
        try (OutputStream in = process.getOutputStream()) {
            in.write(text.getBytes(UTF_8));
        }
        return this;
    }

    /** Runs it to its end. */
    static Freshet run(Path folder, String words, Object... more) throws Exception {
        try (Freshet command = start(folder, words, more)) {
            command.exitCode();
            return command;
        }
    }

    /** Starts {@code serve} on free ports unless the words say otherwise, and waits until it is ready. */
    static Freshet serve(Path folder, String words, Object... more) throws Exception {
        String ports = " --grpc-port 0" + (words.contains("--http-port") ? "" : " --http-port 0")
                + (words.contains("--bootstrap-servers") ? "" : " --broker-port 0");
        return start(folder, "serve" + ports + " " + words, more).ready();
    }

    Freshet ready() throws IOException {
        return printed("Ready.");
    }

    Freshet printed(String text) throws IOException {
        try {
            await().atMost(TIMEOUT)
                    .failFast(() -> !process.isAlive() && !stderr().contains(text))
                    .until(() -> stderr().contains(text));
            return this;
        } catch (RuntimeException | AssertionError failure) {
            close();
            throw new AssertionError("it never printed '" + text + "', but:\n" + stderr(), failure);
        }
    }

    static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    String url() throws IOException {
        return announced("HTTP at (https?://[\\d.:]+)");
    }

    String grpcAddress() throws IOException {
        return announced("gRPC at ([\\d.:]+)");
    }

    String brokers() throws IOException {
        return announced("Kafka is at ([\\d.:]+)");
    }

    private String announced(String pattern) throws IOException {
        // A log in JSON escapes slashes.
        return Pattern.compile(pattern)
                .matcher(stderr().replace("\\/", "/"))
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
    }

    /** Waits while it runs. If it hangs, the failure says where. */
    void awaitOrExplain(Callable<Boolean> condition) throws Exception {
        try {
            await().atMost(TIMEOUT).failFast(() -> !isRunning()).until(condition);
        } catch (ConditionTimeoutException hung) {
            throw new AssertionError(withThreads(), hung);
        }
    }

    /** All that it has printed, and what its threads are doing. */
    String withThreads() throws Exception {
        signal("QUIT");
        await().atMost(TIMEOUT).until(() -> stdout().contains("JNI global refs"));
        return stderr() + stdout();
    }

    boolean isRunning() {
        return process.isAlive();
    }

    int exitCode() throws InterruptedException {
        assertThat(process.waitFor(10, TimeUnit.MINUTES))
                .as("the process has ended")
                .isTrue();
        return process.exitValue();
    }

    /** Fails unless it ends with 0. */
    Freshet succeeded() throws Exception {
        assertThat(exitCode()).as(stderr()).isZero();
        return this;
    }

    Path stdoutFile() {
        return out;
    }

    String stdout() throws IOException {
        return Files.readString(out);
    }

    String stderr() throws IOException {
        return Files.readString(err);
    }

    List<JsonNode> jsonLines() throws IOException {
        return JSON.readerFor(JsonNode.class).<JsonNode>readValues(out.toFile()).readAll();
    }

    /** SIGTERM, after which it must end cleanly. */
    void stop() throws Exception {
        process.destroy();
        succeeded();
    }

    /** Sends a signal such as STOP or CONT. */
    void signal(String name) throws Exception {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                        .start()
                        .waitFor())
                .isZero();
    }

    /** SIGKILL. */
    void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        kill();
    }
}
