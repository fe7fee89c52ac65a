package dev.freshet.testkit;

import static dev.freshet.api.Windows.days;
import static dev.freshet.api.Windows.last;
import static dev.freshet.api.Windows.lastEvents;
import static dev.freshet.api.Windows.lifetime;
import static dev.freshet.api.Windows.minutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.api.DefinitionException;
import dev.freshet.api.Entity;
import dev.freshet.api.Keyed;
import dev.freshet.api.Pipeline;
import dev.freshet.api.Source;
import dev.freshet.api.Windows;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Windows by count, sequences and unions, with the snippets of docs/features.md. The values are worked out by hand. */
class OrderOfEventsTest {
    private static final Instant NOON = Instant.parse("2024-05-01T12:00:00Z");
    private static final Map<String, Long> CARD = Map.of("card", 1L);

    record Payment(String id, Instant at, long card, String merchant, double amount) {}

    record Login(String id, Instant at, long card, String outcome) {}

    record Activity(long card, String kind) {}

    private Entity<Long> card;
    private Source<Payment> payments;
    private Keyed<Payment> perCard;
    private TestPipeline kit;

    @AfterEach
    void close() {
        if (kit != null) {
            kit.close();
        }
    }

    @Test
    void consecutiveEventsAndSequences() {
        start(define -> {
            var amounts = perCard.of(Payment::amount);
            var small = payments.field(Payment::amount).lessThan(5);
            var large = payments.field(Payment::amount).atLeast(500);

            define.service(
                    "card",
                    amounts.mean("recent", lastEvents(2)),
                    amounts.lag("previous", 1),
                    amounts.differences().largestJump("jump", lastEvents(10)),
                    perCard.gaps().standardDeviation("rhythm", last(days(1)).atMost(4)),
                    perCard.sequence(minutes(10), small, small, small, large).count("probed", last(days(1))));
        });
        pay(-60, "a", 1);
        pay(-9, "a", 2);
        pay(-6, "a", 3);
        pay(-3, "a", 4);
        pay(0, "a", 600);
        assertThat(kit.read("card", CARD).values())
                .isEqualTo(Map.of(
                        "recent_2", 302.0, "previous", 4.0, "jump_10", 596.0, "rhythm_1d", 0.0, "probed_1d", 1L));

        // It comes late, and follows only two small ones within ten minutes.
        pay(-4, "a", 900);
        assertThat(kit.read("card", CARD).values()).containsAllEntriesOf(Map.of("jump_10", 897.0, "probed_1d", 1L));
        assertThat(kit.read("card", CARD, NOON.minus(minutes(4))).values())
                .containsAllEntriesOf(Map.of("recent_2", 451.5, "previous", 3.0, "probed_1d", 0L));
    }

    @Test
    void sumsByCategoryAndEnds() {
        start(define -> {
            var amounts = perCard.of(Payment::amount);
            var spent = amounts.sumBy("spent", payments.field(Payment::merchant), lifetime());
            define.publish(
                    "card",
                    define.service(
                            "card",
                            payments,
                            spent,
                            spent.numberOf("b").named("at_b"),
                            spent.numberOf("c").named("at_c"),
                            amounts.largest("largest", 2, lifetime()),
                            amounts.first("first", 2, lifetime()),
                            perCard.of(Payment::merchant).entropy("variety", lifetime())));
        });
        pay(-4, "b", -5);
        pay(-3, "a", 7);
        pay(-2, "b", 1.5);
        pay(-1, "a", 7);
        kit.advance(minutes(1));
        assertThat(kit.published("card").get(3).get("features"))
                .hasToString(
                        "{\"spent\":{\"a\":14.0,\"b\":-3.5},\"at_b\":-3.5,\"at_c\":null,\"largest\":[7.0,7.0],\"first\":[-5.0,7.0],\"variety\":1.0}");
    }

