package dev.freshet.serving.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.api.Windows;
import dev.freshet.planner.Plan;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class PlainWordsTest {
    record Transfer(Instant at, long payer, long payee) {}

    @Test
    void linksNameTheFeatureThatTheyRead() {
        Plan plan = Plan.of(define -> {
            var account = define.entity("account", Long.class);
            var transfers = define.source("transfers", Transfer.class).at(Transfer::at);
            var day = Windows.last(Windows.days(1));
            var sent = transfers.by(account, Transfer::payer).count("sent", day);
            var busiest = transfers
                    .by(account, Transfer::payee)
                    .linkedTo(account, Transfer::payer, day)
                    .atMost(7)
                    .max("busiest", sent);
            define.service("account", busiest);
            define.service(
                    "transfer",
                    transfers,
                    busiest.forKey(account, transfers.field(Transfer::payer)).named("of_payer"));
        });
        PlainWords words = new PlainWords(plan);

        assertThat(words.of(plan.feature("busiest_1d").expression()))
                .isEqualTo(
                        "the greatest sent_1d over each account among the last 7 different values of payer in the transfers whose payee is this account, in the last day");
        assertThat(words.of(plan.feature("of_payer").expression()))
                .isEqualTo("the busiest_1d of the account that is the event's payer");
    }
}
