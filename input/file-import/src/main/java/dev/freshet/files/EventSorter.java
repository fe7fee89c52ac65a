package dev.freshet.files;

import static java.util.Objects.requireNonNull;

import dev.freshet.decoding.Event;
import dev.freshet.store.timeline.Ties;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sorts any number of events in bounded memory: by time, then by source, then by tie, and else as they were added. Many
 * threads may add, and then read.
 */
public final class EventSorter implements Iterable<EventSorter.Item>, AutoCloseable {
    private static final int BYTES_PER_EVENT = 96;
    private static final long USUAL_MEMORY = 24 << 20;
    private static final byte[] NO_ID = {};

    /** An event, with the number that the caller gave its source. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    public record Item(long time, int source, byte[] tie, long sequence, byte[] content) {}

    /** The next item of a sorted run, and the rest of that run. */
    private record Head(Item item, Iterator<Item> rest) {}

    private final long memory;
    private final long mostRuns;
    private final List<Item> held = new ArrayList<>();
    private final SpilledRuns runs = new SpilledRuns();
    private long heldBytes;
    private long size;

    public EventSorter() {
        this(USUAL_MEMORY);
    }

    /** A sorter that writes to a temporary file once it holds about this many bytes. */
    EventSorter(long memory) {
        this(memory, Long.MAX_VALUE);
    }

    /** A sorter that keeps to a part of some heap, and so refuses more events than it can merge in that. */
    public static EventSorter within(long heap) {
        return new EventSorter(Math.min(USUAL_MEMORY, heap / 16), heap / 4 / SpilledRuns.BLOCK);
    }

    private EventSorter(long memory, long mostRuns) {
        this.mostRuns = mostRuns;
        this.memory = memory;
    }

    public synchronized void add(int source, Event event, byte[] json) {
        Object id = event.id();
        add(new Item(event.time(), source, id == null ? NO_ID : Ties.ofId(id), size, json));
    }

    public synchronized void add(long time, byte[] tie, byte[] content) {
        add(new Item(time, 0, tie, size, content));
    }

    public synchronized void add(Item item) {
        held.add(item);
        size++;
        heldBytes += BYTES_PER_EVENT + item.tie().length + item.content().length;
        if (heldBytes > memory) {
            if (runs.count() >= mostRuns) {
                throw new FileException(
                        Path.of(System.getProperty("java.io.tmpdir")),
                        "cannot sort more than " + size + " of these rows in its share of the heap");
            }
            held.sort(EventSorter::compare);
            runs.add(held);
            held.clear();
            heldBytes = 0;
        }
    }

    public synchronized long size() {
        return size;
    }

    @Override
    public synchronized Iterator<Item> iterator() {
        held.sort(EventSorter::compare);
        PriorityQueue<Head> waiting = new PriorityQueue<>((one, other) -> compare(one.item(), other.item()));
        Stream.concat(runs.open(), Stream.of(List.copyOf(held).iterator()))
                .filter(Iterator::hasNext)
                .forEach(run -> waiting.add(new Head(run.next(), run)));
        return new Iterator<>() {
            private @Nullable Head least = waiting.poll();

            @Override
            public boolean hasNext() {
                return least != null;
            }

            @Override
            public Item next() {
                Head given = requireNonNull(least);
                least = given.rest().hasNext() ? new Head(given.rest().next(), given.rest()) : null;
                // Input that is nearly sorted stays in one run for long.
                if (least == null
                        || (!waiting.isEmpty() && compare(waiting.element().item(), least.item()) < 0)) {
                    Optional.ofNullable(least).ifPresent(waiting::add);
                    least = waiting.poll();
                }
                return given.item();
            }
        };
    }

    private static int compare(Item one, Item other) {
        if (one.time != other.time) {
            return Long.compare(one.time, other.time);
        }
        int order = one.source != other.source
                ? Integer.compare(one.source, other.source)
                : Arrays.compareUnsigned(one.tie, other.tie);
        return order != 0 ? order : Long.compare(one.sequence, other.sequence);
    }

    @Override
    public void close() {
        runs.close();
    }
}
