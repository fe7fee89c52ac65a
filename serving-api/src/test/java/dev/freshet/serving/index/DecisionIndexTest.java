package dev.freshet.serving.index;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.engine.control.ControlRecord;
import dev.freshet.engine.control.Erasures;
import dev.freshet.kafka.index.Generations;
import dev.freshet.policy.labels.Label;
import dev.freshet.store.value.Values;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The index on a real RocksDB, against a filter over all that it was given. */
class DecisionIndexTest {
    private static final long DAY = Duration.ofDays(1).toMillis();

    private record Event(String id, long time, long card, String shop, String decision) {}

    @TempDir
    Path folder;

    private final Erasures erasures = new Erasures();
    private long now = 1000 * DAY;
    private long offset;

    private DecisionIndex open(long bytes) {
        return new DecisionIndex(
                new Generations(folder, Duration.ofDays(8), bytes, () -> now),
                Map.of(
                        "scores",
                        new DecisionIndex.Topic("risk", DecisionKeys.IN_STREAM),
                        "calls",
                        new DecisionIndex.Topic("risk", DecisionKeys.RETURNED)),
                erasures);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void everySearchEqualsAFilter(long seed) {
        Random random = new Random(seed);
        List<Event> all = new ArrayList<>();
        for (int day = 0; day < 7; day++, now += DAY) {
            try (DecisionIndex index = open(1 << 30)) {
                // Half are of one card, and times are in any order and often equal.
                List<Event> events = IntStream.range(all.size(), all.size() + 300)
                        .mapToObj(id -> new Event(
                                "e" + id,
                                random.nextInt(1000) - 100,
                                random.nextBoolean() ? 1 : random.nextInt(30),
                                "s" + random.nextInt(12),
                                random.nextInt(10) == 0 ? "NO" : "YES"))
                        .toList();
                all.addAll(events);
                take(index, "scores", events);
                take(
                        index,
                        "calls",
                        all.stream().filter(any -> random.nextInt(20) == 0).toList());
            }
        }
        erase(7, 500);
        try (DecisionIndex index = open(1 << 30)) {
            for (int search = 0; search < 100; search++) {
                if (search == 50) {
                    take(index, "scores", List.of());
                }
                Event like = all.get(random.nextInt(all.size()));
                Map<String, String> keys = new HashMap<>(Map.of("card", "" + like.card(), "shop", like.shop()));
                keys.values().removeIf(any -> random.nextBoolean());
                DecisionQuery query = new DecisionQuery(
                        "risk",
                        random.nextInt(8) == 0 ? like.id() : null,
                        keys,
                        random.nextBoolean() ? like.decision() : null,
                        null,
                        null,
                        random.nextBoolean() ? like.time() - random.nextInt(200) : null,
                        random.nextBoolean() ? like.time() + random.nextInt(200) : null,
                        null,
                        1 + random.nextInt(60));
                List<Decision> found = allPages(index, query);
                assertThat(found.stream().map(Decision::id).sorted().toList())
                        .as("%s", query)
                        .isEqualTo(all.stream()
                                .filter(event -> matches(event, query) && !(event.card() == 7 && event.time() <= 500))
                                .map(Event::id)
                                .sorted()
                                .toList());
                assertThat(found)
                        .map(decision -> Instant.parse(decision.eventTime()))
                        .isSortedAccordingTo(Comparator.reverseOrder());
            }
        }
    }

    private static boolean matches(Event event, DecisionQuery query) {
        return (query.id() == null || query.id().equals(event.id()))
                && Map.of("card", "" + event.card(), "shop", event.shop())
                        .entrySet()
                        .containsAll(query.keys().entrySet())
                && (query.outcome() == null || query.outcome().equals(event.decision()))
                && (query.from() == null || event.time() >= query.from())
                && (query.to() == null || event.time() < query.to());
    }

    @Test
    void anErasedKeyLeavesTheStoresAndStaysOut() {
        try (DecisionIndex index = open(1 << 30)) {
            take(index, "scores", List.of(new Event("a", 10, 7, "secret", "NO"), new Event("b", 30, 7, "later", "NO")));
            erase(7, 20);
            take(
                    index,
                    "calls",
                    List.of(new Event("a", 10, 7, "secret", "NO"), new Event("late", 15, 7, "secret", "NO")));
            assertThat(ids(index)).containsExactly("b");
        }
        try (Generations stores = new Generations(folder, Duration.ofDays(8), 1 << 30, () -> now)) {
            StringBuilder held = new StringBuilder();
            "RIKO"
                    .chars()
                    .forEach(list -> stores.stores().get(0).scan(new byte[] {(byte) list}, (key, value) -> {
                        held.append(new String(key, UTF_8)).append(new String(value, UTF_8));
                        return true;
                    }));
            assertThat(held).contains("later").doesNotContain("secret");
        }
    }

    @Test
    void keepsItsDaysAndRemovesOlderStores() {
        try (DecisionIndex index = open(1 << 30)) {
            for (int day = 0; day < 40; day++) {
                now += DAY;
                take(index, "scores", List.of(new Event("" + day, day, 1, "s", "YES")));
            }
            assertThat(ids(index)).containsExactly("39", "38", "37", "36", "35", "34", "33", "32", "31");
            assertThat(index.since()).isEqualTo(now - 8 * DAY);
            assertThat(folder.toFile().list()).hasSizeLessThanOrEqualTo(5);
        }
    }

    @Test
    void saysSinceWhenItIsWholeOnceItsSizeIsReached() {
        long start = now;
        for (int round = 0; round < 12; round++, now += 1000) {
            try (DecisionIndex index = open(8000)) {
                take(index, "scores", List.of(new Event("" + round, round, 1, "s", "YES")));
            }
        }
        try (DecisionIndex index = open(8000)) {
            assertThat(index.since()).isBetween(start + 1, now - 1000);
            assertThat(ids(index))
                    .containsExactlyInAnyOrderElementsOf(IntStream.range(0, 12)
                            .filter(round -> start + 1000L * round >= index.since())
                            .mapToObj(String::valueOf)
                            .toList());
            assertThat(index.marks()).containsEntry("scores-0", offset);
        }
    }

    private void erase(long card, long through) {
        erasures.add(new ControlRecord.Erased("card", Values.encode(new Object[] {card}), through));
    }

    private void take(DecisionIndex index, String topic, List<Event> events) {
        List<ConsumerRecord<byte[], byte[]>> records = events.stream()
                .map(event ->
                        "{\"id\":\"%s\",\"event_time\":\"%s\",\"keys\":{\"card\":%s,\"shop\":\"%s\"},\"decision\":\"%s\"}"
                                .formatted(
                                        event.id(),
                                        Instant.ofEpochMilli(event.time()),
                                        event.card(),
                                        event.shop(),
                                        event.decision()))
                .map(json -> new ConsumerRecord<byte[], byte[]>(
                        topic,
                        0,
                        offset++,
                        now,
                        TimestampType.CREATE_TIME,
                        0,
                        0,
                        null,
                        json.getBytes(UTF_8),
                        new RecordHeaders(),
                        Optional.empty()))
                .toList();
        index.take(records, Map.of(topic + "-0", offset));
    }

    private static List<String> ids(DecisionIndex index) {
        return allPages(index, new DecisionQuery("risk", null, Map.of(), null, null, null, null, null, null, 50))
                .stream()
                .map(Decision::id)
                .toList();
    }

    private static List<Decision> allPages(DecisionIndex index, DecisionQuery first) {
        List<Decision> found = new ArrayList<>();
        String before = null;
        do {
            DecisionIndex.Page page = index.search(
                    new DecisionQuery(
                            "risk",
                            first.id(),
                            first.keys(),
                            first.outcome(),
                            first.rule(),
                            first.labelled(),
                            first.from(),
                            first.to(),
                            before,
                            first.limit()),
                    id -> Label.Truth.UNKNOWN);
            assertThat(page.decisions()).hasSizeLessThanOrEqualTo(first.limit());
            found.addAll(page.decisions());
            before = page.next();
        } while (before != null);
        return found;
    }
}
