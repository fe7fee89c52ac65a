package dev.freshet.serving.calls;

import dev.freshet.decoding.ObjectDecoder;
import dev.freshet.engine.control.ControlRecord;
import dev.freshet.engine.control.ModelRegistry;
import dev.freshet.engine.control.Offsets;
import dev.freshet.engine.control.TopicAssignment;
import dev.freshet.engine.control.Version;
import dev.freshet.engine.control.Versions;
import dev.freshet.engine.time.Token;
import dev.freshet.error.RequestException;
import dev.freshet.kafka.control.ControlLog;
import dev.freshet.kafka.streams.StreamsRuntime;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.serving.cluster.Cluster;
import dev.freshet.serving.cluster.ClusterStatus;
import dev.freshet.serving.settings.ServingTiming;
import dev.freshet.store.value.Values;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What an operator can change in a running deployment: its models, the version that publishes, and the keys that it
 * knows.
 */
public final class Changes implements AutoCloseable {

    private static final Logger LOG = LoggerFactory.getLogger(Changes.class);

    /**
     * A scorer's models.
     *
     * @param behind the instances that use others, or do not answer
     */
    public record ModelStatus(
            @Nullable String live, @Nullable String shadow, List<String> stored, List<String> behind) {}

    /**
     * One version.
     *
     * @param state publishing; finishing, while it has events from before a cut-over to publish; or standing by
     */
    public record VersionStatus(String version, String fingerprint, String state, boolean answering) {}

    /**
     * An erasure.
     *
     * @param complete whether every partition of this version has carried it out
     */
    public record Erasure(int keys, String through, boolean complete) {}

    private final StreamsRuntime runtime;
    private final Cluster cluster;
    private final Rollout rollout;
    private final ControlLog control;
    private final Plan plan;
    private final ServingTiming timing;
    private final ScheduledExecutorService handOver = Executors.newSingleThreadScheduledExecutor();

    @SuppressWarnings("FutureReturnValueIgnored") // It runs until this closes.
    public Changes(StreamsRuntime runtime, Cluster cluster, Rollout rollout) {
        this.runtime = runtime;
        this.cluster = cluster;
        this.rollout = rollout;
        timing = cluster.timing();
        control = runtime.registration().control();
        plan = runtime.context().plan();
        handOver.scheduleWithFixedDelay(
                runtime.supervised(this::reportFinished),
                0,
                timing.handOverPoll().toMillis(),
                TimeUnit.MILLISECONDS);
    }

    /** Changes a scorer's models, and waits a while for every instance to follow. */
    public ModelStatus changeModels(String name, BiConsumer<Rollout, ScorerPlan> change) {
        ScorerPlan scorer = plan.scorer(name);
        change.accept(rollout, scorer);
        await(() -> models(name).behind().isEmpty());
        return models(name);
    }

    public ModelStatus models(String name) {
        ScorerPlan scorer = plan.scorer(name);
        ModelRegistry.Choice choice = rollout.choiceOf(rollout.deciding(scorer));
        String live = choice.live() == null ? null : choice.live().name();
        String shadow = Stream.of(rollout.choiceOf(scorer), choice)
                .flatMap(one -> Stream.ofNullable(one.shadow()))
                .map(ModelRegistry.Stored::name)
                .findFirst()
                .orElse(null);
        // A roll-back to earlier features is a command too, though their model may have come with a start.
        boolean commanded = choice.deployed() || rollout.choiceOf(scorer).deployed();
        return new ModelStatus(
                live,
                shadow,
                rollout.allOf(scorer).stream().map(ModelRegistry.Stored::name).toList(),
                cluster.status().instances().stream()
                        .filter(member -> (live != null
                                        || !scorer.spec().rules().isEmpty())
                                && member.models().stream()
                                        .noneMatch(used -> used.scorer().equals(name)
                                                && Objects.equals(used.shadow(), shadow)
                                                && (!commanded || used.live().equals(live))))
                        .map(ClusterStatus.Member::address)
                        .toList());
    }

    public List<VersionStatus> versions() {
        Versions versions = control.state().versions();
        return versions.all().stream()
                .map(version -> new VersionStatus(
                        version.name(),
                        fingerprintOf(version),
                        version.id() == versions.lastHandover().version()
                                ? "publishing"
                                : versions.stillPublishingBefore(version) != null ? "finishing" : "standing by",
                        version.id() == runtime.registration().versionId()))
                .toList();
    }

