package dev.freshet.engine.keep;

import dev.freshet.engine.control.ControlView;
import dev.freshet.engine.control.InForce;
import dev.freshet.engine.message.DerivedEvent;
import dev.freshet.engine.message.KeepMessage;
import dev.freshet.engine.message.LookupRequest;
import dev.freshet.engine.message.ScoreMessage;
import dev.freshet.engine.message.TableChanges;
import dev.freshet.engine.progress.Coverage;
import dev.freshet.engine.progress.Frontier;
import dev.freshet.engine.progress.FrontierCursor;
import dev.freshet.engine.progress.Hop;
import dev.freshet.engine.progress.ProgressTracker;
import dev.freshet.engine.progress.Report;
import dev.freshet.engine.stage.EnvelopeBuffer;
import dev.freshet.engine.stage.Stage;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.stage.StageOutput;
import dev.freshet.planner.Plan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.Trigger;
import dev.freshet.store.state.OrderedStore;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.timeline.Ties;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import java.util.ArrayList;
import java.util.List;

/**
 * The third stage, which owns the timelines of some keys. It adds a row at once, so that reads are fresh. A lookup
 * waits in {@link WaitingLookups} until the {@link ReleaseRule} says that every earlier event has arrived. Then {@link
 * LookupReader} reads its features for the score stage.
 */
public final class KeepStage extends Stage {
    private static final long NOT_REVISED = 0;

    /** What readers on other threads see. */
    private record Committed(KeepRecord record, List<Long> missed, int erased) {}

    private final StageContext context;
    private final ControlView control;
    private final StageOutput output;
    private final long startedAt;
    private final Plan plan;
    private final WatchedStore watched;
    private final TimelineStore timelines;
    private final List<TriggerState> triggers;
    private final EnvelopeBuffer<ScoreMessage> envelopes;
    private final FrontierCursor frontiers;
    private final FrontierCursor committedFrontiers;
    private final LookupReader reader;
    private final long revisedAt;
    private KeepRecord flushed;
    private long storedAt;
    private volatile List<Long> horizons;
    private volatile Committed committed;

    public KeepStage(
            StageContext context,
            ControlView control,
            ProgressTracker progress,
            int partition,
            OrderedStore store,
            StageOutput output) {
        super(Hop.KEEP, context.plan(), control, partition, store, output);
        this.context = context;
        this.control = control;
        this.output = output;
        plan = context.plan();
        startedAt = context.now();
        envelopes = new EnvelopeBuffer<>(context, output);
        frontiers = progress.ofKeep(partition);
        committedFrontiers = progress.ofKeep(partition);
        flushed = saved == null
                ? KeepRecord.start(plan.sources().size())
                : KeepRecord.read(saved, context, control.assignment());
        horizons = flushed.horizons();
        ByteReader in = saved == null ? null : saved.in();
        boolean revised = in != null && in.readCount() != plan.stamp();
        long before = in == null ? NOT_REVISED : in.readUnsigned();
        revisedAt = revised ? startedAt : before;
        watched = new WatchedStore(plan, store);
        timelines = new TimelineStore(context, control, watched, in);
        triggers = plan.triggers().stream()
                .map(trigger -> new TriggerState(
                        context,
                        trigger,
                        store,
                        timelines.records(),
                        saved != null && trigger.index() < saved.triggersIn(plan) ? saved : null))
                .toList();
        committed = snapshot();
        reader = new LookupReader(context, timelines.records(), envelopes);
    }

    /**
     * The earliest instant for which this partition has all of a source's events. It moves before anything is pruned,
     * so a reader on another thread must ask after it has read.
     */
    public long horizonOf(int source) {
        return Math.max(horizons.get(source), visible(committed).of(source).horizon());
    }

    /** The wall time at which this instance took the partition over. */
    public long startedAt() {
        return startedAt;
    }

    /** Whether the partition has run before, here or on another instance. */
    public boolean isInherited() {
        return saved != null;
    }

    /** The events that committed reads reflect. It moves with the progress log, also while this commits nothing. */
    public Coverage coverage() {
        Committed now = committed;
        return now.record().coverageAt(visible(now));
    }

    private Frontier visible(Committed now) {
        return committedFrontiers.at(now.record().storedBelow());
    }

    /** How many of the deployment's erasures committed reads reflect. */
    public int erased() {
        return committed.erased();
    }

    /** How many events have ever come too late for a trigger's results in this partition. */
    public long missed(Trigger trigger) {
        return committed.missed().get(trigger.timersOwner().index());
    }

    /** What tells the indexes of changes. */
    public WatchedStore watched() {
        return watched;
    }

    /** The timelines for readers on any thread, given the store's view of what is committed. */
    public RecordReader over(RecordReader committed) {
        return timelines.over(committed);
    }

