package dev.freshet.engine.simulator;

import dev.freshet.engine.control.ControlRecord;
import dev.freshet.engine.control.ModelRegistry;
import dev.freshet.engine.time.Token;
import dev.freshet.store.value.Values;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.stream.Stream;

/**
 * One deterministic run of the real engine. A seed decides all of it: the pipeline, the partitions and instances, the
 * events, the order in which tasks run, and the faults. The run is some episodes, and after each one the scores, reads
 * and dead letters are compared with the {@link Oracle}.
 *
 * <p>It tests Freshet's logic given Kafka's guarantees. It does not test Kafka, RocksDB or threads.
 */
final class Simulator {
    final World world;

    private final Oracle oracle = new Oracle();
    private final List<RunningVersion> versions = new ArrayList<>();
    private final GeneratedPipeline pipeline;
    private final Integer width;
    private final Indexes indexes;
    private final Traffic traffic;
    private final Scheduler scheduler;
    private final Checks checks;
    private RunningVersion publisher;
    private int erasures;
    private boolean expired;

    Simulator(long seed) {
        this(seed, null);
    }

    /** With a width, every topic and stage has that many partitions. */
    Simulator(long seed, Integer width) {
        this(seed, width, null);
    }

    /** With indexes, the pipeline defines some. */
    Simulator(long seed, Integer width, Indexes indexes) {
        this.width = width;
        this.indexes = indexes;
        world = new World(seed, width, indexes != null);
        pipeline = GeneratedPipeline.random(world);

        traffic = new Traffic(world, oracle, pipeline.grace());
        scheduler = new Scheduler(world, versions, traffic::produce, (version, instance) -> {
            if (indexes != null) {
                indexes.step(version, instance, oracle);
            }
        });
        checks = new Checks(world, oracle, traffic, versions);
    }

    void run() {
        boolean direct = pipeline.kind() == GeneratedPipeline.Kind.DIRECT;
        boolean hasTimers = pipeline.kind() == GeneratedPipeline.Kind.WITH_TIMERS;
        if (!world.oneIn(3)) {
            world.note("backlog", "of " + world.sourcePartitions + " partitions");
            traffic.plan(world.now - world.oneOf(20_000, 45_000), world.now - 8000, card -> true);
        }
        publisher = new RunningVersion(world, "1", pipeline, partitions());
        scheduler.add(publisher);
        live(card -> true);

        // The oracle has no one answer where the docs give none: for final results at a cut-over or after a late event,
        // and
        // for keys that were looked up in a row which is later erased.
        for (int left = 1 + world.random.nextInt(3); left > 0; left--) {
            int episode = world.random.nextInt(9);
            if (episode <= 1 && !hasTimers) {
                cutOver();
            } else if (episode == 2 && !hasTimers) {
                lateEvent(direct ? world.anyOf(World.SOURCES) : "payments");
            } else if (episode == 3 && direct) {
                erase();
            } else if (episode >= 6) {
                revise(direct);
            } else {
                world.now += world.oneOf(0, 0, 10_000, 3_600_000);
                live(card -> true);
            }
        }
        if (direct && world.indexed) {
            erase();
        }
        // Nothing more may come, however long it runs.
        scheduler.runCalmly(3000);
        checks.scores(Set.of());
        if (hasTimers) {
            checks.finals(publisher);
        }
    }

    /** Each version has its own number. */
    private int partitions() {
        return width != null ? width : world.oneIn(100) ? 5 + world.random.nextInt(12) : world.oneOf(1, 2, 2, 2, 3, 4);
    }

    /** A backlog and then live events, which the seed makes the same in number at any width. */
    void runOneEpisode(boolean withFaults) {
        scheduler.faulty = withFaults;
        traffic.plan(world.now - 45_000, world.now - 8000, card -> true);
        traffic.plan(world.now, world.now + 16_000, card -> true);
        publisher = new RunningVersion(world, "1", pipeline, partitions());
        scheduler.add(publisher);
        settle(Set.of());
    }

    private void live(LongPredicate cards) {
        long until = world.now + world.oneOf(3000, 8000, 16_000);
        world.note("live traffic", "until " + Instant.ofEpochMilli(until));
        traffic.plan(world.now, until, cards);
        settle(Set.of());
    }

    /**
     * Builds a second version under live traffic, if there is none, and hands over to the one that does not publish.
     */
    private void cutOver() {
        if (versions.size() == 1) {
            scheduler.add(new RunningVersion(
                    world, "2", pipeline.withOtherFeatures(world).withSourcesOf(pipeline), partitions()));
            live(card -> true);
        }
        publisher = versions.get(1 - versions.indexOf(publisher));
        long announcement = world.controlLog.size();
        world.controlLog.add(new ControlRecord.Announced(publisher.id));
        world.note("cut-over announced", "to version " + publisher.name);

        traffic.plan(world.now, world.now + 10_000, card -> true);
        scheduler.runUntil(
                "the cut-over has its offsets",
                () -> world.controlLog.stream()
                        .anyMatch(record ->
                                record instanceof ControlRecord.CutOver cut && cut.announcement() == announcement));
        settle(Set.of());
    }