    private String fingerprintOf(Version version) {
        TopicAssignment assignment = control.state().assignmentOf(version.id());
        return assignment == null || assignment.standing().manifests().isEmpty()
                ? version.manifest().fingerprint()
                : assignment
                        .standing()
                        .manifests()
                        .get(assignment.standing().target())
                        .fingerprint();
    }

    /** Makes this instance's version the one that publishes, and waits a while for the one before to finish. */
    public List<VersionStatus> cutOver() {
        control.catchUp();
        if (!runtime.registration().publishes()) {
            requireFitToPublish();
            control.append(new ControlRecord.Announced(runtime.registration().versionId()));
            if (!await(runtime.registration()::publishes)) {
                throw RequestException.tryAgain(
                        "the cut-over has not taken place; another may be under way, so look at 'freshet status' and try again");
            }
        }
        await(
                () -> versions().stream().noneMatch(version -> version.state().equals("finishing")),
                timing.changeTimeout().dividedBy(3));
        return versions();
    }

    /** Cuts over once this version is fit to, and returns what tells why it waits. */
    @SuppressWarnings("FutureReturnValueIgnored") // It runs until this closes.
    public Supplier<String> cutOverWhenReady() {
        AutomaticCutOver attempt = new AutomaticCutOver(runtime, this::requireFitToPublish);
        handOver.scheduleWithFixedDelay(
                runtime.supervised(attempt), 0, timing.handOverPoll().toMillis(), TimeUnit.MILLISECONDS);
        return attempt::obstacle;
    }

    private void requireFitToPublish() {
        String subject = "version " + runtime.registration().deployment().version();
        if (!cluster.servesEveryKey()) {
            throw RequestException.tryAgain(
                    subject + " has not caught up yet, or lacks a partition; try again once every partition is served");
        }
        for (ScorerPlan scorer : plan.scorers()) {
            if (rollout.lacksModel(rollout.deciding(scorer))) {
                throw RequestException.badInput(
                        subject + " has no model for the features of scorer '" + scorer.name() + "'; deploy one first");
            }
        }
    }

    /** Erases keys of an entity. Each is a JSON object that has it under the entity's name. */
    public Erasure erase(String entity, List<byte[]> keys) {
        ObjectDecoder decoder = new ObjectDecoder(List.of(plan.entity(entity)), ZoneOffset.UTC, any -> true);
        long now = System.currentTimeMillis();
        control.append(RequestException.each(keys, "key", json -> {
                    @Nullable Object[] key = decoder.decode(json);
                    if (key[0] == null) {
                        throw RequestException.badInput("the key '" + entity + "' is required, but missing");
                    }
                    return new ControlRecord.Erased(entity, Values.encode(key), now);
                })
                .toArray(ControlRecord[]::new));
        return new Erasure(
                keys.size(),
                Instant.ofEpochMilli(now).toString(),
                cluster.barriers().awaitErased(control.state().erasures().count(), timing.changeTimeout()));
    }

    /** Says so in the control topic once this version has published all that a cut-over has left to it. */
    private void reportFinished() {
        try {
            Version own = runtime.engine().control().assignment().version();
            Versions.Handover next = control.state().versions().stillPublishingBefore(own);
            if (next != null) {
                cluster.barriers().awaitScored(new Token(Offsets.spelledOut(next.from())), Duration.ZERO);
                control.append(new ControlRecord.Finished(own.id(), next.id()));
            }
        } catch (RuntimeException notYet) {
            LOG.debug("This version has not finished", notYet);
        }
    }

    private boolean await(BooleanSupplier condition) {
        return await(condition, timing.changeTimeout());
    }

    private boolean await(BooleanSupplier condition, Duration timeout) {
        long deadline = System.nanoTime() + timeout.toNanos();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() > deadline || Thread.currentThread().isInterrupted()) {
                return false;
            }
            LockSupport.parkNanos(timing.poll().toNanos());
        }
        return true;
    }

    @Override
    public void close() {
        handOver.shutdownNow();
    }
}
