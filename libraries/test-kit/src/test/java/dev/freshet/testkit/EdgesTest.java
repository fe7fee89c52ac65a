package dev.freshet.testkit;

import static dev.freshet.api.Windows.days;
import static dev.freshet.api.Windows.last;
import static dev.freshet.api.Windows.lifetime;
import static dev.freshet.api.Windows.minutes;
import static dev.freshet.api.Windows.seconds;
import static dev.freshet.api.Windows.session;
import static dev.freshet.api.Windows.tumbling;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.api.Aggregator;
import dev.freshet.api.Column;
import dev.freshet.api.Definitions;
import dev.freshet.api.Keyed;
import dev.freshet.api.Pipeline;
import dev.freshet.api.Source;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

/** Late events, users' code that fails, and the sources of time. */
class EdgesTest {
    private static final Instant NOON = Instant.parse("2024-05-01T12:00:00Z");
    private static final Map<String, Long> KEY = Map.of("key", 1L);

    record Tick(long id, Instant at, long key, long value) {}

    record Count(long events) {}

    record Account(long id, long branch, double balance) {}

    static final class Fussy implements Aggregator<Long, Count, Long> {
        @Override
        public Count lift(Long value, Instant time) {
            return new Count(Long.signum(10 / value));
        }

        @Override
        public Count merge(Count one, Count other) {
            return new Count(one.events() + other.events());
        }

        @Override
        public Long finish(Count count) {
            return count.events();
        }
    }

    record Above(long limit) implements Aggregator<Long, Count, Long> {
        @Override
        public Count lift(Long value, Instant time) {
            return new Count(value > limit ? 1 : 0);
        }

        @Override
        public Count merge(Count one, Count other) {
            return new Count(one.events() + other.events());
        }

        @Override
        public Long finish(Count count) {
            return count.events();
        }
    }

    @Test
    void aLateEventBringsANewestUpdateAndIsCountedAsMissedByTheFinal() {
        try (var kit = start((define, ticks, perKey) -> {
            define.publishUpdates("updates", perKey.count("ever", lifetime()));
            define.publishFinals("finals", perKey.count("n", tumbling(minutes(1))));
        })) {
            kit.send("ticks", new Tick(1, NOON, 1, 1));
            kit.advance(seconds(70));
            kit.send("ticks", new Tick(2, kit.now(), 1, 1));
            kit.advance(seconds(5));
            kit.send("ticks", new Tick(3, NOON.plusSeconds(1), 1, 1));
            kit.advance(minutes(5));

            assertThat(kit.published("updates"))
                    .extracting(update -> update.at("/features/ever") + " " + update.get("late"))
                    .containsExactly("1 false", "2 false", "3 true");
            assertThat(kit.published("finals"))
                    .extracting(window -> window.at("/features/n_1m").asInt())
                    .containsExactly(1, 1);
            assertThat(kit.missed("finals")).isEqualTo(1);
        }
    }

    @Test
    void oldEventsThatAreLoadedInPartsAllGetFinalResults() {
        try (var kit = start(
                (define, ticks, perKey) -> define.publishFinals("finals", perKey.count("n", tumbling(days(1)))))) {
            for (int day = 0; day < 3; day++) {
                kit.send("ticks", new Tick(day, NOON.minus(days(900 - day)), 1, 1));
                kit.advance(minutes(1));
                assertThat(kit.published("finals")).hasSize(day + 1);
            }
        }
    }

    @Test
    void aLifetimeCountsAnAncientEventOnceAfterPruning() {
        try (var kit = start((define, ticks, perKey) -> define.service(
                "s",
                perKey.sum("total", Tick::value, lifetime()),
                perKey.of(Tick::value).first("first", lifetime())))) {
            for (int round = 0; round < 4; round++) {
                kit.send("ticks", new Tick(round, kit.now(), 1, 1), new Tick(-1, NOON.minus(days(400)), 1, 100));
                kit.advance(days(30));
            }

            assertThat(kit.read("s", KEY).values()).isEqualTo(Map.of("total", 104L, "first", 100L));
        }
    }

