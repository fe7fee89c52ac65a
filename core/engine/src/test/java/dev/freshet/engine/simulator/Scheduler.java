package dev.freshet.engine.simulator;

import dev.freshet.engine.time.SourcePartition;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;

/** Decides what runs next, moves the clock, and brings about the faults. */
final class Scheduler {
    /** A wait that has taken this long goes on without new faults. */
    private static final long FAULTY_MILLIS = 12_000;

    private static final long LONGEST_WAIT_MILLIS = 600_000;

    private final World world;
    private final List<RunningVersion> versions;
    private final Runnable producers;
    private final BiConsumer<RunningVersion, Instance> background;

    /** One step in so many has a fault. */
    private final int faultOdds;

    private final int commitOdds;

    /** The milliseconds in which the tasks have two turns for each share. */
    private final int pace;

    private int micros;

    boolean faulty = true;

    private final List<Turn> turns = new ArrayList<>();

    /** When a task, an input, an instance or one of its watches may go on. */
    private final Map<Object, Long> stalledUntil = new HashMap<>();

    private record Turn(RunningVersion version, Task task) {}

    private record Input(Task task, SourcePartition partition) {}

    private record EndsWatch(Instance instance) {}

    private record ControlWatch(Instance instance) {}

    private record ProgressWatch(Instance instance) {}

    private record Backfill(Instance instance) {}

    /** {@code producers} append what is due whenever the clock has moved, and {@code background} is an instance's work beside its tasks. */
    Scheduler(
            World world,
            List<RunningVersion> versions,
            Runnable producers,
            BiConsumer<RunningVersion, Instance> background) {
        this.background = background;
        this.world = world;
        this.versions = versions;
        this.producers = producers;
        faultOdds = world.oneOf(10, 30, 100);
        commitOdds = world.oneOf(1, 1, 2);
        pace = world.oneOf(1200, 3000, 3000);
    }

    void add(RunningVersion version) {
        versions.add(version);
        // Unequal turns let partitions run far apart.
        version.tasks.forEach(task -> turns.addAll(Collections.nCopies(world.oneOf(1, 2, 4), new Turn(version, task))));
    }

    /** Runs until something has come about, which it must once the faults and the backfills have stopped. */
    void runUntil(String what, BooleanSupplier done) {
        for (long start = world.now; !done.getAsBoolean(); ) {
            // A backfill may go at a few records for each round of the tasks.
            if (world.now - Math.max(start, world.backfilledAt) > LONGEST_WAIT_MILLIS) {
                throw new AssertionError("it never came about that " + what);
            }
            // Conditions cost more than steps do.
            for (int step = 0; step < Math.max(8, turns.size() / 8); step++) {
                step(faulty && world.now - start < FAULTY_MILLIS);
            }
        }
    }

    /** Runs every task to the end of its input, again and again, without faults. */
    void runCalmly(long millis) {
        for (long until = world.now + millis; world.now < until; world.now += 1001) {
            for (RunningVersion version : versions) {
                version.instances.forEach(Instance::pollEnds);
                for (Task task : version.tasks) {
                    task.inputs.stream()
                            .filter(input -> !task.isRoute())
                            .forEach(input -> task.process(input, Integer.MAX_VALUE));
                    if (task.commit() || task == version.tasks.get(0)) {
                        version.instances.forEach(instance -> instance.progress.read(Integer.MAX_VALUE));
                    }
                }
            }
        }
    }

