package dev.freshet.engine.keep;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.control.ControlView;
import dev.freshet.engine.control.Erasures;
import dev.freshet.engine.control.InForce;
import dev.freshet.engine.message.KeepMessage;
import dev.freshet.engine.message.TableChanges;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.planner.Plan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.TimelinePlan;
import dev.freshet.store.state.KeySpace;
import dev.freshet.store.state.Memo;
import dev.freshet.store.state.OrderedStore;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.state.WriteBackCache;
import dev.freshet.store.timeline.Layout;
import dev.freshet.store.timeline.SummaryCache;
import dev.freshet.store.timeline.Sweeper;
import dev.freshet.store.timeline.TimelineWriter;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Format;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The timelines of one keep partition.
 *
 * <p>Storing a head for each key in each transaction is the largest cost of a backlog. So a commit may store just the
 * new rows, as a journal, and leave the timelines on the heap. The store then holds whole timelines as of an earlier
 * commit, which is what readers see, and the journal brings them up to date after a restart.
 */
final class TimelineStore {
    private static final int LEAST_SWEPT_AT_ONCE = 256;
    private static final int CLEARED_AT_ONCE = 1000;
    private static final int PAGE_BYTES = 128 * 1024;
    private static final int MOST_PAGES = 64;

    private record Head(TimelinePlan timeline, ByteBuffer key) {}

    private final Plan plan;
    private final OrderedStore store;
    private final WriteBackCache cache;
    private final long summaryBytes;
    private final Memo memo;
    private final RecordReader records;
    private final TimelineWriter writer;
    private final ControlView control;
    private final LongSupplier clock;
    private final Erasures erasures;
    private final Set<TimelinePlan> cleared = new HashSet<>();
    private InForce inForce;
    private final Eraser eraser;
    private final List<Sweeper> sweepers = new ArrayList<>();
    private final List<ByteWriter> newPages = new ArrayList<>();

    /** For each timeline, its cutoff at the last {@link #store}. */
    private final long[] cutoffs;

    /** Capped timelines that have got a row behind their cutoff. No sweep may come for it, since such rows move no horizon. */
    private final Set<Head> overdue = new LinkedHashSet<>();

    private long nextChunk;
    private int storedPages;
    private boolean recovered;

    private int rowsSinceSweep;

    TimelineStore(StageContext context, ControlView control, OrderedStore store, @Nullable ByteReader saved) {
        this.store = store;
        plan = context.plan();

        cache = new WriteBackCache(store, context.limits().cacheBytes());
        summaryBytes = context.limits().cacheBytes() / 4;
        memo = context.limits().tallies().sibling();
        records = memo.over(cache);
        writer = new TimelineWriter(cache, () -> nextChunk++);
        for (TimelinePlan timeline : plan.timelines()) {
            long kept = timeline.reach()
                    - timeline.layout().cap().lead()
                    + timeline.source().retention().history();
            sweepers.add(
                    new Sweeper(store, writer, timeline.layout(), Math.max(kept / 4, SourcePlan.LEAST_QUIET_PERIOD)));
        }
        cutoffs = new long[plan.timelines().size()];
        Arrays.fill(cutoffs, Long.MIN_VALUE);
        nextChunk = saved == null ? 0 : saved.readUnsigned();
        storedPages = saved == null ? 0 : saved.readCount();
        this.control = control;
        clock = context.clock();
        inForce = control.inForce(plan);
        erasures = control.erasures();
        eraser = new Eraser(context, erasures, store, writer, saved == null ? 0 : saved.readCount());
    }

    /**
     * Applies the stored journal, once. This may write, so it must be followed by {@link #store} or {@link #journal}.
     */
    void recover() {
        for (int page = 0; !recovered && page < storedPages; page++) {
            for (ByteReader rows = Format.reader(requireNonNull(store.get(keyOf(page)))); rows.hasMore(); ) {
                apply(KeepMessage.AddRow.readFields(plan, rows));
            }
        }
        recovered = true;
    }

    /** The timelines with every row so far, for the stage's own thread. */
    RecordReader records() {
        return records;
    }

    /** What is committed, for any thread, given the store's view of that. */
    RecordReader over(RecordReader committed) {
        return memo.over(cache.over(new SummaryCache(committed, summaryBytes)));
    }

