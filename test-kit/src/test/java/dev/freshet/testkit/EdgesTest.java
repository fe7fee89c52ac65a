package dev.freshet.testkit;

import static dev.freshet.api.Windows.days;
import static dev.freshet.api.Windows.last;
import static dev.freshet.api.Windows.lifetime;
import static dev.freshet.api.Windows.minutes;
import static dev.freshet.api.Windows.seconds;
import static dev.freshet.api.Windows.tumbling;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.api.Aggregator;
import dev.freshet.api.Definitions;
import dev.freshet.api.Keyed;
import dev.freshet.api.Pipeline;
import dev.freshet.api.Source;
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
}
