package dev.freshet.serving.desk;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.decision.Models;
import dev.freshet.engine.decision.Policy;
import dev.freshet.engine.time.Token;
import dev.freshet.error.RequestException;
import dev.freshet.error.StartupException;
import dev.freshet.kafka.control.Registration;
import dev.freshet.kafka.control.SharedLog;
import dev.freshet.kafka.topic.Appender;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.policy.history.Change;
import dev.freshet.policy.history.PolicyHistory;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** Keeps an instance's policies and lists in step with their topic. */
@SuppressWarnings("NullAway.Init") // start comes before everything but close.
public final class PolicyLog implements AutoCloseable {
    private PolicyHistory history;
    private @Nullable SharedLog log;
    private String topic;

    /** Reads the topic to its end, and has the scorers decide by it. It refuses a pipeline that a policy in force does not fit. */
    public void start(Registration registration, Models models) {
        Plan plan = registration.plan();
        topic = registration.deployment().policies();
        history = new PolicyHistory(
                plan.allScorers().stream().filter(ScorerPlan::hasEvents).toList(), this::catchUp);
        log = new SharedLog(registration.deployment(), registration.admin(), topic, records -> {
            records.forEach(record -> history.apply(record.offset(), record.timestamp(), Change.parse(record.value())));
            history.publish();
        });
        catchUp();
        for (ScorerPlan scorer : plan.scorers()) {
            PolicyHistory.Version latest = history.latestOf(scorer.name());
            try {
                if (latest.number() != Policy.FIRST && scorer.hasEvents()) {
                    var unused = history.compiled(scorer, latest).requireFit();
                }
            } catch (RequestException misfit) {
                throw new StartupException("policy " + latest.number() + " of scorer '" + scorer.name()
                        + "' does not fit this pipeline, so change it first, on an instance of the one before: "
                        + misfit.getMessage());
            }
        }
        models.decideBy(history);
    }

    public PolicyHistory history() {
        return history;
    }

    /** Completes with the cause if the topic can no longer be followed. */
    public CompletableFuture<Throwable> failure() {
        return requireNonNull(log).failure();
    }

    void catchUp() {
        requireNonNull(log).catchUp();
    }

    /** Writes changes, and returns the offset of the last once they hold on this instance. */
    long write(Appender appender, List<? extends Change> changes) {
        Token written = appender.append(changes.stream()
                .map(change -> new ProducerRecord<byte[], byte[]>(topic, 0, null, change.toJson()))
                .toList());
        long end = Collections.max(written.nextOffsets().values());
        requireNonNull(log).awaitPosition(end);
        return end - 1;
    }

    @Override
    public void close() {
        Optional.ofNullable(log).ifPresent(SharedLog::close);
    }
}
