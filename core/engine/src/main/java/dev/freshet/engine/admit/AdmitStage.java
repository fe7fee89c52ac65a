package dev.freshet.engine.admit;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.control.ControlView;
import dev.freshet.engine.control.InForce;
import dev.freshet.engine.decision.Models;
import dev.freshet.engine.event.DeadLetter;
import dev.freshet.engine.event.RoutedEvent;
import dev.freshet.engine.message.DerivedEvent;
import dev.freshet.engine.message.FeedbackMessage;
import dev.freshet.engine.message.KeepMessage;
import dev.freshet.engine.message.RouteMessage;
import dev.freshet.engine.progress.Frontier;
import dev.freshet.engine.progress.FrontierCursor;
import dev.freshet.engine.progress.Hop;
import dev.freshet.engine.progress.ProgressTracker;
import dev.freshet.engine.progress.Report;
import dev.freshet.engine.stage.EnvelopeBuffer;
import dev.freshet.engine.stage.Stage;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.stage.StageCounters;
import dev.freshet.engine.stage.StageOutput;
import dev.freshet.engine.time.FormatOneProgress;
import dev.freshet.engine.time.Progress;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.engine.time.Token;
import dev.freshet.planner.SourcePlan;
import dev.freshet.store.state.OrderedReader;
import dev.freshet.store.state.OrderedStore;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * The second stage, which deduplicates. Route partitions events by their id, so all copies of an event meet here,
 * whatever entity keys they claim. That makes this the one place that decides whether an event counts, is scored and is
 * late.
 */
public final class AdmitStage extends Stage implements FeedbackMessage.Receiver {

    private final StageContext context;

    private final StageOutput output;
    private final EnvelopeBuffer<KeepMessage> envelopes;
    private final AdmitWatermarks watermarks;
    private final Dispatcher dispatcher;
    private final SeenEvents seen;
    private final List<StageCounters.Tally> tallies;

    private final List<NewestEvent> newest;
    private final RecordedCalls calls;
    private final List<RecordedCalls.Call> uncommittedCalls = new ArrayList<>();
    private final SourceOffsets offsets;
    private final FrontierCursor frontiers;
    private final FrontierCursor committedFrontiers;
    private final List<Report> inherited = new ArrayList<>();
    private InForce inForce;
    private Committed flushed;
    private volatile Committed committed;

    /** What other threads see. */
    private record Committed(long nextOffset, List<Horizon> horizons) {}

    public AdmitStage(
            StageContext context,
            ControlView control,
            Models models,
            StageCounters counters,
            ProgressTracker progress,
            int partition,
            OrderedStore store,
            StageOutput output) {
        super(Hop.ADMIT, context.plan(), control, partition, store, output);
        this.context = context;

        this.output = output;

        calls = new RecordedCalls(context.now(), context.timing());
        envelopes = new EnvelopeBuffer<>(context, output);
        offsets = new SourceOffsets(store);
        frontiers = progress.ofAdmit(partition);
        committedFrontiers = progress.ofAdmit(partition);
        inForce = inForce();
        Frontier frontier = frontiers.at(nextOffset());
        if (saved != null && saved.format() == 1) {
            FormatOneProgress earlier = FormatOneProgress.read(saved.in());
            earlier.table().partitions().forEach(this::inherit);
            watermarks = new AdmitWatermarks(context.plan(), frontier, earlier.times(), saved);
        } else {
            watermarks = new AdmitWatermarks(context.plan(), frontier, saved);
        }
        dispatcher = new Dispatcher(context, () -> inForce, models, partition, watermarks, envelopes, output);
        tallies = context.plan().sources().stream().map(counters::tallyFor).toList();
        seen = new SeenEvents(context, store, watermarks, saved);
        // The earliest state of format 1 ends before these.
        List<Horizon> horizons = saved == null || !saved.in().hasMore()
                ? Collections.nCopies(tallies.size(), Horizon.NONE)
                : saved.perSource(
                        context.plan(), () -> Horizon.read(requireNonNull(saved).in()), Horizon.NONE);
        newest = horizons.stream().map(NewestEvent::new).toList();
        flushed = snapshot();
        committed = flushed;
    }

    /** Format 1 had every source partition's progress in this stage's record. */
    private void inherit(SourcePartition source, Progress progress) {
        if (!source.isMirror()) {
            offsets.put(source, new SourceOffsets.Place(progress.topicId(), progress.nextOffset()));
            if (SourceEnvelope.speaksFor(source, partition, context)) {
                inherited.add(new Report.Routed(source, progress, Report.Routed.Kind.INHERITED));
            }
        }
    }

    /** Tells of a recorded call, given the store's view of what is committed. It is for any thread. */
    public RecordedCalls.Earlier register(OrderedReader store, RecordedCalls.Call call) {
        SourcePlan source = context.plan().liveSource(call.source());
        return calls.register(
                store,
                source,
                admitted().of(source),
                () -> committed.horizons().get(source.index()).newestTime(),
                call);
    }

    private Frontier admitted() {
        return committedFrontiers.at(committed.nextOffset());
    }

    /** Whether each of a token's events has been counted or refused, and that is committed. */
    public boolean hasAdmitted(Token token) {
        return admitted().table().covers(token.nextOffsets());
    }