    @Override
    protected void advance(long offset) {
        // Readers stay at this frontier until the commit, though the log may show that sooner.
        var unused = visible(committed);
        timelines.recover();
        Frontier arrived = frontiers.at(offset);
        InForce inForce = inForce();
        Coverage coverage = triggers.isEmpty() ? flushed.coverage() : flushed.coverageAt(arrived);
        for (TriggerState state : triggers) {
            Trigger trigger = heirOf(state, inForce);
            boolean gone = inForce.isGone(trigger, context.clock());
            state.release(
                    arrived.of(trigger),
                    (request, timedOut) -> reader.answer(trigger, request, coverage, horizons, timedOut, gone));
        }
    }

    @Override
    protected boolean hasWork() {
        Frontier arrived = frontiers.at(nextOffset());
        return context.now() - flushed.savedAt() > context.timing().refresh().toMillis()
                || triggers.stream().anyMatch(state -> state.isDue(arrived.of(heirOf(state, inForce()))))
                || timelines.hasWork(horizonsAt(arrived));
    }

    @Override
    protected void read(int format, ByteReader in) {
        KeepMessage.readAll(format, in, plan, new Messages(context.now()));
    }

    private Trigger heirOf(TriggerState state, InForce inForce) {
        return state.trigger.isTimed() && plan.revisions() > 1 ? inForce.heirOf(state.trigger) : state.trigger;
    }

    /** Where a trigger's lookups wait. */
    private TriggerState stateOf(Trigger trigger) {
        return triggers.get(trigger.timersOwner().index());
    }

    private void send(TableChanges changes) {
        TriggerState state = triggers.get(changes.trigger().index());
        changes.send(
                timelines.records(),
                () -> Ties.ofOffset(partition, state.nextNumber(), 0),
                change -> envelopes.add(partition, new DerivedEvent(change)));
    }

    @Override
    protected void save(ByteWriter out) {
        Frontier arrived = frontiers.at(nextOffset());
        long now = context.now();
        long backlog = context.timing().backlog().toMillis();
        if (arrived.isBehind(now - backlog) && now - storedAt < backlog && timelines.canJournal()) {
            timelines.journal();
            flushed = new KeepRecord(now, flushed.storedBelow(), flushed.coverage(), horizons);
        } else {
            // Pruning follows the horizons of the commit before, which a standby in the middle of this one has seen.
            timelines.store(horizons, this::send);
            horizons = horizonsAt(arrived);
            flushed = new KeepRecord(now, nextOffset(), flushed.coverageAt(arrived), horizons);
            storedAt = now;
        }
        envelopes.flush();
        output.report(new Report.Kept(
                partition,
                flushed.storedBelow(),
                plan.triggers().stream()
                        .map(trigger -> stateOf(trigger).progress(nextOffset()))
                        .toList()));
        flushed.writeTo(out);
        out.writeUnsigned(plan.stamp()).writeUnsigned(revisedAt);
        timelines.writeTo(out);
        triggers.forEach(state -> state.save(out));
    }

    /**
     * How far pruning may go. It stays behind the lookups that wait, and behind those that restart under a new stamp.
     */
    private List<Long> horizonsAt(Frontier arrived) {
        if (revisedAt != NOT_REVISED
                && context.now() - revisedAt <= context.timing().revisionHold().toMillis()) {
            return horizons;
        }
        List<Long> moved = new ArrayList<>();
        for (SourcePlan source : plan.sources()) {
            long horizon = arrived.of(source).horizon();
            for (Trigger trigger : plan.triggers()) {
                if (trigger.awaitedSources().contains(source)) {
                    horizon = Math.min(horizon, stateOf(trigger).earliestTime());
                }
            }
            moved.add(Math.max(horizon, horizons.get(source.index())));
        }
        return List.copyOf(moved);
    }

    @Override
    public void committed() {
        timelines.committed();
        // Before the snapshot, so that a search which sees a token covered finds its changes.
        watched.committed();
        committed = snapshot();
    }

    /** Gives back the heap that it has borrowed. Call it when the stage stops. */
    public void releaseHeap() {
        triggers.forEach(TriggerState::releaseHeap);
    }

    private Committed snapshot() {
        return new Committed(
                flushed, triggers.stream().map(TriggerState::missed).toList(), timelines.erased());
    }

    /** Takes the messages of an envelope that came at some wall time. */
    private final class Messages implements KeepMessage.Receiver {
        private final long now;

        Messages(long now) {
            this.now = now;
        }

        @Override
        public void on(KeepMessage.AddRow add) {
            timelines.add(add);
        }

        @Override
        public void on(LookupRequest request) {
            TriggerState state = stateOf(plan.triggers().get(request.firing().trigger()));
            state.add(state.checked(request), now, horizons);
        }

        @Override
        public void on(KeepMessage.Restarted restarted) {
            triggers.get(restarted.request().firing().trigger()).add(restarted.request(), now, horizons);
        }

        @Override
        public void on(TableChanges changes) {
            if (!control.erasures()
                    .covers(changes.table(), changes.key(), changes.row().time())) {
                send(changes);
            }
        }

        @Override
        public void on(KeepMessage.LateCheck check) {
            stateOf(check.trigger()).checkLate(check.time());
        }
    }
}
