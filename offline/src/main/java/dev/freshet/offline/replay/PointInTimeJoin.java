package dev.freshet.offline.replay;

import dev.freshet.engine.control.Erasures;
import dev.freshet.engine.event.Partitions;
import dev.freshet.planner.Lookup;
import dev.freshet.planner.Selection;
import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.TimelinePlan;
import dev.freshet.store.value.Cells;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.ForkJoinTask;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Joins queries with events, in the order of time. When a query is read, the timelines hold exactly the events that were known by its time, so nothing leaks from the future.
 *
 * <p>Only the order within a key matters. So writes and reads are buffered in lanes by key, and run lane by lane: threads share the lanes, and a timeline stays in the processor's cache for all its steps.
 */
final class PointInTimeJoin implements AutoCloseable {
    private static final int LANES = 2048;
    private static final int MOST_THREADS = 8;
    private static final int DELIVERED_AT_ONCE = 4096;
    private static final int BYTES_PER_STEP = 160;
    private static final int BYTES_PER_VALUE = 24;

    /** The events of one source, for the timelines that are read. */
    private static final class Feed {
        final List<TimelinePlan> timelines;
        final Iterator<ReplayEvent> rest;

        @Nullable
        ReplayEvent next;

        Feed(List<TimelinePlan> timelines, Iterator<ReplayEvent> events) {
            this.timelines = timelines;
            rest = events;
            next = rest.hasNext() ? rest.next() : null;
        }
    }

    private final List<Lookup> lookups;
    private final List<Feed> feeds;
    private final List<Shard> shards;
    private final List<List<Consumer<Shard>>> lanes;
    private final Consumer<List<PointInTimeQuery>> receiver;
    private final List<PointInTimeQuery> pending = new ArrayList<>();
    private final Cells cells = new Cells();
    private final List<byte[]> keys = new ArrayList<>();

    /** Small enough that the buffered steps are collected in the young generation. */
    private final long room;

    private long bytes;
    private ForkJoinTask<?> delivery = ForkJoinTask.adapt(() -> {}).fork();

    /** An estimate of the heap that one query's values take beyond their numbers, updated from each batch. */
    private long resultBytes = 1 << 16;

    /** The receiver gets the completed queries in order, in batches. {@code inOrder} allows sweeps. */
    PointInTimeJoin(
            Selection selection,
            boolean inOrder,
            Function<SourcePlan, SortedEvents> sources,
            Erasures erasures,
            boolean followsArrivals,
            long heap,
            Consumer<List<PointInTimeQuery>> receiver) {
        room = heap / 48;
        this.receiver = receiver;
        lookups = selection.lookups().stream()
                .sorted(Comparator.comparingInt(Lookup::round))
                .toList();
        List<TimelinePlan> read = lookups.stream()
                .flatMap(lookup -> lookup.reads().stream())
                .map(Lookup.Read::timeline)
                .distinct()
                .toList();
        feeds = selection
                .sourcesRead()
                .map(source -> new Feed(
                        read.stream()
                                .filter(timeline -> timeline.source() == source)
                                .toList(),
                        sources.apply(source).iterator()))
                .toList();
        // A foreign key is known only once it has been read, so its lane cannot be chosen beforehand.
        lanes = Stream.<List<Consumer<Shard>>>generate(ArrayList::new)
                .limit(lookups.stream().anyMatch(lookup -> lookup.round() > 0) ? 1 : LANES)
                .toList();
        int count = Math.min(
                lanes.size(), Math.min(MOST_THREADS, Runtime.getRuntime().availableProcessors()));
        List<Lookup.Read> swept = inOrder
                ? lookups.stream().flatMap(lookup -> lookup.reads().stream()).toList()
                : List.of();
        shards = Stream.generate(() -> new Shard(heap / count, swept, erasures, followsArrivals))
                .limit(count)
                .toList();
    }

    void add(PointInTimeQuery query) {
        for (Feed feed : feeds) {
            for (ReplayEvent next = feed.next; next != null && next.known() <= query.event.known(); next = feed.next) {
                feed.next = feed.rest.hasNext() ? feed.rest.next() : null;
                add(feed.timelines, next);
            }
        }
        for (Lookup lookup : lookups) {
            if (lookup.round() > 0) {
                lanes.get(0).add(shard -> {
                    List<byte[]> found = keysOf(query, lookup);
                    for (int link = 0; link < found.size(); link++) {
                        shard.read(query, lookup, found.get(link), link);
                    }
                });
            } else {
                List<byte[]> found = keysOf(query, lookup);
                for (int i = 0; i < found.size(); i++) {
                    byte[] key = found.get(i);
                    int link = i;
                    laneOf(key).add(shard -> shard.read(query, lookup, key, link));
                }
            }
        }
        pending.add(query);
        grow(resultBytes + query.event.cells().length + (long) BYTES_PER_VALUE * query.inputs.length);
    }

    /** The keys that a lookup reads, until the next call. Where a lane calls it, that is the only lane, and nothing is being added. */
    private List<byte[]> keysOf(PointInTimeQuery query, Lookup lookup) {
        byte[] given = query.keyOf(lookup);
        keys.clear();
        if (given != null) {
            lookup.makeRoom(query.inputs, lookup.addKeys(given, keys));
        }
        return keys;
    }

    private void add(List<TimelinePlan> timelines, ReplayEvent event) {
        cells.moveTo(event.cells(), 0);
        for (TimelinePlan timeline : timelines) {
            byte[] key = timeline.keyOf(cells);
            if (key != null) {
                laneOf(key).add(shard -> shard.add(timeline, key, event));
            }
        }
        grow(event.cells().length);
    }

    private List<Consumer<Shard>> laneOf(byte[] key) {
        bytes += key.length + BYTES_PER_STEP / 2;
        return lanes.get(Partitions.of(key, lanes.size()));
    }

    private void grow(long more) {
        bytes += BYTES_PER_STEP + more;
        if (bytes > room) {
            flush();
        }
    }

    /** Completes every query that has been added. */
    void finish() {
        flush();
        delivery.join();
    }

    private void flush() {
        IntStream.range(0, shards.size()).parallel().forEach(index -> {
            for (int lane = index; lane < lanes.size(); lane += shards.size()) {
                lanes.get(lane).forEach(step -> step.accept(shards.get(index)));
                lanes.get(lane).clear();
            }
        });
        if (!pending.isEmpty()) {
            resultBytes = resultBytes / 8
                    + 2
                            * pending.stream()
                                    .skip(Math.max(0, pending.size() - 64))
                                    .mapToLong(PointInTimeQuery::bytesBeyondNumbers)
                                    .max()
                                    .orElseThrow();
        }
        delivery.join();
        List<PointInTimeQuery> done = List.copyOf(pending);
        // This runs while the next steps are buffered, which takes one thread.
        delivery = ForkJoinTask.adapt(() -> {
                    for (int from = 0; from < done.size(); from += DELIVERED_AT_ONCE) {
                        receiver.accept(done.subList(from, Math.min(done.size(), from + DELIVERED_AT_ONCE)));
                    }
                })
                .fork();
        pending.clear();
        bytes = 0;
    }

    @Override
    public void close() {
        delivery.quietlyJoin();
        shards.forEach(Shard::close);
    }
}
