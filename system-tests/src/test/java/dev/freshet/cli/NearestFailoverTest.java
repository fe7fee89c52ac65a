package dev.freshet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.api.Definitions;
import dev.freshet.api.Dimension;
import dev.freshet.api.Pipeline;
import dev.freshet.broker.TestBroker;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Searches go on beside updates and deletes, while each of two processes in turn is killed. */
@ExtendWith(TestBroker.Shared.class)
@Tag("long")
class NearestFailoverTest {
    /** Enough for each instance to walk a graph, and not to scan. */
    private static final int ROWS = 6000;

    private static final int DIMENSION = 8;
    private static final int TOP = 10;

    /** A table with an index by distance. */
    public static final class Catalogue implements Pipeline {
        @SuppressWarnings("ArrayRecordComponent")
        record Item(
                Instant at,
                long itemId,
                @Dimension(DIMENSION) float[] embedding) {}

        @Override
        public void define(Definitions define) {
            var items = define.source("items", Item.class).at(Item::at).deletable();
            define.index(
                            "items",
                            items.by(define.entity("item_id", Long.class), Item::itemId)
                                    .latest()
                                    .get(Item::embedding))
                    .byDistance();
        }
    }

    /** A key's embedding, or none for a delete, from some round of changes on. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Version(int round, float[] embedding) {}

    @TempDir
    Path folder;

    private final Random random = new Random(5);
    private final Instant start = Instant.now().minusSeconds(60);
    private final Map<Integer, List<Version>> history = new ConcurrentHashMap<>();
    /** Where changed rows were, which is where an index that is behind would find them. */
    private final List<float[]> vacated = new CopyOnWriteArrayList<>();

    private final AtomicInteger answered = new AtomicInteger();
    private int round;
    /** The last round that a search has seen whole. No later search may go back behind it. */
    private volatile int visible;

    /** The instance that gets the calls, and the one that the searching thread has moved on to. */
    private volatile int called;

    private volatile int calling;
    private volatile boolean running = true;

    @Test
    void aSearchNeverReturnsADeletedKeyNorPartOfTheTable() throws Exception {
        String options = "--pipeline " + Catalogue.class.getName()
                + " --name nearest --partitions 4 --kafka consumer.session.timeout.ms=6000";
        ExecutorService thread = Executors.newSingleThreadExecutor();
        try (Instances instances = new Instances(folder, TestBroker.shared().address(), 2, options)) {
            instances.awaitSettled(0, 2, 1);
            awaitVisible(
                    instances,
                    append(
                            instances,
                            IntStream.range(0, ROWS)
                                    .mapToObj(key -> change(key, vector()))
                                    .toList()));
            awaitVisible(instances, changeSome(instances));
            Future<?> searches = thread.submit(() -> searchAllAlong(instances));
            awaitVisible(instances, changeSome(instances));

            String inFlight = changeSome(instances);
            instances.get(1).kill();
            awaitVisible(instances, inFlight);
            awaitVisible(instances, changeSome(instances));
            assertNearlyAllAreFound(instances);

            // This one comes back with rows on its disk that have been deleted since, and must then answer for all.
            instances.start(1).ready();
            called = 1;
            inFlight = changeSome(instances);
            await().atMost(Freshet.TIMEOUT).until(() -> calling == 1 || searches.isDone());
            instances.get(0).kill();
            awaitVisible(instances, inFlight);
            awaitVisible(instances, changeSome(instances));

            int erased = liveKeys().get(0);
            float[] where = last(erased).embedding();
            round++;
            change(erased, null);
            instances.post(called, "/v1/erase/item_id", Map.of("entities", List.of(Map.of("item_id", erased))));
            visible = round;
            assertThat(check(answerTo(instances, where, null), where, visible)).doesNotContain(erased);
            assertNearlyAllAreFound(instances);

            running = false;
            searches.get();
            assertThat(answered).hasPositiveValue();
        } finally {
            running = false;
            thread.shutdownNow();
        }
    }

    private void searchAllAlong(Instances instances) {
        for (int count = 0; running; count++) {
            calling = called;
            int since = visible;
            float[] query = vacated.get(vacated.size() - 1 - count % Math.min(vacated.size(), 600));
            HttpResponse<String> response = search(instances, query, null);
            if (response.statusCode() != 503) {
                check(response, query, since);
                answered.incrementAndGet();
            }
        }
    }

