package dev.freshet.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.api.Dimension;
import dev.freshet.engine.time.Token;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.KafkaSettings;
import dev.freshet.nearest.IndexedTable;
import dev.freshet.nearest.LocalIndexes;
import dev.freshet.nearest.Search;
import dev.freshet.planner.IndexPlan;
import dev.freshet.planner.Plan;
import dev.freshet.scoring.ModelFiles;
import dev.freshet.store.value.Values;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.streams.test.TestRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Indexes whose thread has not come round, or whose heap is too small, over the real topology. */
class LocalIndexesTest {
    private static final long NOON = Instant.parse("2024-05-01T12:00:00Z").toEpochMilli();

    @SuppressWarnings("ArrayRecordComponent")
    record Item(Instant at, long id, @Dimension(1) float[] embedding, boolean shown) {}

    private final Plan plan = Plan.of(define -> {
        var items = define.source("items", Item.class)
                .at(Item::at)
                .deletable()
                .by(define.entity("id", Long.class), Item::id)
                .latest()
                .expiringAfter(Duration.ofSeconds(10));
        define.index("items", items.get(Item::embedding)).byDistance().filteredBy(items.get(Item::shown));
    });
    private final Deployment deployment = new Deployment("", "test", Map.of(), KafkaSettings.NONE);
    private long now = NOON;
    private final Drivers drivers = new Drivers(plan, ModelFiles.load(plan, Map.of()), deployment, () -> now);

    @AfterEach
    void stop() {
        drivers.close();
    }

    @Test
    void anIndexThatIsBehindGivesNoRowThatTheStoreDoesNotHave() {
        LocalIndexes indexes = new LocalIndexes(drivers.context, drivers.local);
        send(0, NOON - 9000, "\"embedding\": [0], \"shown\": true");
        IntStream.range(1, 40).forEach(id -> send(id, NOON, "\"embedding\": [" + id + "], \"shown\": true"));
        assertThat(search(indexes).partitions()).as("before it is loaded").isEmpty();
        settle(indexes);
        assertThat(found(indexes)).containsExactly("0 at 0.0", "1 at 1.0", "2 at 2.0");

        now += 1000;
        drivers.tick(Duration.ofSeconds(1));
        IntStream.range(1, 20).forEach(id -> send(id, now, "\"deleted\": true"));
        send(20, now, "\"embedding\": [20], \"shown\": false");
        send(21, now, "\"embedding\": [22.5], \"shown\": true");

        assertThat(indexes.sizeOf("items").rows()).isEqualTo(40);
        assertThat(found(indexes)).containsExactly("22 at 22.0", "21 at 22.5", "23 at 23.0");
        settle(indexes);
        assertThat(indexes.sizeOf("items").rows()).isEqualTo(20);
    }

    @Test
    void anIndexThatOutgrowsItsHeapIsRefusedUntilItFitsAgain() {
        LocalIndexes indexes = new LocalIndexes(drivers.context, drivers.local, 20_000);
        IntStream.range(0, 100).forEach(id -> send(id, NOON, "\"embedding\": [" + id + "], \"shown\": true"));
        settle(indexes);

        assertThat(search(indexes).refusal()).contains("index 'items' needs more than");
        assertThat(indexes.sizeOf("items").bytes()).isZero();

        now += Duration.ofMinutes(5).toMillis();
        drivers.tick(Duration.ofMinutes(5));
        send(3, now, "\"embedding\": [3], \"shown\": true");
        settle(indexes);
        assertThat(found(indexes)).containsExactly("3 at 3.0");
    }

    private void send(int id, long time, String fields) {
        String json = "{\"id\": " + id + ", \"at\": \"" + Instant.ofEpochMilli(time) + "\", " + fields + "}";
        drivers.produce(
                deployment.inbox(plan.source("items")),
                new TestRecord<>(null, json.getBytes(UTF_8), Instant.ofEpochMilli(now)));
    }

    private static void settle(LocalIndexes indexes) {
        while (indexes.maintain()) {}
    }

    private List<String> found(LocalIndexes indexes) {
        return search(indexes).hits().stream()
                .map(hit -> Values.decode(hit.key(), 1)[0] + " at " + hit.score())
                .toList();
    }

    private Search.Answer search(LocalIndexes indexes) {
        IndexPlan index = plan.index("items");
        Search search = new Search(
                new IndexedTable(index.spec().metric(), index.reads()),
                new float[1],
                3,
                10,
                Map.of(index.filters().get(0).place(), Set.of(true)));
        return indexes.search(search, List.of(0), Token.NOTHING, Duration.ZERO, now);
    }
}