    public Horizon horizonOf(SourcePlan source) {
        return committed
                .horizons()
                .get(source.index())
                .and(new Horizon(admitted().of(source).horizon(), null, Progress.NEVER));
    }

    @Override
    protected void advance(long offset) {
        // Readers stay at this frontier until the commit, though the log may show that sooner.
        var unused = admitted();
        watermarks.advance(frontiers.at(offset));
        inForce = inForce();
    }

    @Override
    protected boolean hasWork() {
        return seen.hasWork(frontiers.at(nextOffset()), inForce());
    }

    @Override
    protected void read(int format, ByteReader in) {
        RouteMessage.Header header = RouteMessage.Header.read(in);
        if (header != null) {
            RouteMessage.readAll(
                    in,
                    context.plan(),
                    new SourceEnvelope(
                            context,
                            partition,
                            offsets,
                            output,
                            header,
                            header.backfill() == 0 ? this::admit : this::admitOld));
        } else {
            FeedbackMessage.readAll(format, in, context.plan(), this);
        }
    }

    @Override
    public void on(DerivedEvent derived) {
        admit(derived.event());
    }

    @Override
    public void on(FeedbackMessage.Restart restart) {
        dispatcher.restart(restart.trigger(), restart.event());
    }

    /** Takes an event from below a cut. Its letters were written when route read it. */
    private void admitOld(RoutedEvent routed) {
        SourcePlan source = routed.source();
        if (!inForce.isGone(source, context.clock())
                && (routed.time() >= seen.keptFrom(source) || source.retention().acceptsAnyAge())
                && (!hasId(routed) || seen.admitsOld(routed))) {
            dispatcher.dispatch(routed);
        }
    }

    private static boolean hasId(RoutedEvent routed) {
        return routed.provenance() instanceof RoutedEvent.FromTopic read && read.id() != null;
    }

    private void admit(RoutedEvent arrived) {
        SourcePlan source = arrived.source();
        int revision = arrived.tags().revision();
        requireKnown(revision);
        if (inForce.isGone(source, context.clock())) {
            return;
        }
        RoutedEvent routed = source.readsTopics() && context.plan().revisions() > 1
                ? arrived.as(source, arrived.tags().in(revision, inForce.switchedAt(revision)))
                : arrived;
        if (routed.provenance() instanceof RoutedEvent.FromTopic
                && routed.tags().isRecordedCall()) {
            uncommittedCalls.add(
                    RecordedCalls.Call.of(source, routed.time(), routed.tie(), routed.cells(), routed.tags()));
        }
        boolean expired = routed.time() < seen.keptFrom(source);
        if (expired && !source.retention().acceptsAnyAge()) {
            dispatcher.refuseAsTooOld(
                    routed,
                    "its time is before " + Instant.ofEpochMilli(seen.keptFrom(source))
                            + ", the earliest that any feature still uses");
            newest.get(source.index()).warnOfTooOld(source, watermarks.horizonOf(source), context);
            return;
        }
        if (!expired && hasId(routed) && !deduplicate(routed)) {
            return;
        }
        tallies.get(source.index()).count(routed.time(), routed.routedAt(), watermarks.watermarkOf(source));
        newest.get(source.index()).see(routed);
        dispatcher.dispatch(routed);
        for (SourcePlan backfill : source.backfills()) {
            if (backfill.revision() <= revision
                    && !inForce.isGone(backfill, context.clock())
                    && (!hasId(routed) || inForce.isWhole(backfill) || seen.isNewTo(backfill, routed))) {
                dispatcher.dispatch(routed.as(backfill, routed.tags()));
            }
        }
    }

    /**
     * Remembers an event, and tells whether it is new. If one of its id and time came before, that stands, and other
     * content is reported.
     */
    private boolean deduplicate(RoutedEvent routed) {
        Deduplicator deduplicator = seen.of(routed.source());
        Deduplicator.Verdict verdict = deduplicator.add(routed.time(), routed.tie(), routed.cells());
        if (verdict == Deduplicator.Verdict.CONFLICT) {
            dispatcher.report(
                    routed,
                    DeadLetter.Reason.CONFLICT,
                    "an earlier event has the same id and time but other content, and stands");
        } else if (routed.tags().isRecordedCall()) {
            deduplicator.noteCall(routed.time(), routed.tie(), routed.tags().call());
        }
        return verdict == Deduplicator.Verdict.NEW;
    }

    @Override
    protected void save(ByteWriter out) {

        offsets.flush();
        envelopes.flush();
        inherited.forEach(output::report);
        inherited.clear();
        flushed = snapshot();
        watermarks.writeTo(out);
        seen.save(inForce, out);
        flushed.horizons().forEach(horizon -> horizon.writeTo(out));
        tallies.forEach(StageCounters.Tally::publish);
    }

    @Override
    public void committed() {
        // A call is forgotten only once its retry would look in the store.
        committed = flushed;
        calls.forget(uncommittedCalls);
        uncommittedCalls.clear();
    }

    private Committed snapshot() {
        return new Committed(
                nextOffset(),
                context.plan().sources().stream()
                        .map(source -> newest.get(source.index()).with(watermarks.horizonOf(source)))
                        .toList());
    }
}
