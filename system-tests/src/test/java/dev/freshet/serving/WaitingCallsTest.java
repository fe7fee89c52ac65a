package dev.freshet.serving;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.api.Pipeline;
import dev.freshet.broker.TestBroker;
import dev.freshet.kafka.topic.TopicPolicy;
import dev.freshet.serving.guard.Protection;
import dev.freshet.serving.guard.Tokens;
import dev.freshet.v1.Fields;
import dev.freshet.v1.FreshetGrpc;
import dev.freshet.v1.ScoreRequest;
import dev.freshet.v1.ScoreResponse;
import dev.freshet.v1.Value;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Recorded calls wait in their batches, and not each on a thread. */
@ExtendWith(TestBroker.Shared.class)
class WaitingCallsTest {
    private static final int CALLS = 200;

    record Tick(long id, Instant at, long lane) {}

    @Test
    void aRecordedCallHoldsNoThread(@TempDir Path folder) throws Exception {
        CompletableFuture<Long> held = new CompletableFuture<>();
        Pipeline slow = define -> {
            var events = define.source("events", Tick.class).at(Tick::at).id(Tick::id);
            var waits = define.function(
                    "waits",
                    1,
                    Long.class,
                    arguments -> Thread.currentThread().getName().equals("freshet-recorder") ? held.join() : 0,
                    events.field(Tick::id));
            define.scorer("judged", define.service("ticks", events, waits.named("waits")))
                    .overrule("first", events.field(Tick::id).lessThan(0), "FIRST")
                    .otherwise("LATER");
        };
        try (Deployed deployed = new Deployed(folder)) {
            deployed.protection = new Protection(Tokens.NONE, null, false, CALLS);
            Instance instance = deployed.start(slow, "1", Map.of(), new TopicPolicy(false, null));
            ManagedChannel channel = Grpc.newChannelBuilder(
                            "127.0.0.1:" + instance.grpcPort(), InsecureChannelCredentials.create())
                    .build();
            HttpClient http =
                    HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
            long now = System.currentTimeMillis();
            try {
                // Each API refuses one of them, which shows that it has taken all the others.
                List<Future<ScoreResponse>> overGrpc = LongStream.rangeClosed(0, CALLS)
                        .<Future<ScoreResponse>>mapToObj(id -> FreshetGrpc.newFutureStub(channel)
                                .score(ScoreRequest.newBuilder()
                                        .setScorer("judged")
                                        .setRecord(true)
                                        .setEvent(Fields.newBuilder()
                                                .putFields("id", integer(id))
                                                .putFields("at", integer(now))
                                                .putFields("lane", integer(id)))
                                        .build()))
                        .toList();
                List<CompletableFuture<HttpResponse<Void>>> overHttp = LongStream.rangeClosed(1000, 1000 + CALLS)
                        .mapToObj(id -> http.sendAsync(
                                HttpRequest.newBuilder(URI.create(
                                                "http://127.0.0.1:" + instance.httpPort() + "/v1/score/judged"))
                                        .POST(HttpRequest.BodyPublishers.ofString("{\"record\":true,\"event\":{\"id\":"
                                                + id + ",\"at\":" + now + ",\"lane\":1}}"))
                                        .build(),
                                HttpResponse.BodyHandlers.discarding()))
                        .toList();
                await().atMost(Deployed.TIMEOUT)
                        .until(() -> overGrpc.stream().anyMatch(Future::isDone)
                                && overHttp.stream().anyMatch(Future::isDone));

                await().untilAsserted(() -> assertThat(threadsIn("dev.freshet.serving.grpc.FreshetService")
                                + threadsIn("dev.freshet.serving.http.DataRoutes"))
                        .isZero());
                assertThat(threadsIn("dev.freshet.serving.calls.Recorder"))
                        .as("batches")
                        .isBetween(1L, CALLS / 2L + Runtime.getRuntime().availableProcessors());
                assertThat(overGrpc).filteredOn(Future::isDone).hasSize(1);
                held.complete(1L);
                assertThat(overHttp)
                        .filteredOn(answer -> answer.join().statusCode() == 200)
                        .hasSize(CALLS);
            } finally {
                held.complete(1L);
                channel.shutdownNow();
            }
        }
    }

    private static Value integer(long number) {
        return Value.newBuilder().setInteger(number).build();
    }

    private static long threadsIn(String type) {
        return Thread.getAllStackTraces().values().stream()
                .filter(stack ->
                        Stream.of(stack).anyMatch(frame -> frame.getClassName().startsWith(type)))
                .count();
    }
}
