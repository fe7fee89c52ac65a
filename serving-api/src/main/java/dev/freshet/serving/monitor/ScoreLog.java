package dev.freshet.serving.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.freshet.engine.decision.Models;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.TopicSamples;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A look into the scorers' topics. Every instance writes to those, so what is seen here is of them all. */
public final class ScoreLog {
    private static final int SAMPLED = 2000;
    private static final int LISTED = 50;
    private static final long KEPT_MILLIS = 1000;

    /**
     * A scorer's latest results.
     *
     * @param listed the newest few, with the answers to recorded calls among them
     * @param scores of the sample, as are the shadow's
     * @param pairs how often the live model and the shadow took each pair of decisions
     */
    public record Latest(
            List<ObjectNode> listed,
            List<Double> scores,
            @Nullable String shadow,
            List<Double> shadowScores,
            List<Pair> pairs) {}

    /** Some events that had a shadow. */
    public record Pair(String live, String shadow, long count) {}

    /**
     * What is logged for an id.
     *
     * @param returned the answers that callers were given, and prompt decisions
     * @param backTo if a search gave up, how far it had come
     */
    public record OfEvent(
            List<RawValue> returned,
            List<RawValue> inStream,
            @Nullable Long backTo) {}

    private record Sample(long takenAt, List<SampledScore> scores) {}

    private final Plan plan;
    private final Models models;
    private final Deployment deployment;
    private final Duration searchTimeout;
    private final Map<String, Sample> samples = new ConcurrentHashMap<>();

    ScoreLog(Plan plan, Models models, Deployment deployment, Duration searchTimeout) {
        this.searchTimeout = searchTimeout;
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
        return sampleOf(scorer, deployment.scores(scorer), SAMPLED);
    }

    private List<SampledScore> sampleOf(ScorerPlan scorer, String topic, int size) {
        Sample known = samples.get(topic);
        if (known == null || System.currentTimeMillis() - known.takenAt() > KEPT_MILLIS) {
            try (TopicSamples records = new TopicSamples(deployment, topic)) {
                known = new Sample(
                        System.currentTimeMillis(), records.latest(size, record -> SampledScore.of(scorer, record)));
            }
            samples.put(topic, known);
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
        ScorerPlan scorer = scorer(name);
        List<SampledScore> sample = sampleOf(scorer);
        Map<String, SampledScore> listed = new LinkedHashMap<>();
        // A recorded call's decision is what the caller acted on, so it replaces the stream's score of that event.
        Stream.concat(
                        sampleOf(scorer, deployment.decisions(scorer), LISTED).stream(),
                        sample.stream().limit(LISTED))
                .forEach(score -> listed.putIfAbsent(
                        score.summary().get("id") + " " + score.summary().get("event_time"), score));
        Optional<Models.InUse> inUse = Optional.ofNullable(models.of(scorer));
        String shadow = inUse.map(Models.InUse::shadow).map(Models.Named::name).orElse(null);
        List<ObjectNode> compared = sample.stream()
                .map(SampledScore::summary)
                .filter(score -> score.at("/shadow/model").asText().equals(shadow)
                        && score.path("model")
                                .asText()
                                .equals(inUse.orElseThrow().live().name()))
                .toList();
        return new Latest(
                listed.values().stream()
                        .sorted(Comparator.comparingLong(SampledScore::at).reversed())
                        .limit(LISTED)
                        .map(SampledScore::summary)
                        .toList(),
                numbersAt(sample.stream().map(SampledScore::summary), "/score"),
                shadow,
                numbersAt(compared.stream(), "/shadow/score"),
                compared.stream()
                        .collect(Collectors.groupingBy(
                                score -> List.of(
                                        score.path("decision").asText("none"),
                                        score.at("/shadow/decision").asText("none")),
                                Collectors.counting()))
                        .entrySet()
                        .stream()
                        .map(pair ->
                                new Pair(pair.getKey().get(0), pair.getKey().get(1), pair.getValue()))
                        .sorted(Comparator.comparingLong(Pair::count).reversed())
                        .toList());
    }

    private static List<Double> numbersAt(Stream<ObjectNode> scores, String pointer) {
        return scores.map(score -> score.at(pointer))
                .filter(JsonNode::isNumber)
                .map(JsonNode::asDouble)
                .toList();
    }

    public OfEvent find(String name, String id) {
        TopicSamples.Found returned = search(deployment.decisions(scorer(name)), id);
        TopicSamples.Found inStream = search(deployment.scores(scorer(name)), id);
        return new OfEvent(
                asWritten(returned),
                asWritten(inStream),
                Stream.concat(Stream.ofNullable(returned.backTo()), Stream.ofNullable(inStream.backTo()))
                        .max(Long::compare)
                        .orElse(null));
    }

    private TopicSamples.Found search(String topic, String id) {
        try (TopicSamples records = new TopicSamples(deployment, topic)) {
            return records.find(id.getBytes(UTF_8), searchTimeout);
        }
    }

    private static List<RawValue> asWritten(TopicSamples.Found found) {
        return found.values().stream()
                .map(json -> new RawValue(new String(json, UTF_8)))
                .toList();
    }
}
