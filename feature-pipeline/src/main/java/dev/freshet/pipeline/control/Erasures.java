package dev.freshet.pipeline.control;

import dev.freshet.pipeline.plan.TimelinePlan;
import dev.freshet.pipeline.time.Progress;
import dev.freshet.store.value.Cells;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The entity keys that have been erased. It is safe for many threads. */
public final class Erasures {
    private record Key(String entity, ByteBuffer key) {}

    private final List<Notice.Erased> inOrder = new ArrayList<>();
    private final Map<Key, Long> times = new ConcurrentHashMap<>();
    private volatile int count;

    public synchronized void add(Notice.Erased erased) {
        times.merge(new Key(erased.entity(), ByteBuffer.wrap(erased.key())), erased.at(), Math::max);
        inOrder.add(erased);
        count = inOrder.size();
    }

    public int count() {
        return count;
    }

    /** Those that came after the first so many. */
    public synchronized List<Notice.Erased> after(int known) {
        return List.copyOf(inOrder.subList(known, inOrder.size()));
    }

    /** When any part of a key was last erased, or {@link Progress#NEVER}. */
    public long timeOf(List<String> entities, byte[] key) {
        long latest = Progress.NEVER;
        Cells parts = new Cells().moveTo(key, 0);
        for (int part = 0; part < entities.size(); part++) {
            latest = Math.max(
                    latest,
                    times.getOrDefault(
                            new Key(entities.get(part), ByteBuffer.wrap(parts.select(new int[] {part}))),
                            Progress.NEVER));
        }
        return latest;
    }

    /** Whether a row of this time must stay out of a key's timeline. */
    public boolean covers(TimelinePlan timeline, byte[] key, long time) {
        return count > 0 && time <= timeline.layout().erasedThrough(timeOf(timeline.entities(), key));
    }
}
