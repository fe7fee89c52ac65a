package dev.freshet.benchmarks.training;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The Handbook's features as window SQL, from CSV files to a CSV file. Its arguments are the output and the inputs.
 *
 * <p>A frame takes whole ties, so the customers' windows run over a number that is the time with the id as its
 * fraction.
 */
public final class DuckDbRival {
    private static final long IDS = 10_000_000;
    private static final long DAY = 86_400;

    private DuckDbRival() {}

    public static void main(String[] arguments) throws SQLException {
        StringJoiner features = new StringJoiner(", ");
        StringJoiner windows = new StringJoiner(", ");
        for (long days : new long[] {1, 7, 30}) {
            features.add(
                    "count(*) OVER c# customer_count_#d, avg(tx_amount) OVER c# customer_mean_#d, count(*) OVER t# terminal_count_#d, coalesce(avg(tx_fraud) OVER t#, 0) terminal_risk_#d"
                            .replace("#", String.valueOf(days)));
            windows.add("c" + days + " AS (PARTITION BY customer_id ORDER BY place RANGE BETWEEN "
                    + (days * DAY - 1) * IDS + " + transaction_id PRECEDING AND CURRENT ROW)");
            windows.add("t" + days + " AS (PARTITION BY terminal_id ORDER BY tick RANGE BETWEEN "
                    + ((7 + days) * DAY - 1) + " PRECEDING AND " + 7 * DAY + " PRECEDING)");
        }
        String files = Stream.of(arguments).skip(1).collect(Collectors.joining("', '", "['", "']"));
        try (Connection duck = DriverManager.getConnection("jdbc:duckdb:");
                Statement sql = duck.createStatement()) {
            sql.execute("SET preserve_insertion_order = false");
            sql.execute(
                    "COPY (SELECT transaction_id, tx_datetime, customer_id, terminal_id, tx_amount, tx_fraud, tx_amount amount, (isodow(tx_datetime) >= 6)::INT weekend, (hour(tx_datetime) <= 6)::INT night, "
                            + features + " FROM (SELECT *, epoch(tx_datetime)::BIGINT AS tick, tick * " + IDS
                            + " + transaction_id AS place FROM read_csv(" + files + ")) WINDOW " + windows + ") TO '"
                            + arguments[0] + "'");
        }
    }
}
