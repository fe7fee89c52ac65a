package dev.freshet.serving.index;

import dev.freshet.kafka.index.IndexStore;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** One list of the index, read from its newest event down. */
final class EventList {
    /** Opening an iterator costs as much as dozens of its steps. */
    private static final int READ_AHEAD = 64;

    private final List<IndexStore> stores;
    private final byte[] prefix;
    private final NavigableSet<byte[]> ahead = new TreeSet<>(Arrays::compareUnsigned);

    EventList(List<IndexStore> stores, byte[] prefix) {
        this.stores = stores;
        this.prefix = prefix;
    }

    /** Its last event below a bound, which must be no higher than any before. */
    byte @Nullable [] lastBelow(byte[] bound) {
        if (ahead.lower(bound) == null) {
            ahead.clear();
            for (IndexStore store : stores) {
                Set<byte[]> read = new TreeSet<>(Arrays::compareUnsigned);
                store.scanBack(prefix, bound, (rest, value) -> {
                    read.add(DecisionKeys.eventIn(rest));
                    return read.size() < READ_AHEAD;
                });
                ahead.addAll(read);
            }
            // Further down, one store may have events that were not read.
            while (ahead.size() > READ_AHEAD) {
                ahead.pollFirst();
            }
        }
        return ahead.lower(bound);
    }
}
