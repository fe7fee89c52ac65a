package dev.freshet.pipeline.stage;

import dev.freshet.pipeline.control.Erasures;
import dev.freshet.pipeline.control.Notice;
import dev.freshet.pipeline.plan.TimelinePlan;
import dev.freshet.pipeline.time.Progress;
import dev.freshet.store.state.Entry;
import dev.freshet.store.state.OrderedStore;
import dev.freshet.store.timeline.Layout;
import dev.freshet.store.timeline.Row;
import dev.freshet.store.timeline.Ties;
import dev.freshet.store.timeline.TimelineWriter;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;

/**
 * Carries out erasures in one keep partition. Where the entity is one part of a key, that takes a pass over the
 * timelines, a few at a time.
 */
final class Eraser {
    private static final int HEADS_AT_ONCE = 20_000;

    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    private record Pass(TimelinePlan timeline, byte[] from) {}

    private final StageContext context;
    private final Erasures erasures;
    private final OrderedStore store;
    private final TimelineWriter writer;
    private final Deque<Pass> passes = new ArrayDeque<>();
    private int done;
    private int begun;

    Eraser(StageContext context, OrderedStore store, TimelineWriter writer, int done) {
        this.context = context;
        this.store = store;
        this.writer = writer;
        erasures = context.control().erasures();
        // An instance that has yet to hear of one may let its rows in again.
        this.done = Math.min(done, erasures.count());
        begun = this.done;
    }

    int done() {
        return done;
    }

    boolean hasWork() {
        return done < erasures.count();
    }

    void work(Consumer<TableChanges> groups) {
        if (passes.isEmpty()) {
            begin(groups);
        }
        Pass pass = passes.pollFirst();
        if (pass != null) {
            Layout layout = pass.timeline().layout();
            List<Entry> heads = store.scan(pass.from(), layout.lastHeadKey(), HEADS_AT_ONCE);
            heads.forEach(head -> erase(pass.timeline(), layout.entityKey(head.key()), groups));
            if (heads.size() == HEADS_AT_ONCE) {
                passes.addFirst(
                        new Pass(pass.timeline(), heads.get(HEADS_AT_ONCE - 1).key()));
            }
        }
        done = passes.isEmpty() ? begun : done;
    }

    private void begin(Consumer<TableChanges> groups) {
        List<Notice.Erased> fresh = erasures.after(done);
        begun = done + fresh.size();
        for (TimelinePlan timeline : context.plan().timelines()) {
            List<Notice.Erased> relevant = fresh.stream()
                    .filter(erased -> timeline.entities().contains(erased.entity()))
                    .toList();
            if (timeline.entities().size() == 1) {
                relevant.forEach(erased -> erase(timeline, erased.key(), groups));
            } else if (!relevant.isEmpty()) {
                passes.add(new Pass(timeline, timeline.layout().headKey(new byte[0])));
            }
        }
    }

    private void erase(TimelinePlan timeline, byte[] key, Consumer<TableChanges> groups) {
        long time = erasures.timeOf(timeline.entities(), key);
        if (time != Progress.NEVER) {
            Row delete = new Row(time, Ties.last(), timeline.cellsOfDelete());
            timeline.watchers()
                    .forEach(watcher -> groups.accept(new TableChanges(
                            watcher, timeline, key, delete, context.clock().getAsLong(), Marks.NONE)));
            writer.erase(
                    timeline.layout(),
                    timeline.layout().headKey(key),
                    timeline.layout().erasedThrough(time));
        }
    }
}
