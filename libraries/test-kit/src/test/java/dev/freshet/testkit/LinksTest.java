package dev.freshet.testkit;

import static dev.freshet.api.Windows.days;
import static dev.freshet.api.Windows.last;
import static dev.freshet.api.Windows.minutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.api.DefinitionException;
import dev.freshet.api.Definitions;
import dev.freshet.api.Keyed;
import dev.freshet.api.KeyedLinks;
import dev.freshet.api.NumberFeature;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** The chargebacks of the cards that a device has seen, in a read, a call and the stream. */
class LinksTest {
    private static final Instant NOON = Instant.parse("2024-05-01T12:00:00Z");

    record Payment(
            long id, Instant at, String card, @Nullable String device) {}

    record Chargeback(Instant at, String card, long amount) {}

    private Keyed<Payment> perDevice;
    private KeyedLinks cards;
    private NumberFeature disputed;

    private void define(Definitions define) {
        var card = define.entity("card", String.class);
        var payments = define.source("payments", Payment.class)
                .at(Payment::at)
                .id(Payment::id)
                .completeSince(Instant.EPOCH);
        disputed = define.source("chargebacks", Chargeback.class)
                .at(Chargeback::at)
                .completeSince(Instant.EPOCH)
                .by(card, Chargeback::card)
                .sum("disputed", Chargeback::amount, last(days(30)));
        perDevice = payments.by(define.entity("device", String.class), Payment::device);
        cards = perDevice.linkedTo(card, Payment::card, last(days(1))).atMost(2);
        var around = cards.sum("around", disputed);
        define.service("device", around, cards.mean("usual", disputed), cards.min("least", disputed));
        define.scorer("check", define.service("payment", payments, around))
                .acceptsMissing()
                .rule("ring", around.atLeast(100), "DECLINE")
                .otherwise("APPROVE")
                .from(0.5, "DECLINE");
    }

    @Test
    void allPathsAgreeAndSayWhenTheCapCuts() {
        try (var kit = TestPipeline.of(this::define).startAt(NOON)) {
            kit.send(
                    "chargebacks",
                    new Chargeback(ago(50), "a", 1),
                    new Chargeback(ago(50), "b", 10),
                    new Chargeback(ago(50), "c", 100),
                    new Chargeback(ago(5), "b", 20));
            kit.send(
                    "payments",
                    new Payment(1, ago(30), "a", "d"),
                    new Payment(2, ago(20), "b", "d"),
                    new Payment(3, ago(10), "a", "d"),
                    new Payment(4, ago(9), "c", null));
            kit.advance(minutes(1));

            FeatureRead read = kit.read("device", Map.of("device", "d"));
            assertThat(read.values()).isEqualTo(Map.of("around_1d", 31L, "usual_1d", 15.5, "least_1d", 1L));
            assertThat(read.statuses()).isEmpty();
            assertThat(kit.read("device", Map.of("device", "d"), ago(25)).get("around_1d"))
                    .isEqualTo(1L);
            FeatureRead unknown = kit.read("device", Map.of("device", "new"));
            assertThat(unknown.get("around_1d")).isEqualTo(0L);
            assertThat(unknown.statuses()).isEqualTo(Map.of("usual_1d", "MISSING", "least_1d", "MISSING"));

            Payment third = new Payment(5, kit.now(), "c", "d");
            String cut = "{\"around_1d\":101} {\"around_1d\":\"TRUNCATED\"}";
            assertThat(summaryOf(kit.score("check", third))).isEqualTo(cut);
            kit.send("payments", third);
            kit.advance(minutes(1));
            assertThat(kit.scores("check"))
                    .map(LinksTest::summaryOf)
                    .containsExactlyInAnyOrder(
                            "{\"around_1d\":1} {}",
                            "{\"around_1d\":11} {}",
                            "{\"around_1d\":11} {}",
                            "{\"around_1d\":null} {\"around_1d\":\"MISSING\"}",
                            cut);
            assertThat(kit.read("device", Map.of("device", "d")).statuses()).containsEntry("around_1d", "TRUNCATED");
        }
    }

    @Test
    void mistakesAreNamed() {
        Map.<String, Runnable>of(
                        "capped at 1 to 500 keys, not 501", () -> cards.atMost(501),
                        "no field, link or default", () -> cards.sum("n", cards.sum("inner", disputed)),
                        "is not kept by 'card'", () -> cards.sum("n", perDevice.count("uses", last(days(1)))),
                        "cannot be a key, a filter or",
                                () -> perDevice.where(cards.sum("n", disputed).atLeast(1)))
                .forEach((words, mistake) -> assertThatThrownBy(() -> TestPipeline.of(define -> {
                                    define(define);
                                    mistake.run();
                                })
                                .startAt(NOON))
                        .isInstanceOf(DefinitionException.class)
                        .hasMessageContaining(words));
    }

    private static String summaryOf(JsonNode score) {
        return score.get("features") + " " + score.get("statuses");
    }

    private static Instant ago(int count) {
        return NOON.minus(minutes(count));
    }
}
