package dev.freshet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Policies and lists on three instances under load, and through the death of all. */
@Tag("long")
class PolicyFleetTest {
    private static final int CHANGES = 6;

    @TempDir
    Path folder;

    private final Instant start = Instant.now();
    private final AtomicLong ids = new AtomicLong();

    private Map<String, Object> call(boolean record) {
        long id = ids.incrementAndGet();
        return Map.of(
                "record",
                record,
                "event",
                Map.of(
                        "id",
                        "p" + id,
                        "at",
                        start.plusMillis(id).toString(),
                        "card_id",
                        id % 50,
                        "terminal_id",
                        1,
                        "amount",
                        20));
    }

    /** Each version has a rule that names it. */
    private static String policy(int version) {
        return """
                {"otherwise": "APPROVE", "rules": [{"name": "version %s", "when": "true", "decision": "APPROVE"},
                  {"name": "blocked", "when": "listed('cards', card_id)", "decision": "DECLINE", "overrule": true}]}""".formatted(version);
    }

    @Test
    void aChangeReachesAllWithNoFailedCallAndOutlivesThem() throws Exception {
        ExecutorService callers = Executors.newFixedThreadPool(3);
        try (Freshet broker = Freshet.start(folder, "broker --port 0").ready();
                Instances fleet =
                        new Instances(folder, broker.brokers(), 3, "--pipeline fraud --partitions 3 --name cards")) {
            fleet.awaitSettled(0, 3, 1);
            Map<String, JsonNode> told = new ConcurrentHashMap<>();
            AtomicBoolean stop = new AtomicBoolean();
            AtomicIntegerArray seen = new AtomicIntegerArray(3);
            List<Future<?>> load = IntStream.range(0, 3)
                    .<Future<?>>mapToObj(number -> callers.submit(() -> {
                        while (!stop.get()) {
                            JsonNode score = fleet.post(number, "/v1/score/fraud", call(true));
                            told.put(score.get("id").asText(), score);
                            assertThat(score.get("policy").asInt())
                                    .isGreaterThanOrEqualTo(seen.getAndSet(
                                            number, score.get("policy").asInt()));
                        }
                    }))
                    .toList();
            for (int version = 2; version <= CHANGES; version++) {
                int wanted = version;
                int before = told.size();
                Http http = new Http(fleet.get(version % 3).url());
                Http.jsonOf(http.send("PUT", "/v1/lists/cards/" + version, ""));
                Http.jsonOf(http.send("PUT", "/v1/policies/fraud", policy(version)));
                assertThat(fleet.post(version % 3, "/v1/score/fraud", call(false))
                                .get("policy")
                                .asInt())
                        .isEqualTo(version);
                await().atMost(Freshet.TIMEOUT)
                        .failFast(() -> load.stream().anyMatch(Future::isDone))
                        .until(() -> told.size() > before + 100
                                && IntStream.range(0, 3).allMatch(number -> seen.get(number) == wanted));
            }
            stop.set(true);
            for (Future<?> caller : load) {
                caller.get();
            }

            // The stream has yet to score the last second's events.
            IntStream.range(0, 3).forEach(number -> fleet.get(number).kill());
            for (int number = 0; number < 3; number++) {
                fleet.start(number);
            }
            for (int number = 0; number < 3; number++) {
                fleet.get(number).ready();
                Http http = new Http(fleet.get(number).url());
                assertThat(Http.jsonOf(http.get("/v1/policies/fraud"))
                                .get("version")
                                .asInt())
                        .isEqualTo(CHANGES);
                assertThat(Http.jsonOf(http.get("/v1/lists/cards")).get("size").asInt())
                        .isEqualTo(CHANGES - 1);
            }
            Http.jsonOf(new Http(fleet.get(0).url()).send("PUT", "/v1/policies/fraud", policy(CHANGES + 1)));
            List<JsonNode> scores = await().atMost(Freshet.TIMEOUT)
                    .until(
                            () -> fleet.send(1, "/v1/scores/fraud", null)
                                    .body()
                                    .lines()
                                    .map(line -> Server.parse(line.getBytes(UTF_8)))
                                    .toList(),
                            all -> all.size() >= told.size());
            assertThat(scores)
                    .hasSize(told.size())
                    .anyMatch(score -> score.path("rules").size() == 2)
                    .allSatisfy(score -> {
                        JsonNode answer = told.get(score.get("id").asText());
                        assertThat(score.get("policy")).isEqualTo(answer.get("policy"));
                        assertThat(score.path("rules")).isEqualTo(answer.path("rules"));
                        assertThat(score.at("/rules/0").asText("version 1"))
                                .isEqualTo("version " + score.get("policy"));
                    });
        } finally {
            callers.shutdownNow();
        }
    }
}
