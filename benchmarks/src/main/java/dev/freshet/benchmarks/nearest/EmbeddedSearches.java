package dev.freshet.benchmarks.nearest;

import static java.util.Objects.requireNonNull;

import dev.freshet.benchmarks.Broker;
import dev.freshet.client.FreshetClient;
import dev.freshet.client.IndexQuery;
import dev.freshet.client.Neighbours;
import dev.freshet.embedded.EmbeddedFreshet;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Our contestant: an embedded instance that takes the images as events, and is searched through its client. It prints its figures, and then
 * goes on serving. Its arguments are the broker, a folder for state, and the file of true neighbours.
 */
public final class EmbeddedSearches {
    static final int TOP = 10;
    static final double RECALL = 0.95;

    private static final int BATCH = 500;
    private static final int CALLERS = 8;
    private static final int WARM_UP_ROUNDS = 30;
    private static final int ROUNDS = 5;

    private final List<float[]> queries = Fashion.queries();
    private final ExecutorService callers = Executors.newFixedThreadPool(CALLERS);
    private final IntBuffer truth;

    private EmbeddedSearches(Path truthFile) throws IOException {
        truth = ByteBuffer.wrap(Files.readAllBytes(truthFile)).asIntBuffer();
    }

    public static void main(String[] arguments) throws Exception {
        EmbeddedFreshet freshet = EmbeddedFreshet.of(new Fashion(), arguments[0], "fashion")
                .withPartitions(Broker.PARTITIONS)
                .withThreads(2)
                .start(Path.of(arguments[1]));
        long start = System.nanoTime();
        int rows = load(freshet.client());
        awaitLinked(freshet.httpPort(), rows);
        System.out.println("indexed in " + (double) (System.nanoTime() - start) / 1e9);
        new EmbeddedSearches(Path.of(arguments[2])).measure(freshet.client().index("images"));
        System.out.println("port " + freshet.grpcPort());
    }

    private static int load(FreshetClient client) throws IOException {
        List<float[]> rows = Fashion.rows();
        Instant now = Instant.now();
        for (int from = 0; from < rows.size(); from += BATCH) {
            var unused = client.append(
                    "images",
                    IntStream.range(from, from + BATCH)
                            .mapToObj(id -> new Fashion.Image(now, id, rows.get(id)))
                            .toList());
        }
        return rows.size();
    }

    private static void awaitLinked(int port, int rows) throws IOException, InterruptedException {
        HttpClient http = HttpClient.newHttpClient();
        HttpRequest metrics = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/metrics"))
                .build();
        List<String> done = List.of(
                "freshet_nearest_rows{index=\"images\"} " + (double) rows,
                "freshet_nearest_unlinked_rows{index=\"images\"} 0.0");
        while (!http.send(metrics, HttpResponse.BodyHandlers.ofString())
                .body()
                .lines()
                .toList()
                .containsAll(done)) {
            LockSupport.parkNanos(Duration.ofMillis(500).toNanos());
        }
    }

    private void measure(IndexQuery index) {
        int breadth = TOP;
        while (recallOf(index.withBreadth(breadth)) < RECALL) {
            breadth++;
        }
        IndexQuery tuned = index.withBreadth(breadth);
        var unused = rateOf(tuned, WARM_UP_ROUNDS);
        System.out.println("tuned " + breadth + " " + recallOf(tuned) + " " + rateOf(tuned, ROUNDS));
        System.out.println("usual " + recallOf(index) + " " + rateOf(index, 1));
    }

    private double rateOf(IndexQuery index, int rounds) {
        double[] rates = new double[rounds];
        for (int round = 0; round < rounds; round++) {
            long start = System.nanoTime();
            var unused = recallOf(index);
            rates[round] = queries.size() * 1e9 / (double) (System.nanoTime() - start);
        }
        Arrays.sort(rates);
        return rates[rounds / 2];
    }

    /** Searches for every query once. */
    private double recallOf(IndexQuery index) {
        AtomicInteger next = new AtomicInteger();
        LongAdder found = new LongAdder();
        Runnable caller = () -> {
            for (int query = next.getAndIncrement(); query < queries.size(); query = next.getAndIncrement()) {
                for (Neighbours.Neighbour neighbour :
                        index.nearest(queries.get(query), TOP).nearest()) {
                    found.add(
                            isTrue(truth, query, (Long)
                                            requireNonNull(neighbour.key().get("image_id")))
                                    ? 1
                                    : 0);
                }
            }
        };
        Stream.generate(() -> CompletableFuture.runAsync(caller, callers))
                .limit(CALLERS)
                .toList()
                .forEach(CompletableFuture::join);
        return found.doubleValue() / (TOP * queries.size());
    }

    private static boolean isTrue(IntBuffer truth, int query, long id) {
        for (int i = 0; i < TOP; i++) {
            if (truth.get(query * TOP + i) == id) {
                return true;
            }
        }
        return false;
    }
}
