package dev.freshet.engine.simulator;

import dev.freshet.engine.control.ControlRecord;
import dev.freshet.engine.time.Token;
import dev.freshet.store.value.Values;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.LongPredicate;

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
    private final Traffic traffic;
    private final Scheduler scheduler;
    private final Checks checks;
    private RunningVersion publisher;
    private int erasures;

    Simulator(long seed) {
        this(seed, null);
    }

    /** With a width, every topic and stage has that many partitions. */
    Simulator(long seed, Integer width) {
        this.width = width;
        world = new World(seed, width);
        pipeline = GeneratedPipeline.random(world);

        traffic = new Traffic(world, oracle, pipeline.grace());
        scheduler = new Scheduler(world, versions, traffic::produce);
        checks = new Checks(world, oracle, traffic, versions);
    }

    void run() {
        boolean direct = pipeline.kind() == GeneratedPipeline.Kind.DIRECT;
        boolean hasTimers = pipeline.kind() == GeneratedPipeline.Kind.WITH_TIMERS;
        if (!world.oneIn(3)) {
            world.note("backlog", "of " + world.sourcePartitions + " partitions");
            traffic.plan(world.now - world.oneOf(20_000, 45_000), world.now - 8000, card -> true, true);
        }
        publisher = new RunningVersion(world, "1", pipeline, partitions());
        scheduler.add(publisher);
        live(card -> true, true);

        // The oracle has no one answer where the docs give none: for final results at a cut-over or after a late event,
        // and
        // for keys that were looked up in a row which is later erased.
        for (int left = 1 + world.random.nextInt(3); left > 0; left--) {
            int episode = world.random.nextInt(6);
            if (episode <= 1 && !hasTimers) {
                cutOver();
            } else if (episode == 2 && !hasTimers) {
                lateEvent(direct ? world.anyOf(World.SOURCES) : "payments");
            } else if (episode == 3 && direct) {
                erase();
            } else {
                world.now += world.oneOf(0, 0, 10_000, 3_600_000);
                live(card -> true, true);
            }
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
        traffic.plan(world.now - 45_000, world.now - 8000, card -> true, true);
        traffic.plan(world.now, world.now + 16_000, card -> true, true);
        publisher = new RunningVersion(world, "1", pipeline, partitions());
        scheduler.add(publisher);
        settle(Set.of());
    }

    private void live(LongPredicate cards, boolean retriesMove) {
        long until = world.now + world.oneOf(3000, 8000, 16_000);
        world.note("live traffic", "until " + Instant.ofEpochMilli(until));
        traffic.plan(world.now, until, cards, retriesMove);
        settle(Set.of());
    }

    /**
     * Builds a second version under live traffic, if there is none, and hands over to the one that does not publish.
     */
    private void cutOver() {
        if (versions.size() == 1) {
            scheduler.add(new RunningVersion(world, "2", pipeline.withOtherFeatures(world), partitions()));
            live(card -> true, true);
        }
        publisher = versions.get(1 - versions.indexOf(publisher));
        long announcement = world.controlLog.size();
        world.controlLog.add(new ControlRecord.Announced(publisher.id));
        world.note("cut-over announced", "to version " + publisher.name);
        // A retry in another partition may be on the other side of the offsets than its original.
        traffic.plan(world.now, world.now + 10_000, card -> true, false);
        scheduler.runUntil(
                "the cut-over has its offsets",
                () -> world.controlLog.stream()
                        .anyMatch(record ->
                                record instanceof ControlRecord.CutOver cut && cut.announcement() == announcement));
        settle(Set.of());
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
        oracle.erasedAt.put(card, world.now);
        erasures++;
        world.note("erasure", "of card " + card);
        live(other -> other != card, true);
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
        }
    }
}
