package dev.freshet.engine.simulator;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.engine.time.SourcePartition;
import dev.freshet.engine.time.Token;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.function.LongPredicate;

/**
 * The producers. Unless an event is meant to be late, they keep their side of the rules of time: each partition is in order
 * to within the grace, and nothing is held back for longer than the quiet period less the clocks' skew.
 */
final class Traffic {
    static final int CARDS = 4;

    /** Enough that a search must choose among them. */
    private static final int INDEXED_CARDS = 12;

    /** What must become of a record. */
    enum Role {
        ORIGINAL,
        RETRY,
        CONFLICT,
        INVALID,
        ABORTED
    }

    private record Delivery(long at, int order, SourcePartition partition, SentEvent event, Role role) {}

    /** By the id that Freshet gives a record without one, such as {@code payments-0@7}. */
    final Map<String, Role> roles = new HashMap<>();

    private final World world;
    private final Oracle oracle;
    private final long longestDelay;
    private final boolean hasHotKey;
    private final Queue<Delivery> due =
            new PriorityQueue<>(Comparator.comparingLong(Delivery::at).thenComparingInt(Delivery::order));
    private final Map<SourcePartition, Long> nextOffsets = new HashMap<>();
    private final Set<Long> ids = new HashSet<>();
    private int planned;

    Traffic(World world, Oracle oracle, long grace) {
        this.world = world;
        this.oracle = oracle;
        longestDelay = Math.min(grace, Math.max(grace, 1000) - 2 * RunningVersion.GREATEST_SKEW);
        hasHotKey = world.oneIn(3);
    }

    /**
     * Plans events between two times. These lie on a grid that the windows divide, or a millisecond beside it, so ties and
     * both edges of a window are common.
     *
     *
     */
    void plan(long from, long to, LongPredicate cards) {
        List<SentEvent> earlier = oracle.events.stream()
                .filter(event -> !event.source().equals("refunds"))
                .toList();
        for (long left = (to - from) * world.oneOf(1, 3, 8) / 1000; left > 0; left--) {
            long time = (world.random.nextLong(from, to) / 500 + 2) * 500 + world.oneOf(0, 0, 0, -1, 1, 137);
            SentEvent event = randomEvent(
                    world.indexed && !world.oneIn(4)
                            ? "profiles"
                            : world.oneOf("payments", "payments", "payments", "refunds", "profiles"),
                    time);
            if (!cards.test(event.card())) {
                continue;
            }
            long at = time + world.oneOf(0L, longestDelay, world.random.nextLong(longestDelay + 1));
            SourcePartition partition = randomPartition(event);
            add(at, partition, event, Role.ORIGINAL);
            long later = at + world.random.nextInt(world.oneOf(1, 3000));
            boolean hasId = !event.source().equals("refunds");
            switch (world.random.nextInt(24)) {
                case 0, 1, 2 -> add(later, randomPartition(event), event, hasId ? Role.RETRY : Role.ABORTED);
                // Of two that differ the first to be admitted stands, so this one must follow in the same partition.
                case 3 ->
                    add(
                            later,
                            partition,
                            event.withAmount(-1000L),
                            hasId && !event.deleted() ? Role.CONFLICT : Role.ABORTED);
                case 4 -> add(later, partition, event, world.oneOf(Role.INVALID, Role.ABORTED));
                case 5 -> {
                    if (!earlier.isEmpty()) {
                        SentEvent old = world.anyOf(earlier);
                        add(later, randomPartition(old), old, Role.RETRY);
                    }
                }
                default -> {}
            }
        }
        produce();
    }

    /** Sends an event now, whatever its time. */
    SentEvent send(String source, long time) {
        SentEvent event = randomEvent(source, time);
        add(world.now, randomPartition(event), event, Role.ORIGINAL);
        produce();
        return event;
    }

    /** Appends all that is due. */
    void produce() {
        while (!due.isEmpty() && due.peek().at() <= world.now) {
            Delivery next = due.poll();
            List<byte[]> log = world.broker.log(next.partition());
            world.count("record " + next.role());
            roles.put(next.partition() + "@" + log.size(), next.role());
            log.add(
                    next.role() == Role.ABORTED
                            ? null
                            : (next.role() == Role.INVALID ? "{" : next.event().json(world.indexed)).getBytes(UTF_8));
            if (next.role() != Role.ABORTED) {
                nextOffsets.put(next.partition(), (long) log.size());
            }
            if (next.role() == Role.ORIGINAL) {
                oracle.events.add(next.event());
            }
        }
    }

    boolean isDone() {
        return due.isEmpty();
    }

    /** The token for all that has been appended. */
    Token token() {
        return new Token(Map.copyOf(nextOffsets));
    }

    private void add(long at, SourcePartition partition, SentEvent event, Role role) {
        due.add(new Delivery(at, planned++, partition, event, role));
    }

    /** Some partitions get far more than others. */
    private SourcePartition randomPartition(SentEvent event) {
        return new SourcePartition(
                event.source(),
                Math.min(world.random.nextInt(world.sourcePartitions), world.random.nextInt(world.sourcePartitions)));
    }

    SentEvent randomEvent(String source, long time) {
        long id;
        do {
            id = world.random.nextInt(1_000_000) - 1000L;
        } while (!ids.add(id));
        boolean profile = source.equals("profiles");
        return new SentEvent(
                source,
                id,
                time,
                profile && world.indexed
                        ? world.random.nextInt(INDEXED_CARDS)
                        : hasHotKey && !world.oneIn(5) ? 0 : world.random.nextInt(CARDS),
                world.oneIn(5) ? null : (long) world.random.nextInt(3),
                world.oneIn(6) ? null : (long) world.random.nextInt(profile ? 2 : 100),
                profile && world.oneIn(6));
    }
}
