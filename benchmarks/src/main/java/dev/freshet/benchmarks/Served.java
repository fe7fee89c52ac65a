package dev.freshet.benchmarks;

import dev.freshet.engine.time.Token;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** {@code freshet serve} with two threads, ready, and reading its input topic. */
public final class Served implements AutoCloseable {
    private static final int MOST_WAITS = 240;

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final Child process;
    private final URI url;
    private final String grpc;

    /** Starts the deployment of this name, with options for the JVM and for the command. */
    public Served(Broker broker, String name, String pipeline, String source, List<String> jvm, List<String> options)
            throws IOException {
        this(Child.THIS_CHECKOUT, broker, name, pipeline, source, jvm, options);
    }

    private Served(
            Path checkout,
            Broker broker,
            String name,
            String pipeline,
            String source,
            List<String> jvm,
            List<String> options)
            throws IOException {
        List<String> arguments = new ArrayList<>(List.of(
                "serve",
                "--pipeline=" + pipeline,
                "--classpath=benchmarks/target/launcher/classes",
                "--threads=2",
                "--http-port=0",
                "--grpc-port=0",
                "--partitions=" + broker.partitions(),
                "--bootstrap-servers=" + broker.address(),
                "--name=" + name,
                "--topic=" + source + "=" + Broker.inputOf(name),
                "--data-dir=" + broker.folderOf(name)));
        arguments.addAll(options);
        process = Child.freshet(checkout, jvm, arguments);
        process.await("(Ready)");
        url = URI.create(process.await("HTTP at ([^,]+)"));
        grpc = process.await("gRPC at ([^;]+)");
    }

    /** Starts it in the JVM that every contestant gets. */
    public static Served start(Broker broker, String name, String pipeline, String source, List<String> options)
            throws IOException {
        return start(Child.THIS_CHECKOUT, broker, name, pipeline, source, options);
    }

    /** Starts the build of any checkout in that JVM. */
    public static Served start(
            Path checkout, Broker broker, String name, String pipeline, String source, List<String> options)
            throws IOException {
        return new Served(checkout, broker, name, pipeline, source, Child.JVM, options);
    }

    public Child process() {
        return process;
    }

    public int httpPort() {
        return url.getPort();
    }

    public String grpc() {
        return grpc;
    }

    /** Returns once the token's events are readable and scored. */
    public void await(Token written) throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(url.resolve("/internal/wait"))
                .POST(HttpRequest.BodyPublishers.ofString("{\"token\":\"" + written.encode() + "\"}"))
                .build();
        for (int waits = 1;
                http.send(request, HttpResponse.BodyHandlers.discarding()).statusCode() != 200;
                waits++) {
            if (waits == MOST_WAITS) {
                throw new IllegalStateException("Freshet did not get through its input");
            }
        }
    }

    /** The answer to a call that must succeed. */
    public String send(String method, String path, String body) throws IOException, InterruptedException {
        HttpResponse<String> answer = http.send(
                HttpRequest.newBuilder(url.resolve(path))
                        .method(method, HttpRequest.BodyPublishers.ofString(body))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
        if (answer.statusCode() != 200) {
            throw new IllegalStateException(method + " " + path + ": " + answer.body());
        }
        return answer.body();
    }

    /** The answer to a GET. */
    public InputStream get(String path) throws IOException, InterruptedException {
        return http.send(HttpRequest.newBuilder(url.resolve(path)).build(), HttpResponse.BodyHandlers.ofInputStream())
                .body();
    }

    @Override
    public void close() {
        process.close();
    }
}
