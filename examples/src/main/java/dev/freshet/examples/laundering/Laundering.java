package dev.freshet.examples.laundering;

import static dev.freshet.api.Windows.hours;
import static dev.freshet.api.Windows.last;

import dev.freshet.api.Definitions;
import dev.freshet.api.Pipeline;
import java.time.Instant;

/**
 * Finds money mules. One account fans money out to many, and those pass it on to one that many fan in to. A mule's own
 * transfers look ordinary, so only its links give it away.
 */
public final class Laundering implements Pipeline {
    public record Transfer(long id, Instant at, long payer, long payee, double amount) {}

    @Override
    public void define(Definitions define) {
        var account = define.entity("account", Long.class);
        var transfers =
                define.source("transfers", Transfer.class).at(Transfer::at).id(Transfer::id);
        var sent = transfers.by(account, Transfer::payer);
        var received = transfers.by(account, Transfer::payee);
        var lately = last(hours(6));

        var fanOut = sent.of(Transfer::payee).distinct("fan_out", lately);
        var fanIn = received.of(Transfer::payer).distinct("fan_in", lately);
        var widestPayer = received.linkedTo(account, Transfer::payer, lately).max("widest_payer", fanOut);
        var busiestPayee =
                sent.linkedTo(account, Transfer::payee, lately).atMost(50).max("busiest_payee", fanIn);
        var mule = widestPayer
                .atLeast(10)
                .and(busiestPayee.atLeast(5))
                .orElse(false)
                .named("mule");
        define.service("account", fanOut, fanIn, widestPayer, busiestPayee, mule);

        // A transfer has two accounts, and this is about its payer.
        var fromMule = mule.forKey(account, transfers.field(Transfer::payer)).named("from_mule");
        define.publish("checked", define.service("transfer", transfers, transfers.field(Transfer::payer), fromMule));
    }
}
