package dev.freshet.engine.simulator;

import dev.freshet.engine.control.ControlRecord;
import dev.freshet.engine.control.Offsets;
import dev.freshet.engine.time.SourcePartition;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What all of a run's instances share: the true time, the brokers, and the one source of chance. */
final class World {
    static final long TOPIC_ID = 1;
    static final List<String> SOURCES = List.of("payments", "profiles", "refunds");

    final Random random;
    final int sourcePartitions;
    final List<Broker.Result> results = new ArrayList<>();
    final Broker broker = new Broker(results::add);
    final List<ControlRecord> controlLog = new ArrayList<>();

    /** What has happened, for the report of a failure. */
    final List<String> story = new ArrayList<>();

    /** How often each thing that is worth testing has happened. */
    final Map<String, Integer> tally = new TreeMap<>();

    private final Map<String, List<SourcePartition>> partitions = new HashMap<>();

    long now = Instant.parse("2024-01-01T00:00:00Z").toEpochMilli();

    /** When a backfill last wrote some records. */
    long backfilledAt;

    /** Whether features may have windows by count and what follows them. Seeds that have found a fault stay as they were. */
    final boolean wholeLanguage;

    /** Whether profiles are of more cards, and have an embedding that is indexed. */
    final boolean indexed;

    /** The seed chooses the number of partitions, unless it is given. */
    World(long seed, Integer width, boolean indexed) {
        this.indexed = indexed;
        // Neighbouring seeds would give Random's first numbers alike.
        random = new Random(new SplittableRandom(seed).nextLong());
        wholeLanguage = seed % 3 == 1;
        sourcePartitions = width != null ? width : oneIn(20) ? 4 + random.nextInt(5) : oneOf(1, 2, 2, 3);
    }

    @SafeVarargs
    final <T> T oneOf(T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    <T> T anyOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    boolean oneIn(int chances) {
        return random.nextInt(chances) == 0;
    }

    void count(String what) {
        tally.merge(what, 1, Integer::sum);
    }

    void note(String what, Object detail) {
        count(what);
        story.add(Instant.ofEpochMilli(now) + " " + what + ": " + detail);
    }

    List<SourcePartition> partitionsOf(String source) {
        return partitions.computeIfAbsent(
                source,
                any -> IntStream.range(0, sourcePartitions)
                        .mapToObj(number -> new SourcePartition(source, number))
                        .toList());
    }

    /** Where the sources' topics end now. */
    Map<String, Offsets> ends() {
        return SOURCES.stream()
                .collect(Collectors.toMap(
                        source -> source,
                        source -> new Offsets(
                                TOPIC_ID,
                                partitionsOf(source).stream()
                                        .map(partition ->
                                                (long) broker.log(partition).size())
                                        .toList())));
    }
}
