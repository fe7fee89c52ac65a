package dev.freshet.engine.simulator;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.engine.control.ControlRecord;
import dev.freshet.engine.control.ModelRegistry;
import dev.freshet.engine.control.Standing;
import dev.freshet.engine.online.FeatureRow;
import dev.freshet.engine.online.LocalStages;
import dev.freshet.engine.online.OnlineReader;
import dev.freshet.engine.stage.WorkLimits;
import dev.freshet.engine.time.Progress;
import dev.freshet.engine.time.Token;
import dev.freshet.planner.FormatOneManifest;
import dev.freshet.planner.Plan;
import dev.freshet.planner.StoredIds;
import dev.freshet.planner.TimelinePlan;
import dev.freshet.store.state.Memo;
import dev.freshet.store.state.PagedMap;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;

/** One version of the pipeline: its tasks, and the instances that they run on. */
final class RunningVersion {
    /** With the producers' delays, this stays within the wait that the rules of time allow for both. */
    static final int GREATEST_SKEW = 200;

    final String name;
    final long id;
    /** That of the instances that start from now on, unless they take the place of one that has failed. */
    GeneratedPipeline pipeline;

    /** By the fingerprint of their inputs, which is the name of their models. */
    final Map<String, GeneratedPipeline> byModel = new HashMap<>();

    boolean alwaysHadRefunds;

    /** The last whose features were all whole. */
    GeneratedPipeline whole;

    final int partitions;
    final WorkLimits limits;
    final int checkpointEntries;
    final List<Task> tasks;
    final List<Instance> instances = new ArrayList<>();

    private final World world;
    private final Map<Task, Instance> owners = new HashMap<>();

    RunningVersion(World world, String name, GeneratedPipeline pipeline, int partitions) {
        this.world = world;
        this.name = name;
        this.pipeline = pipeline;
        this.partitions = partitions;
        Plan plan = Plan.of(pipeline);
        whole = pipeline;
        alwaysHadRefunds = pipeline.uses(GeneratedFeature.Events.REFUNDS);
        // Small limits bring about what takes millions of events with the real ones.
        limits = new WorkLimits(
                world.oneOf(1000, 8000, 1 << 20),
                world.oneOf(200, 128 << 10),
                world.oneOf(8, 10_000, 10_000),
                world.oneOf(2, 20_000),
                PagedMap.spareOf(world.oneOf(0, 100_000)),
                1 << 20,
                new Memo(20_000));
        checkpointEntries = partitions * world.oneOf(5, 50, 2000);
        id = world.controlLog.size();
        world.controlLog.add(new ControlRecord.Founded(
                name, partitions, world.now, FormatOneManifest.of(plan), List.of(), List.of(), List.of()));
        tasks = Task.allOf(name, World.SOURCES, world.sourcePartitions, partitions, world.broker);
        for (int left = 1 + world.random.nextInt(3); left > 0; left--) {
            instances.add(new Instance(world, this, pipeline));
        }
        choose(pipeline, ModelRegistry.Action.DEPLOY);
        tasks.forEach(this::move);
        world.note(
                "version started",
                name + " with " + partitions + " partitions on " + instances.size() + " instances, "
                        + limits.toString().replaceFirst(", sparePages.*", "]") + ", " + pipeline);
    }

    long randomSkew() {
        return world.oneOf(0, -GREATEST_SKEW, GREATEST_SKEW, world.random.nextInt(GREATEST_SKEW));
    }

    Instance ownerOf(Task task) {
        return owners.get(task);
    }

    /** Gives a task to any instance, which restores its store. */
    void move(Task task) {
        owners.put(task, world.anyOf(instances));
        task.startOn(ownerOf(task).engine);
    }

    /** Kills an instance and starts another. Its tasks go to any. */
    void replace(Instance killed) {
        replace(killed, new Instance(world, this, killed.pipeline));
    }