    @Test
    void usersCodeThatThrowsIsReportedAndStopsNothing() {
        try (var kit = start((define, ticks, perKey) -> {
            var tenth = define.function(
                            "tenth",
                            1,
                            Long.class,
                            given -> 10 / (given.get(0, Long.class) - 1),
                            ticks.field(Tick::value))
                    .asNumber();
            var kept = ticks.filter("kept", 1, tick -> 10 / (tick.value() - 2) > 0);
            define.publish(
                    "p",
                    define.service(
                            "p",
                            ticks,
                            perKey.of(tenth).sum("sum", lifetime()),
                            perKey.of(Tick::value).aggregate("fussy", new Fussy(), last(seconds(1)))));
            define.service(
                    "all",
                    kept.by(define.entity("other", Long.class), Tick::key).count("kept", lifetime()));
        })) {
            for (long value = 0; value < 4; value++) {
                kit.send("ticks", new Tick(value, kit.now(), 1, value));
                kit.advance(seconds(2));
            }

            assertThat(kit.published("p"))
                    .extracting(event -> event.get("id") + " " + event.get("features"))
                    .containsExactly("2 {\"sum\":0,\"fussy_1s\":1}", "3 {\"sum\":5,\"fussy_1s\":1}");
            assertThat(kit.deadLetters())
                    .extracting(letter -> letter.get("detail").asText())
                    .satisfiesExactly(
                            detail -> assertThat(detail).contains("Fussy@1 threw java.lang.ArithmeticException"),
                            detail -> assertThat(detail).contains("the function tenth@1 threw ArithmeticException"),
                            detail -> assertThat(detail).contains("it counts, but not in 'kept'"));
            assertThat(kit.read("all", Map.of("other", 1)).get("kept")).isEqualTo(1L);
        }
    }

    @Test
    void timeComesFromTheRecordOrFromTheClock() {
        Pipeline pipeline = define -> {
            var key = define.entity("key", Long.class);
            var stamped = define.source("stamped", Count.class).atRecordTime();
            var read = define.source("read", Count.class).atProcessingTime();
            define.service(
                    "s",
                    stamped.by(key, Count::events).secondsSinceLast("stamped", lifetime()),
                    read.by(key, Count::events).secondsSinceLast("read", lifetime()));
        };
        try (var kit = TestPipeline.of(pipeline)
                .withTopic("stamped", "t")
                .withTopic("read", "t")
                .startAt(NOON)) {
            kit.produce(new ProducerRecord<>(
                    "t", null, NOON.minusSeconds(50).toEpochMilli(), null, "{\"events\":1}".getBytes(UTF_8)));
            kit.advance(seconds(3));

            assertThat(kit.read("s", KEY).values()).isEqualTo(Map.of("stamped", 53.0, "read", 3.0));
        }
    }

    @Test
    void aSourceSetsItsOwnStartAndFutureLimit() {
        try (var kit = start((define, ticks, perKey) -> {
            ticks.completeSince(NOON.minus(days(2))).futureLimit(minutes(5));
            define.service("s", perKey.count("n", last(days(1), days(3))));
        })) {
            kit.send("ticks", new Tick(1, NOON, 1, 1), new Tick(2, NOON.plus(minutes(5)), 1, 1));

            assertThat(kit.read("s", KEY).statuses()).isEqualTo(Map.of("n_3d", "WARMING"));
            assertThatThrownBy(() -> kit.send("ticks", new Tick(3, NOON.plusSeconds(301), 1, 1)))
                    .hasMessageContaining("more than 5m in the future");
        }
    }

