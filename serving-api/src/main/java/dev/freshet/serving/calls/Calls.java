package dev.freshet.serving.calls;

import dev.freshet.decoding.Json;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.SourceSpec;
import dev.freshet.engine.admit.Horizon;
import dev.freshet.engine.decision.Models;
import dev.freshet.engine.decision.Outcome;
import dev.freshet.engine.event.EventTags;
import dev.freshet.engine.online.FeatureRow;
import dev.freshet.engine.online.OnlineReader;
import dev.freshet.engine.online.OnlineScorer;
import dev.freshet.engine.online.ReadConsistency;
import dev.freshet.engine.online.ReadPlan;
import dev.freshet.engine.time.Token;
import dev.freshet.error.RequestException;
import dev.freshet.kafka.streams.StreamsRuntime;
import dev.freshet.kafka.topic.Appender;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.TopicReader;
import dev.freshet.nearest.Neighbours;
import dev.freshet.nearest.Search;
import dev.freshet.nearest.Searcher;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.serving.cluster.Cluster;
import dev.freshet.serving.guard.Admission;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** An instance's calls. gRPC and HTTP only translate to and from these, so they mean the same. */
public final class Calls {

    private static final int MOST_ROWS = 10_000;

    /** Events that Kafka has acknowledged. */
    public record Appended(int accepted, String token) {}

    /** One row for each entity asked for. */
    public record FeatureTable(List<FeatureSpec> features, List<String> names, List<FeatureRow> rows) {}

    /** A score, with the row of features that it read, and a token if its event was recorded. */
    public record Scored(
            Outcome.Score score,
            FeatureRow features,
            @Nullable String token) {
        public byte[] toJson() {
            return toJson(out -> {});
        }

        /** With more fields. */
        public byte[] toJson(Json.Writing more) {
            return score.toJson(out -> {
                features.writeFreshness(out);
                if (token != null) {
                    out.writeStringField("token", token);
                }
                more.to(out);
            });
        }
    }

    /** A ranking of the candidates that an index gave. */
    public record Retrieved(Neighbours candidates, OnlineScorer.Ranking ranking) {}

    private final Plan plan;
    private final Models models;
    private final Appender appender;
    private final OnlineReader reader;
    private final OnlineScorer online;
    private final Searcher searcher;
    private final Deployment deployment;
    private final Cluster cluster;
    private final Recorder recorder;

    private final Loads loads;

    private final CallMeters meters;
    private final Admission admission;

    public Calls(
            StreamsRuntime runtime,
            Deployment deployment,
            Cluster cluster,
            OnlineScorer online,
            Recorder recorder,
            CallMeters meters,
            Admission admission) {
        this.recorder = recorder;
        this.meters = meters;
        this.admission = admission;

        this.cluster = cluster;
        this.deployment = deployment;
        plan = runtime.context().plan();
        models = runtime.engine().models();
        appender = runtime.appender();

        this.online = online;
        reader = online.reader();

        loads = new Loads(runtime, deployment);
        searcher = new Searcher(runtime.context(), reader);
        plan.indexes()
                .forEach(index ->
                        meters.watch(index.name(), () -> cluster.indexes().sizeOf(index.name())));
    }

    public Cluster cluster() {
        return cluster;
    }

    public List<SourceHorizon> horizons() {
        List<Horizon> horizons = cluster.horizons();
        return IntStream.range(0, horizons.size())
                .filter(i -> plan.defines(plan.topicSources().get(i)))
                .mapToObj(i -> SourceHorizon.of(plan.topicSources().get(i), horizons.get(i)))
                .toList();
    }

    public Loads loads() {
        return loads;
    }

    public Plan plan() {
        return plan;
    }

    /** The keys that a request for some features gives. */
    public List<ColumnSpec> keysFor(List<String> features) {
        return reader.planFor(features).keys();
    }

    public SourceSpec describe(String source) {
        return plan.topicSource(source).spec();
    }

    /** Checks all the events, then writes them. */
    public Appended append(String source, List<byte[]> events) {
        return meters.time(
                CallMeters.Call.APPEND,
                () -> new Appended(
                        events.size(),
                        appender.append(recordsOf(source, events, EventTags.NONE))
                                .encode()));
    }

    /** Writes one batch of a load, by source, whole or not at all. Batches must come in the order of event time. */
    public Appended load(Map<String, List<byte[]>> events, EventTags tags) {
        List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
        events.forEach((source, ofSource) -> records.addAll(recordsOf(source, ofSource, tags)));
        return new Appended(records.size(), appender.appendAtomically(records).encode());
    }

    private List<ProducerRecord<byte[], byte[]>> recordsOf(String name, List<byte[]> events, EventTags tags) {
        SourcePlan source = plan.topicSource(name);
        long now = System.currentTimeMillis();
        EventTags timed = tags.asOf(models.policies().at(now));
        return RequestException.each(events, "event", event -> appender.recordOf(source, event, timed, now));
    }

    public FeatureTable read(ReadRequest request) {
        return meters.time(CallMeters.Call.READ, () -> readNow(request));
    }

