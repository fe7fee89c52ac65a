package dev.freshet.pipeline.stage;

import dev.freshet.pipeline.plan.Lookup;
import dev.freshet.pipeline.plan.Plan;
import dev.freshet.pipeline.plan.ScorerPlan;
import dev.freshet.pipeline.plan.SourcePlan;
import dev.freshet.pipeline.plan.TimelinePlan;
import dev.freshet.pipeline.time.Gate;
import dev.freshet.pipeline.time.ProgressTable;
import dev.freshet.pipeline.time.Senders;
import dev.freshet.pipeline.time.Timekeeping;
import dev.freshet.store.state.OrderedStore;
import dev.freshet.store.state.WriteBackCache;
import dev.freshet.store.timeline.Layout;
import dev.freshet.store.timeline.Row;
import dev.freshet.store.timeline.Sweeper;
import dev.freshet.store.timeline.TimelineWriter;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import java.util.ArrayList;
import java.util.List;

/**
 * The third stage, which owns the timelines of some keys. It adds a row at once, so that reads are fresh. A lookup
 * waits until every event that belongs before it has arrived, and its answer goes to the score stage.
 */
public final class KeepStage extends Stage {
    /** Bounds the work of one transaction. More follows with the next report of progress, which never stop. */
    private static final int RELEASED_AT_ONCE = 10_000;

    private static final int LEAST_SWEPT_AT_ONCE = 256;

    private final StageContext context;
    private final Plan plan;
    private final WriteBackCache timelines;
    private final TimelineWriter writer;
    private final List<Sweeper> sweepers = new ArrayList<>();
    private final List<WaitingLookups> waiting;
    private final Outbox outbox;
    private final Senders senders;
    private final AnsweredProgress answered;
    private final ByteWriter answer = new ByteWriter(256);
    private long nextChunk;
    private int rowsSinceSweep;
    private Timekeeping flushed;
    private volatile List<Long> horizons;
    private volatile ProgressTable visible;

    public KeepStage(StageContext context, int partition, OrderedStore store, Outlet outlet) {
        super(store);
        this.context = context;
        plan = context.plan();
        timelines = new WriteBackCache(store, context.cacheBytes());
        writer = new TimelineWriter(timelines, () -> nextChunk++);
        for (TimelinePlan timeline : plan.timelines()) {
            long kept = timeline.reach()
                    + plan.sources().get(timeline.sourceIndex()).history();
            sweepers.add(new Sweeper(store, writer, timeline.layout(), Math.max(kept / 4, Gate.LEAST_WAIT)));
        }
        waiting = plan.scorers().stream()
                .map(scorer -> new WaitingLookups(
                        store, scorer, context.cacheBytes() / 2 / plan.scorers().size()))
                .toList();
        outbox = new Outbox(outlet, context.partitions(), new ByteWriter(4).writeUnsigned(partition));
        nextChunk = saved == null ? 0 : saved.readUnsigned();
        flushed = saved == null ? Timekeeping.start(plan.sources().size()) : Timekeeping.read(saved);
        answered = new AnsweredProgress(saved);
        senders = new Senders(context.partitions(), flushed);
        horizons = flushed.horizons();
        visible = flushed.progress();
    }

    /**
     * The earliest instant for which this partition has all of a source's events. It moves before anything is pruned, so
     * a reader on another thread must ask after it has read.
     */
    public long horizonOf(int source) {
        return horizons.get(source);
    }

    /** The progress that committed reads reflect. */
    public ProgressTable visible() {
        return visible;
    }

    @Override
    void read(ByteReader in) {
        int sender = in.readCount();
        while (in.hasMore()) {
            int kind = in.readByte();
            switch (kind) {
                case Envelope.ROW -> {
                    Layout layout = plan.timelines().get(in.readCount()).layout();
                    writer.add(
                            layout,
                            layout.headKey(in.readSized()),
                            new Row(in.readLong(), in.readSized(), in.readSized()));
                    rowsSinceSweep++;
                }
                case Envelope.LOOKUP -> {
                    LookupRequest request = LookupRequest.read(in);
                    waiting.get(request.ticket().scorer()).add(answered.arrived(), request);
                }
                case Envelope.TIMEKEEPING -> {
                    senders.hear(sender, Timekeeping.read(in));
                    release();
                }
                default -> throw Envelope.unexpected(kind);
            }
        }
    }

    private void release() {
        for (ScorerPlan scorer : plan.scorers()) {
            Gate gate = new Gate(
                    scorer.awaited(), context.topics(), senders.agreed().progress());
            waiting.get(scorer.index()).release(gate, RELEASED_AT_ONCE, (sequence, request) -> {
                answer(scorer, request);
                answered.left(sequence);
            });
        }
    }

    private void answer(ScorerPlan scorer, LookupRequest request) {
        Ticket ticket = request.ticket();
        answer.clear().writeRaw(request.carried());
        if (request.lookup() != LookupRequest.NOTHING) {
            Lookup lookup = scorer.selection().lookups().get(request.lookup());
            Inputs.writeAnswer(
                    answer,
                    lookup,
                    lookup.readFor(
                            timelines, request.key(), scorer.source().index(), ticket.time(), ticket.tie(), null));
        }
        ticket.writeTo(outbox.add(Partitions.of(ticket.tie(), context.partitions()), Envelope.PART))
                .writeSized(answer);
    }

    @Override
    void save(ByteWriter out) {
        prune();
        timelines.flush();
        waiting.forEach(WaitingLookups::flush);
        flushed = new Timekeeping(senders.agreed().progress(), horizons);
        outbox.broadcast(
                Envelope.TIMEKEEPING, new Timekeeping(answered.within(flushed.progress()), List.of())::writeTo);
        outbox.flush();
        flushed.writeTo(out.writeUnsigned(nextChunk));
        answered.writeTo(out);
    }

    private void prune() {
        List<Long> moved = new ArrayList<>();
        for (SourcePlan source : plan.sources()) {
            long horizon = senders.agreed().horizons().get(source.index());
            for (ScorerPlan scorer : plan.scorers()) {
                if (scorer.awaited().contains(source)) {
                    horizon = Math.min(horizon, waiting.get(scorer.index()).earliestTime());
                }
            }
            moved.add(Math.max(horizon, horizonOf(source.index())));
        }
        horizons = List.copyOf(moved);
        for (TimelinePlan timeline : plan.timelines()) {
            // A read at the horizon may stop among that instant's ties, so a table keeps them all, and one row before.
            long cutoff = horizonOf(timeline.sourceIndex()) - Math.max(1, timeline.reach());
            sweepers.get(timeline.index())
                    .sweep(
                            cutoff,
                            LEAST_SWEPT_AT_ONCE
                                    + rowsSinceSweep / plan.timelines().size());
        }
        rowsSinceSweep = 0;
    }

    @Override
    public void committed() {
        visible = flushed.progress();
    }
}