    /** Stores a model for a pipeline's features, and chooses it. */
    void choose(GeneratedPipeline of, ModelRegistry.Action action) {
        String inputs = StoredIds.inputsOf(Plan.of(of).scorer(GeneratedPipeline.SERVICE));
        byModel.putIfAbsent(inputs, of);
        world.controlLog.add(
                new ControlRecord.ModelStored(GeneratedPipeline.SERVICE, "model", "0".repeat(64), List.of()));
        world.controlLog.add(new ControlRecord.ModelChosen(GeneratedPipeline.SERVICE, inputs, action, 1));
    }

    boolean wasWhole(GeneratedPipeline of, int feature) {
        return whole.features().contains(of.features().get(feature))
                && whole.timeToLive() == of.timeToLive()
                && whole.replicated() == of.replicated();
    }

    /** Whether every instance has all its features whole, and decides by them. */
    boolean hasSettled() {
        return instances.stream().allMatch(instance -> {
            Plan plan = instance.engine.context().plan();
            Standing standing = instance.assignment().standing();
            return standing.target() == plan.revision()
                    && standing.manifests().get(plan.revision()).uses().stream()
                            .allMatch(instance.engine.inForce()::isWhole);
        });
    }

    void replace(Instance killed, Instance next) {
        instances.set(instances.indexOf(killed), next);
        tasks.stream().filter(task -> ownerOf(task) == killed).forEach(this::move);
    }

    /** Whether a caller who waits for a token would be told that its events are visible and scored. */
    boolean hasFinished(Token token) {
        return everywhere(local -> local.showing(token))
                && instances.stream()
                        .anyMatch(instance -> instance.engine.local().hasScored(token));
    }

    /**
     * Whether every partition has been caught up once. Until then an instance is not ready, and reads say UNAVAILABLE.
     */
    boolean isReady() {
        return IntStream.range(0, partitions)
                .allMatch(partition -> instances.stream()
                        .flatMap(instance -> instance.engine.inForce().wholeSources().stream())
                        .allMatch(source -> keeperOf(partition)
                                        .replicas
                                        .replicaOf(partition)
                                        .caughtUpAt(source.index())
                                > Progress.NEVER));
    }

    boolean storesOnlyWhatItUses() {
        Plan plan = instances.get(0).engine.context().plan();
        List<String> used = instances
                .get(0)
                .assignment()
                .standing()
                .manifests()
                .get(plan.revision())
                .uses();
        return plan.timelines().stream()
                .filter(timeline -> !used.contains(timeline.piece()))
                .map(TimelinePlan::layout)
                .allMatch(layout -> tasks.stream()
                        .allMatch(task -> task.records()
                                .scan(layout.headKey(new byte[0]), layout.lastHeadKey(), 1)
                                .isEmpty()));
    }

    boolean hasErased(int count) {
        return everywhere(local -> local.havingErased(count));
    }

    private boolean everywhere(Function<LocalStages, List<Integer>> partitionsThatHave) {
        return instances.stream()
                        .mapToInt(instance -> partitionsThatHave
                                .apply(instance.engine.local())
                                .size())
                        .sum()
                == partitions;
    }

    /** The earliest instant that every partition can read. */
    long horizon() {
        return IntStream.range(0, partitions)
                .mapToLong(partition -> keeperOf(partition).engine.inForce().wholeSources().stream()
                        .mapToLong(source -> keeperOf(partition)
                                .replicas
                                .replicaOf(partition)
                                .horizonOf(source.index()))
                        .max()
                        .orElseThrow())
                .max()
                .orElseThrow();
    }

    /** An online read through an instance, which asks each key's owner. */
    FeatureRow read(Instance called, String entity, long time) {
        OnlineReader reader = new OnlineReader(called.engine.context(), called.replicas);
        OnlineReader.Pending row =
                reader.rowFor(reader.planFor(GeneratedPipeline.SERVICE), entity.getBytes(UTF_8), time);
        return reader.read(
                        List.of(row),
                        requests -> requests.stream()
                                .map(request -> keeperOf(request.partition()).answer(request))
                                .toList())
                .get(0);
    }

    private Instance keeperOf(int partition) {
        return instances.stream()
                .filter(instance -> instance.replicas.runs(partition))
                .findAny()
                .orElseThrow();
    }
}
