package dev.freshet.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.freshet.decoding.Event;
import dev.freshet.decoding.Headers;
import dev.freshet.engine.decision.Policies;
import dev.freshet.engine.route.PromptScoring;
import dev.freshet.engine.route.RouteStage;
import dev.freshet.engine.simulator.Broker;
import dev.freshet.engine.simulator.Task;
import dev.freshet.engine.time.PolicyTime;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.planner.ScorerPlan;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whatever happens to a prompt decision, or to route, each event is decided: at once, or else by the stream. */
class PromptRouteTest {
    private final Simulation cluster = new Simulation(new Shop(), 2);
    private final Set<Long> atOnce = new HashSet<>();

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void throughFailuresAndCrashes(long seed) {
        Random random = new Random(seed);
        List<Task> routes = cluster.tasks.stream().filter(Task::isRoute).toList();
        routes.forEach(route -> {
            route.prompt = failingAtTimes(random);
            route.crash();
        });
        for (long id = 0; id < 3000; id++) {
            // A dead letter that overtook a waiting event would make admit skip that.
            cluster.send("payments", 0, "not JSON");
            cluster.send(
                    "payments",
                    (int) id % 2,
                    new ShopHistory.Fact("payments", id, cluster.now + id / 10, id % 7, "m", 10L).json());
        }
        for (int step = 0; step < 12; step++) {
            Task route = routes.get(random.nextInt(2));
            route.inputs.forEach(input -> route.process(input, random.nextInt(1500)));
            if (random.nextBoolean()) {
                route.crash();
            } else {
                cluster.commit(route);
            }
        }
        cluster.settle();

        List<JsonNode> byStream = cluster.published.get(Broker.DECISIONS);
        assertThat(cluster.scores).hasSize(3000);
        assertThat(cluster.deadLetters).hasSize(3000);
        assertThat(byStream)
                .hasSizeBetween(600, 1400)
                .allMatch(decision -> !decision.get("prompt").asBoolean());
        assertThat(byStream.stream().map(decision -> ((ObjectNode) decision.deepCopy()).<JsonNode>without("prompt")))
                .doesNotHaveDuplicates()
                .isSubsetOf(cluster.scores);
        byStream.forEach(decision -> atOnce.add(decision.get("id").asLong()));
        assertThat(atOnce).hasSize(3000);
    }

    @Test
    void aRepeatAfterACrashIsDecidedAsOfItsRecord() {
        List<PolicyTime> asked = new ArrayList<>();
        AtomicLong lastChange = new AtomicLong(cluster.now - 10);
        cluster.engine.models().decideBy(new Policies() {
            @Override
            public PolicyTime at(long now) {
                return new PolicyTime(lastChange.get(), now);
            }
        });
        Task route = cluster.tasks.stream().filter(Task::isRoute).findFirst().orElseThrow();
        PromptScoring prompt = new PromptScoring() {
            @Override
            public boolean covers(ScorerPlan scorer) {
                return true;
            }

            @Override
            public BooleanSupplier decide(
                    ScorerPlan scorer, Event event, PolicyTime time, SourcePartition partition, long offset) {
                asked.add(time);
                return () -> true;
            }
        };
        long written = cluster.now;
        byte[] json =
                new ShopHistory.Fact("payments", 1, written, 7, "m", 10L).json().getBytes(UTF_8);
        cluster.engine.startRoute(0, prompt, route).stage().accept("payments", 0, written, null, json, Headers.NONE);
        lastChange.set(written + 5);
        cluster.now += 1000;
        RouteStage restarted = cluster.engine.startRoute(0, prompt, route).stage();
        restarted.accept("payments", 0, written, null, json, Headers.NONE);
        restarted.accept("payments", 1, cluster.now, null, json, Headers.NONE);
        assertThat(asked)
                .extracting(time -> time.lastChange() == lastChange.get())
                .containsExactly(false, false, true);
    }

    /** A decision counts as written only when route has waited for it. */
    private PromptScoring failingAtTimes(Random random) {
        return new PromptScoring() {
            @Override
            public boolean covers(ScorerPlan scorer) {
                return true;
            }

            @Override
            public BooleanSupplier decide(
                    ScorerPlan scorer, Event event, PolicyTime time, SourcePartition partition, long offset) {
                return () -> {
                    boolean written = random.nextInt(3) > 0;
                    if (written) {
                        atOnce.add((Long) event.id());
                    }
                    return written;
                };
            }
        };
    }
}