    @Test
    void aValuePastItsTimeToLiveIsExpiredAndATombstoneNeedsADeletableSource() {
        Pipeline pipeline = define -> define.service(
                "s",
                define.source("ticks", Tick.class)
                        .at(Tick::at)
                        .by(define.entity("key", Long.class), Tick::key)
                        .latest()
                        .expiringAfter(seconds(1))
                        .get(Tick::value));
        try (var kit = TestPipeline.of(pipeline).withTopic("ticks", "t").startAt(NOON)) {
            kit.send("ticks", new Tick(1, NOON, 1, 5));
            kit.produce("t", "1", null);
            kit.advance(Duration.ofMillis(999));
            assertThat(kit.read("s", KEY).get("value")).isEqualTo(5L);

            kit.advance(minutes(17));
            assertThat(kit.read("s", KEY))
                    .isEqualTo(new FeatureRead(Collections.singletonMap("value", null), Map.of("value", "EXPIRED")));
            assertThat(kit.deadLetters()).singleElement().asString().contains("deletable()");
        }
    }

    @Test
    void aFilteredEventIsLeftOutOfItsParentsAndItsSiblingsWindows() {
        try (var kit = start((define, ticks, perKey) -> {
            var key = define.entity("same", Long.class);
            var odd = ticks.filter("odd", 1, tick -> tick.value() % 2 == 1);
            var all = ticks.filter("all", 1, tick -> true);
            define.publish(
                    "p",
                    define.service(
                            "p",
                            odd.joining(key, Tick::key),
                            perKey.count("parent", lifetime().withoutScoredEvent()),
                            all.by(key, Tick::key).count("sibling", lifetime().withoutScoredEvent())));
        })) {
            kit.send("ticks", new Tick(1, NOON, 1, 1), new Tick(2, NOON, 1, 2), new Tick(3, NOON, 1, 3));
            kit.advance(seconds(2));

            assertThat(kit.published("p"))
                    .extracting(event -> event.get("features").toString())
                    .containsExactly("{\"parent\":0,\"sibling\":0}", "{\"parent\":2,\"sibling\":2}");
        }
    }

    @Test
    void aListAndCountsAgreeOnANumberThatIsGivenAsText() {
        try (var kit = start((define, ticks, perKey) -> {
            var recent = perKey.of(Tick::value).last("recent", 3, lifetime());
            define.service(
                    "s",
                    recent.contains("5").named("five"),
                    recent.contains("6").named("six"),
                    perKey.of(Tick::value)
                            .countsByValue("counts", lifetime())
                            .countOf("5")
                            .named("fives"));
        })) {
            kit.send("ticks", new Tick(1, NOON, 1, 5));
            kit.advance(seconds(2));

            assertThat(kit.read("s", KEY).values()).isEqualTo(Map.of("five", true, "six", false, "fives", 1L));
        }
    }

    @Test
    void definitionsThatLookAlikeKeepTheirOwnValues() {
        try (var kit = start((define, ticks, perKey) -> {
            var value = ticks.field(Tick::value);
            var tenth = define.function("tenth", 1, Long.class, given -> 10 / given.get(0, Long.class), value)
                    .asNumber();
            var table = perKey.latest();
            define.service(
                    "s",
                    perKey.of(Tick::value).aggregate("over1", new Above(1), lifetime()),
                    perKey.of(Tick::value).aggregate("over9", new Above(9), lifetime()),
                    perKey.of(value.times(value)).sum("squares", lifetime()),
                    perKey.of(value.dividedBy(1))
                            .countsByValue("counts", lifetime())
                            .countOf(5)
                            .named("fives"),
                    perKey.where(value.moreThan(0)).where(tenth.moreThan(1)).count("guarded", lifetime()),
                    perKey.of(table.get(Tick::id)).sum("plain", lifetime()),
                    perKey.of(table.replicated().get(Tick::id)).sum("copied", lifetime()));
        })) {
            kit.send("ticks", new Tick(1, NOON, 1, 0), new Tick(2, NOON, 1, 5), new Tick(3, NOON, 1, 4_000_000_000L));
            kit.advance(seconds(2));

            assertThat(kit.read("s", KEY).values())
                    .isEqualTo(Map.of(
                            "over1",
                            2L,
                            "over9",
                            1L,
                            "squares",
                            new BigDecimal("16000000000000000025"),
                            "fives",
                            1L,
                            "guarded",
                            1L,
                            "plain",
                            6L,
                            "copied",
                            6L));
        }
    }

