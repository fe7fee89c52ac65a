package dev.freshet.nearest;

import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;

/** Keys that must be read again at a time, each at one. */
final class Schedule {
    private record Due(long time, ByteBuffer key) {}

    private final Map<ByteBuffer, Due> byKey = new HashMap<>();
    private final NavigableSet<Due> byTime =
            new TreeSet<>(Comparator.comparingLong(Due::time).thenComparing(Due::key));

    /** With {@link Long#MAX_VALUE}, the key leaves. */
    void set(ByteBuffer key, long time) {
        Due earlier = byKey.remove(key);
        if (earlier != null) {
            byTime.remove(earlier);
        }
        if (time != Long.MAX_VALUE) {
            Due due = new Due(time, key);
            byKey.put(key, due);
            byTime.add(due);
        }
    }

    List<ByteBuffer> dueAt(long now) {
        return byTime.stream().takeWhile(due -> due.time() <= now).map(Due::key).toList();
    }

    long bytes() {
        return 120L * byKey.size();
    }
}
