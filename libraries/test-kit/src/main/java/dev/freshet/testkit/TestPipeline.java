package dev.freshet.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.freshet.api.Pipeline;
import dev.freshet.engine.decision.Models;
import dev.freshet.engine.online.FeatureRow;
import dev.freshet.engine.online.LocalReplicas;
import dev.freshet.engine.online.OnlineReader;
import dev.freshet.engine.online.OnlineScorer;
import dev.freshet.engine.online.ReadConsistency;
import dev.freshet.engine.online.ReadPlan;
import dev.freshet.engine.time.Token;
import dev.freshet.error.RequestException;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.KafkaSettings;
import dev.freshet.nearest.LocalIndexes;
import dev.freshet.nearest.Search;
import dev.freshet.nearest.Searcher;
import dev.freshet.planner.Plan;
import dev.freshet.planner.RecordJson;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.Trigger;
import dev.freshet.scoring.ModelFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.streams.test.TestRecord;
import org.jspecify.annotations.Nullable;

/**
 * A pipeline for a unit test: the real topology and models, without a broker, under a clock that only the test moves.
 *
 * <p>Events and entities are records, maps, or JSON as text. An event can be read as soon as it is sent. What waits in
 * a deployment waits here too, until the clock has moved past the source's grace: scores, publications, joins, and
 * aggregates of looked-up values or over tables. Bad input throws, with the message that a caller would get.
 */
public final class TestPipeline implements AutoCloseable {
    private static final ObjectMapper JSON = new ObjectMapper();

    /** What {@code freshet serve} would be told. */
    public static final class Builder {
        private final Pipeline pipeline;
        private final Map<String, Path> models = new HashMap<>();
        private final Map<String, List<String>> topics = new HashMap<>();

        private Builder(Pipeline pipeline) {
            this.pipeline = pipeline;
        }

        /** As {@code --model}. */
        public Builder withModel(String scorer, Path onnx) {
            models.put(scorer, onnx);
            return this;
        }

        /** As {@code --topic}, for {@link TestPipeline#produce}. */
        public Builder withTopic(String source, String topic) {
            topics.computeIfAbsent(topic, name -> new ArrayList<>()).add(source);
            return this;
        }

        /** Starts it with its clock at an instant. */
        public TestPipeline startAt(Instant now) {
            return new TestPipeline(this, now);
        }
    }

    private final Plan plan;
    private final Deployment deployment;
    private final Models models;
    private final Drivers drivers;
    private final OnlineScorer online;
    private final OnlineReader.Fetcher fetcher;
    private final LocalIndexes indexes;
    private final Searcher searcher;
    private long now;

    private TestPipeline(Builder settings, Instant start) {
        now = start.toEpochMilli();
        plan = Plan.of(settings.pipeline);
        deployment = new Deployment("", "test", settings.topics, KafkaSettings.NONE);
        models = ModelFiles.load(plan, settings.models);
        drivers = new Drivers(plan, models, deployment, () -> now);
        LocalReplicas replicas = new LocalReplicas(drivers.context, drivers.local);
        online = new OnlineScorer(new OnlineReader(drivers.context, replicas), models);
        fetcher = requests -> replicas.read(requests, ReadConsistency.USUAL, Duration.ZERO);
        indexes = new LocalIndexes(drivers.context, drivers.local);
        searcher = new Searcher(drivers.context, online.reader());
    }

    /** The start of one. */
    public static Builder of(Pipeline pipeline) {
        return new Builder(pipeline);
    }

    /** The clock. */
    public Instant now() {
        return Instant.ofEpochMilli(now);
    }

    /** Moves the clock on. */
    public void advance(Duration by) {
        if (by.isNegative()) {
            throw new IllegalArgumentException("the clock cannot go back, by " + by.negated());
        }
        now += by.toMillis();
        drivers.tick(by);
    }

    /** Moves the clock on to an instant. */
    public void advanceTo(Instant time) {
        advance(Duration.between(now(), time));
    }

    /** Appends events to a source. */
    public void send(String source, Object... events) {
        SourcePlan input = plan.topicSource(source);
        List<byte[]> all = Stream.of(events).map(TestPipeline::toJson).toList();
        var unused = RequestException.each(all, "event", json -> input.decoder().decode(json, now));
        all.forEach(json -> drivers.produce(deployment.inbox(input), new TestRecord<>(null, json, now())));
    }

    /**
     * Writes a record to a topic of yours, stamped with the clock. A null value is a tombstone, and a bad one becomes a
     * dead letter.
     */
    public void produce(String topic, @Nullable String key, @Nullable Object value) {
        produce(new ProducerRecord<>(
                topic, key == null ? null : key.getBytes(UTF_8), value == null ? null : toJson(value)));
    }

