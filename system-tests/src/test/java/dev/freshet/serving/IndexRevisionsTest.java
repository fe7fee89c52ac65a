package dev.freshet.serving;

import static dev.freshet.serving.Deployed.clientOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.api.Definitions;
import dev.freshet.api.Dimension;
import dev.freshet.api.Pipeline;
import dev.freshet.api.Table;
import dev.freshet.broker.TestBroker;
import dev.freshet.client.FreshetClient;
import dev.freshet.client.FreshetException;
import dev.freshet.client.Neighbours;
import dev.freshet.client.Receipt;
import dev.freshet.kafka.topic.TopicPolicy;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** An index that comes and changes by rolling restarts. */
@ExtendWith(TestBroker.Shared.class)
@Tag("long")
class IndexRevisionsTest {
    private static final TopicPolicy PLAIN = new TopicPolicy(false, null);
    private static final float[] QUERY = {7.25f, 1};

    @SuppressWarnings("ArrayRecordComponent")
    record Item(Instant at, long itemId, @Dimension(2) float[] embedding, String genre) {}

    @TempDir
    Path folder;

    private static Pipeline items(BiConsumer<Definitions, Table<Item>> more) {
        return define -> {
            var items = define.source("events", Item.class)
                    .at(Item::at)
                    .deletable()
                    .by(define.entity("item_id", Long.class), Item::itemId)
                    .latest();
            define.service("item", items.get(Item::embedding));
            more.accept(define, items);
        };
    }

    @Test
    void searchesAreAnsweredWhileInstancesDifferAndOnceANewColumnIsWhole() throws Exception {
        Pipeline plain = items((define, items) -> {});
        Pipeline indexed = items((define, items) ->
                define.index("near", items.get(Item::embedding)).byDistance());
        Pipeline filtered = items((define, items) ->
                define.index("near", items.get(Item::embedding)).byDotProduct().filteredBy(items.get(Item::genre)));
        try (Deployed deployed = new Deployed(folder)) {
            Instant before = Instant.now().minusSeconds(60);
            Instance one = deployed.start(plain, "1", Map.of(), PLAIN);
            Instance other = deployed.start(plain, "1", Map.of(), PLAIN);
            Receipt written = append(
                    one,
                    IntStream.range(0, 200)
                            .mapToObj(id -> new Item(before, id, new float[] {id, 1}, "g" + id % 3))
                            .toList());

            one = deployed.restart(one, indexed, Map.of());
            awaitAPartitionEach(one);
            assertThat(nearest(one, written, Map.of())).containsExactly(7L, 8L, 6L);
            written = append(other, List.of(Map.of("at", before.plusSeconds(1), "item_id", 8, "deleted", true)));
            assertThat(nearest(one, written, Map.of())).containsExactly(7L, 6L, 9L);

            other = deployed.restart(other, filtered, Map.of());
            assertThat(Deployed.post(other, "/v1/nearest/near", "{\"vector\": [1, 1]}")
                            .detail())
                    .contains("needs the column 'genre', which is new");
            assertThat(nearest(one, written, Map.of())).containsExactly(7L, 6L, 9L);

            one = deployed.restart(one, filtered, Map.of());
            awaitAPartitionEach(one);
            for (Instance instance : List.of(one, other)) {
                assertThat(nearest(instance, written, Map.of())).containsExactly(199L, 198L, 197L);
                assertThat(nearest(instance, written, Map.of("genre", List.of("g0", "g2"))))
                        .containsExactly(198L, 197L, 195L);
            }

            // A version that does not serve passes a search on, so its own metric does not count.
            Instance next = deployed.start(indexed, "2", Map.of(), PLAIN);
            await().atMost(Deployed.TIMEOUT).until(next.calls().cluster().relay()::isActive);
            assertThat(nearest(next, written, Map.of())).containsExactly(199L, 198L, 197L);
            assertThat(Deployed.post(next, "/v1/nearest/near", "{\"vector\": [1, 1], \"top\": 1}")
                            .json()
                            .findValuesAsText("item_id"))
                    .containsExactly("199");
        }
    }

    private static void awaitAPartitionEach(Instance instance) {
        await().atMost(Deployed.TIMEOUT)
                .until(() -> Set.copyOf(instance.calls().cluster().routing().getOwnersList()).stream()
                                .filter(owner -> !owner.isEmpty())
                                .count()
                        == 2);
    }

    private static Receipt append(Instance instance, List<?> events) {
        try (FreshetClient client = clientOf(instance)) {
            return client.append("events", events);
        }
    }

    private static List<Object> nearest(Instance instance, Receipt after, Map<String, ?> filter) {
        try (FreshetClient client = clientOf(instance)) {
            Neighbours found = await().atMost(Deployed.TIMEOUT)
                    .ignoreExceptionsMatching(failure -> failure instanceof FreshetException refused
                            && refused.kind() == FreshetException.Kind.TRY_AGAIN)
                    .until(() -> client.after(after).index("near").where(filter).nearest(QUERY, 3), any -> true);
            return found.nearest().stream()
                    .map(neighbour -> neighbour.key().get("item_id"))
                    .toList();
        }
    }
}