    @Test
    void pairsOfEventsThatComeBehindTheClockAreWaitedFor() {
        record Pair(Tick left, Tick right) {}
        try (var kit = start((define, ticks, perKey) -> {
            var pairs = define.join(
                            "pairs",
                            Pair.class,
                            perKey.where(perKey.count("ever", lifetime()).atLeast(1)),
                            perKey)
                    .within(seconds(100))
                    .inner();
            var key = define.entity("same", Long.class);
            var count = pairs.by(key, Column.of(Pair::left).then(Tick::key)).count("pairs", lifetime());
            // This looks up what is made from a lookup of its own source.
            perKey.where(count.forKey(key, ticks.field(Tick::key)).atLeast(1)).count("after", lifetime());
            var probes = define.source("probes", Tick.class).at(Tick::at);
            define.publish("p", define.service("p", probes.joining(key, Tick::key), count));
        })) {
            for (int second = 0; second < 140; second++) {
                kit.send("ticks", new Tick(second, kit.now().minusSeconds(60), second == 0 ? 1 : 1000 + second, 0));
                if (second == 50) {
                    kit.send("probes", new Tick(0, kit.now(), 1, 0));
                }
                kit.advance(seconds(1));
            }

            assertThat(kit.published("p"))
                    .singleElement()
                    .extracting(probe -> probe.at("/features/pairs").asInt())
                    .isEqualTo(1);
        }
    }

    @Test
    void aRowOfNullsIsNoDeleteAndAProlongedSessionIsMarked() {
        record Note(Instant at, long key, Long value) {}
        Pipeline pipeline = define -> {
            var perKey =
                    define.source("notes", Note.class).at(Note::at).by(define.entity("key", Long.class), Note::key);
            define.publishUpdates("rows", perKey.latest().get(Note::value));
            define.publishFinals("sessions", perKey.count("n", session(minutes(1))));
        };
        try (var kit = TestPipeline.of(pipeline).startAt(NOON)) {
            kit.send("notes", new Note(NOON, 1, null));
            kit.advance(seconds(65));
            kit.send("notes", new Note(NOON.plusSeconds(50), 1, null));
            kit.advance(minutes(1));

            assertThat(kit.published("rows")).hasSize(2).noneMatch(row -> row.has("deleted"));
            assertThat(kit.published("sessions"))
                    .extracting(result -> result.at("/features/n") + " " + result.get("late"))
                    .containsExactly("1 false", "2 true");
        }
    }

    private interface Definition {
        void define(Definitions define, Source<Tick> ticks, Keyed<Tick> perKey);
    }

    private static TestPipeline start(Definition definition) {
        return TestPipeline.of(define -> {
                    var ticks = define.source("ticks", Tick.class).at(Tick::at).id(Tick::id);
                    definition.define(define, ticks, ticks.by(define.entity("key", Long.class), Tick::key));
                })
                .startAt(NOON);
    }

    @Test
    void aMeanOverATableIsMissingOnceDebeziumHasDeletedItsOnlyRow() {
        Pipeline pipeline = define -> define.service(
                "branch",
                define.source("accounts", Account.class)
                        .debezium()
                        .by(define.entity("id", Long.class), Account::id)
                        .latest()
                        .by(define.entity("key", Long.class), Account::branch)
                        .mean("mean", Account::balance));
        try (TestPipeline bank =
                TestPipeline.of(pipeline).withTopic("accounts", "changes").startAt(NOON)) {
            bank.produce("changes", null, "{\"op\": \"c\", \"after\": {\"id\": 5, \"branch\": 1, \"balance\": 2.5}}");
            bank.advance(Duration.ofSeconds(10));
            assertThat(((Number) bank.read("branch", KEY).values().get("mean")).doubleValue())
                    .isEqualTo(2.5);
            bank.produce("changes", null, "{\"op\": \"d\", \"before\": {\"id\": 5}}");
            bank.advance(Duration.ofSeconds(10));
            assertThat(bank.read("branch", KEY).statuses()).containsEntry("mean", "MISSING");
        }
    }
}