    /** Writes any record to a topic of yours, with its headers, and its timestamp if it has one. */
    public void produce(ProducerRecord<byte[], byte[]> record) {
        drivers.produce(
                record.topic(),
                new TestRecord<>(
                        record.key(),
                        record.value(),
                        record.headers(),
                        record.timestamp() == null ? now : record.timestamp()));
    }

    /** A service's features for an entity, as of the clock. */
    public FeatureRead read(String service, Object entity) {
        return read(service, entity, now());
    }

    /** A service's features for an entity, as of an instant. */
    public FeatureRead read(String service, Object entity, Instant asOf) {
        ReadPlan readPlan = online.reader().planFor(service);
        FeatureRow row = online.reader()
                .read(List.of(online.reader().rowFor(readPlan, toJson(entity), asOf.toEpochMilli())), fetcher)
                .get(0);
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        Map<String, String> statuses = new LinkedHashMap<>();
        for (int i = 0; i < row.values().length; i++) {
            String name = readPlan.selection().names().get(i);
            values.put(name, row.values()[i]);
            Optional.ofNullable(row.warnings().statusOf(i, row.values()[i]))
                    .ifPresent(status -> statuses.put(name, status.name()));
        }
        return new FeatureRead(values, statuses);
    }

    /** What a Score call answers for an event, which is not kept. */
    public JsonNode score(String scorer, Object event) {
        ScorerPlan scoring = plan.scorer(scorer);
        models.require(scoring);
        scoring.requireCalls();
        return parse(online.score(scoring, scoring.source().declared().decoder().decode(toJson(event), now), fetcher)
                .score()
                .toJson(out -> {}));
    }

    /** What a ranking call answers. */
    public JsonNode rank(String scorer, Object context, List<?> candidates, int top) {
        List<byte[]> json = candidates.stream().map(TestPipeline::toJson).toList();
        return parse(online.rank(plan.scorer(scorer), toJson(context), json, top, now, fetcher)
                .toJson(json));
    }

    /** What a ranking call without candidates answers. The filter is as in {@link #nearest}. */
    public JsonNode retrieveAndRank(String ranker, Object context, Object filter, int top) {
        List<byte[]> candidates = searcher.retrieve(
                        searcher.retrievalOf(ranker), toJson(context), toJson(filter), fetcher, this::search)
                .asCandidates();
        return parse(online.rank(plan.scorer(ranker), toJson(context), candidates, top, now, fetcher)
                .toJson(candidates));
    }

    /** What a search of an index answers, given a filter such as {@code Map.of("genre", "drama")}, or an empty one. */
    public JsonNode nearest(String index, float[] vector, Object filter, int top) {
        return parse(
                searcher.nearest(new Searcher.Request(index, vector, (long) top, null, toJson(filter)), this::search)
                        .toJson());
    }

    private List<Search.Answer> search(Search search) {
        while (indexes.maintain()) {
            // A deployment has a thread for this.
        }
        Search.Answer answer = indexes.search(search, search.partitionsOf(1), Token.NOTHING, Duration.ZERO, now);
        if (answer.partitions().isEmpty()) {
            throw RequestException.tryAgain(
                    answer.refusal().isEmpty() ? "the table cannot be read yet" : answer.refusal());
        }
        return List.of(answer);
    }

    /** A scorer's results in the stream so far. */
    public List<JsonNode> scores(String scorer) {
        models.require(plan.scorer(scorer));
        return recordsOf(deployment.scores(plan.scorer(scorer)));
    }

    /** What a publication has written so far. A tombstone has its {@code key}, and {@code "deleted": true}. */
    public List<JsonNode> published(String name) {
        return recordsOf(deployment.published(plan.publication(name).name()));
    }

    /** The events so far that were not counted or not scored, and why. */
    public List<JsonNode> deadLetters() {
        return recordsOf(deployment.deadLetters());
    }

    /** How many events have come too late for a publication's final results, or for a join. */
    public long missed(String name) {
        List<Trigger> triggers = plan.triggers().stream()
                .filter(trigger -> name.equals(trigger.action().missedAs()))
                .toList();
        if (triggers.isEmpty()) {
            throw new IllegalArgumentException("'" + name + "' is neither a join nor a publication of final results");
        }
        return triggers.stream()
                .mapToLong(requireNonNull(drivers.local.keeping(0)).stage()::missed)
                .sum();
    }

    @Override
    public void close() {
        drivers.close();
        models.close();
    }

    private List<JsonNode> recordsOf(String topic) {
        return drivers.recordsOf(topic).stream().map(TestPipeline::parse).toList();
    }

    private static byte[] toJson(Object object) {
        return object instanceof String json ? json.getBytes(UTF_8) : RecordJson.of(object);
    }

    private static JsonNode parse(byte[] json) {
        try {
            return JSON.readTree(json);
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
    }
}
