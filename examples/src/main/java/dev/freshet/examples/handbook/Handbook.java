package dev.freshet.examples.handbook;

import static dev.freshet.api.Windows.days;
import static dev.freshet.api.Windows.last;

import dev.freshet.api.Between;
import dev.freshet.api.Definitions;
import dev.freshet.api.Features;
import dev.freshet.api.Pipeline;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The baseline features of Le Borgne, Siblini, Lebichot and Bontempi, "Reproducible Machine Learning for Credit Card
 * Fraud Detection: Practical Handbook" (ULB, 2022). The label is in the row only because the book's files have it
 * there, so the terminal's windows end a week early, by when a label would be known.
 */
public final class Handbook implements Pipeline {
    record Transaction(
            long transactionId,
            Instant txDatetime,
            long customerId,
            long terminalId,
            double txAmount,
            @Between(min = 0, max = 1) @Nullable Integer txFraud) {}

    @Override
    public void define(Definitions define) {
        var customer = define.entity("customer_id", Long.class);
        var terminal = define.entity("terminal_id", Long.class);
        var transactions = define.source("transactions", Transaction.class)
                .at(Transaction::txDatetime)
                .id(Transaction::transactionId);

        List<Features> features = new ArrayList<>();
        features.add(transactions.field(Transaction::txAmount).named("amount"));
        features.add(
                transactions.dayOfWeek(ZoneOffset.UTC).atLeast(6).asNumber().named("weekend"));
        features.add(transactions.hourOfDay(ZoneOffset.UTC).atMost(6).asNumber().named("night"));

        var sizes = List.of(days(1), days(7), days(30));
        var perCustomer = transactions.by(customer, Transaction::customerId);
        for (var size : sizes) {
            features.add(perCustomer.count("customer_count", last(size)));
            features.add(perCustomer.mean("customer_mean", Transaction::txAmount, last(size)));
        }
        var perTerminal = transactions.by(terminal, Transaction::terminalId);
        for (var size : sizes) {
            var labelled = last(size).delayedBy(days(7));
            features.add(perTerminal.count("terminal_count", labelled));
            features.add(perTerminal
                    .mean("terminal_risk", Transaction::txFraud, labelled)
                    .orElse(0));
        }

        define.scorer("handbook", define.service("handbook", transactions, Features.of(features)))
                .otherwise("APPROVE")
                .from(0.5, "REVIEW")
                .from(0.9, "DECLINE");
    }
}
