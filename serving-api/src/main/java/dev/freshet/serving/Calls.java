package dev.freshet.serving;

import dev.freshet.pipeline.decoding.Event;
import dev.freshet.pipeline.definition.SourceSpec;
import dev.freshet.pipeline.error.RequestException;
import dev.freshet.pipeline.kafka.Appender;
import dev.freshet.pipeline.kafka.Deployment;
import dev.freshet.pipeline.kafka.Token;
import dev.freshet.pipeline.kafka.TopicReader;
import dev.freshet.pipeline.model.Candidate;
import dev.freshet.pipeline.model.Models;
import dev.freshet.pipeline.model.Outcome;
import dev.freshet.pipeline.online.FeatureRow;
import dev.freshet.pipeline.online.OnlineReader;
import dev.freshet.pipeline.online.ReadPlan;
import dev.freshet.pipeline.plan.Plan;
import dev.freshet.pipeline.plan.ScorerPlan;
import dev.freshet.pipeline.plan.SourcePlan;
import dev.freshet.pipeline.stage.Marks;
import dev.freshet.pipeline.topology.Engine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** What callers can ask of an instance. gRPC and HTTP only translate to and from these, so they mean the same. */
public final class Calls {
    /** The size of the largest request. */
    public static final int LARGEST_REQUEST = 32 << 20;

    private static final int LARGEST_ANSWER = 64 << 20;
    private static final int MOST_ROWS = 10_000;
    private static final Duration TOKEN_PATIENCE = Duration.ofSeconds(30);

    /** Events that Kafka has acknowledged. */
    public record Appended(int accepted, String token) {}

    /** One row for each entity asked for. */
    public record FeatureTable(List<String> names, List<FeatureRow> rows) {}

    /** A score, with the lag of the state that it read, and a token if its event was recorded. */
    public record Scored(
            Outcome.Score score, long lagMillis, @Nullable String token) {}

    private final Plan plan;
    private final Models models;
    private final Appender appender;
    private final OnlineReader reader;
    private final Deployment deployment;

    Calls(Engine engine, Deployment deployment) {
        this.deployment = deployment;
        plan = engine.context().plan();
        models = engine.context().models();
        appender = engine.appender();
        reader = new OnlineReader(engine.context(), engine.local());
    }

    public boolean isReady() {
        return reader.isReady();
    }

    public SourceSpec describe(String source) {
        return plan.source(source).spec();
    }

    /** Checks all the events, then writes them. */
    public Appended append(String source, List<byte[]> events) {
        return new Appended(
                events.size(),
                appender.append(recordsOf(source, events, Marks.NONE)).encode());
    }

    /** Writes one batch of a load, by source, whole or not at all. Batches must come in the order of event time. */
    public Appended load(Map<String, List<byte[]>> events, Marks marks) {
        List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
        events.forEach((source, ofSource) -> records.addAll(recordsOf(source, ofSource, marks)));
        return new Appended(records.size(), appender.appendAtomically(records).encode());
    }

    /** Keeps reports on rows that a load could not send. */
    public void keepDeadLetters(List<byte[]> letters) {
        appender.keepDeadLetters(letters);
    }

    private List<ProducerRecord<byte[], byte[]>> recordsOf(String name, List<byte[]> events, Marks marks) {
        SourcePlan source = plan.source(name);
        return each(events, "event", event -> appender.recordOf(source, event, marks));
    }

    public FeatureTable read(ReadRequest request) {
        if ((request.service() == null) == request.features().isEmpty()) {
            throw RequestException.badInput("give either 'service' or 'features'");
        } else if (request.entities().size() > MOST_ROWS) {
            throw new RequestException(
                    RequestException.Kind.TOO_LARGE,
                    "the request has " + request.entities().size() + " entities, and the limit is " + MOST_ROWS);
        }
        ReadPlan readPlan =
                request.service() != null ? reader.planFor(request.service()) : reader.planFor(request.features());
        awaitVisible(request.after());
        long time = request.asOf() == null
                ? System.currentTimeMillis()
                : request.asOf().toEpochMilli();
        AtomicLong size = new AtomicLong();
        return new FeatureTable(readPlan.selection().names(), each(request.entities(), "entity", entity -> {
            FeatureRow row = reader.read(readPlan, entity, time);
            if (size.addAndGet(row.size()) > LARGEST_ANSWER) {
                throw new RequestException(
                        RequestException.Kind.TOO_LARGE,
                        "the answer's values pass the limit of " + LARGEST_ANSWER + " bytes; ask for fewer entities");
            }
            return row;
        }));
    }

    /** Scores an event from what is known now. An event that cannot be scored is not recorded either. */
    public Scored score(String name, byte[] json, boolean record, @Nullable String after) {
        ScorerPlan scorer = plan.scorer(name);
        models.require(scorer);
        Event event = scorer.source().decoder().decode(json, System.currentTimeMillis());
        awaitVisible(after);
        // Read before recording: once stored, an event without an id could not be told from the one in hand.
        FeatureRow features = reader.readFor(scorer, event);
        Candidate candidate = new Candidate(event.id(), event.time(), false, features.values());
        Outcome outcome = models.score(scorer, List.of(candidate)).get(0);
        if (outcome instanceof Outcome.Unscored unscored) {
            throw RequestException.badInput("scorer '" + name + "' cannot score the event: " + unscored.reason());
        }
        return new Scored(
                (Outcome.Score) outcome,
                features.lagMillis(),
                record ? append(scorer.source().name(), List.of(json)).token() : null);
    }

    /** Waits until a token's events are readable and scored, or says to try again. */
    public void awaitScored(String token, Duration patience) {
        reader.await(Token.decode(token), true, patience);
    }

    /** A reader of a scorer's results, which the caller closes. */
    public TopicReader scores(String name) {
        ScorerPlan scorer = plan.scorer(name);
        TopicReader scores = new TopicReader(deployment, deployment.scores(scorer));
        if (!models.has(scorer) && scores.atEnd()) {
            scores.close();
            models.require(scorer);
        }
        return scores;
    }

    /** A reader of the dead letters, which the caller closes. */
    public TopicReader deadLetters() {
        return new TopicReader(deployment, deployment.deadLetters());
    }

    public String deadLetterTopic() {
        return deployment.deadLetters();
    }

    private void awaitVisible(@Nullable String token) {
        if (token != null) {
            reader.await(Token.decode(token), false, TOKEN_PATIENCE);
        }
    }

    /** Converts every item, and says in a refusal which one it was. */
    private static <T> List<T> each(List<byte[]> items, String noun, Function<byte[], T> convert) {
        List<T> converted = new ArrayList<>(items.size());
        try {
            items.forEach(item -> converted.add(convert.apply(item)));
        } catch (RequestException refused) {
            throw items.size() == 1 ? refused : refused.at(noun + " " + (converted.size() + 1) + " of " + items.size());
        }
        return converted;
    }
}