    /** Each neighbour must have the distance of a row that its key has had since some round. It returns their keys. */
    private List<Integer> check(HttpResponse<String> response, float[] query, int since) {
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        JsonNode neighbours = Server.parse(response.body().getBytes(UTF_8)).get("neighbours");
        for (JsonNode neighbour : neighbours) {
            List<Version> versions = history.get(neighbour.at("/key/item_id").asInt());
            int known = versions.stream()
                    .mapToInt(Version::round)
                    .filter(any -> any <= since)
                    .max()
                    .orElseThrow();
            assertThat(versions)
                    .as("the rows of %s since round %d", neighbour, since)
                    .anyMatch(version -> version.round() >= known
                            && version.embedding() != null
                            && Math.abs(distance(query, version.embedding())
                                            - neighbour.get("score").asDouble())
                                    < 1e-9);
        }
        List<Integer> keys =
                neighbours.findValues("item_id").stream().map(JsonNode::asInt).toList();
        assertThat(keys).hasSize(TOP).doesNotHaveDuplicates();
        // Ten rows of half the table would reach about twice as far down the order as those of all.
        long missed = history.entrySet().stream()
                .filter(row -> !keys.contains(row.getKey()))
                .map(row -> row.getValue().get(row.getValue().size() - 1))
                .filter(row -> row.round() <= since && row.embedding() != null)
                .filter(row -> distance(query, row.embedding())
                        < neighbours.get(TOP - 1).get("score").asDouble() - 1e-9)
                .count();
        assertThat(missed).as("nearer rows that %s lacks", neighbours).isLessThan(TOP / 2);
        return keys;
    }

    private void assertNearlyAllAreFound(Instances instances) {
        int found = 0;
        for (int i = 0; i < 30; i++) {
            float[] query = vector();
            List<Integer> keys = check(answerTo(instances, query, null), query, visible);
            found += (int) liveKeys().stream()
                    .map(key -> Map.entry(key, distance(query, last(key).embedding())))
                    .sorted(Map.Entry.comparingByValue())
                    .limit(TOP)
                    .filter(row -> keys.contains(row.getKey()))
                    .count();
        }
        assertThat(found / (30.0 * TOP)).isGreaterThanOrEqualTo(0.95);
    }

    /** Deletes 150 rows and moves as many, and returns the token. */
    private String changeSome(Instances instances) {
        round++;
        List<Integer> keys = new ArrayList<>(liveKeys());
        Collections.shuffle(keys, random);
        return append(
                instances,
                IntStream.range(0, 300)
                        .mapToObj(i -> change(keys.get(i), i % 2 == 0 ? null : vector()))
                        .toList());
    }

    private Map<String, Object> change(int key, float[] embedding) {
        if (history.containsKey(key)) {
            vacated.add(last(key).embedding());
        }
        history.computeIfAbsent(key, any -> new CopyOnWriteArrayList<>(List.of(new Version(-1, null))))
                .add(new Version(round, embedding));
        String at = start.plusMillis(round).toString();
        return embedding == null
                ? Map.of("at", at, "item_id", key, "deleted", true)
                : Map.of("at", at, "item_id", key, "embedding", embedding);
    }

    private String append(Instances instances, List<Map<String, Object>> events) {
        return instances.post(called, "/v1/events/items", events).get("token").asText();
    }

    private void awaitVisible(Instances instances, String token) {
        float[] query = vacated.isEmpty() ? vector() : vacated.get(vacated.size() - 2);
        check(answerTo(instances, query, token), query, round);
        visible = round;
    }

    private HttpResponse<String> answerTo(Instances instances, float[] query, String token) {
        return await().atMost(Freshet.TIMEOUT)
                .pollDelay(Duration.ZERO)
                .until(() -> search(instances, query, token), response -> response.statusCode() != 503);
    }

    private HttpResponse<String> search(Instances instances, float[] query, String token) {
        return instances.send(
                called,
                "/v1/nearest/items",
                token == null
                        ? Map.of("vector", query, "top", TOP)
                        : Map.of("vector", query, "top", TOP, "after", token));
    }

    private List<Integer> liveKeys() {
        return IntStream.range(0, ROWS)
                .filter(key -> last(key).embedding() != null)
                .boxed()
                .toList();
    }

    private Version last(int key) {
        return history.get(key).get(history.get(key).size() - 1);
    }

    private float[] vector() {
        float[] vector = new float[DIMENSION];
        IntStream.range(0, DIMENSION).forEach(i -> vector[i] = (float) random.nextGaussian());
        return vector;
    }

    private static double distance(float[] left, float[] right) {
        double sum = 0;
        for (int i = 0; i < DIMENSION; i++) {
            sum += ((double) left[i] - right[i]) * ((double) left[i] - right[i]);
        }
        return Math.sqrt(sum);
    }
}
