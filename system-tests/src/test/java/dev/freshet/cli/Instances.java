package dev.freshet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;

/** A deployment's instances, as real processes with a folder each. */
final class Instances implements AutoCloseable {
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final Path folder;
    private String options;
    private final Map<Integer, Freshet> running = new ConcurrentSkipListMap<>();

    /** Starts the first few, and waits until they are ready. */
    Instances(Path folder, String brokers, int count, String options) throws IOException {
        this.folder = folder;
        this.options =
                "--threads 1 --memory 64MiB --http-port 0 --grpc-port 0 --bootstrap-servers " + brokers + " " + options;
        try {
            for (int number = 0; number < count; number++) {
                start(number);
            }
            for (Freshet instance : running.values()) {
                instance.ready();
            }
        } catch (IOException | RuntimeException | AssertionError failure) {
            close();
            throw failure;
        }
    }

    Freshet start(int number) throws IOException {
        running.put(
                number,
                Freshet.start(
                        folder,
                        "serve " + options + " --data-dir " + folderOf(number).getFileName()));
        return get(number);
    }

    /** For the instances that start from now on. */
    void changeOptions(String before, String after) {
        options = options.replace(before, after);
    }

    Freshet get(int number) {
        return running.get(number);
    }

    Path folderOf(int number) {
        return folder.resolve("instance-" + number);
    }

    /**
     * Waits until this many instances answer, each runs a partition, and every partition has an owner and standbys that
     * are caught up.
     */
    void awaitSettled(int through, int count, int standbys) {
        await().atMost(Duration.ofMinutes(3))
                .pollInterval(Duration.ofMillis(500))
                .untilAsserted(() -> {
                    JsonNode status = status(through);
                    int partitions = status.get("partitions").asInt();
                    assertThat(status.get("instances"))
                            .as("%s", status)
                            .hasSize(count)
                            .allMatch(instance -> instance.get("reachable").asBoolean()
                                    && instance.findValuesAsText("role").contains("active"));
                    assertThat(status.findValuesAsText("role"))
                            .as("%s", status)
                            .hasSize(partitions * (1 + standbys))
                            .filteredOn("active"::equals)
                            .hasSize(partitions);
                    assertThat(status.findValues("lag_ms"))
                            .as("%s", status)
                            .allMatch(lag -> lag.isNumber() && lag.asLong() < 5000);
                });
    }

    JsonNode status(int number) throws IOException {
        return Freshet.JSON.readTree(send(number, "/v1/status", null).body());
    }

    /** Waits until the group has this many instances, and each partition has an owner that is caught up. */
    void awaitOwned(int through, int count) {
        await().atMost(Duration.ofMinutes(3))
                .pollInterval(Duration.ofMillis(300))
                .untilAsserted(() -> {
                    JsonNode status = status(through);
                    assertThat(status.get("instances"))
                            .as("%s", status)
                            .hasSize(count)
                            .allMatch(instance -> instance.get("reachable").asBoolean());
                    assertThat(status.findParents("role"))
                            .as("%s", status)
                            .filteredOn(replica -> replica.get("role").asText().equals("active")
                                    && replica.get("lag_ms").asLong(Long.MAX_VALUE) < 3000)
                            .hasSize(status.get("partitions").asInt());
                });
    }

    /** Posts to one instance, which the Java client would not keep to, and requires a 200. */
    JsonNode post(int number, String path, Object body) {
        HttpResponse<String> response = send(number, path, body);
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        return Server.parse(response.body().getBytes(UTF_8));
    }

    /** A POST, or without a body a GET. */
    HttpResponse<String> send(int number, String path, Object body) {
        try {
            HttpRequest.Builder request =
                    HttpRequest.newBuilder(URI.create(get(number).url() + path)).timeout(Freshet.TIMEOUT);
            if (body != null) {
                request.POST(HttpRequest.BodyPublishers.ofByteArray(Freshet.JSON.writeValueAsBytes(body)));
            }
            return HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
        } catch (IOException | InterruptedException failure) {
            throw new IllegalStateException(failure);
        }
    }

    @Override
    public void close() {
        running.values().forEach(Freshet::close);
    }
}
