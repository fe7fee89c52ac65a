package dev.freshet.offline.replay;

import static java.util.Objects.requireNonNull;

import dev.freshet.files.EventSorter;
import java.util.Arrays;
import java.util.Iterator;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One source's events in the order in which they became known, deduplicated. */
final class SortedEvents implements Iterable<ReplayEvent>, AutoCloseable {
    private final EventSorter sorter;
    private final Consumer<ReplayEvent> conflicts;

    /** How far any reader has come, so that each conflict is reported once. */
    private long checked;

    SortedEvents(EventSorter sorter, Consumer<ReplayEvent> conflicts) {
        this.sorter = sorter;
        this.conflicts = conflicts;
    }

    /** Of two with the same time and tie, the one with the lower sequence number is kept. */
    void add(ReplayEvent event, long sequence) {
        sorter.add(event.toItem(sequence));
    }

    void add(ReplayEvent event) {
        add(event, sorter.size());
    }

    /** Before deduplication. */
    long size() {
        return sorter.size();
    }

    @Override
    public Iterator<ReplayEvent> iterator() {
        Iterator<EventSorter.Item> items = sorter.iterator();
        return new Iterator<>() {
            private long read;
            private @Nullable ReplayEvent upcoming = items.hasNext() ? ReplayEvent.of(items.next()) : null;

            @Override
            public boolean hasNext() {
                return upcoming != null;
            }

            @Override
            public ReplayEvent next() {
                ReplayEvent given = requireNonNull(upcoming);
                for (upcoming = null; upcoming == null && items.hasNext(); ) {
                    ReplayEvent event = ReplayEvent.of(items.next());
                    read++;
                    if (event.time() != given.time() || !Arrays.equals(event.tie(), given.tie())) {
                        upcoming = event;
                    } else if (read > checked && !Arrays.equals(event.cells(), given.cells())) {
                        checked = read;
                        conflicts.accept(event);
                    }
                }
                return given;
            }
        };
    }

    @Override
    public void close() {
        sorter.close();
    }
}
