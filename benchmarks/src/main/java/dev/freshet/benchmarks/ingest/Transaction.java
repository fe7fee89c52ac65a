package dev.freshet.benchmarks.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import dev.freshet.decoding.Json;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.zip.GZIPInputStream;

/** One of the Handbook's transactions. Ids count from 0 in time order. */
public record Transaction(long id, long time, long customer, long terminal, double amount, int fraud) {
    public static final Path DATA = Path.of("../shared/data");

    /** 100 trees on the Handbook's 15 features. */
    public static final Path XGBOOST = DATA.resolve("models/xgboost.onnx");

    public static final long DAY = Duration.ofDays(1).toMillis();
    public static final List<Integer> WINDOW_DAYS = List.of(1, 7, 30);

    public static List<Transaction> readAll() throws IOException {
        List<Transaction> all = new ArrayList<>();
        for (int month = 4; month <= 9; month++) {
            try (InputStream in = new GZIPInputStream(
                    Files.newInputStream(DATA.resolve("handbook/transactions-2018-0" + month + ".csv.gz")))) {
                new String(in.readAllBytes(), UTF_8)
                        .lines()
                        .skip(1)
                        .map(line -> line.split(",", -1))
                        .forEach(cells -> all.add(new Transaction(
                                Long.parseLong(cells[0]),
                                Instant.parse(cells[1].replace(' ', 'T') + "Z").toEpochMilli(),
                                Long.parseLong(cells[2]),
                                Long.parseLong(cells[3]),
                                Double.parseDouble(cells[4]),
                                Integer.parseInt(cells[7]))));
            }
        }
        return all;
    }

    /** The transactions again and again, each lap from where the last ends. */
    public static List<Transaction> laps(List<Transaction> once, int laps) {
        long span = ((once.get(once.size() - 1).time - once.get(0).time) / DAY + 1) * DAY;
        return generated(once.size() * laps, id -> {
            Transaction like = once.get(id % once.size());
            return new Transaction(
                    id, like.time + id / once.size() * span, like.customer, like.terminal, like.amount, like.fraud);
        });
    }

    /** Each transaction ten times, for ten sets of customers and terminals. */
    static List<Transaction> tenfold(List<Transaction> once) {
        return generated(once.size() * 10, id -> {
            Transaction like = once.get(id / 10);
            return new Transaction(
                    id, like.time, like.customer * 10 + id % 10, like.terminal * 10 + id % 10, like.amount, like.fraud);
        });
    }

    /** The transactions, with half of them made by the same customer. */
    static List<Transaction> withHotCustomer(List<Transaction> once) {
        return generated(once.size(), id -> {
            Transaction like = once.get(id);
            // In runs of three, so that it has events in every partition of an even number.
            return new Transaction(
                    id, like.time, id / 3 % 2 == 0 ? 0 : like.customer, like.terminal, like.amount, like.fraud);
        });
    }

    private static List<Transaction> generated(int size, IntFunction<Transaction> ofId) {
        return new AbstractList<>() {
            @Override
            public Transaction get(int id) {
                return ofId.apply(id);
            }

            @Override
            public int size() {
                return size;
            }
        };
    }

    /** The time is in epoch milliseconds, which is the cheapest form for every contestant. */
    public byte[] toJson() {
        return ("{\"transaction_id\":" + id + ",\"tx_datetime\":" + time + ",\"customer_id\":" + customer
                        + ",\"terminal_id\":" + terminal + ",\"tx_amount\":" + amount + ",\"tx_fraud\":" + fraud + "}")
                .getBytes(UTF_8);
    }

    /** The rivals' decoder: a streaming parser that relies on the order of the fields. */
    static Transaction parse(byte[] json) {
        return Json.readObject(json, in -> {
            Transaction parsed = new Transaction(
                    next(in).getLongValue(),
                    next(in).getLongValue(),
                    next(in).getLongValue(),
                    next(in).getLongValue(),
                    next(in).getDoubleValue(),
                    next(in).getIntValue());
            in.nextToken();
            return parsed;
        });
    }

    private static JsonParser next(JsonParser in) throws IOException {
        in.nextValue();
        return in;
    }
}
