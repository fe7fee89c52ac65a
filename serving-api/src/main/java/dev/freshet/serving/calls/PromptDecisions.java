package dev.freshet.serving.calls;

import dev.freshet.decoding.Event;
import dev.freshet.engine.admit.RecordedCalls;
import dev.freshet.engine.online.IncomingEvent;
import dev.freshet.engine.online.OnlineScorer;
import dev.freshet.engine.online.ReadConsistency;
import dev.freshet.engine.route.PromptScoring;
import dev.freshet.engine.time.PolicyTime;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.engine.time.Token;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.error.StartupException;
import dev.freshet.kafka.topic.DecisionWriter;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.serving.cluster.Cluster;
import dev.freshet.serving.settings.ServingTiming;
import io.micrometer.core.instrument.FunctionCounter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides the events of users' topics as a recorded Score call would, in batches. Whatever a call would be refused for,
 * the decision is left to the score stage, which gives it later or reports the event.
 */
public final class PromptDecisions implements PromptScoring, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PromptDecisions.class);

    /** This bounds the queue of a lane that cannot keep up. */
    private static final Duration STORED_AFTER = Duration.ofSeconds(30);

    /** What it needs of an instance that has started. */
    private record Parts(Deployment deployment, Cluster cluster, OnlineScorer online, DecisionWriter writer) {}

    /**
     * An event on its way.
     *
     * @param deadline by {@link System#nanoTime}
     * @param written what waits until Kafka has its decision; cancelled if it gets none here
     */
    private record Pending(
            ScorerPlan scorer, IncomingEvent incoming, long deadline, CompletableFuture<Supplier<Token>> written) {}

    private final Set<String> scorers;
    private final Duration limit;
    private final ExecutorService threads = Executors.newCachedThreadPool(work -> new Thread(work, "freshet-prompt"));

    /** Each has one thread, so that a partition's events are decided in their order. */
    private final List<Batcher<Pending>> lanes = Stream.generate(
                    () -> new Batcher<Pending>(threads, 1, 1, this::decide))
            .limit(Math.max(1, Runtime.getRuntime().availableProcessors() / 2))
            .toList();

    private final LongAdder prompt = new LongAdder();
    private final LongAdder left = new LongAdder();
    private volatile @Nullable Parts parts;

    /** Checks that the named scorers can decide so. */
    public PromptDecisions(Plan plan, Collection<String> names, ServingTiming timing) {
        limit = timing.promptLimit();
        scorers = names.stream().map(name -> checked(plan, name).name()).collect(Collectors.toSet());
    }

    private static ScorerPlan checked(Plan plan, String name) {
        try {
            ScorerPlan scorer = plan.scorer(name);
            scorer.requireCalls();
            SourcePlan source = scorer.source().declared();
            if (source.spec().idColumn() == null) {
                throw RequestException.badInput(
                        "a decision that is repeated after a crash is told by its id, but the source '" + source.name()
                                + "' has none");
            } else if (!source.spec().ordersById(false)) {
                throw RequestException.badInput(
                        "a decision that is repeated after a crash is told by its id, but in the source '"
                                + source.name() + "' all the changes of a row have the same");
            }
            return scorer;
        } catch (RequestException unfit) {
            throw new StartupException("--prompt " + Messages.printable(name) + ": " + unfit.getMessage());
        }
    }

    /** Refuses a scorer whose source reads no topic of the user's in a deployment. */
    public void requireTopics(Plan plan, Deployment deployment) {
        for (String name : scorers) {
            String source = plan.scorer(name).source().declared().name();
            if (deployment.userTopics().values().stream().noneMatch(readers -> readers.contains(source))) {
                throw new StartupException("--prompt " + name + " decides the events of your topics, but the source '"
                        + source + "' reads none; add --topic " + source + "=TOPIC");
            }
        }
    }

    /** Begins to decide. The stream decides any event that is read earlier. */
    public void start(
            Deployment deployment, Cluster cluster, OnlineScorer online, DecisionWriter writer, CallMeters meters) {
        parts = new Parts(deployment, cluster, online, writer);
        Map.of("at_once", prompt, "left_to_stream", left)
                .forEach((outcome, count) -> FunctionCounter.builder("freshet.prompt.decisions", count, LongAdder::sum)
                        .description("Events that --prompt has decided at once, or has left to the stream")
                        .tag("outcome", outcome)
                        .register(meters.registry()));
    }

    @Override
    public boolean covers(ScorerPlan scorer) {
        return scorers.contains(scorer.name());
    }

    @Override
    public BooleanSupplier decide(
            ScorerPlan scorer, Event event, PolicyTime time, SourcePartition partition, long offset) {
        Pending pending = new Pending(
                scorer,
                new IncomingEvent(event, Token.of(partition, offset), time),
                System.nanoTime() + limit.toNanos(),
                new CompletableFuture<>());
        try {
            lanes.get(partition.partition() % lanes.size()).add(pending);
        } catch (RejectedExecutionException stopped) {
            pending.written().cancel(false);
        }
        return () -> {
            boolean written = await(pending);
            (written ? prompt : left).increment();
            return written;
        };
    }

    private static boolean await(Pending pending) {
        try {
            var unused = pending.written()
                    .get(pending.deadline() - System.nanoTime(), TimeUnit.NANOSECONDS)
                    .get();
            return true;
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        } catch (CancellationException | ExecutionException | TimeoutException | RequestException undecided) {
            pending.written().cancel(false);
        }
        return false;
    }

    private void decide(List<Pending> batch) {
        try {
            Parts started = parts;
            if (started != null) {
                withoutConflicts(
                                started,
                                batch.stream()
                                        .filter(PromptDecisions::mayBeUnstored)
                                        .toList())
                        .stream()
                        .collect(Collectors.groupingBy(Pending::scorer))
                        .forEach((scorer, events) -> decide(started, scorer, events));
            }
        } catch (RuntimeException | Error failure) {
            LOG.error("Cannot decide some events at once, so the stream will", failure);
        } finally {
            batch.stream()
                    .filter(pending -> !pending.written().isDone())
                    .forEach(pending -> pending.written().cancel(false));
        }
    }

    /** An event that has been left to the stream is still read, so that the next decisions count it. */
    private static boolean mayBeUnstored(Pending pending) {
        return System.nanoTime() - pending.deadline() < STORED_AFTER.toNanos();
    }

    /** An event with the id and time of another must not count, even for a moment. The stream reports it. */
    private List<Pending> withoutConflicts(Parts started, List<Pending> batch) {
        long now = System.currentTimeMillis();
        List<RecordedCalls.Earlier> earlier = started.cluster()
                .router()
                .register(
                        batch.stream()
                                .map(pending -> RecordedCalls.Call.of(
                                        pending.scorer().source().declared(),
                                        pending.incoming().event(),
                                        now))
                                .toList(),
                        limit);
        return IntStream.range(0, batch.size())
                .filter(i -> earlier.get(i).verdict() != RecordedCalls.Verdict.CONFLICTS)
                .mapToObj(batch::get)
                .toList();
    }

    private void decide(Parts started, ScorerPlan scorer, List<Pending> events) {
        long deadline = System.nanoTime() + limit.toNanos();
        Iterator<Supplier<OnlineScorer.Scored>> scores = started.online()
                .decide(
                        scorer,
                        events.stream().map(Pending::incoming).toList(),
                        requests -> started.cluster().router().fetch(requests, ReadConsistency.USUAL, deadline))
                .iterator();
        String topic = started.deployment().decisions(scorer);
        List<Pending> decided = new ArrayList<>(events.size());
        List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>(events.size());
        for (Pending pending : events) {
            try {
                OnlineScorer.Scored scored = scores.next().get();
                boolean whole = !scored.features().stale()
                        && scored.features().warnings().outage() == null;
                // What has come during a restart is late anyway, and better decided later than from too little.
                if (!pending.written().isDone() && (whole || started.cluster().isReady())) {
                    records.add(
                            DecisionRecords.ofPrompt(topic, pending.incoming().event(), scored));
                    decided.add(pending);
                }
            } catch (RequestException refused) {
                LOG.debug("Cannot decide an event at once: {}", refused.getMessage());
            }
        }
        Iterator<Supplier<Token>> written = started.writer().write(records).iterator();
        decided.forEach(pending -> pending.written().complete(written.next()));
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }
}
