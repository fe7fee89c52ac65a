package dev.freshet.serving;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.freshet.api.Definitions;
import dev.freshet.api.Pipeline;
import dev.freshet.api.Windows;
import dev.freshet.broker.TestBroker;
import dev.freshet.error.StartupException;
import dev.freshet.kafka.topic.TopicPolicy;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Events of a user's topic are decided as they are read, with the meaning of a recorded Score call. */
@ExtendWith(TestBroker.Shared.class)
class PromptTest {
    private static final TopicPolicy PLAIN = new TopicPolicy(false, null);

    record Payment(long id, Instant at, long card) {}

    @TempDir
    Path folder;

    /** The stream's scores wait an hour, so any decision that comes in a test has not waited for them. */
    private static void define(Definitions define) {
        define(define, Duration.ofHours(1));
    }

    private static void define(Definitions define, Duration grace) {
        var events = define.source("events", Payment.class)
                .at(Payment::at)
                .id(Payment::id)
                .grace(grace);
        var count = events.by(define.entity("card", Long.class), Payment::card)
                .count("count", Windows.last(Windows.days(1)));
        define.scorer("burst", define.service("burst", events, count))
                .rule("fourth", count.moreThan(3), "DECLINE")
                .otherwise("APPROVE")
                .from(0.9, "DECLINE");
        var clicks = define.source("clicks", Payment.class).at(Payment::at);
        define.scorer(
                "unnamed",
                define.service("unnamed", clicks, clicks.field(Payment::card).named("clicked")));
        var rows = define.source("rows", Payment.class).debezium().id(Payment::id);
        define.scorer(
                "changing",
                define.service(
                        "changing",
                        rows,
                        rows.by(define.entity("row", Long.class), Payment::id)
                                .latest()
                                .get(Payment::card)
                                .named("changed")));
        var refunds = define.source("refunds", Payment.class).at(Payment::at).id(Payment::id);
        define.scorer(
                "untopical",
                define.service(
                        "untopical", refunds, refunds.field(Payment::card).named("refunded")));
    }

    @Test
    void eachCountsThoseBeforeItAndTheRecordedCalls() throws Exception {
        try (Deployed deployed = new Deployed(folder)) {
            deployed.produce(0, payment(0, 7));
            deployed.prompt = List.of("burst");
            Instance instance = deployed.start(PromptTest::define, "1", Map.of(), PLAIN);
            for (int id = 1; id <= 3; id++) {
                deployed.produce(1, payment(id, 7));
            }
            assertThat(awaitDecisions(deployed, 3))
                    .as("the topic's backlog counts, and is not decided")
                    .containsExactly("1: 2 APPROVE true", "2: 3 APPROVE true", "3: 4 DECLINE true");

            assertThat(Deployed.post(instance, "/v1/score/burst", "{\"record\": true, \"event\":" + payment(4, 7) + "}")
                            .json()
                            .at("/features/count_1d")
                            .asInt())
                    .isEqualTo(5);
            // Another card under a known id and time is a conflict, and must not count for that card.
            deployed.produce(1, payment(4, 8));
            deployed.produce(1, payment(5, 8));
            deployed.produce(1, payment(5, 7));
            deployed.produce(1, payment(6, 7));
            assertThat(awaitDecisions(deployed, 6)).endsWith("4: 5 DECLINE ", "5: 1 APPROVE true", "6: 6 DECLINE true");
            await().atMost(Deployed.TIMEOUT)
                    .until(() -> deployed.records("-dead-letters").toString().contains("CONFLICT"));
            assertThat(deployed.records("-scores-burst")).isEmpty();
            await().atMost(Deployed.TIMEOUT)
                    .untilAsserted(() -> assertThat(instance.monitor().scrape())
                            .contains(
                                    "freshet_prompt_decisions_total{outcome=\"at_once\"} 5",
                                    "freshet_prompt_decisions_total{outcome=\"left_to_stream\"} 2"));
        }
    }

    @Test
    void whatCameDuringARestartCountsWhatWasInFlightAtTheStop() throws Exception {
        Pipeline pipeline = define -> define(define, Duration.ofSeconds(1));
        try (Deployed deployed = new Deployed(folder)) {
            deployed.prompt = List.of("burst");
            Instance first = deployed.start(pipeline, "1", Map.of(), PLAIN);
            for (int id = 1; id <= 40; id++) {
                deployed.produce(0, payment(id, 7));
                if (id == 30) {
                    first.close();
                }
            }
            deployed.start(pipeline, "1", Map.of(), PLAIN);

            awaitDecisions(deployed, 40);
            assertThat(deployed.records("-decisions-burst")).hasSize(40).allSatisfy(decision -> {
                assertThat(decision.at("/features/count_1d")).as("%s", decision).isEqualTo(decision.get("id"));
                assertThat(decision.path("stale").asBoolean())
                        .as("%s", decision)
                        .isFalse();
            });
        }
    }

    @ParameterizedTest
    @CsvSource({
        "brust, burst",
        "unnamed, the source 'clicks' has none",
        "changing, all the changes of a row",
        "untopical, add --topic refunds=TOPIC"
    })
    void aScorerThatCannotDecideSoIsRefused(String scorer, String cause) {
        try (Deployed deployed = new Deployed(folder)) {
            deployed.prompt = List.of(scorer);
            assertThatThrownBy(() -> deployed.start(PromptTest::define, "1", Map.of(), PLAIN))
                    .isInstanceOf(StartupException.class)
                    .hasMessageContainingAll("--prompt " + scorer, cause);
        }
    }

    private static List<String> awaitDecisions(Deployed deployed, int count) {
        return await()
                .atMost(Deployed.TIMEOUT)
                .until(() -> deployed.records("-decisions-burst"), found -> found.size() >= count)
                .stream()
                .map(decision -> decision.get("id") + ": " + decision.at("/features/count_1d") + " "
                        + decision.get("decision").asText() + " "
                        + decision.path("prompt").asText())
                .sorted()
                .toList();
    }

    private static String payment(int id, int card) {
        return "{\"id\": %d, \"at\": \"%s\", \"card\": %d}".formatted(id, RunningInstance.T.plusSeconds(id), card);
    }
}