    /** Deploys another pipeline under live traffic, and often the first again: at once, or when what only that had is gone. */
    private void revise(boolean mayErase) {
        RunningVersion version = publisher;
        GeneratedPipeline before = version.pipeline;
        GeneratedPipeline next = before.revised(world);
        boolean modelFirst = world.oneIn(2);
        version.choose(next, modelFirst ? ModelRegistry.Action.DEPLOY : ModelRegistry.Action.SHADOW);
        roll(version, next);
        if (mayErase && world.oneIn(3)) {
            erase();
        }
        if (!world.oneIn(5)) {
            awaitSettled(version);
            if (!modelFirst) {
                version.choose(next, ModelRegistry.Action.DEPLOY);
                live(card -> true);
            }
            if (world.oneIn(4)) {
                expire(version);
            }
        }
        if (!version.hasSettled() || world.oneIn(2)) {
            world.note("going back", version.hasSettled() ? "after the backfill" : "before it is done");
            boolean losesCode = Stream.of(GeneratedFeature.Events.LEGS, GeneratedFeature.Events.MOVES)
                    .anyMatch(mapped -> next.uses(mapped) && !before.uses(mapped));
            // Without the code, events that a fault holds up for long may have lost their rows, and be reported and not
            // scored.
            boolean calm = losesCode && !expired && world.oneIn(2);
            if (calm) {
                scheduler.faulty = false;
                scheduler.runUntil("all faults are over", scheduler::isCalm);
            }
            roll(version, losesCode && !calm ? before.withSourcesOf(next) : before);
            scheduler.faulty = true;
            awaitSettled(version);
        }
    }

    /** Restarts the instances one by one, and checks what they answer side by side. */
    private void roll(RunningVersion version, GeneratedPipeline next) {
        world.note("rolling restart", next);
        version.pipeline = next;
        for (int index = 0; index < version.instances.size(); index++) {
            traffic.plan(world.now, world.now + 3000, card -> true);
            long restartAt = world.now + world.random.nextInt(3000);
            scheduler.runUntil("it is time to restart", () -> world.now >= restartAt);
            Instance started = new Instance(world, version, next);
            long goneAt = started.assignment().standing().allGoneAt() + RunningVersion.GREATEST_SKEW;
            if (goneAt > world.now) {
                world.count("started without some code");
            }
            scheduler.runUntil("what it cannot feed is gone", () -> world.now > goneAt);
            version.replace(version.instances.get(index), started);
            if (world.oneIn(2) && scheduler.faulty) {
                settle(Set.of());
            }
        }
    }

    private void awaitSettled(RunningVersion version) {
        traffic.plan(world.now, world.now + 16_000, card -> true);
        if (world.oneIn(2)) {
            settle(Set.of());
        }
        scheduler.runUntil("the revision is whole", version::hasSettled);
        version.whole = version.pipeline;
        live(card -> true);
    }

    /** Lets a day pass, after which only what the pipeline uses may be stored. */
    private void expire(RunningVersion version) {
        expired = true;
        version.alwaysHadRefunds &= version.pipeline.uses(GeneratedFeature.Events.REFUNDS);
        for (int day = 0; day < 2; day++) {
            long until = world.now + 15_000;
            scheduler.runUntil("a while has passed", () -> world.now > until);
            world.now += Duration.ofHours(25).toMillis();
        }
        scheduler.runUntil("unused timelines are removed", version::storesOnlyWhatItUses);
        world.note("unused pieces removed", version.name);
    }

    /** One at a time, since of two late events either may be counted first. */
    private void lateEvent(String source) {
        long newest = oracle.events.stream().mapToLong(SentEvent::time).max().orElse(world.now);
        SentEvent late = traffic.send(
                source, newest - world.oneOf(0L, pipeline.history(), world.random.nextLong(pipeline.history())));
        world.note("late event", late);
        settle(Set.of(late.id()));
    }

    /** The other cards go on paying meanwhile. */
    private void erase() {
        long card = world.random.nextInt(Traffic.CARDS);
        world.controlLog.add(new ControlRecord.Erased("card", Values.encode(new Object[] {card}), world.now));
        // A revision may have left payments under way.
        checks.beforeErasure(card);
        oracle.erasedAt.put(card, world.now);
        erasures++;
        world.note("erasure", "of card " + card);
        live(other -> other != card);
    }

    private void settle(Set<Long> late) {
        scheduler.runUntil("all events are sent", traffic::isDone);
        Token token = traffic.token();
        scheduler.runUntil(
                "all events are visible and scored",
                () -> versions.stream().allMatch(version -> version.hasFinished(token) && version.hasErased(erasures)));
        // The token has promised these, so nothing more runs first.
        checks.scores(late);
        if (pipeline.kind() == GeneratedPipeline.Kind.WITH_TIMERS) {
            // No token waits for a timer whose time was still to come.
            scheduler.runCalmly(GeneratedPipeline.FINALS_WINDOW + pipeline.grace() + 6000);
        }
        for (RunningVersion version : versions) {
            scheduler.runUntil("version " + version.name + " is ready", version::isReady);
            checks.deadLetters(version);
            checks.reads(version);
            if (indexes != null) {
                indexes.check(version, oracle);
            }
        }
    }
}
