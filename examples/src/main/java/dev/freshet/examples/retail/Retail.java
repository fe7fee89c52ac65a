package dev.freshet.examples.retail;

import static dev.freshet.api.Windows.days;
import static dev.freshet.api.Windows.last;
import static dev.freshet.api.Windows.lifetime;
import static dev.freshet.api.Windows.minutes;

import dev.freshet.api.Definitions;
import dev.freshet.api.Features;
import dev.freshet.api.Pipeline;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * What an online shop knows of a customer at each invoice line. It reads the files of Daqing Chen, "Online Retail" (UCI
 * Machine Learning Repository, 2015), in which a return has a negative quantity and many lines have no customer.
 */
public final class Retail implements Pipeline {
    record Line(
            String invoiceNo,
            String stockCode,
            long quantity,
            Instant invoiceDate,
            BigDecimal unitPrice,
            Long customerId) {}

    @Override
    public void define(Definitions define) {
        var customer = define.entity("customer_id", Long.class);
        var lines = define.source("lines", Line.class).at(Line::invoiceDate);

        var quantity = lines.field(Line::quantity);
        var all = lines.by(customer, Line::customerId);
        var bought = all.where(quantity.moreThan(0));
        var money = all.of(quantity.times(lines.field(Line::unitPrice)));
        var quarter = last(days(90));

        var features = Features.of(List.of(
                // The lines of an invoice have one time, so the delay reaches back past this one.
                bought.secondsSinceLast("recency", lifetime().delayedBy(Duration.ofMillis(1))),
                bought.of(Line::invoiceNo).distinct("frequency", quarter),
                money.sum("spend", quarter),
                money.sum("total_spend", lifetime()),
                bought.of(Line::stockCode).distinct("items", quarter),
                bought.of(Line::stockCode).last("last_items", 5, lifetime()),
                all.sessions(minutes(30)).count("visits", quarter)));
        define.service("customer", features);
        define.publish(
                "retail",
                define.service("retail", lines, lines.field(Line::customerId), lines.field(Line::stockCode), features));
    }
}
