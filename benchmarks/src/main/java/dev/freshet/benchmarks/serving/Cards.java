package dev.freshet.benchmarks.serving;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.api.Definitions;
import dev.freshet.api.Pipeline;
import dev.freshet.api.Source;
import dev.freshet.api.Windows;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

/** Ten windowed features of a card. The scorer adds five, which makes the 15 that the XGBoost model takes. */
public class Cards implements Pipeline {
    /** The sizes of the windows, in hours. */
    static final List<Integer> HOURS = List.of(2, 6, 24, 168, 720);

    static final List<String> FEATURES = Stream.of("count_", "sum_")
            .flatMap(name -> Stream.of("2h", "6h", "1d", "7d", "30d").map(name::concat))
            .toList();

    /** The events. */
    public record Payment(long id, Instant at, long card, double amount) {
        public byte[] toJson() {
            return ("{\"id\":" + id + ",\"at\":" + at.toEpochMilli() + ",\"card\":" + card + ",\"amount\":" + amount
                            + "}")
                    .getBytes(UTF_8);
        }
    }

    /** Where a variant sets the source's options. */
    protected void adjust(Source<Payment> payments) {}

    @Override
    public void define(Definitions define) {
        var payments = define.source("payments", Payment.class).at(Payment::at).id(Payment::id);
        payments.completeSince(Instant.EPOCH);
        adjust(payments);
        var perCard = payments.by(define.entity("card", Long.class), Payment::card);
        var windows =
                Windows.last(Windows.hours(2), Windows.hours(6), Windows.days(1), Windows.days(7), Windows.days(30));
        var counts = perCard.count("count", windows);
        var sums = perCard.sum("sum", Payment::amount, windows);
        define.service("cards", counts, sums);
        define.scorer(
                "cards",
                define.service("scored", payments, counts, sums, perCard.mean("mean", Payment::amount, windows)));
    }
}
