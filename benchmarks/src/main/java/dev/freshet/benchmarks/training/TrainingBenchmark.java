package dev.freshet.benchmarks.training;

import dev.freshet.benchmarks.Child;
import dev.freshet.benchmarks.Ratio;
import dev.freshet.benchmarks.Scratch;
import dev.freshet.benchmarks.ingest.Transaction;
import dev.freshet.examples.handbook.Handbook;
import dev.freshet.planner.Plan;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The Handbook's April to August as a training set. Each side is a process of its own, timed from its start, at its
 * best of a few.
 */
public final class TrainingBenchmark {
    private static final int ROUNDS = 3;
    private static final long ROWS = 1_466_282;

    private TrainingBenchmark() {}

    public static List<Ratio> run() throws Exception {
        List<String> files = IntStream.rangeClosed(4, 8)
                .mapToObj(month -> Transaction.DATA
                        .resolve("handbook/transactions-2018-0" + month + ".csv.gz")
                        .toString())
                .toList();
        try (Scratch scratch = new Scratch()) {
            String ours = scratch.resolve("ours.csv").toString();
            String theirs = scratch.resolve("theirs.csv").toString();
            double ourTime = Double.MAX_VALUE;
            double theirTime = Double.MAX_VALUE;
            for (int round = 0; round < ROUNDS; round++) {
                theirTime = Math.min(
                        theirTime,
                        seconds(() -> Child.java(
                                DuckDbRival.class,
                                Stream.concat(Stream.of(theirs), files.stream()).toList())));
                ourTime = Math.min(
                        ourTime,
                        seconds(() -> Child.freshet(
                                Child.THIS_CHECKOUT,
                                List.of(),
                                Stream.concat(
                                                Stream.of(
                                                        "training-set",
                                                        "handbook",
                                                        "--pipeline=handbook",
                                                        "--out=" + ours),
                                                files.stream().map("--input=transactions="::concat))
                                        .toList())));
            }
            requireEqual(ours, theirs);
            return List.of(
                    Ratio.atMost(1, "The Handbook's training set", "window SQL in DuckDB", "s", ourTime, theirTime));
        }
    }

    private static double seconds(Callable<Child> start) throws Exception {
        long before = System.nanoTime();
        try (Child child = start.call()) {
            child.awaitSuccess();
            return (double) (System.nanoTime() - before) / 1e9;
        }
    }

    private static void requireEqual(String ours, String theirs) throws SQLException {
        String same = Plan.of(new Handbook()).scorer("handbook").selection().names().stream()
                .map(name -> "abs(a.# - b.#) <= 1e-9 * abs(b.#)".replace("#", name))
                .collect(Collectors.joining(" AND "));
        try (Connection duck = DriverManager.getConnection("jdbc:duckdb:");
                Statement sql = duck.createStatement();
                ResultSet equal = sql.executeQuery("SELECT count(*) FROM '" + ours + "' a JOIN '" + theirs
                        + "' b USING (transaction_id) WHERE " + same)) {
            if (!equal.next() || equal.getLong(1) != ROWS) {
                throw new IllegalStateException("only " + equal.getLong(1) + " rows are the same in both");
            }
        }
    }
}
