package dev.freshet.serving.monitor;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.freshet.engine.decision.Models;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.TopicSamples;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** Samples of the scorers' topics. Every instance writes to those, so what is seen here is of them all. */
public final class ScoreLog {
    private static final int SAMPLED = 2000;
    private static final long KEPT_MILLIS = 1000;

    /**
     * A scorer's latest scores in the stream.
     *
     * @param rows how many there are, with those that have only a decision
     * @param comparisons for each model and shadow that have scored some of them together, the newest first
     */
    public record Latest(int rows, List<Double> scores, List<Comparison> comparisons) {}

    /** A model and its shadow on the same events, with the shadow's scores. */
    public record Comparison(String live, String shadow, List<Double> scores, List<Pair> pairs) {}

    /** How often the two took a pair of decisions. */
    public record Pair(String live, String shadow, long count) {}

    private record Sample(long takenAt, List<SampledScore> scores) {}

    private final Plan plan;
    private final Models models;
    private final Deployment deployment;
    private final Map<String, Sample> samples = new ConcurrentHashMap<>();

    ScoreLog(Plan plan, Models models, Deployment deployment) {
        this.models = models;
        this.plan = plan;
        this.deployment = deployment;
    }

    ScorerPlan scorer(String name) {
        plan.scorer(name).requireEvents();
        return plan.scorer(name);
    }

    /** The latest scores in the stream, the newest first. */
    List<SampledScore> sampleOf(ScorerPlan scorer) {
        Sample known = samples.get(scorer.name());
        if (known == null || System.currentTimeMillis() - known.takenAt() > KEPT_MILLIS) {
            try (TopicSamples records = new TopicSamples(deployment, deployment.scores(scorer))) {
                known = new Sample(
                        System.currentTimeMillis(), records.latest(SAMPLED, record -> SampledScore.of(scorer, record)));
            }
            samples.put(scorer.name(), known);
        }
        return known.scores();
    }

    List<SampledScore> between(ScorerPlan scorer, Instant from, Instant to, int size) {
        try (TopicSamples records = new TopicSamples(deployment, deployment.scores(scorer))) {
            return records.between(
                    from.toEpochMilli(), to.toEpochMilli(), size, record -> SampledScore.of(scorer, record));
        }
    }

    public Latest latest(String name) {
        List<ObjectNode> sample =
                sampleOf(scorer(name)).stream().map(SampledScore::summary).toList();
        return new Latest(
                sample.size(),
                numbersAt(sample, "/score"),
                sample.stream()
                        .filter(score -> score.has("shadow"))
                        .collect(Collectors.groupingBy(
                                score -> List.of(
                                        score.path("model").asText(),
                                        score.at("/shadow/model").asText()),
                                LinkedHashMap::new,
                                Collectors.toList()))
                        .entrySet()
                        .stream()
                        .map(both -> new Comparison(
                                both.getKey().get(0),
                                both.getKey().get(1),
                                numbersAt(both.getValue(), "/shadow/score"),
                                pairsIn(both.getValue())))
                        .toList());
    }

    /** Those of the models that are in use now. */
    List<Pair> currentPairs(String name) {
        Models.InUse inUse = models.of(scorer(name));
        return inUse == null || inUse.shadow() == null
                ? List.of()
                : latest(name).comparisons().stream()
                        .filter(both -> both.live().equals(inUse.live().name())
                                && both.shadow()
                                        .equals(requireNonNull(inUse.shadow()).name()))
                        .flatMap(both -> both.pairs().stream())
                        .toList();
    }

    private static List<Pair> pairsIn(List<ObjectNode> compared) {
        return compared.stream()
                .collect(Collectors.groupingBy(
                        score -> List.of(
                                score.path("decision").asText("none"),
                                score.at("/shadow/decision").asText("none")),
                        Collectors.counting()))
                .entrySet()
                .stream()
                .map(pair -> new Pair(pair.getKey().get(0), pair.getKey().get(1), pair.getValue()))
                .sorted(Comparator.comparingLong(Pair::count).reversed())
                .toList();
    }

    private static List<Double> numbersAt(List<ObjectNode> scores, String pointer) {
        return scores.stream()
                .map(score -> score.at(pointer))
                .filter(JsonNode::isNumber)
                .map(JsonNode::asDouble)
                .toList();
    }
}
