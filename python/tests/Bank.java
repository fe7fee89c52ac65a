import static dev.freshet.api.Windows.days;
import static dev.freshet.api.Windows.last;

import dev.freshet.api.Definitions;
import dev.freshet.api.Dimension;
import dev.freshet.api.Pipeline;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/** Has every type of value, and a scorer for each kind of model. */
public final class Bank implements Pipeline {
    record Payment(long id, Instant at, long card, double amount, String shop) {}

    record Profile(
            Instant at,
            long card,
            @Nullable Long partner,
            @Nullable BigDecimal credit,
            @Nullable Instant joined,
            @Nullable String city,
            @Nullable Boolean verified,
            @Dimension(3) float @Nullable [] taste) {}

    record Visit(Instant at, String page, long seconds) {}

    @Override
    public void define(Definitions define) {
        System.out.println("A pipeline may print.");
        var card = define.entity("card", Long.class);
        var payments = define.source("payments", Payment.class).at(Payment::at).id(Payment::id);
        var profile = define.source("profiles", Profile.class).at(Profile::at).by(card, Profile::card).latest();
        var taste = profile.get(Profile::taste);
        var perCard = payments.by(card, Payment::card);
        var week = last(days(7));

        define.service(
                "profile",
                profile.get(Profile::partner),
                profile.get(Profile::credit),
                profile.get(Profile::joined),
                profile.get(Profile::city),
                profile.get(Profile::verified),
                taste);
        define.service(
                "habits",
                perCard.of(Payment::id).last("ids", 2, week),
                perCard.of(Payment::shop).countsByValue("visits", week));
        var perPage = define.source("visits", Visit.class).at(Visit::at).zone(ZoneId.of("Asia/Tokyo")).by(define.entity("page", String.class), Visit::page);
        define.service("page", perPage.sum("seconds", Visit::seconds, week));

        var amount = payments.field(Payment::amount);
        var count = perCard.count("count", week);
        var usual = perCard.mean("usual", Payment::amount, week.withoutScoredEvent());
        define.service("card", count, usual);
        define.service("two_zones", count, perPage.count("views", week));
        define.scorer("risk", define.service("risk", payments, amount, count, usual))
                .acceptsMissing()
                .requireCheck()
                .rule("huge", amount.moreThan(900), "DECLINE")
                .otherwise("APPROVE")
                .from(0.5, "DECLINE");
        define.scorer("mixed", define.service("mixed", payments, amount, payments.field(Payment::shop), count, taste))
                .acceptsMissing();
        define.ranker("similar", count, taste)
                .candidatesFrom(define.index("tastes", taste).filteredBy(profile.get(Profile::city)), taste, 5);
    }
}
