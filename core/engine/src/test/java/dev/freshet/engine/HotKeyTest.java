package dev.freshet.engine;

import static dev.freshet.api.Windows.hours;
import static dev.freshet.api.Windows.last;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.api.Pipeline;
import dev.freshet.engine.online.FeatureRow;
import dev.freshet.engine.online.ReadConsistency;
import dev.freshet.engine.simulator.Task;
import dev.freshet.engine.time.Token;
import dev.freshet.error.RequestException;
import dev.freshet.planner.Lookup;
import dev.freshet.planner.TimelinePlan;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.timeline.Position;
import dev.freshet.store.timeline.ReadBudget;
import dev.freshet.store.timeline.Row;
import dev.freshet.store.timeline.Ties;
import dev.freshet.store.timeline.TimelineWriter;
import dev.freshet.store.value.Values;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** Keys with more than a read may hold or go through. Long values make them of few events. */
class HotKeyTest {
    private static final long HOT = 1;
    private static final long ORDINARY = 2;
    private static final String LONG = "x".repeat(10_000);

    record Visit(long id, Instant at, long site, String page) {}

    private static final Pipeline PIPELINE = define -> {
        var visits = define.source("visits", Visit.class).at(Visit::at).id(Visit::id);
        var perSite = visits.by(define.entity("site", Long.class), Visit::site);
        var pages = perSite.of(Visit::page);
        var distinct = pages.distinct("pages", last(hours(1)));
        perSite.count("visits", last(hours(1)));
        pages.top("commonest", 2, last(hours(1)));
        pages.countsByValue("by_page", last(hours(1)));
        pages.lastDistinct("latest", 1000, last(hours(1)));
        define.publish("seen", define.service("seen", visits, distinct));
        define.scorer("check", define.service("check", visits, distinct));
    };

    private final Simulation cluster = new Simulation(PIPELINE, 1, 1 << 20);
    private final Task keep = cluster.tasks.stream()
            .filter(task -> task.name.equals("keep"))
            .findAny()
            .orElseThrow();
    private final AtomicLong ids = new AtomicLong(1 << 30);

    @Test
    void tooManyValuesAreRefusedByNameWhileOtherReadsAndReplaysAreExact() {
        fill(HOT, 4000, page -> page + LONG);
        fill(ORDINARY, 500, page -> page % 300 + LONG);

        for (String feature : List.of("pages_1h", "commonest_1h", "by_page_1h")) {
            assertTooLarge(() -> read(1, HOT, "visits_1h", feature), "'" + feature + "'", "32 MiB", "shorter window");
        }
        assertTooLarge(() -> read(1, HOT, "pages_1h"), "approximateDistinct");
        assertThat(read(1, HOT, "visits_1h")).containsExactly(4000L);
        assertThat(read(1, ORDINARY, "pages_1h", "commonest_1h")).containsExactly(300L, List.of(0 + LONG, 100 + LONG));
        Lookup lookup = cluster.plan
                .select(List.of(cluster.plan.feature("pages_1h")))
                .lookups()
                .get(0);
        RecordReader stored = keep.records();
        assertThat(lookup.readFrom(stored, key(HOT), any -> Position.after(cluster.now), ReadBudget.unlimited()))
                .as("without a budget, as a training set reads")
                .containsExactly(4000L);
    }

    @Test
    void aListOfLargeValuesIsRefused() {
        fill(HOT, 400, page -> page + LONG.repeat(10));

        assertTooLarge(() -> read(1, HOT, "latest_1h"), "'latest_1h'", "32 MiB", "shorter list");
    }

    @Test
    void theRowsOfOneCallShareItsLimits() {
        fill(ORDINARY, 1000, page -> page + LONG);

        assertThat(read(10, ORDINARY, "pages_1h")).containsExactly(1000L);
        assertTooLarge(() -> read(20, ORDINARY, "pages_1h"), "'pages_1h'", "128 MiB", "fewer entities");
        assertTooLarge(() -> read(10, ORDINARY, "by_page_1h"), "the answer's values");
    }

    @Test
    void aThreadThatServesOthersTakesOnlyCheapReads() {
        fill(HOT, 200, page -> page + LONG);
        fill(ORDINARY, 200, page -> "page " + page);
        var online = cluster.reader.online;

        assertThat(Stream.of(HOT, ORDINARY)
                        .map(site -> online.rowFor(online.planFor(List.of("pages_1h")), entity(site), cluster.now))
                        .map(row -> online.read(
                                        List.of(row),
                                        requests -> cluster.reader.replicas.readAtOnce(requests, ReadConsistency.USUAL))
                                .get(0))
                        .map(row -> row.values()[0]))
                .containsExactly(null, 200L);
    }

