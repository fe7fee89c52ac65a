package dev.freshet.offline.replay;

import dev.freshet.engine.event.Partitions;
import dev.freshet.planner.Lookup;
import dev.freshet.planner.TimelinePlan;
import dev.freshet.store.timeline.Position;
import dev.freshet.store.timeline.Row;
import dev.freshet.store.timeline.Sweep;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The timelines that a shard holds as {@link Sweep}s, for as long as they fit on the heap. */
final class Sweeps {
    private static final int BYTES_PER_KEY = 100;

    /** One timeline's. */
    private record Swept(Sweep.Shared shared, Map<Key, Sweep> byKey) {}

    @SuppressWarnings("ArrayRecordComponent") // It compares by content.
    private record Key(byte[] bytes) {
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Key key && Arrays.equals(bytes, key.bytes);
        }

        @Override
        public int hashCode() {
            return Partitions.of(bytes, Integer.MAX_VALUE);
        }
    }

    /** Takes a row that no longer fits. */
    interface Overflow {
        void add(TimelinePlan timeline, byte[] key, Row row);
    }

    private final Map<TimelinePlan, Swept> timelines = new HashMap<>();
    private final long room;

    /** Those of the timelines for which a sweep can answer every one of some reads, which come in the order of time. */
    Sweeps(List<Lookup.Read> reads, long heapBytes) {
        reads.stream()
                .collect(Collectors.groupingBy(
                        Lookup.Read::timeline, Collectors.mapping(Lookup.Read::query, Collectors.toList())))
                .forEach((timeline, queries) -> {
                    if (queries.stream().allMatch(Sweep::canAnswer)) {
                        timelines.put(timeline, new Swept(new Sweep.Shared(queries), new HashMap<>()));
                    }
                });
        room = heapBytes / Math.max(1, timelines.size());
    }

    /** Adds a row, and tells whether its timeline is one of these. One that outgrows its room is given up whole. */
    boolean add(TimelinePlan timeline, byte[] key, Row row, Overflow overflow) {
        Swept swept = timelines.get(timeline);
        if (swept == null) {
            return false;
        }
        swept.byKey()
                .computeIfAbsent(new Key(key), any -> new Sweep(swept.shared()))
                .add(row);
        if (swept.shared().bytes() + (long) BYTES_PER_KEY * swept.byKey().size() > room) {
            timelines.remove(timeline);
            for (var left = swept.byKey().entrySet().iterator(); left.hasNext(); left.remove()) {
                Map.Entry<Key, Sweep> one = left.next();
                one.getValue()
                        .rows()
                        .forEach(held -> overflow.add(timeline, one.getKey().bytes(), held));
            }
        }
        return true;
    }

    /** Puts a read's values into an array from a place on, and tells whether the key has a sweep to give them. */
    boolean read(Lookup.Read read, byte[] key, Position at, @Nullable Object[] values, int from) {
        Swept swept = timelines.get(read.timeline());
        Sweep sweep = swept == null ? null : swept.byKey().get(new Key(key));
        if (sweep != null) {
            sweep.read(read.query(), at, values, from);
        }
        return sweep != null;
    }
}
