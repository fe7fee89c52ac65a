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
        var large = sales.field(Sale::amount).moreThan(100);
        var returns = define.source("returns", Sale.class).at(Sale::at);
        var shop = define.entity("shop", String.class);
        var day = last(days(1));
        define.publish(
                "sales",
                define.service(
                        "sales",
                        sales,
                        amounts.mean("recent", lastEvents(10)),
                        perCard.count("burst", day.atMost(100)),
                        amounts.skewness("skew", day),
                        amounts.kurtosis("tails", day),
                        amounts.entropy("surprise", day),
                        amounts.first("first", 2, day),
                        amounts.largest("largest", 2, day),
                        amounts.smallest("smallest", 2, day),
                        amounts.lag("before", 1),
                        amounts.sumBy("spent", sales.field(Sale::shop), day)
                                .numberOf("a")
                                .named("at_a"),
                        amounts.meanBy("usual", sales.field(Sale::shop), day),
                        perCard.gaps().mean("gap", day),
                        perCard.gaps().standardDeviation("rhythm", day),
                        amounts.differences().min("fall", day),
                        amounts.differences().max("rise", day),
                        amounts.differences().largestJump("jump", day),
                        perCard.sequence(days(1), large.not(), large).count("probes", day),
                        amounts.sum("since_large", day.since(large)),
                        sales.by(shop, Sale::shop)
                                .linkedTo(card, Sale::card, day)
                                .sum("around", amounts.max("most", day)),
                        define.union("trade", returns, sales)
                                .by(card, Sale::card)
                                .count("trade", day)));
    }
}
