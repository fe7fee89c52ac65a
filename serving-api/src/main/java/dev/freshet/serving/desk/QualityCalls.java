package dev.freshet.serving.desk;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.freshet.decoding.Times;
import dev.freshet.error.RequestException;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.policy.labels.Label;
import dev.freshet.policy.labels.LabelReader;
import dev.freshet.policy.quality.Figures;
import dev.freshet.policy.quality.QualityLedger;
import dev.freshet.policy.quality.QualityReport;
import dev.freshet.policy.rules.PolicyDocument;
import dev.freshet.serving.index.Indexes;
import dev.freshet.serving.index.QualityIndex;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** Takes labels, and says how well the decisions agree with them. */
public record QualityCalls(PolicyCalls policies, Deployment deployment, Indexes indexes) {
    private static final long DAY = Duration.ofDays(1).toMillis();
    private static final long USUAL_WAIT = 10_000;
    private static final long LONGEST_WAIT = 60_000;

    /**
     * What is asked of Quality.
     *
     * @param from the first day of events, by its start in UTC
     * @param to the day that all are before
     * @param genuineAfterDays after which an event that has no label is taken for a negative
     * @param waitMillis for the index to have all that has been written
     */
    public record Query(
            @Nullable String amount,
            @Nullable Long from,
            @Nullable Long to,
            @Nullable Long genuineAfterDays,
            boolean byDay,
            @Nullable Long waitMillis) {}

    /** Checks all the labels, then writes them. */
    public ObjectNode label(String name, List<byte[]> objects, Author author) {
        LabelReader reader = new LabelReader(policies.scorerOf(name));
        long now = System.currentTimeMillis();
        var unused = policies.appender().append(RequestException.each(objects, "label", json -> {
            Label label = reader.read(json, now);
            return new ProducerRecord<>(
                    deployment.labels(name), label.id().getBytes(UTF_8), label.toJson(true, author.holder()));
        }));
        return Desk.JSON.createObjectNode().put("accepted", objects.size());
    }

    ObjectNode report(String name, Query query) {
        ScorerPlan scorer = policies.scorerOf(name);
        Indexes.Followed<QualityIndex> quality = indexes.quality();
        QualityLedger ledger = quality.index().ledgerOf(name);
        String amount = query.amount() == null ? null : ledger.amounts().named(query.amount());
        long from = dayOf("from", query.from(), Long.MIN_VALUE);
        long to = dayOf("to", query.to(), Long.MAX_VALUE);
        Long days = query.genuineAfterDays();
        if (from >= to) {
            throw RequestException.badInput("'from' must be before 'to'");
        }
        boolean complete = quality.follower().awaitCaughtUp(waitOf(query.waitMillis()));
        List<PolicyDocument> documents = policies.log().history().versionsOf(name).stream()
                .map(version -> version.documentFor(scorer))
                .toList();
        QualityReport report = new QualityReport(
                Figures.under(documents, amount),
                documents,
                days == null ? null : QualityReport.matureBefore(days, System.currentTimeMillis()));
        ledger.addTo(report, quality.index().store(), from, to);
        QualityLedger.Strays strays = ledger.strays(quality.index().store());
        ObjectNode out = report.toJson(query.byDay())
                .put("unmatched_labels", strays.unmatched())
                .put("refused_labels", strays.refused())
                .put("kept_since", Times.format(quality.index().since()))
                .put("complete", complete);
        ledger.amounts().names().forEach(out.putArray("amounts")::add);
        return out.set("index", Desk.JSON.valueToTree(quality.follower().lag()));
    }

    static Duration waitOf(@Nullable Long millis) {
        if (millis != null && (millis < 0 || millis > LONGEST_WAIT)) {
            throw RequestException.badInput("'wait_ms' must be from 0 to " + LONGEST_WAIT);
        }
        return Duration.ofMillis(Objects.requireNonNullElse(millis, USUAL_WAIT));
    }

    private static long dayOf(String field, @Nullable Long time, long otherwise) {
        if (time != null && time % DAY != 0) {
            throw RequestException.badInput(
                    "'" + field + "' must be a date such as 2024-05-01, since Quality is kept by the days of UTC");
        }
        return time == null ? otherwise : time / DAY;
    }
}