    @Test
    void aScoreCallIsRefusedToo() {
        fill(HOT, 4000, page -> page + LONG);
        var scorer = cluster.plan.scorer("check");
        var event = scorer.source().decoder().decode(visit(HOT).getBytes(UTF_8), cluster.now);

        assertTooLarge(() -> cluster.reader.read(scorer, event, Token.NOTHING), "'pages_1h'");
    }

    @Test
    void theStreamReportsTheKeysEventsAndGoesOnWithOthersAndWithItOnceItsWindowHasEmptied() {
        fill(HOT, 4000, page -> page + LONG);
        for (int i = 0; i < 200; i++) {
            cluster.send("visits", 0, visit(HOT));
        }
        cluster.send("visits", 0, visit(ORDINARY));
        cluster.settle();
        cluster.settle();

        assertThat(cluster.published.get("seen"))
                .extracting(seen -> seen.at("/features/pages_1h").asLong())
                .containsExactly(1L);
        assertThat(cluster.scores)
                .extracting(score -> score.at("/features/pages_1h").asLong())
                .containsExactly(1L);
        assertThat(cluster.deadLetters).hasSize(2 * 200).allSatisfy(letter -> {
            assertThat(letter.get("reason").asText()).isEqualTo("UNSCORED");
            assertThat(letter.get("detail").asText()).contains("'pages_1h'", "approximateDistinct");
        });

        cluster.now += hours(1).toMillis();
        cluster.send("visits", 0, visit(HOT));
        cluster.settle();
        assertThat(cluster.published.get("seen"))
                .extracting(seen -> seen.at("/features/pages_1h").asLong())
                .containsExactly(1L, 1L);
    }

    @Test
    void costlyLookupsAreSpreadOverTransactions() {
        fill(HOT, 500, page -> page + LONG);
        for (int i = 0; i < 30; i++) {
            cluster.send("visits", 0, visit(HOT));
        }
        for (int second = 0; second < 3; second++) {
            cluster.drain(task -> task != keep);
            cluster.now += 1001;
        }
        keep.process(keep.inputs.get(0), Integer.MAX_VALUE);
        cluster.commit(keep);
        cluster.drain(task -> task != keep);
        assertThat(cluster.published.get("seen")).hasSizeBetween(1, 5);

        for (int turn = 0; turn < 10 && cluster.published.get("seen").size() < 30; turn++) {
            cluster.settle();
        }
        assertThat(cluster.published.get("seen"))
                .extracting(seen -> seen.at("/features/pages_1h").asLong())
                .isEqualTo(Collections.nCopies(30, 501L));
    }

    private static void assertTooLarge(ThrowingCallable read, String... words) {
        assertThatThrownBy(read)
                .hasMessageContainingAll(words)
                .isInstanceOfSatisfying(
                        RequestException.class,
                        refusal -> assertThat(refusal.kind()).isEqualTo(RequestException.Kind.TOO_LARGE));
    }

    /** Writes straight to the store, since each event that is published would be a read. */
    private void fill(long site, int events, IntFunction<String> pages) {
        TimelinePlan timeline = cluster.plan.timelines().get(0);
        TimelineWriter writer = new TimelineWriter(keep.records(), ids::getAndIncrement);
        for (int i = 0; i < events; i++) {
            writer.add(
                    timeline.layout(),
                    timeline.layout().headKey(key(site)),
                    new Row(cluster.now - events + i, Ties.ofId((long) i), Values.encode(new Object[] {pages.apply(i)
                    })));
        }
        cluster.settle();
    }

    private String visit(long site) {
        return "{\"id\": " + ids.getAndIncrement() + ", \"at\": \"" + Instant.ofEpochMilli(cluster.now)
                + "\", \"site\": " + site + ", \"page\": \"home\"}";
    }

    /** The last of some rows for one key. */
    private Object[] read(int rows, long site, String... features) {
        var online = cluster.reader.online;
        List<FeatureRow> read = online.read(
                Collections.nCopies(rows, entity(site)).stream()
                        .map(row -> online.rowFor(online.planFor(List.of(features)), row, cluster.now))
                        .toList(),
                requests -> cluster.reader.replicas.read(requests, ReadConsistency.USUAL, Duration.ZERO));
        return read.get(rows - 1).values();
    }

    private static byte[] entity(long site) {
        return ("{\"site\": " + site + "}").getBytes(UTF_8);
    }

    private static byte[] key(long site) {
        return Values.encode(new Object[] {site});
    }
}
