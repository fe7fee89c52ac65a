package dev.freshet.serving;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.api.Pipeline;
import dev.freshet.api.Windows;
import dev.freshet.broker.TestBroker;
import dev.freshet.kafka.topic.TopicPolicy;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Reads while partitions pass between running instances. */
@ExtendWith(TestBroker.Shared.class)
@Tag("long")
class JoiningTest {
    private static final int LANES = 32;
    private static final TopicPolicy PLAIN = new TopicPolicy(false, null);

    record Tick(long id, Instant at, long lane) {}

    private static final Pipeline TICKS = define -> define.service(
            "lane",
            define.source("events", Tick.class)
                    .at(Tick::at)
                    .id(Tick::id)
                    .by(define.entity("lane", Long.class), Tick::lane)
                    .count("count", Windows.last(Windows.days(1)))
                    .named("ticks"));

    private final AtomicBoolean done = new AtomicBoolean();

    @Test
    void noReadLacksAValueWhileInstancesJoin(@TempDir Path folder) throws Exception {
        ExecutorService callers = Executors.newCachedThreadPool();
        try (Deployed deployed = new Deployed(folder)) {
            deployed.partitions = 6;
            deployed.standbys = 0;
            Instance first = deployed.start(TICKS, "1", Map.of(), PLAIN);
            String token = first.calls()
                    .append(
                            "events",
                            IntStream.range(0, LANES)
                                    .mapToObj(lane -> "{\"id\":%s,\"at\":\"%s\",\"lane\":%s}"
                                            .formatted(lane, Instant.now().minusSeconds(1), lane)
                                            .getBytes(UTF_8))
                                    .toList())
                    .token();
            first.calls().awaitScored(token, Deployed.TIMEOUT);

            List<Instance> instances = new ArrayList<>(List.of(first));
            List<Future<Set<String>>> seen = new ArrayList<>();
            try {
                while (instances.size() < 3) {
                    Instance newest = instances.get(instances.size() - 1);
                    seen.add(callers.submit(() -> valuesSeenAt(newest)));
                    instances.add(deployed.start(TICKS, "1", Map.of(), PLAIN));
                    await().atMost(Deployed.TIMEOUT)
                            .until(() -> instances.stream()
                                    .allMatch(instance -> IntStream.range(0, 6)
                                            .anyMatch(instance.calls().cluster().replicas()::runs)));
                }
            } finally {
                done.set(true);
                callers.shutdown();
            }
            for (Future<Set<String>> values : seen) {
                assertThat(values.get()).containsExactly("{\"ticks\":1}");
            }
        }
    }

    private Set<String> valuesSeenAt(Instance instance) throws Exception {
        String read = IntStream.range(0, LANES)
                .mapToObj(lane -> "{\"lane\":" + lane + "}")
                .collect(Collectors.joining(",", "{\"service\":\"lane\",\"entities\":[", "]}"));
        Set<String> seen = new HashSet<>();
        while (!done.get()) {
            Deployed.post(instance, "/v1/features", read)
                    .json()
                    .required("rows")
                    .forEach(row -> seen.add(row.get("values").toString()));
        }
        return seen;
    }
}
