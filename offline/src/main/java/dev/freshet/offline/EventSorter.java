package dev.freshet.offline;

import dev.freshet.pipeline.decoding.Event;
import dev.freshet.store.timeline.Ties;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Consumer;

/** Sorts any number of events in bounded memory: by time, then by source, then by id, and else as they were added. */
public final class EventSorter implements Closeable {
    private static final int BYTES_PER_EVENT = 96;
    private static final byte[] NO_ID = {};
    private static final Comparator<Item> ORDER = Comparator.comparingLong(Item::time)
            .thenComparingInt(Item::source)
            .thenComparing(Item::tie, Arrays::compareUnsigned)
            .thenComparingLong(Item::sequence);

    /** An event, with the number that the caller gave its source. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    public record Item(long time, int source, byte[] tie, long sequence, byte[] json) {}

    /** The next item of a sorted run, and the rest of that run. */
    private record Head(Item item, Iterator<Item> rest) {}

    private final long memory;
    private final List<Item> held = new ArrayList<>();
    private final List<SpilledRun> runs = new ArrayList<>();
    private long heldBytes;
    private long size;

    /** A sorter that writes to temporary files once it holds about this many bytes. */
    public EventSorter(long memory) {
        this.memory = memory;
    }

    public void add(int source, Event event, byte[] json) {
        Object id = event.id();
        held.add(new Item(event.time(), source, id == null ? NO_ID : Ties.ofId(id), size++, json));
        heldBytes += BYTES_PER_EVENT + json.length;
        if (heldBytes > memory) {
            held.sort(ORDER);
            runs.add(new SpilledRun(held));
            held.clear();
            heldBytes = 0;
        }
    }

    public long size() {
        return size;
    }

    /** Gives out all events in order. Call it once. */
    public void drainTo(Consumer<Item> consumer) {
        held.sort(ORDER);
        PriorityQueue<Head> heads = new PriorityQueue<>(Comparator.comparing(Head::item, ORDER));
        Consumer<Iterator<Item>> advance = run -> {
            if (run.hasNext()) {
                heads.add(new Head(run.next(), run));
            }
        };
        runs.forEach(advance);
        advance.accept(held.iterator());
        for (Head head = heads.poll(); head != null; head = heads.poll()) {
            consumer.accept(head.item());
            advance.accept(head.rest());
        }
    }

    @Override
    public void close() throws IOException {
        for (SpilledRun run : runs) {
            run.close();
        }
    }
}
