package dev.freshet.serving.calls;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.admit.RecordedCalls;
import dev.freshet.engine.online.IncomingEvent;
import dev.freshet.engine.online.OnlineScorer;
import dev.freshet.engine.online.ReadConsistency;
import dev.freshet.engine.time.Token;
import dev.freshet.error.RequestException;
import dev.freshet.kafka.streams.StreamsRuntime;
import dev.freshet.kafka.topic.Appender;
import dev.freshet.kafka.topic.DecisionWriter;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.serving.cluster.Cluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Serves recorded Score calls in batches. A batch asks admit what came before, appends its events, reads their
 * features, runs the model, and appends its decisions, each once for all its calls. Only a call that must wait by
 * itself, such as a retry that looks for its first answer, has a thread of its own.
 */
public final class Recorder implements AutoCloseable {
    /** A batch spends most of its time waiting for Kafka, so more run at once than there are cores. */
    private static final int USUAL_BATCHES = Runtime.getRuntime().availableProcessors() + 1;

    private static final int MOST_BATCHES = USUAL_BATCHES + 64;

    /** Calls that can share a read. A caller's deadline decides how long a slow owner is waited for. */
    private record Kind(ScorerPlan scorer, ReadConsistency consistency, int roughLimit) {
        static Kind of(RecordedCall call) {
            return new Kind(call.scorer, call.consistency, Long.numberOfLeadingZeros(call.limit.toNanos()));
        }
    }

    private final Deployment deployment;
    private final Appender appender;
    private final DecisionWriter writer;
    private final Cluster cluster;
    private final OnlineScorer online;
    private final FirstAnswers firstAnswers;
    private final ExecutorService threads = Executors.newCachedThreadPool(work -> new Thread(work, "freshet-recorder"));
    private final Batcher<RecordedCall> batcher =
            new Batcher<>(threads, USUAL_BATCHES, MOST_BATCHES, calls -> failing(calls, () -> serve(calls)));

    public Recorder(
            StreamsRuntime runtime,
            Deployment deployment,
            Cluster cluster,
            OnlineScorer online,
            DecisionWriter writer) {
        this.deployment = deployment;
        this.cluster = cluster;
        this.writer = writer;
        appender = runtime.appender();
        this.online = online;
        firstAnswers = new FirstAnswers(deployment, cluster.timing());
    }

    /** Starts a call without waiting. Its answer is that of an earlier call for the event, or else a new decision. */
    void start(RecordedCall call) {
        Token after = call.consistency.after();
        try {
            if (after.isEmpty()) {
                batcher.add(call);
                return;
            }
            alone(call, () -> {
                // The event may conflict with one of the token's, so those must be deduplicated first.
                cluster.barriers().requireAdmitted(after, call.limit);
                serve(List.of(call));
            });
        } catch (RejectedExecutionException stopped) {
            throw RequestException.tryAgain("this instance is stopping; try again");
        }
    }

    private void serve(List<RecordedCall> calls) {
        Duration limit = calls.stream()
                .map(call -> call.limit)
                .max(Comparator.naturalOrder())
                .orElseThrow();
        Iterator<RecordedCalls.Earlier> told = cluster.router()
                .register(calls.stream().map(call -> call.identity).toList(), limit)
                .iterator();
        List<RecordedCall> first = new ArrayList<>(calls.size());
        for (RecordedCall call : calls) {
            RecordedCalls.Earlier earlier = told.next();
            call.earlier = earlier.calledAt();
            if (earlier.isNothing()) {
                first.add(call);
            } else if (earlier.verdict() == RecordedCalls.Verdict.CONFLICTS) {
                call.answer.completeExceptionally(call.conflict());
            } else {
                alone(
                        call,
                        () -> Optional.ofNullable(
                                        earlier.verdict() == RecordedCalls.Verdict.UNKNOWN
                                                ? firstAnswers.withoutHint(call)
                                                : firstAnswers.awaiting(call))
                                .ifPresentOrElse(call.answer::complete, () -> decide(List.of(call))));
            }
        }
        failing(first, () -> decide(first));
    }

    private void decide(List<RecordedCall> calls) {
        Map<RecordedCall, Token> recorded = acknowledged(
                calls, call -> appender.recordOf(call.source(), call.event, call.json, call.tags, call.calledAt));
        Map<Kind, List<RecordedCall>> kinds = new LinkedHashMap<>();
        recorded.keySet()
                .forEach(call -> kinds.computeIfAbsent(Kind.of(call), any -> new ArrayList<>())
                        .add(call));
        Map<RecordedCall, Calls.Scored> decided = new LinkedHashMap<>();
        kinds.forEach((kind, alike) -> score(kind, alike, recorded, decided));
        acknowledged(
                        List.copyOf(decided.keySet()),
                        call -> DecisionRecords.of(
                                deployment.decisions(call.scorer), call, requireNonNull(decided.get(call))))
                .keySet()
                .forEach(call -> answer(call, requireNonNull(decided.get(call))));
    }

    private void score(
            Kind kind,
            List<RecordedCall> calls,
            Map<RecordedCall, Token> recorded,
            Map<RecordedCall, Calls.Scored> decided) {
        // A call that has run out of time, as behind a slow broker, must not take the others' away.
        long deadline = calls.stream().mapToLong(call -> call.deadline).max().orElseThrow();
        Iterator<Supplier<OnlineScorer.Scored>> scores = online.decide(
                        kind.scorer(),
                        calls.stream()
                                .map(call -> new IncomingEvent(
                                        call.event, requireNonNull(recorded.get(call)), call.tags.policyTime()))
                                .toList(),
                        requests -> cluster.router().fetch(requests, kind.consistency(), deadline))
                .iterator();
        for (RecordedCall call : calls) {
            try {
                OnlineScorer.Scored read = scores.next().get();
                decided.put(
                        call,
                        new Calls.Scored(
                                read.score(),
                                read.features(),
                                requireNonNull(recorded.get(call)).encode()));
            } catch (RequestException refused) {
                call.answer.completeExceptionally(refused.at("the event is recorded, but has no answer"));
            }
        }
    }

    /** Writes a record for each call, and returns where Kafka has them. A call whose record it lacks has failed. */
    private Map<RecordedCall, Token> acknowledged(
            List<RecordedCall> calls, Function<RecordedCall, ProducerRecord<byte[], byte[]>> record) {
        Iterator<Supplier<Token>> written =
                writer.write(calls.stream().map(record).toList()).iterator();
        Map<RecordedCall, Token> tokens = new LinkedHashMap<>();
        for (RecordedCall call : calls) {
            try {
                tokens.put(call, written.next().get());
            } catch (RequestException unacknowledged) {
                call.answer.completeExceptionally(unacknowledged);
            }
        }
        return tokens;
    }

    private void answer(RecordedCall call, Calls.Scored own) {
        if (firstAnswers.mayHaveRival(call)) {
            alone(call, () -> call.answer.complete(Objects.requireNonNullElse(firstAnswers.winnerFor(call), own)));
        } else {
            call.answer.complete(own);
        }
    }

    private void alone(RecordedCall call, Runnable work) {
        threads.execute(() -> failing(List.of(call), work));
    }

    /** Does work for some calls. If it throws, those that have no answer yet get that. */
    private static void failing(List<RecordedCall> calls, Runnable work) {
        try {
            work.run();
        } catch (RuntimeException | Error failure) {
            calls.forEach(call -> call.answer.completeExceptionally(failure));
        }
    }

    @Override
    public void close() {
        threads.shutdownNow();
        firstAnswers.close();
    }
}
