package dev.freshet.serving.index;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.util.RawValue;
import com.google.protobuf.ByteString;
import dev.freshet.decoding.Json;
import dev.freshet.decoding.Times;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.error.StartupException;
import dev.freshet.kafka.index.Generations;
import dev.freshet.kafka.index.IndexStore;
import dev.freshet.kafka.index.TopicFollower;
import dev.freshet.kafka.streams.IndexLimits;
import dev.freshet.kafka.streams.StreamsRuntime;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.policy.history.PolicyHistory;
import dev.freshet.policy.labels.Label;
import dev.freshet.serving.cluster.Peers;
import dev.freshet.serving.cluster.proto.PeerProto;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An instance's indexes. Each is of the whole deployment, so that an answer is whole whichever instances are down. */
public final class Indexes implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Indexes.class);
    private static final ObjectMapper JSON =
            new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);

    /**
     * The answer to a search.
     *
     * @param keptSince the decisions that were written before this time are not searched
     */
    record Found(List<Decision> decisions, @Nullable String next, String keptSince, TopicFollower.Lag index) {}

    /** A page of the open dead letters, with the counts of all by reason. */
    public record Letters(
            Map<String, Long> counts,
            List<RawValue> letters,
            @Nullable String next,
            TopicFollower.Lag index) {}

    /** An index, with what feeds it. */
    public record Followed<T>(T index, TopicFollower follower) {}

    /** The scores of the stream. */
    public interface Scores {
        /** Gives out those of the events from one time up to another, the newest first. */
        void forEach(String scorer, long from, long to, Consumer<byte[]> receiver);
    }

    private final Deque<Runnable> closers = new ArrayDeque<>();
    private final Plan plan;
    private final Peers peers;
    private final PolicyHistory policies;
    private final LetterIndex letters;
    private final TopicFollower ofLetters;
    private @Nullable DecisionIndex decisions;
    private @Nullable TopicFollower ofDecisions;
    private @Nullable Followed<QualityIndex> quality;

    /** Opens them, and starts to follow the topics. */
    public Indexes(StreamsRuntime runtime, Peers peers, PolicyHistory policies, IndexLimits limits) {
        this.policies = policies;
        this.peers = peers;
        plan = runtime.context().plan();
        Deployment deployment = runtime.registration().deployment();
        // Another layout takes another folder, and is built from the topics.
        Path folder = runtime.folder().resolve("index-1");
        Map<String, DecisionIndex.Topic> topics = new TreeMap<>();
        plan.scorers().stream().filter(ScorerPlan::hasEvents).forEach(scorer -> {
            topics.put(deployment.scores(scorer), new DecisionIndex.Topic(scorer.name(), DecisionKeys.IN_STREAM));
            topics.put(deployment.decisions(scorer), new DecisionIndex.Topic(scorer.name(), DecisionKeys.RETURNED));
        });
        try {
            letters = new LetterIndex(open(folder.resolve("dead-letters"), IndexStore::new));
            closers.push(letters::close);
            ofLetters = new TopicFollower(runtime, "dead-letters", List.of(deployment.deadLetters()), letters);
            closers.push(ofLetters::close);
            if (limits.days() == 0 || topics.isEmpty()) {
                IndexStore.remove(folder.resolve("decisions"));
            } else {
                decisions = new DecisionIndex(
                        open(
                                folder.resolve("decisions"),
                                at -> new Generations(
                                        at, Duration.ofDays(limits.days()), limits.bytes(), System::currentTimeMillis)),
                        topics,
                        runtime.registration().control().state().erasures());
                closers.push(decisions::close);
                ofDecisions = new TopicFollower(runtime, "decisions", List.copyOf(topics.keySet()), decisions);
                closers.push(ofDecisions::close);
            }
            if (decisions == null || limits.qualityDays() == 0) {
                IndexStore.remove(folder.resolve("quality"));
            } else {
                followQuality(runtime, folder.resolve("quality"), limits);
            }
        } catch (UncheckedIOException failure) {
            close();
            throw new StartupException("cannot use the folder " + folder, failure);
        }
    }

    private void followQuality(StreamsRuntime runtime, Path folder, IndexLimits limits) {
        Deployment deployment = runtime.registration().deployment();
        Map<String, QualityIndex.Topic> topics = new TreeMap<>();
        plan.scorers().stream().filter(ScorerPlan::hasEvents).forEach(scorer -> {
            topics.put(deployment.scores(scorer), new QualityIndex.Topic(scorer, QualityIndex.Kind.SCORES));
            topics.put(deployment.decisions(scorer), new QualityIndex.Topic(scorer, QualityIndex.Kind.DECISIONS));
            topics.put(deployment.labels(scorer.name()), new QualityIndex.Topic(scorer, QualityIndex.Kind.LABELS));
        });
        QualityIndex index = new QualityIndex(
                open(folder, at -> new IndexStore(at, true)), topics, limits, System::currentTimeMillis);
        closers.push(index::close);
        TopicFollower follower = new TopicFollower(runtime, "quality", List.copyOf(topics.keySet()), index);
        closers.push(follower::close);
        quality = new Followed<>(index, follower);
    }

    /** Whether it has the next three. */
    public boolean hasQuality() {
        return quality != null;
    }

    public Followed<QualityIndex> quality() {
        return requireNonNull(quality);
    }

    public Followed<Scores> scores() {
        return new Followed<>(requireNonNull(decisions)::forEachScore, requireNonNull(ofDecisions));
    }

    /** The scores that were written before this time are not kept. */
    public long scoresSince() {
        return requireNonNull(decisions).since();
    }

    private static <T> T open(Path folder, Function<Path, T> opening) {
        try {
            return opening.apply(folder);
        } catch (UncheckedIOException damaged) {
            LOG.warn("An index is built again: {}", Messages.rootCause(damaged));
            IndexStore.remove(folder);
            return opening.apply(folder);
        }
    }

    public Letters letters(String reason, @Nullable String before) {
        TopicFollower.Lag lag = ofLetters.lag();
        LetterIndex.Page page = letters.page(reason, before);
        return new Letters(letters.counts(), page.letters(), page.next(), lag);
    }

    public Map<String, Long> letterCounts() {
        return letters.counts();
    }

    public TopicFollower.Lag letterLag() {
        return ofLetters.lag();
    }

    /** As JSON. Without an index of its own it asks the other instances. */
    public byte[] search(String scorer, Map<String, List<String>> parameters) {
        DecisionQuery query = DecisionQuery.of(plan, policies, scorer, parameters);
        var unusedButChecked = Cursors.placeOf(query.before());
        return searchHere(query)
                .or(() -> {
                    var request = PeerProto.Search.newBuilder()
                            .setJson(ByteString.copyFrom(Json.write(out -> JSON.writeValue(out, query))))
                            .build();
                    return peers.broadcast(peer -> peer.searchDecisions(request))
                            .filter(PeerProto.Found::hasJson)
                            .findFirst()
                            .map(found -> found.getJson().toByteArray());
                })
                .orElseThrow(() -> new RequestException(
                        RequestException.Kind.CONFLICT,
                        "no instance that answers keeps an index of decisions; start one without --index-days 0, or print them all with 'freshet scores "
                                + scorer + "'"));
    }

    /** For an instance that has no index. */
    public PeerProto.Found searchFor(PeerProto.Search request) {
        try {
            return searchHere(JSON.readValue(request.getJson().toByteArray(), DecisionQuery.class))
                    .map(json -> PeerProto.Found.newBuilder()
                            .setJson(ByteString.copyFrom(json))
                            .build())
                    .orElse(PeerProto.Found.getDefaultInstance());
        } catch (IOException malformed) {
            throw RequestException.badInput(Json.complaint(malformed));
        }
    }

    private Optional<byte[]> searchHere(DecisionQuery query) {
        if (decisions == null
                || ofDecisions == null
                || (quality == null && query.labelled() != null)
                || plan.scorers().stream().noneMatch(scorer -> scorer.name().equals(query.scorer()))) {
            return Optional.empty();
        }
        // The lag first, so that it promises no more than the page has.
        TopicFollower.Lag lag = ofDecisions.lag();
        DecisionIndex.Page page = decisions.search(
                query,
                id -> quality == null ? Label.Truth.UNKNOWN : quality.index().truthOf(query.scorer(), id));
        Found found = new Found(page.decisions(), page.next(), Times.format(decisions.since()), lag);
        return Optional.of(Json.write(out -> JSON.writeValue(out, found)));
    }

    @Override
    public void close() {
        while (!closers.isEmpty()) {
            closers.pop().run();
        }
    }
}
