package dev.freshet.planner;

import static dev.freshet.api.Windows.days;
import static dev.freshet.api.Windows.last;
import static dev.freshet.api.Windows.lastEvents;

import dev.freshet.api.Definitions;
import dev.freshet.api.Pipeline;
import java.time.Instant;

/** The words of stored ids that the first release lacks. */
final class LaterDefinitions implements Pipeline {
    record Sale(long id, Instant at, long card, String shop, double amount) {}

    @Override
    public void define(Definitions define) {
        var card = define.entity("card", Long.class);
        var sales = define.source("sales", Sale.class).at(Sale::at).id(Sale::id);
        var perCard = sales.by(card, Sale::card);
        var amounts = perCard.of(Sale::amount);
        var day = last(days(1));
        define.publish(
                "sales",
                define.service(
                        "sales",
                        sales,
                        amounts.mean("recent", lastEvents(10)),
                        perCard.count("burst", day.atMost(100))));
    }
}
