package dev.freshet.serving;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.freshet.pipeline.decoding.Event;
import dev.freshet.pipeline.decoding.Json;
import dev.freshet.pipeline.definition.SourceSpec;
import dev.freshet.pipeline.definition.Warnings;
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
import dev.freshet.pipeline.online.Terms;
import dev.freshet.pipeline.plan.Plan;
import dev.freshet.pipeline.plan.ScorerPlan;
import dev.freshet.pipeline.plan.SourcePlan;
import dev.freshet.pipeline.stage.Marks;
import dev.freshet.pipeline.topology.Engine;
import dev.freshet.serving.cluster.Cluster;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** What callers can ask of an instance. gRPC and HTTP only translate to and from these, so they mean the same. */
public final class Calls {
    /** The size of the largest request. */
    public static final int LARGEST_REQUEST = 32 << 20;

    private static final int MOST_ROWS = 10_000;

    /** Events that Kafka has acknowledged. */
    public record Appended(int accepted, String token) {}

    /** One row for each entity asked for. */
    public record FeatureTable(List<String> names, List<FeatureRow> rows) {}

    /** A score, with the row of features that it read, and a token if its event was recorded. */
    public record Scored(
            Outcome.Score score,
            FeatureRow features,
            @Nullable String token) {
        public byte[] toJson() {
            return score.toJson(out -> {
                writeFreshness(out, features);
                if (token != null) {
                    out.writeStringField("token", token);
                }
            });
        }
    }

    private final Plan plan;
    private final Models models;
    private final Appender appender;
    private final OnlineReader reader;
    private final Deployment deployment;
    private final Cluster cluster;

    Calls(Engine engine, Deployment deployment, Cluster cluster) {
        this.cluster = cluster;
        this.deployment = deployment;
        plan = engine.context().plan();
        models = engine.context().models();
        appender = engine.appender();
        reader = new OnlineReader(engine.context(), cluster.replicas());
    }

    public Cluster cluster() {
        return cluster;
    }

    /** Writes the fields that say how recent a row is. */
    public static void writeFreshness(JsonGenerator out, FeatureRow row) throws IOException {
        out.writeBooleanField("stale", row.stale());
        out.writeFieldName("lag_ms");
        Json.writeValue(out, row.lagMillis() == FeatureRow.UNKNOWN_LAG ? null : row.lagMillis());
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
        OnlineReader.Fetcher fetcher = fetcherFor(request.options());

        long time = request.asOf() == null
                ? System.currentTimeMillis()
                : request.asOf().toEpochMilli();
        return new FeatureTable(
                readPlan.selection().names(),
                reader.read(
                        each(request.entities(), "entity", entity -> reader.rowFor(readPlan, entity, time)), fetcher));
    }

    /** Scores an event from what is known now. To record it, Kafka first takes the event, and at last the answer. */
    public Scored score(String name, byte[] json, boolean record, Patience patience) {
        ScorerPlan scorer = plan.scorer(name);
        models.require(scorer);
        Event event = scorer.source().decoder().decode(json, System.currentTimeMillis());
        Object id = event.id();
        if (record && id == null) {
            throw RequestException.badInput("recording needs an id, so that a retry counts once, but the source '"
                    + scorer.source().name() + "' has none");
        }
        OnlineReader.Fetcher fetcher = fetcherFor(patience);
        Token token =
                record ? appender.append(List.of(appender.recordOf(scorer.source(), json, Marks.NONE))) : Token.NOTHING;
        FeatureRow row = reader.read(List.of(reader.rowFor(scorer, event, token)), fetcher)
                .get(0);
        String cannot = (record ? "the event is recorded, but scorer '" : "scorer '") + name + "' cannot score "
                + (record ? "it: " : "the event: ");
        if (scorer.spec().fallback() == null && row.warnings().byFeature().containsValue(Warnings.Kind.UNAVAILABLE)) {
            throw RequestException.tryAgain(
                    cannot + "no replica could give all its features, and it has no fallback; try again");
        }
        Outcome outcome = models.score(
                        scorer, List.of(new Candidate(id, event.time(), false, false, row.values(), row.warnings())))
                .get(0);
        if (outcome instanceof Outcome.Unscored unscored) {
            throw RequestException.badInput(cannot + unscored.reason());
        }
        Scored scored = new Scored((Outcome.Score) outcome, row, record ? token.encode() : null);
        if (record && id != null) {
            appender.keepDecision(scorer, id, scored.toJson());
        }
        return scored;
    }

    /** Waits until a token's events are readable and scored, or says to try again. */
    public void awaitScored(String token, Duration patience) {
        cluster.awaitScored(reader.tokenOf(token), patience);
    }

    /** A reader of the answers that a scorer's recorded calls were given, which the caller closes. */
    public TopicReader decisions(String name) {
        return new TopicReader(deployment, deployment.decisions(plan.scorer(name)));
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

    private OnlineReader.Fetcher fetcherFor(Patience patience) {
        Terms terms = new Terms(
                patience.after() == null ? Token.NOTHING : reader.tokenOf(patience.after()), patience.standbyLag());
        long deadline = System.nanoTime() + patience.limit().toNanos();
        return asks -> patience.mayWait()
                ? cluster.router().fetch(asks, terms, deadline)
                : cluster.router().fetchHere(asks, terms);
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