    void committed() {
        cache.committed();
    }

    void add(KeepMessage.AddRow add) {
        apply(add);

        if (hasRoom()) {
            if (newPages.isEmpty() || newPages.get(newPages.size() - 1).size() > PAGE_BYTES) {
                newPages.add(Format.writer(1024));
            }
            add.writeFields(newPages.get(newPages.size() - 1));
        }
    }

    /**
     * Whether {@link #journal} may take the place of {@link #store} for this commit. Without new rows, a backlog may
     * have ended.
     */
    boolean canJournal() {
        return !newPages.isEmpty() && hasRoom() && !cache.hasSpilled();
    }

    void journal() {
        newPages.forEach(page -> store.put(keyOf(storedPages++), page.toBytes()));
        newPages.clear();
    }

    /**
     * Prunes some timelines, given each source's horizon, and stores all that have changed. {@code groups} hears of the
     * rows that an erasure takes from tables.
     */
    @SuppressWarnings("ByteBufferBackingArray") // Each wraps a whole key.
    void store(List<Long> horizons, Consumer<TableChanges> groups) {
        if (eraser.hasWork()) {
            // It looks for timelines in the store.
            cache.flush();
            eraser.work(groups);
        }
        inForce = control.inForce(plan);
        for (TimelinePlan timeline : plan.timelines()) {
            Sweeper sweeper = sweepers.get(timeline.index());
            if (!inForce.isGone(timeline, clock)) {
                cutoffs[timeline.index()] = cutoffOf(timeline, horizons);
                sweeper.sweep(
                        cutoffs[timeline.index()],
                        LEAST_SWEPT_AT_ONCE + rowsSinceSweep / plan.timelines().size());
            } else if (!cleared.contains(timeline)) {
                cache.flush();
                if (!sweeper.clear(CLEARED_AT_ONCE)) {
                    cleared.add(timeline);
                }
            }
        }
        for (Head head : overdue) {
            writer.prune(
                    head.timeline().layout(),
                    head.key().array(),
                    cutoffs[head.timeline().index()]);
        }
        overdue.clear();
        rowsSinceSweep = 0;
        cache.flush();
        while (storedPages > 0) {
            store.delete(keyOf(--storedPages));
        }
        newPages.clear();
    }

    private long cutoffOf(TimelinePlan timeline, List<Long> horizons) {
        // A read at the horizon may stop among that instant's ties, so a table keeps them all, and one row before.
        long cutoff = horizons.get(timeline.source().index()) - Math.max(1, timeline.reach());
        return timeline.layout().keeps() == Layout.Keeps.SUMMARY ? Math.min(cutoff, eraser.foldsThrough()) : cutoff;
    }

    /** Whether {@link #store} has work without new rows, given each source's horizon. */
    boolean hasWork(List<Long> horizons) {
        return storedPages > 0
                || eraser.hasWork()
                || plan.timelines().stream()
                        .anyMatch(timeline -> control.inForce(plan).isGone(timeline, clock)
                                ? !cleared.contains(timeline)
                                : sweepers.get(timeline.index()).isDue(cutoffOf(timeline, horizons)));
    }

    void writeTo(ByteWriter out) {
        out.writeUnsigned(nextChunk).writeUnsigned(storedPages).writeUnsigned(erased());
    }

    /** How many erasures it has carried out. */
    int erased() {
        return eraser.done();
    }

    private boolean hasRoom() {
        return storedPages + newPages.size() <= MOST_PAGES;
    }

    private void apply(KeepMessage.AddRow add) {
        Layout layout = add.timeline().layout();
        if (!inForce.isGone(add.timeline(), clock)
                && !erasures.covers(add.timeline(), add.key(), add.row().time())) {
            byte[] headKey = layout.headKey(add.key());
            writer.add(layout, headKey, add.row());
            if (layout.cap().rows() > 0
                    && add.row().time()
                            <= cutoffs[add.timeline().index()] + layout.cap().lead()) {
                overdue.add(new Head(add.timeline(), ByteBuffer.wrap(headKey)));
            }
        }
        rowsSinceSweep++;
    }

    private static byte[] keyOf(int page) {
        return KeySpace.JOURNAL.key().writeInt(page).toBytes();
    }
}
