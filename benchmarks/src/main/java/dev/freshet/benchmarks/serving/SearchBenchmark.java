package dev.freshet.benchmarks.serving;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.freshet.benchmarks.Broker;
import dev.freshet.benchmarks.Ratio;
import dev.freshet.benchmarks.Served;
import dev.freshet.benchmarks.ingest.Transaction;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Finding decisions among the whole Handbook's, beside finding them among one day's; and what the index costs scoring. */
public final class SearchBenchmark {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String ALL = "all";
    private static final String DAY = "day";
    private static final String PLAIN = "plain";
    private static final int ROUNDS = 10;
    private static final int SEARCHES = 4000;
    private static final int PAGE = 50;

    private final Broker broker;
    private final List<Transaction> all = Transaction.readAll();

    private SearchBenchmark(Broker broker) throws IOException {
        this.broker = broker;
    }

    public static List<Ratio> run() throws Exception {
        try (Broker broker = new Broker()) {
            return new SearchBenchmark(broker).measure();
        }
    }

    private List<Ratio> measure() throws Exception {
        try (Served whole = start(ALL, 30)) {
            List<Ratio> ratios = new ArrayList<>(score(whole));
            try (Served day = start(DAY, 30)) {
                ratios.addAll(search(whole, day));
            }
            return ratios;
        }
    }

    private Served start(String name, int days) throws Exception {
        broker.create(Broker.inputOf(name));
        return Served.start(
                broker,
                name,
                "handbook",
                "transactions",
                List.of("--model=handbook=" + Transaction.XGBOOST, "--index-days=" + days));
    }

    /** The two take turns, so that the machine's moods fall on both. The first round warms them up. */
    private List<Ratio> score(Served indexed) throws Exception {
        double[] seconds = new double[3];
        try (Served plain = start(PLAIN, 0)) {
            for (int round = 0; round < ROUNDS; round++) {
                int from = round * all.size() / ROUNDS;
                int to = (round + 1) * all.size() / ROUNDS;
                double scored = (to - from) / feed(ALL, indexed, from, to);
                double rest = awaitIndexed(indexed);
                double without = (to - from) / feed(PLAIN, plain, from, to);
                System.err.printf(
                        Locale.ROOT,
                        "%.1f s with the index, which took %.1f s more; %.1f s without%n",
                        scored,
                        rest,
                        without);
                if (round > 0) {
                    seconds[0] += scored;
                    seconds[1] += scored + rest;
                    seconds[2] += without;
                }
            }
        }
        int events = all.size() - all.size() / ROUNDS;
        return List.of(
                Ratio.atLeast(
                        0.9,
                        "Score a backlog with the index of decisions",
                        "without it",
                        "events/s",
                        events / seconds[0],
                        events / seconds[2]),
                Ratio.atLeast(
                        0,
                        "The same until the index has it all",
                        "without it",
                        "events/s",
                        events / seconds[1],
                        events / seconds[2]));
    }

    private double feed(String name, Served server, int from, int to) throws Exception {
        return broker.feed(name, from, to, number -> all.get(number).toJson(), server::await);
    }

    /** Returns the seconds until the index had all that was scored. */
    private static double awaitIndexed(Served server) throws Exception {
        long start = System.nanoTime();
        while (true) {
            long waited = (System.nanoTime() - start) / 1_000_000;
            if (JSON.readTree(fetch(server, "limit=1")).at("/index/lag_ms").asLong(Long.MAX_VALUE) <= waited) {
                return (double) waited / 1000;
            }
            LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
        }
    }

    private List<Ratio> search(Served whole, Served day) throws Exception {
        List<Transaction> first = all.stream()
                .takeWhile(next -> next.time() / Transaction.DAY == all.get(0).time() / Transaction.DAY)
                .toList();
        feed(DAY, day, 0, first.size());
        awaitIndexed(day);
        Map<Long, List<Long>> ofAll = idsByCard(all);
        Map<Long, List<Long>> ofDay = idsByCard(first);
        Random random = new Random(1);
        double[][] millis = new double[6][SEARCHES];
        for (int search = -SEARCHES; search < SEARCHES; search++) {
            Transaction one = first.get(random.nextInt(first.size()));
            List<Long> lately = requireNonNull(ofAll.get(one.customer()));
            List<Long> thatDay = requireNonNull(ofDay.get(one.customer()));
            String card = "key.customer_id=" + one.customer() + "&limit=";
            double[] took = {
                time(whole, "id=" + one.id(), List.of(one.id())),
                time(day, "id=" + one.id(), List.of(one.id())),
                time(whole, card + PAGE, last(lately, PAGE)),
                time(day, card + PAGE, thatDay),
                time(whole, card + thatDay.size(), last(lately, thatDay.size())),
                time(
                        day,
                        "limit=" + PAGE,
                        LongStream.range(first.size() - PAGE, first.size())
                                .boxed()
                                .toList())
            };
            for (int kind = 0; search >= 0 && kind < took.length; kind++) {
                millis[kind][search] = took[kind];
            }
        }
        double[] median = Stream.of(millis)
                .mapToDouble(times -> Arrays.stream(times).sorted().toArray()[SEARCHES / 2])
                .toArray();
        return List.of(
                Ratio.atMost(
                        2,
                        "Find an April decision by id among the Handbook's",
                        "among one day's",
                        "median ms",
                        median[0],
                        median[1]),
                Ratio.atMost(
                        2,
                        "Find a card's last 50",
                        "among one day's, where it has about 3",
                        "median ms",
                        median[2],
                        median[3]),
                Ratio.atMost(
                        0,
                        "Find as many of a card's as it has on that day",
                        "among one day's",
                        "median ms",
                        median[4],
                        median[3]),
                Ratio.atMost(
                        0,
                        "Find a card's last 50",
                        "the last 50 of all among one day's",
                        "median ms",
                        median[2],
                        median[5]));
    }

    private static Map<Long, List<Long>> idsByCard(List<Transaction> transactions) {
        return transactions.stream()
                .collect(Collectors.groupingBy(
                        Transaction::customer, Collectors.mapping(Transaction::id, Collectors.toList())));
    }

    private static List<Long> last(List<Long> ids, int most) {
        return ids.subList(Math.max(0, ids.size() - most), ids.size());
    }

    /** The milliseconds until the whole answer has come, which must have these ids. */
    private static double time(Served server, String query, List<Long> expected) throws Exception {
        long start = System.nanoTime();
        byte[] answer = fetch(server, query);
        double millis = (double) (System.nanoTime() - start) / 1e6;
        List<Long> found = JSON.readTree(answer)
                .path("decisions")
                .valueStream()
                .map(decision -> decision.path("id").asLong())
                .sorted()
                .toList();
        if (!found.equals(expected)) {
            throw new IllegalStateException(query + " found " + found + ", and not " + expected);
        }
        return millis;
    }

    private static byte[] fetch(Served server, String query) throws Exception {
        try (InputStream answer = server.get("/v1/scores/handbook/search?" + query)) {
            return answer.readAllBytes();
        }
    }
}
