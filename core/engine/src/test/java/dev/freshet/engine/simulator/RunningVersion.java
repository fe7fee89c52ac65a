package dev.freshet.engine.simulator;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.engine.control.ControlRecord;
import dev.freshet.engine.online.LocalStages;
import dev.freshet.engine.online.OnlineReader;
import dev.freshet.engine.online.ReadConsistency;
import dev.freshet.engine.stage.WorkLimits;
import dev.freshet.engine.time.Progress;
import dev.freshet.engine.time.Token;
import dev.freshet.planner.FormatOneManifest;
import dev.freshet.planner.Plan;
import dev.freshet.store.state.PagedMap;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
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
    final GeneratedPipeline pipeline;
    final Plan plan;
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
        plan = Plan.of(pipeline);
        // Small limits bring about what takes millions of events with the real ones.
        limits = new WorkLimits(
                world.oneOf(1000, 8000, 1 << 20),
                world.oneOf(200, 128 << 10),
                world.oneOf(8, 10_000, 10_000),
                world.oneOf(2, 20_000),
                PagedMap.spareOf(world.oneOf(0, 100_000)),
                1 << 20);
        checkpointEntries = partitions * world.oneOf(5, 50, 2000);
        id = world.controlLog.size();
        world.controlLog.add(new ControlRecord.Founded(
                name, partitions, world.now, FormatOneManifest.of(plan), List.of(), List.of(), List.of()));
        tasks = Task.allOf(name, plan, world.sourcePartitions, partitions, world.broker);
        for (int left = 1 + world.random.nextInt(3); left > 0; left--) {
            instances.add(new Instance(world, this, randomSkew()));
        }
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
        instances.set(instances.indexOf(killed), new Instance(world, this, randomSkew()));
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
                .allMatch(partition -> Collections.min(keeperOf(partition)
                                .replicas
                                .replicaOf(partition)
                                .coverage()
                                .caughtUpAt())
                        > Progress.NEVER);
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
                .mapToLong(partition -> plan.sources().stream()
                        .mapToLong(source -> keeperOf(partition)
                                .replicas
                                .replicaOf(partition)
                                .horizonOf(source.index()))
                        .max()
                        .orElseThrow())
                .max()
                .orElseThrow();
    }

    /** An online read through any instance, which asks each key's owner. */
    Object[] read(String entity, long time) {
        Instance called = world.anyOf(instances);
        OnlineReader reader = new OnlineReader(called.engine.context(), called.replicas);
        OnlineReader.Pending row =
                reader.rowFor(reader.planFor(GeneratedPipeline.SERVICE), entity.getBytes(UTF_8), time);
        return reader.read(
                        List.of(row),
                        requests -> requests.stream()
                                .map(request -> keeperOf(request.partition())
                                        .replicas
                                        .read(List.of(request), ReadConsistency.USUAL, Duration.ZERO)
                                        .get(0))
                                .toList())
                .get(0)
                .values();
    }

    private Instance keeperOf(int partition) {
        return instances.stream()
                .filter(instance -> instance.replicas.runs(partition))
                .findAny()
                .orElseThrow();
    }
}