    private void step(boolean withFaults) {

        micros += world.random.nextInt(1 + 1000 * pace / turns.size());
        world.now += micros / 1000;
        micros %= 1000;
        producers.run();
        Turn turn = world.anyOf(turns);
        Task task = turn.task();
        Instance instance = turn.version().ownerOf(task);
        if (isStalled(instance)) {
            return;
        }
        watch(instance);
        if (instance.isOutdated()) {
            world.note("instance outdated", task);
            turn.version().replace(instance);
            return;
        }
        background.accept(turn.version(), instance);
        // One without tasks goes on watching too.
        Instance any = world.anyOf(turn.version().instances);
        if (world.oneIn(8) && !isStalled(any)) {
            watch(any);
        }
        if (task.isRoute() && !isStalled(new Backfill(instance))) {
            instance.backfill(withFaults);
            stall(new Backfill(instance), pace / 4);
        }
        if (!task.isRoute() || instance.holdsLease()) {
            for (SourcePartition input : task.inputs) {
                if (!isStalled(new Input(task, input))) {
                    task.process(input, world.oneOf(1, 5, 200, 200));
                }
            }
        }
        if (withFaults && world.oneIn(faultOdds * Math.max(1, turns.size() / 256))) {
            strike(turn.version(), task, instance);
        } else if (world.oneIn(commitOdds)) {
            // Two transactions may reach a partition in one order, and the progress log in the other.
            Task other = world.anyOf(turn.version().tasks);
            task.commit(() -> {
                if (other != task
                        && other.name.equals(task.name)
                        && !isStalled(turn.version().ownerOf(other))
                        && other.commit()) {
                    world.count("commits crossed");
                    turn.version().instances.stream()
                            .filter(one -> !isStalled(one))
                            .forEach(this::watch);
                }
            });
        }
    }

    private void watch(Instance instance) {
        if (!isStalled(new ProgressWatch(instance))) {
            instance.progress.read(world.oneOf(2, 1000, 1000, 1000));
            stall(new ProgressWatch(instance), pace / 20);
        }
        if (!isStalled(new EndsWatch(instance))) {
            instance.pollEnds();
            stall(new EndsWatch(instance), pace / 4);
        }
        if (!isStalled(new ControlWatch(instance))) {
            instance.pollControl();
            stall(new ControlWatch(instance), 500);
        }
    }

    private void strike(RunningVersion version, Task task, Instance instance) {
        if (task.hasJournal()) {
            world.count("fault with a journal");
        }
        String where = task + " on instance " + version.instances.indexOf(instance);
        switch (world.random.nextInt(13)) {
            case 0, 1 -> {
                world.note("commit aborted", where);
                task.flush();
                task.crash();
            }
            case 2 -> {
                world.note("task moved after a commit", where);
                task.commit();
                version.move(task);
            }
            case 3 -> {
                world.note("task moved without a commit", where);
                version.move(task);
            }
            case 4 -> {
                world.note("instance killed", where);
                if (instance.isBackfilling()) {
                    world.count("killed in a backfill");
                }
                version.replace(instance);
            }
            case 5 -> {
                if (world.oneIn(4)) {
                    world.note("offsets forgotten", where);
                    task.forgetOffsets();
                }
            }
            case 6 -> world.note("instance paused", where + " for " + stall(instance, world.oneOf(500, 7000)) + " ms");
            case 7 -> world.note("topics' ends unseen", where + " for " + stall(new EndsWatch(instance), 3000) + " ms");
            case 8 ->
                world.note("control log unseen", where + " for " + stall(new ControlWatch(instance), 8000) + " ms");
            case 9 -> {
                instance.skew = version.randomSkew();
                world.note("clock set", where + " to " + instance.skew + " ms");
            }
            case 10 ->
                world.note(
                        "progress log unseen",
                        where + " for " + stall(new ProgressWatch(instance), world.oneOf(1000, 9000)) + " ms");
            default -> {
                Input input = new Input(task, world.anyOf(task.inputs));
                world.note(
                        "partition delayed",
                        input.partition() + " for " + stall(input, world.oneOf(2000, 15_000)) + " ms");
            }
        }
    }

    private int stall(Object what, int longest) {
        int millis = world.random.nextInt(longest);
        stalledUntil.put(what, world.now + millis);
        return millis;
    }

    boolean isCalm() {
        return stalledUntil.values().stream().allMatch(time -> time < world.now + pace);
    }

    private boolean isStalled(Object what) {
        return stalledUntil.getOrDefault(what, 0L) > world.now;
    }
}
