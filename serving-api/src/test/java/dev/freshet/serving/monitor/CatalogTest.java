package dev.freshet.serving.monitor;

import static dev.freshet.api.Windows.days;
import static dev.freshet.api.Windows.last;
import static dev.freshet.api.Windows.minutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.planner.Plan;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CatalogTest {
    record Transfer(long id, Instant at, long payer, long payee, double amount) {}

    record Account(Instant at, long account, String town) {}

    private static final Catalog CATALOG = Catalog.of(Plan.of(define -> {
        var account = define.entity("account", Long.class);
        var transfers =
                define.source("transfers", Transfer.class).at(Transfer::at).id(Transfer::id);
        var accounts = define.source("accounts", Account.class)
                .at(Account::at)
                .by(account, Account::account)
                .latest();
        var amount = transfers.field(Transfer::amount);
        var paid = transfers.by(account, Transfer::payer);
        var large = paid.where(amount.atLeast(100))
                .sum("large", Transfer::amount, last(days(7)).delayedBy(days(1)));
        var received = transfers.by(account, Transfer::payee).count("received", last(days(1)));
        var visits = paid.sessions(minutes(30)).count("visits", last(days(30)));
        var neighbours =
                accounts.by(define.entity("town", String.class), Account::town).count("neighbours");
        var share = amount.dividedBy(large.plus(1)).orElse(0).named("share");
        define.service("account", visits, neighbours);
        define.publishUpdates("incoming", received);
        var service = define.service("risk", transfers, share);
        define.publish("shares", service);
        define.scorer("risk", service)
                .rule("restless", visits.atLeast(9), "NO")
                .otherwise("YES")
                .from(0.5, "NO");
    }));

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            received_1d | the number of transfers whose payee is this account, in the last day
            large_7d | the sum of amount over the transfers whose payer is this account where amount is at least 100, in the 7 days up to 1 day ago
            visits_30d | the number of sessions, which a gap of 30 minutes ends, among the transfers whose payer is this account, in the last 30 days
            neighbours | the number of the present rows of accounts with this town
            share | amount divided by (large_7d plus 1), or 0 where that is missing
            """)
    void saysWhatAFeatureMeans(String name, String meaning) {
        assertThat(feature(name).meaning()).isEqualTo(meaning);
    }

    @Test
    void listsAllThatUsesAFeature() {
        assertThat(feature("large_7d").derived()).containsExactly("share");
        assertThat(feature("large_7d").scorers()).containsExactly("risk");
        assertThat(feature("received_1d").publications()).containsExactly("incoming");
        assertThat(feature("visits_30d"))
                .extracting("services", "scorers", "ruled")
                .containsExactly(List.of("account"), List.of(), List.of("risk"));
        assertThat(feature("share"))
                .extracting("derived", "publications", "scorers")
                .containsExactly(List.of(), List.of("shares"), List.of("risk"));
    }

    private static Catalog.OfFeature feature(String name) {
        return CATALOG.features().stream()
                .filter(feature -> feature.name().equals(name))
                .findAny()
                .orElseThrow();
    }
}
