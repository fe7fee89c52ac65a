package dev.freshet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.broker.TestBroker;
import dev.freshet.engine.event.Partitions;
import dev.freshet.store.value.Values;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/**
 * Fifty callers record payments of one card through three instances, while its owner fails. No answer that is not
 * marked may miss a payment that was acknowledged before its call began.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Tag("alone")
@Tag("long")
@ExtendWith(TestBroker.Shared.class)
class BurstFailoverTest {
    private static final int CALLERS = 50;

    @TempDir
    static Path folder;

    @AutoClose
    private static Instances instances;

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final AtomicInteger begun = new AtomicInteger();
    private final AtomicInteger acknowledged = new AtomicInteger();
    private final AtomicInteger marked = new AtomicInteger();
    private final List<Future<?>> callers = new ArrayList<>();
    private volatile long lastMarkedAt;
    private volatile int unmarkedSince;
    private volatile boolean calling = true;

    @BeforeAll
    static void start() throws Exception {
        instances =
                new Instances(folder, TestBroker.shared().address(), 3, "--pipeline fraud --name burst --partitions 3");
        instances.awaitSettled(0, 3, 1);
    }

    @AfterEach
    void stopCallers() {
        threads.shutdownNow();
    }

    @Test
    @Order(1)
    void whileItsOwnerHangs() throws Exception {
        Freshet owner = instances.get(ownerOf(1, 0).orElseThrow());
        startCallers(1);
        int before = marked.get();
        owner.signal("STOP");
        try {
            await().atMost(Freshet.TIMEOUT).until(() -> marked.get() > before + CALLERS);
        } finally {
            owner.signal("CONT");
        }
        finish(1, 0);
    }

    @Test
    @Order(2)
    void whileItsOwnerIsKilled() throws Exception {
        instances.awaitSettled(0, 3, 1);
        int owner = ownerOf(2, 0).orElseThrow();
        int survivor = (owner + 1) % 3;
        startCallers(2);
        int before = marked.get();
        instances.get(owner).kill();
        long killedAt = System.nanoTime();
        await().atMost(Freshet.TIMEOUT).until(() -> ownerOf(2, survivor).orElse(owner) != owner);
        long takenAt = System.nanoTime();
        finish(2, survivor);

        assertThat(marked.get()).as("answers from a standby").isGreaterThan(before);
        System.out.printf(
                "Taken over %d ms after the kill; the last of %d marked answers among %d came %d ms after that.%n",
                (takenAt - killedAt) / 1_000_000,
                marked.get(),
                acknowledged.get(),
                (lastMarkedAt - takenAt) / 1_000_000);
    }

    private void startCallers(long card) throws Exception {
        for (int caller = 0; caller < CALLERS; caller++) {
            int first = caller % 3;
            callers.add(threads.submit(() -> {
                while (calling) {
                    pay(card, first);
                    // This leaves the three instances and the broker some of the machine.
                    Thread.sleep(200);
                }
                return null;
            }));
        }
        awaitUnmarked();
    }

    private void pay(long card, int first) {
        int mustCount = acknowledged.get() + 1;
        Map<String, Object> payment = Map.of(
                "id",
                card + "-" + begun.incrementAndGet(),
                "at",
                Instant.now().toString(),
                "card_id",
                card,
                "terminal_id",
                1,
                "amount",
                10);
        JsonNode answer = IntStream.range(first, first + 30)
                .mapToObj(turn -> tryThrough(turn % 3, Map.of("event", payment, "record", true)))
                .flatMap(Optional::stream)
                .findFirst()
                .orElseThrow();
        acknowledged.incrementAndGet();
        int count = answer.at("/features/card_count_1d").asInt();
        assertThat(count).as("%s", answer).isBetween(answer.get("stale").asBoolean() ? 1 : mustCount, begun.get());
        if (answer.get("stale").asBoolean()) {
            marked.incrementAndGet();
            lastMarkedAt = System.nanoTime();
            unmarkedSince = acknowledged.get();
        }
    }

    private static Optional<JsonNode> tryThrough(int instance, Object call) {
        try {
            HttpResponse<String> response = instances.send(instance, "/v1/score/fraud", call);
            assertThat(response.statusCode()).as(response.body()).isIn(200, 503);
            return Optional.of(response)
                    .filter(answered -> answered.statusCode() == 200)
                    .map(answered -> Server.parse(answered.body().getBytes(UTF_8)));
        } catch (IllegalStateException killed) {
            return Optional.empty();
        }
    }

    private void awaitUnmarked() throws Exception {
        unmarkedSince = acknowledged.get();
        await().atMost(Freshet.TIMEOUT)
                .until(() -> acknowledged.get() > unmarkedSince + 6 * CALLERS
                        || callers.stream().anyMatch(Future::isDone));
        for (Future<?> failed : callers.stream().filter(Future::isDone).toList()) {
            failed.get();
        }
    }

    private void finish(long card, int through) throws Exception {
        awaitUnmarked();
        calling = false;
        for (Future<?> caller : callers) {
            caller.get();
        }
        await().atMost(Freshet.TIMEOUT)
                .untilAsserted(() -> assertThat(instances
                                .post(
                                        through,
                                        "/v1/features",
                                        Map.of("service", "card", "entities", List.of(Map.of("card_id", card))))
                                .at("/rows/0/values/card_count_1d")
                                .asInt())
                        .isEqualTo(begun.get()));
    }

    /** The instance that runs a card's partition, as another sees it. */
    private static Optional<Integer> ownerOf(long card, int through) throws IOException {
        int partition = Partitions.of(Values.encode(new Object[] {card}), 3);
        for (JsonNode member : instances.status(through).get("instances")) {
            boolean owns = member.get("replicas")
                    .valueStream()
                    .anyMatch(copy -> copy.get("partition").asInt() == partition
                            && copy.get("role").asText().equals("active"));
            for (int number = 0; owns && number < 3; number++) {
                if (instances
                        .get(number)
                        .grpcAddress()
                        .equals(member.get("address").asText())) {
                    return Optional.of(number);
                }
            }
        }
        return Optional.empty();
    }
}
