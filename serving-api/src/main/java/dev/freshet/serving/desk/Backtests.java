package dev.freshet.serving.desk;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.freshet.decoding.Times;
import dev.freshet.engine.control.Erasures;
import dev.freshet.engine.control.ModelRegistry;
import dev.freshet.engine.decision.Candidate;
import dev.freshet.engine.decision.Model;
import dev.freshet.engine.decision.Models;
import dev.freshet.error.RequestException;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.policy.backtest.Backtest;
import dev.freshet.policy.backtest.PastEvent;
import dev.freshet.policy.labels.Label;
import dev.freshet.policy.rules.CompiledPolicy;
import dev.freshet.policy.rules.PolicyReader;
import dev.freshet.serving.index.Indexes;
import dev.freshet.serving.index.QualityIndex;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Tries a policy or a stored model on the scores that this instance has indexed. One runs at a time, so that calls keep the other cores. */
public final class Backtests {
    private static final Duration LONGEST = Duration.ofSeconds(60);
    private static final Duration QUEUE = Duration.ofSeconds(10);
    private static final int BATCH = 1024;

    /**
     * What is to be tried.
     *
     * @param policy null for the one in force
     * @param model null for the scores that the events got
     * @param label the feature or field that holds it; null for the labels that have been given
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    public record Request(
            byte @Nullable [] policy,
            @Nullable String model,
            @Nullable Long from,
            @Nullable Long to,
            @Nullable String amount,
            @Nullable String label,
            @Nullable Long genuineAfterDays) {}

    private final PolicyCalls policies;
    private final Indexes indexes;
    private final Erasures erasures;
    private final Semaphore running = new Semaphore(1, true);

    Backtests(PolicyCalls policies, Indexes indexes, Erasures erasures) {
        this.policies = policies;
        this.indexes = indexes;
        this.erasures = erasures;
    }

    ObjectNode run(String name, Request request) {
        ScorerPlan scorer = policies.scorerOf(name);
        long from = request.from() == null ? Long.MIN_VALUE : request.from();
        long to = request.to() == null ? Long.MAX_VALUE : request.to();
        if (from >= to) {
            throw RequestException.badInput("'from' must be before 'to'");
        }
        CompiledPolicy policy = policies.compile(
                scorer,
                request.policy() == null
                        ? policies.log().history().latestOf(name).documentFor(scorer)
                        : PolicyReader.read(PolicyReader.treeOf(request.policy())));
        List<String> warnings = policy.vet();
        Indexes.Followed<Indexes.Scores> scores = indexes.scores();
        boolean complete = scores.follower().awaitCaughtUp(QualityCalls.waitOf(null));
        Function<Candidate, Label.Truth> labels;
        if (request.label() != null) {
            labels = Backtest.labelsIn(scorer, request.label());
        } else {
            Indexes.Followed<QualityIndex> quality = indexes.quality();
            complete &= quality.follower().awaitCaughtUp(QualityCalls.waitOf(null));
            labels = event -> quality.index().truthOf(name, String.valueOf(event.id()));
        }
        ModelRegistry.Stored stored =
                request.model() == null ? null : policies.rollout().find(scorer, request.model());
        if (!Uninterruptibles.tryAcquireUninterruptibly(running, QUEUE)) {
            throw RequestException.tryAgain("another backtest is running on this instance; try again");
        }
        try (Model model = stored == null ? null : policies.rollout().open(scorer, stored)) {
            Backtest backtest = new Backtest(
                    scorer, policy, stored == null ? null : new Models.Named(stored.name(), model), request.amount());
            if (request.genuineAfterDays() != null) {
                backtest.takeUnlabelledForGenuine(request.genuineAfterDays(), System.currentTimeMillis());
            }
            long deadline = System.nanoTime() + LONGEST.toNanos();
            List<PastEvent> batch = new ArrayList<>();
            scores.index().forEach(name, from, to, json -> {
                PastEvent past = PastEvent.read(scorer, json);
                if (!erasures.covers(past.event().keys(), past.event().time())) {
                    batch.add(past);
                }
                if (batch.size() == BATCH) {
                    requireTime(deadline, past);
                    var unused = backtest.add(batch, labels);
                    batch.clear();
                }
            });
            var unused = backtest.add(batch, labels);
            ObjectNode report = backtest.report()
                    .put("kept_since", Times.format(indexes.scoresSince()))
                    .put("complete", complete);
            warnings.forEach(report.putArray("warnings")::add);
            return report;
        } finally {
            running.release();
        }
    }

    private static void requireTime(long deadline, PastEvent reached) {
        if (System.nanoTime() > deadline) {
            throw new RequestException(
                    RequestException.Kind.TOO_LARGE,
                    "in its limit of " + LONGEST.toSeconds() + " s the backtest has come back only to "
                            + Times.format(reached.event().time())
                            + "; give a later 'from', or run 'freshet backtest --scores'");
        }
    }
}
