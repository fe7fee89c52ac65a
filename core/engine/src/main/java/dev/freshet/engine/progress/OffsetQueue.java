package dev.freshet.engine.progress;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Values that hold for a stage's partition once it has read its input up to some offset. Later ones need later offsets.
 * One thread changes it, and any may ask for a partition's value.
 */
final class OffsetQueue<T> {
    /** The partitions that keep up use these, however far behind another is. */
    private static final int NEWEST_SPARED = 32;

    /** @param offsets by partition */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    record Item<T>(T value, long[] offsets, long number) {
        private boolean isReached(IntToLongFunction reached) {
            for (int partition = 0; partition < offsets.length; partition++) {
                if (reached.applyAsLong(partition) < offsets[partition]) {
                    return false;
                }
            }
            return true;
        }
    }

    private final int most;
    private volatile List<Item<T>> items = List.of();

    OffsetQueue(int partitions) {
        most = Math.max(2 * NEWEST_SPARED, Math.min(512, (1 << 16) / partitions));
    }

    /** Adds a value. If there are too many, one goes, which makes a step longer and nothing wrong. */
    void add(T value, long[] offsets) {
        List<Item<T>> changed = new ArrayList<>(items);
        Item<T> last = changed.isEmpty() ? null : changed.get(changed.size() - 1);
        if (last != null && Arrays.equals(last.offsets(), offsets)) {
            changed.set(changed.size() - 1, new Item<>(value, offsets, last.number()));
        } else {
            changed.add(new Item<>(value, offsets, last == null ? 0 : last.number() + 1));
        }
        if (changed.size() > most) {
            changed.remove(leastNeeded(changed));
        }
        items = changed;
    }

    /** The item whose neighbours are closest, so that those left stay evenly spread. */
    private int leastNeeded(List<Item<T>> all) {
        return IntStream.range(1, all.size() - NEWEST_SPARED)
                .boxed()
                .min(Comparator.comparingLong(index ->
                        all.get(index + 1).number() - all.get(index - 1).number()))
                .orElseThrow();
    }

    /** The newest value that holds for one partition at an offset. */
    @Nullable
    T at(int partition, long offset) {
        List<Item<T>> all = items;
        for (int index = all.size() - 1; index >= 0; index--) {
            if (all.get(index).offsets()[partition] <= offset) {
                return all.get(index).value();
            }
        }
        return null;
    }

    /** The newest item that holds for all partitions, given the offset of each. */
    @Nullable
    Item<T> newestReached(IntToLongFunction reached) {
        int count = countReached(reached);
        return count == 0 ? null : items.get(count - 1);
    }

    /** The value of that item. It lets go of those before it. */
    @Nullable
    T pass(IntToLongFunction reached) {
        int count = countReached(reached);
        if (count > 1) {
            items = List.copyOf(items.subList(count - 1, items.size()));
        }
        return count == 0 ? null : items.get(0).value();
    }

    private int countReached(IntToLongFunction reached) {
        int count = 0;
        while (count < items.size() && items.get(count).isReached(reached)) {
            count++;
        }
        return count;
    }
}
