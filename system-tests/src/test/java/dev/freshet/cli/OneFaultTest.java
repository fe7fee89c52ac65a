package dev.freshet.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.broker.TestBroker;
import dev.freshet.engine.event.Partitions;
import dev.freshet.store.value.Values;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** One instance's trouble stays its own. */
@ExtendWith(TestBroker.Shared.class)
@Tag("long")
class OneFaultTest {
    private static final int MOST_CALLS = 8;

    @TempDir
    Path folder;

    @Test
    void aHungInstanceLeavesTheOtherReadyAndItsKeysReadable() throws Exception {
        // The group waits long for the hung one, so its partitions stay lost throughout.
        String options =
                "--pipeline fraud --name hung --partitions 4 --standbys 0 --kafka consumer.session.timeout.ms=120000 --max-calls "
                        + MOST_CALLS;
        ExecutorService callers = Executors.newCachedThreadPool();
        try (Instances instances = new Instances(folder, TestBroker.shared().address(), 2, options)) {
            instances.awaitSettled(0, 2, 0);
            int own = cardOf(instances, 0);
            int lost = cardOf(instances, 1);
            instances.get(1).signal("STOP");

            // Each of these would wait for seconds, and there are as many as it has threads for calls.
            List<CompletableFuture<HttpResponse<String>>> waiting = Stream.generate(
                            () -> CompletableFuture.supplyAsync(() -> read(instances, lost), callers))
                    .limit(MOST_CALLS)
                    .toList();
            await().until(() ->
                    waiting.stream().filter(CompletableFuture::isDone).count() >= MOST_CALLS / 2);
            assertThat(waiting).as("calls that still wait").anyMatch(call -> !call.isDone());
            while (!waiting.stream().allMatch(CompletableFuture::isDone)) {
                assertThat(Http.jsonOf(read(instances, own))
                                .at("/rows/0/values/card_count_1d")
                                .asInt(-1))
                        .isZero();
                assertThat(instances.send(0, "/health/ready", null).statusCode())
                        .isEqualTo(200);
            }
            for (CompletableFuture<HttpResponse<String>> call : waiting) {
                assertThat(Http.jsonOf(call.get())
                                .at("/rows/0/statuses/card_count_1d")
                                .asText())
                        .isEqualTo("UNAVAILABLE");
            }
        } finally {
            callers.shutdownNow();
        }
    }

    @Test
    void anUpgradeWaitsUntilTheEarlierReleaseHasStopped() throws Exception {
        String brokers = TestBroker.shared().address();
        // The first release shows only as a member of the group while there is no progress log.
        try (KafkaConsumer<byte[], byte[]> earlier = new KafkaConsumer<>(
                Map.of("bootstrap.servers", brokers, "group.id", "upgraded"),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer())) {
            TestBroker.shared().createTopic("upgraded.any", 1);
            earlier.subscribe(List.of("upgraded.any"));
            await().pollInSameThread()
                    .atMost(Freshet.TIMEOUT)
                    .until(() -> earlier.poll(Duration.ofMillis(100)).isEmpty()
                            && !earlier.assignment().isEmpty());
            try (Freshet refused = Freshet.startWithTiming(
                    folder,
                    "departure",
                    Duration.ofMillis(500),
                    "serve --pipeline fraud --name upgraded --partitions 1 --http-port 0 --grpc-port 0 --bootstrap-servers "
                            + brokers)) {
                assertThat(refused.exitCode()).isEqualTo(1);
                assertThat(refused.stderr()).contains("instances of an earlier release", "stop them all once");
            }
        }
    }

    /** A card whose partition an instance runs. */
    private static int cardOf(Instances instances, int number) throws IOException {
        String address = instances.get(number).grpcAddress();
        int partition = instances
                .status(0)
                .get("instances")
                .valueStream()
                .filter(instance -> instance.get("address").asText().equals(address))
                .findAny()
                .orElseThrow()
                .at("/replicas/0/partition")
                .asInt();
        return IntStream.iterate(0, card -> card + 1)
                .filter(card -> Partitions.of(Values.encode(new Object[] {(long) card}), 4) == partition)
                .findFirst()
                .orElseThrow();
    }

    private static HttpResponse<String> read(Instances instances, int card) {
        return instances.send(
                0,
                "/v1/features",
                Map.of("features", List.of("card_count_1d"), "entities", List.of(Map.of("card_id", card))));
    }
}