    @Test
    void aUnionOrdersTiesByItsMembers() {
        start(define -> {
            var logins = define.source("logins", Login.class).at(Login::at).id(Login::id);
            var activity = define.union(
                    "activity",
                    logins.map("logged", 1, Activity.class, login -> new Activity(login.card(), login.outcome())),
                    payments.map("paid", 1, Activity.class, payment -> new Activity(payment.card(), "payment")));
            var kind = activity.field(Activity::kind);
            var ofCard = activity.by(card, Activity::card);

            var busy = ofCard.where(kind.isOneOf("failed", "payment")).count("busy", last(minutes(10)));
            var sinceChange = ofCard.where(kind.is("payment"))
                    .count("since_change", last(days(30)).since(kind.is("new password")));
            var before = ofCard.of(kind).lag("before", 1);
            define.scorer("check", define.service("payment", payments, busy, sinceChange))
                    .rule("busy", busy.atLeast(4), "DECLINE")
                    .otherwise("APPROVE")
                    .from(0.5, "DECLINE");
            define.publish("login", define.service("login", logins, busy, before));
            define.publish("all", define.service("all", activity, before, perCard.count("paid", lifetime())));
        });
        pay(-20, "a", 1);
        pay(-5, "a", 1);
        kit.send(
                "logins",
                new Login("z", NOON.minus(minutes(5)), 1, "new password"),
                new Login("y", NOON.minus(minutes(1)), 1, "failed"));
        pay(-1, "a", 1);
        pay(-1, "a", 1);
        kit.advance(minutes(1));

        assertThat(kit.scores("check"))
                .map(score -> score.get("features").toString())
                .containsExactly(
                        "{\"busy_10m\":1,\"since_change_30d\":1}",
                        "{\"busy_10m\":1,\"since_change_30d\":1}",
                        "{\"busy_10m\":3,\"since_change_30d\":2}");
        assertThat(kit.published("login"))
                .map(login -> login.get("features").toString())
                .containsExactly("{\"busy_10m\":0,\"before\":\"payment\"}", "{\"busy_10m\":2,\"before\":\"payment\"}");
        assertThat(kit.published("all"))
                .map(event -> event.get("id").asText() + " "
                        + event.at("/features/before").asText() + " " + event.at("/features/paid"))
                .containsExactlyInAnyOrder(
                        "paid:-20a null 1",
                        "logged:z payment 2",
                        "paid:-5a new password 2",
                        "logged:y payment 3",
                        "paid:-1a failed 3");

        JsonNode called = kit.score("check", new Payment("new", NOON, 1, "a", 1));
        assertThat(called.get("features")).hasToString("{\"busy_10m\":4,\"since_change_30d\":3}");
        assertThat(called.get("decision").asText()).isEqualTo("DECLINE");
    }

    @Test
    void mistakesAreNamed() {
        Map.<String, Pipeline>of(
                        "from 1 to 1000000 events, not 0",
                        define -> perCard.count("n", lastEvents(0)),
                        "keeps no single events",
                        define -> perCard.count(
                                "n", last(days(1)).withResolution(minutes(1)).atMost(5)),
                        "needs 2 events, but its window holds 1",
                        define -> perCard.gaps().mean("n", lastEvents(1).atMost(9)),
                        "categories are of type string, so numberOf cannot take one of type int64",
                        define -> perCard.of(Payment::amount)
                                .sumBy("n", payments.field(Payment::merchant), lifetime())
                                .numberOf(5),
                        "categories are of type int64, so numberOf cannot take one of type string",
                        define -> perCard.of(Payment::amount)
                                .meanBy(
                                        "n",
                                        payments.field(Payment::card),
                                        lifetime()
                                                .since(payments.field(Payment::amount)
                                                        .atLeast(1)))
                                .numberOf(payments.field(Payment::merchant)),
                        "a lag is from 1 to 1000",
                        define -> perCard.of(Payment::amount).lag("n", 0),
                        "from 2 to 16 steps, not 1",
                        define -> perCard.sequence(
                                days(1), payments.field(Payment::amount).atLeast(1)),
                        "cannot have since",
                        define -> perCard.count(
                                "n",
                                Windows.session(days(1))
                                        .since(payments.field(Payment::amount).atLeast(1))),
                        "from 2 to 16 members, not 1",
                        define -> define.union("all", payments),
                        "have the events of 'payments'",
                        define -> define.union("all", payments, payments.filter("some", 1, any -> true)))
                .forEach((words, pipeline) -> assertThatThrownBy(() -> start(pipeline))
                        .isInstanceOf(DefinitionException.class)
                        .hasMessageContaining(words));
    }

    private void start(Pipeline more) {
        kit = TestPipeline.of(define -> {
                    card = define.entity("card", Long.class);
                    payments = define.source("payments", Payment.class)
                            .at(Payment::at)
                            .id(Payment::id);
                    perCard = payments.by(card, Payment::card);
                    more.define(define);
                })
                .startAt(NOON);
    }

    private void pay(int minute, String at, double amount) {
        kit.send("payments", new Payment(minute + at, NOON.plus(minutes(minute)), 1, at, amount));
    }
}
