package dev.freshet.cli;

import static dev.freshet.api.Windows.last;
import static java.time.Duration.ofDays;

import dev.freshet.api.Definitions;
import dev.freshet.api.Pipeline;
import java.time.Instant;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A scorer that has only rules, one that has nothing to decide by, and features that no service has. */
public final class Shop implements Pipeline {
    record Order(long id, Instant at, long buyer, String seller, double amount) {}

    @Override
    public void define(Definitions define) {
        var orders = define.source("orders", Order.class).at(Order::at).id(Order::id);
        var perBuyer = orders.by(define.entity("buyer", Long.class), Order::buyer);
        var count = perBuyer.count("bought", last(ofDays(1)));
        var spent = perBuyer.sum("spent", Order::amount, last(ofDays(1)));
        var sold =
                orders.by(define.entity("seller", String.class), Order::seller).count("sold", last(ofDays(1)));
        var service =
                define.service("limits", orders, count, spent.dividedBy(count).named("usual"));
        define.scorer("limits", service)
                .rule("too many", count.atLeast(3), "DECLINE")
                .otherwise("APPROVE")
                .from(0.9, "DECLINE");
        define.scorer("trained", service).otherwise("APPROVE");
        define.publishUpdates("sellers", sold);
    }

    /** Buyers and sellers take turns, and an order's id is its second of some day. */
    static String order(int id, Object amount) {
        return "{\"id\": " + id + ", \"at\": \"" + timeOf(id) + "\", \"buyer\": " + id % 10 + ", \"seller\": \"s "
                + id % 7 + "\", \"amount\": " + amount + "}\n";
    }

    static String orders(int from, int to, Object amount) {
        return IntStream.range(from, to).mapToObj(id -> order(id, amount)).collect(Collectors.joining());
    }

    static Instant timeOf(int id) {
        return Instant.parse("2024-05-01T00:00:00.250Z").plusSeconds(id);
    }
}
