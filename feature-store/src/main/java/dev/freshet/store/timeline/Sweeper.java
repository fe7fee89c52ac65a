package dev.freshet.store.timeline;

import dev.freshet.store.state.Entry;
import dev.freshet.store.state.OrderedStore;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Prunes all timelines of one layout, a few at a time, so that keys which never send again give their space back too.
 */
public final class Sweeper {
    private final OrderedStore store;
    private final TimelineWriter writer;
    private final Layout layout;
    private final long stride;
    private final byte[] firstKey;
    private final byte[] lastKey;
    private byte[] clearedBelow;
    private long nextPassAt = Long.MIN_VALUE;
    private byte @Nullable [] resumeAt;

    /** A sweeper that starts a new pass each time the cutoff has moved on by {@code stride} milliseconds. */
    public Sweeper(OrderedStore store, TimelineWriter writer, Layout layout, long stride) {
        this.store = store;
        this.writer = writer;
        this.layout = layout;
        this.stride = stride;
        firstKey = layout.headKey(new byte[0]);
        lastKey = layout.lastHeadKey();
        clearedBelow = firstKey;
    }

    /** Whether {@link #sweep} has anything to do at this cutoff. */
    public boolean isDue(long cutoff) {
        return resumeAt != null || (cutoff >= nextPassAt && layout.keeps() != Layout.Keeps.EVERYTHING);
    }

    /** Removes up to {@code budget} timelines whole, and tells whether any is left. */
    public boolean clear(int budget) {
        List<Entry> heads = store.scan(clearedBelow, lastKey, budget + 1);
        heads.stream().limit(budget).forEach(head -> writer.erase(layout, head.key(), Long.MAX_VALUE));
        clearedBelow = heads.size() > budget ? heads.get(budget).key() : lastKey;
        return heads.size() > budget;
    }

    /** Looks at up to {@code budget} timelines, and removes their rows at or before the cutoff. */
    public void sweep(long cutoff, int budget) {
        if (!isDue(cutoff)) {
            return;
        }
        if (resumeAt == null) {
            nextPassAt = cutoff + stride;
            resumeAt = firstKey;
        }
        List<Entry> heads = store.scan(resumeAt, lastKey, budget + 1);
        resumeAt = heads.size() > budget ? heads.get(budget).key() : null;
        for (Entry head : heads.subList(0, Math.min(budget, heads.size()))) {
            if (TimelineWriter.reachesBackTo(head.value(), cutoff + layout.cap().lead())) {
                writer.prune(layout, head.key(), cutoff);
            }
        }
    }
}