    private FeatureTable readNow(ReadRequest request) {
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
        List<String> names = readPlan.selection().names();
        try (Admission.Share unused =
                admission.forResponse((long) request.entities().size() * names.size())) {
            return new FeatureTable(
                    readPlan.selection().features(),
                    names,
                    reader.read(
                            RequestException.each(
                                    request.entities(), "entity", entity -> reader.rowFor(readPlan, entity, time)),
                            fetcher));
        }
    }

    /** Scores an event from what is known now, and keeps nothing. */
    public Scored score(String name, byte[] json, ReadOptions options) {
        return meters.time(CallMeters.Call.SCORE, () -> {
            ScorerPlan scorer = forCalls(name);
            OnlineReader.Fetcher fetcher = fetcherFor(options);
            OnlineScorer.Scored scored = online.score(
                    scorer, scorer.source().declared().decoder().decode(json, System.currentTimeMillis()), fetcher);
            return new Scored(scored.score(), scored.features(), null);
        });
    }

    /** Records an event and decides it, so that a retry gets the same decision. It neither waits nor throws. */
    public CompletableFuture<Scored> scoreAndRecord(String name, byte[] json, ReadOptions options) {
        return meters.timeUntilDone(CallMeters.Call.SCORE, () -> {
            RecordedCall call = new RecordedCall(
                    forCalls(name),
                    json,
                    options.consistency(reader),
                    options.timeout(cluster.timing()),
                    models.policies());
            recorder.start(call);
            return call.answer;
        });
    }

    private ScorerPlan forCalls(String name) {
        ScorerPlan scorer = plan.scorer(name);
        online.lineupOf(scorer).live().requireCalls();
        return scorer;
    }

    /** The best of some candidates, given what they all share. */
    public OnlineScorer.Ranking rank(
            String name,
            byte[] shared,
            List<byte[]> candidates,
            long top,
            @Nullable Instant asOf,
            ReadOptions options) {
        return meters.time(
                CallMeters.Call.RANK,
                () -> online.rank(
                        plan.scorer(name),
                        shared,
                        candidates,
                        top,
                        asOf == null ? System.currentTimeMillis() : asOf.toEpochMilli(),
                        fetcherFor(options)));
    }

    /** The same, of the candidates that the ranker's index gives, which it can only for the present. */
    public Retrieved retrieveAndRank(
            String name, byte[] shared, byte[] filter, long top, @Nullable Instant asOf, ReadOptions options) {
        return meters.time(CallMeters.Call.RANK, () -> {
            Searcher.Retrieval retrieval = searcher.retrievalOf(name);
            if (asOf != null) {
                throw RequestException.badInput("an index knows only the present, so 'as_of' needs 'candidates'");
            }
            OnlineReader.Fetcher fetcher = fetcherFor(options);
            Neighbours found = searcher.retrieve(retrieval, shared, filter, fetcher, scatterFor(options));
            return new Retrieved(
                    found,
                    online.rank(
                            plan.scorer(name), shared, found.asCandidates(), top, System.currentTimeMillis(), fetcher));
        });
    }

    public Neighbours nearest(Searcher.Request request, ReadOptions options) {
        return meters.time(CallMeters.Call.NEAREST, () -> searcher.nearest(request, scatterFor(options)));
    }

    private Search.Scatter scatterFor(ReadOptions options) {
        Token after = options.consistency(reader).after();
        long deadline = System.nanoTime() + options.timeout(cluster.timing()).toNanos();
        return search -> cluster.searches().ask(search, after, deadline);
    }

    /** A reader of what a publication has written, which the caller closes. */
    public TopicReader published(String name) {
        return new TopicReader(
                deployment, deployment.published(plan.publication(name).name()));
    }

    /** Waits until a token's events are readable and scored, or says to try again. */
    public void awaitScored(String token, Duration timeout) {
        cluster.barriers().awaitScored(reader.tokenOf(token), timeout);
    }

    /** Waits until each of a token's events has been counted or refused, or says to try again. */
    public void awaitAdmitted(String token, Duration timeout) {
        cluster.barriers().requireAdmitted(reader.tokenOf(token), timeout);
    }

    /** A reader of the decisions that a scorer's recorded calls were given, which the caller closes. */
    public TopicReader decisions(String name) {
        return new TopicReader(deployment, deployment.decisions(ofEvents(name)));
    }

    /** A reader of a scorer's results, which the caller closes. */
    public TopicReader scores(String name) {
        ScorerPlan scorer = ofEvents(name);
        TopicReader scores = new TopicReader(deployment, deployment.scores(scorer));
        if (plan.allScorers().stream().noneMatch(any -> any.name().equals(name) && models.has(any)) && scores.atEnd()) {
            scores.close();
            models.require(scorer);
        }
        return scores;
    }

    public String deadLetterTopic() {
        return deployment.deadLetters();
    }

    private OnlineReader.Fetcher fetcherFor(ReadOptions options) {
        ReadConsistency consistency = options.consistency(reader);
        long deadline = System.nanoTime() + options.timeout(cluster.timing()).toNanos();
        return requests -> options.mayWait()
                ? cluster.router().fetch(requests, consistency, deadline)
                : cluster.router().fetchHere(requests, consistency);
    }

    private ScorerPlan ofEvents(String name) {
        ScorerPlan scorer = plan.scorer(name);
        scorer.requireEvents();
        return scorer;
    }
}
