package dev.freshet.policy.quality;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.freshet.decoding.Times;
import dev.freshet.policy.Shop;
import dev.freshet.policy.labels.Label;
import dev.freshet.policy.labels.Label.Truth;
import dev.freshet.policy.rules.PolicyDocument;
import dev.freshet.store.state.MemoryStore;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.assertj.core.data.Offset;
import org.junit.jupiter.api.Test;

class QualityLedgerTest {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final long DAY = 86_400_000;
    private static final List<PolicyDocument> POLICIES = List.of(
            PolicyDocument.of(Shop.SCORER),
            Shop.policy(
                    "{`otherwise`: `APPROVE`, `thresholds`: [{`from`: 0.5, `decision`: `DECLINE`}], `rules`: [{`name`: `large`, `when`: `true`, `decision`: `DECLINE`}]}"));

    private final MemoryStore store = new MemoryStore();
    private final QualityLedger ledger = new QualityLedger(Shop.SCORER);

    private record Sale(int id, long day, double score, double amount, int policy, Truth truth) {
        boolean fired() {
            return policy == 2 && amount > 80;
        }

        String decision() {
            return fired() || score >= 0.9 ? "DECLINE" : score >= 0.5 ? "REVIEW" : "APPROVE";
        }

        ObjectNode toJson() {
            ObjectNode json = JSON.createObjectNode()
                    .put("id", id)
                    .put("event_time", Times.format(day * DAY + 5))
                    .put("score", score)
                    .put("decision", decision())
                    .put("model", "m" + id % 2)
                    .put("policy", policy);
            json.putObject("features").put("amount", amount);
            json.putObject("shadow").put("model", "s").put("score", 1 - score).put("decision", "APPROVE");
            Stream.of("large").filter(any -> fired()).forEach(json.putArray("rules")::add);
            return json;
        }
    }

    private JsonNode report(Long matureBefore) {
        ledger.flush(store);
        QualityReport report = new QualityReport(Figures.under(POLICIES, "amount"), POLICIES, matureBefore);
        ledger.addTo(report, store, Long.MIN_VALUE, Long.MAX_VALUE);
        return report.toJson(true);
    }

    @Test
    void agreesWithACountOfEveryEventInWhateverOrderLabelsAndCorrectionsCome() {
        Random random = new Random(1);
        List<Sale> sales = new ArrayList<>();
        List<Runnable> records = new ArrayList<>();
        for (int id = 0; id < 3000; id++) {
            Truth truth = List.of(Truth.values()).get(random.nextInt(3));
            double score = 1 / (1 + Math.exp(-3 * random.nextGaussian() - (truth == Truth.POSITIVE ? 2 : -2)));
            Sale sale = new Sale(
                    id, random.nextInt(3), score, random.nextInt(10_000) / 100.0, 1 + random.nextInt(2), truth);
            Label mistaken = new Label("" + id, List.of(Truth.values()).get(random.nextInt(3)), 10);
            sales.add(sale);
            records.add(() -> ledger.add(store, sale.toJson(), 0, false));
            records.add(() -> ledger.add(store, sale.toJson(), 0, false));
            records.add(() -> ledger.add(store, mistaken, 0));
            records.add(() -> ledger.add(store, new Label(mistaken.id(), truth, 20), 0));
            records.add(id % 50 == 0 ? () -> ledger.flush(store) : () -> {});
        }
        Collections.shuffle(records, random);
        records.forEach(Runnable::run);

        JsonNode report = report(null);
        Predicate<Sale> flagged = sale -> !sale.decision().equals("APPROVE");
        check(report, sales, flagged, Sale::score);
        check(report.at("/models/m1"), only(sales, sale -> sale.id() % 2 == 1), flagged, Sale::score);
        check(
                report.at("/policies/2/days/1"),
                only(sales, sale -> sale.policy() == 2 && sale.day() == 1),
                flagged,
                Sale::score);
        check(
                report.at("/rules/large"),
                only(sales, sale -> sale.policy() == 2),
                Sale::fired,
                sale -> sale.fired() ? 1 : 0);
        assertThat(report.at("/shadows/s/auc").asDouble())
                .isCloseTo(1 - report.get("auc").asDouble(), Offset.offset(1e-4));
        assertThat(report.at("/money/wrongly_declined").asDouble())
                .isCloseTo(
                        sum(only(
                                sales,
                                sale -> sale.truth() == Truth.NEGATIVE
                                        && sale.decision().equals("DECLINE"))),
                        Offset.offset(1e-5));
        assertThat(ledger.strays(store).unmatched()).isZero();

        check(
                report(2L),
                only(sales, sale -> sale.day() < 2).stream()
                        .map(sale -> sale.truth() != Truth.UNKNOWN
                                ? sale
                                : new Sale(0, 0, sale.score(), sale.amount(), sale.policy(), Truth.NEGATIVE))
                        .toList(),
                flagged,
                Sale::score);
    }

