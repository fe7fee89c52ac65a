package dev.freshet.policy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.api.Windows;
import dev.freshet.definition.Warnings;
import dev.freshet.engine.decision.Candidate;
import dev.freshet.engine.time.PolicyTime;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.policy.rules.PolicyDocument;
import dev.freshet.policy.rules.PolicyReader;
import dev.freshet.store.value.Values;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A scorer with every type of value. */
public final class Shop {
    record Sale(
            long id,
            Instant at,
            long card,
            double amount,
            @Nullable String country,
            @Nullable BigDecimal tip,
            boolean online) {}

    public static final ScorerPlan SCORER = Plan.of(define -> {
                var sales = define.source("sales", Sale.class).at(Sale::at).id(Sale::id);
                var perCard = sales.by(define.entity("card", Long.class), Sale::card);
                var count = perCard.count("count", Windows.last(Windows.days(1)));
                var usual = perCard.mean("usual", Sale::amount, Windows.last(Windows.days(7)));
                define.service("other", perCard.sum("spent", Sale::amount, Windows.last(Windows.days(7))));
                define.scorer("risk", define.service("risk", sales, sales.field(Sale::amount), count))
                        .alsoReads(usual)
                        .rule("say \"no\"", sales.field(Sale::amount).moreThan(1000), "DECLINE")
                        .otherwise("APPROVE")
                        .from(0.5, "REVIEW")
                        .from(0.9, "DECLINE");
            })
            .scorer("risk");

    private Shop() {}

    public static Candidate sale(long card, double amount, long count, Double usual, String country, PolicyTime time) {
        Object[] fields = {1L, Instant.parse("2024-05-01T23:30:00Z"), card, amount, country, new BigDecimal("1.5"), true
        };
        return new Candidate(
                1L,
                0,
                Values.encode(fields),
                time,
                Map.of("card", card),
                false,
                false,
                new Object[] {amount, count, usual, amount > 1000},
                Warnings.NONE);
    }

    /** From JSON with back quotes for double ones. */
    public static PolicyDocument policy(String json) {
        return PolicyReader.read(PolicyReader.treeOf(json.replace('`', '"').getBytes(UTF_8)));
    }
}
