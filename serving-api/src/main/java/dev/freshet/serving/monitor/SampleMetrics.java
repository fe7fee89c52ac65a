package dev.freshet.serving.monitor;

import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.common.KafkaException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The metrics that come from the latest scores. A scrape returns the last values and refreshes them in the background, so that it never waits for Kafka.
 */
final class SampleMetrics {
    private static final Logger LOG = LoggerFactory.getLogger(SampleMetrics.class);
    private static final long RENEWED_MILLIS = 10_000;
    private static final long DROPPED_MILLIS = 600_000;

    private record OfScorer(Drift.Report drift, List<ScoreLog.Pair> pairs) {}

    private record Taken(long at, List<OfScorer> scorers) {}

    private final Plan plan;
    private final ScoreLog scores;
    private final Drift drift;
    private final AtomicBoolean renewing = new AtomicBoolean();
    private volatile Taken taken = new Taken(0, List.of());

    SampleMetrics(Plan plan, ScoreLog scores, Drift drift) {
        this.plan = plan;
        this.scores = scores;
        this.drift = drift;
    }

    void addTo(MeterRegistry registry) {
        long age = System.currentTimeMillis() - taken.at();
        if (age > RENEWED_MILLIS && renewing.compareAndSet(false, true)) {
            Thread thread = new Thread(this::renew, "freshet-drift");
            thread.setDaemon(true);
            thread.start();
        }
        if (age < DROPPED_MILLIS) {
            taken.scorers().stream()
                    .filter(scorer -> scorer.drift().rows() > 0)
                    .forEach(scorer -> add(registry, scorer));
        }
    }

    private static void add(MeterRegistry registry, OfScorer scorer) {
        String name = scorer.drift().scorer();
        for (Drift.OfFeature feature : scorer.drift().features()) {
            Metrics.gauge(
                    registry,
                    "feature.missing.ratio",
                    "The share of the latest scores in which a feature had no value",
                    feature.missing(),
                    "scorer",
                    name,
                    "feature",
                    feature.name());
            Metrics.gauge(
                    registry,
                    "feature.drift.psi",
                    "The population stability index of the latest scores against the reference",
                    feature.psi(),
                    "scorer",
                    name,
                    "feature",
                    feature.name());
        }
        double compared =
                scorer.pairs().stream().mapToDouble(ScoreLog.Pair::count).sum();
        Metrics.gauge(
                registry,
                "shadow.agreement.ratio",
                "The share of the latest scores in which the shadow took the live decision",
                compared == 0
                        ? null
                        : scorer.pairs().stream()
                                        .filter(pair -> pair.live().equals(pair.shadow()))
                                        .mapToDouble(ScoreLog.Pair::count)
                                        .sum()
                                / compared,
                "scorer",
                name);
    }

    private void renew() {
        try {
            taken = new Taken(
                    System.currentTimeMillis(),
                    plan.scorers().stream()
                            .filter(ScorerPlan::hasEvents)
                            .map(scorer -> new OfScorer(drift.of(scorer.name()), scores.currentPairs(scorer.name())))
                            .toList());
        } catch (KafkaException failure) {
            LOG.debug("Cannot sample the scores", failure);
        } finally {
            renewing.set(false);
        }
    }
}