    private static void check(
            JsonNode figures, List<Sale> sales, Predicate<Sale> flagged, ToDoubleFunction<Sale> score) {
        List<Sale> positives = only(sales, sale -> sale.truth() == Truth.POSITIVE);
        List<Sale> negatives = only(sales, sale -> sale.truth() == Truth.NEGATIVE);
        double caught = only(positives, flagged).size();
        double auc = 0;
        double precision = 0;
        for (Sale positive : positives) {
            double own = score.applyAsDouble(positive);
            auc += negatives.stream()
                    .mapToDouble(other -> (Math.signum(own - score.applyAsDouble(other)) + 1) / 2)
                    .average()
                    .orElseThrow();
            double above =
                    only(positives, other -> score.applyAsDouble(other) >= own).size();
            precision += above
                    / (above
                            + only(negatives, other -> score.applyAsDouble(other) >= own)
                                    .size());
        }
        assertThat(figures.get("events").asInt()).isEqualTo(sales.size());
        assertThat(figures.get("labelled").asInt())
                .as("of a rule, among those that it fired for")
                .isEqualTo(only(sales, sale -> sale.truth() != Truth.UNKNOWN && (!figures.has("fired") || sale.fired()))
                        .size());
        assertThat(figures.get("recall").asDouble()).isEqualTo(caught / positives.size());
        assertThat(figures.get("precision").asDouble())
                .isEqualTo(caught / (caught + only(negatives, flagged).size()));
        assertThat(figures.get("auc").asDouble()).isCloseTo(auc / positives.size(), Offset.offset(1e-4));
        assertThat(figures.get("average_precision").asDouble())
                .isCloseTo(precision / positives.size(), Offset.offset(5e-4));
        assertThat(figures.at("/money/caught").asDouble())
                .isCloseTo(sum(only(positives, flagged)), Offset.offset(1e-5));
        assertThat(figures.at("/money/missed").asDouble())
                .isCloseTo(sum(only(positives, flagged.negate())), Offset.offset(1e-5));
    }

    private static List<Sale> only(List<Sale> sales, Predicate<Sale> wanted) {
        return sales.stream().filter(wanted).toList();
    }

    private static double sum(List<Sale> sales) {
        return sales.stream().mapToDouble(Sale::amount).sum();
    }

    @Test
    void whatTheCallerWasToldCounts() {
        ObjectNode told = new Sale(1, 0, 0.1, 5, 1, null).toJson().without("shadow");
        ledger.add(store, new Sale(1, 0, 0.95, 5, 1, null).toJson(), 0, false);
        ledger.add(store, told, 0, true);
        ledger.add(store, told.deepCopy().put("decision", "REVIEW"), 0, true);
        JsonNode report = report(null);
        assertThat(report.get("decisions").toString())
                .startsWith("{\"APPROVE\":{\"events\":1,")
                .doesNotContain("DECLINE", "REVIEW");
        assertThat(report.at("/shadows/s/events").asInt()).isOne();
    }

    @Test
    void aFieldNeverStandsInForAFeatureOfItsName() throws Exception {
        assertThat(
                        ledger.amounts()
                                .in(
                                        JSON.readTree(
                                                "{\"features\": {\"amount\": null}, \"fields\": {\"amount\": 5, \"tip\": 1, \"card\": 7}}")))
                .isEqualTo(Map.of("event.amount", 5.0, "tip", 1.0));
    }

    @Test
    void labelsOfFraudAloneGiveNoPrecision() {
        ledger.add(store, new Sale(1, 0, 0.95, 5, 1, null).toJson(), 0, false);
        ledger.add(store, new Sale(2, 0, 0.95, 5, 1, null).toJson(), 0, false);
        ledger.add(store, new Label("1", Truth.POSITIVE, 0), 0);
        assertThat(report(null).get("precision").isNull()).isTrue();
        assertThat(report(1L).get("precision").asDouble()).isEqualTo(0.5);
    }

    @Test
    void whatIsPastItsRetentionLeavesNothingBehind() {
        for (int id = 0; id < 2500; id++) {
            ledger.add(store, new Sale(id, id % 3, 0.3, 0.1, 2, null).toJson(), id, false);
            ledger.add(store, new Label("" + (id + 1), Truth.POSITIVE, 0), id);
        }
        assertThat(report(null).get("labelled").asInt()).isEqualTo(2499);
        assertThat(ledger.strays(store).unmatched()).isOne();
        for (long before : List.of(2000, 2500)) {
            byte[] place = null;
            do {
                place = ledger.expire(store, before, place);
            } while (place != null);
            assertThat(report(null).get("events").asLong()).isEqualTo(2500 - before);
        }
        assertThat(ledger.strays(store).unmatched()).isZero();
        assertThat(store.scan(new byte[0], new byte[] {-1}, 10))
                .as("only the count of strays")
                .hasSize(1);
    }
}
