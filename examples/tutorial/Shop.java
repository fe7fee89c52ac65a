import static dev.freshet.api.Windows.days;
import static dev.freshet.api.Windows.hours;
import static dev.freshet.api.Windows.last;

import dev.freshet.api.Definitions;
import dev.freshet.api.Pipeline;
import java.time.Instant;

public final class Shop implements Pipeline {
    record Payment(long id, Instant at, long card, double amount) {}

    @Override
    public void define(Definitions define) {
        var payments = define.source("payments", Payment.class).at(Payment::at).id(Payment::id);
        var perCard = payments.by(define.entity("card", Long.class), Payment::card);

        var amount = payments.field(Payment::amount);
        var counts = perCard.count("count", last(hours(1), days(1)));
        var usual = perCard.mean("usual", Payment::amount, last(days(7)).withoutScoredEvent());

        define.service("card", counts, usual);
        define.scorer("shop", define.service("shop", payments, amount, counts, usual))
                .acceptsMissing()
                .rule("too many in an hour", perCard.count("count", last(hours(1))).moreThan(20), "DECLINE")
                .otherwise("APPROVE")
                .from(0.2, "REVIEW")
                .from(0.5, "DECLINE");
    }
}
