package dev.freshet.pipeline.stage;

import dev.freshet.pipeline.plan.Lookup;
import dev.freshet.pipeline.plan.Plan;
import dev.freshet.pipeline.plan.ScorerPlan;
import dev.freshet.pipeline.plan.SourcePlan;
import dev.freshet.pipeline.time.Gate;
import dev.freshet.pipeline.time.ProgressTable;
import dev.freshet.pipeline.time.Senders;
import dev.freshet.pipeline.time.Timekeeping;
import dev.freshet.store.state.OrderedStore;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The third stage, which owns the timelines of some keys. It adds a row at once, so that reads are fresh. A lookup
 * waits until every event that belongs before it has arrived, and its answer goes to the score stage.
 */
public final class KeepStage extends Stage {
    /** Bounds the work of one transaction. More follows with the next report of progress, which never stop. */
    private static final int RELEASED_AT_ONCE = 10_000;

    /** A partition that is this far behind anyway stores its timelines only this often. */
    private static final long BACKLOG_MILLIS = 2000;

    private final StageContext context;
    private final Plan plan;
    private final KeptTimelines timelines;
    private final List<WaitingLookups> waiting;
    private final Outbox outbox;
    private final Senders senders;
    private final AnsweredProgress answered;
    private final ByteWriter answer = new ByteWriter(256);

    /** The progress that the stored timelines reflect, once they are committed. */
    private ProgressTable stored;

    private long storedAt;
    private volatile List<Long> horizons;
    private volatile ProgressTable visible;
    private volatile List<Long> caughtUp;

    public KeepStage(StageContext context, int partition, OrderedStore store, Outlet outlet) {
        super(store);
        this.context = context;
        plan = context.plan();
        waiting = plan.scorers().stream()
                .map(scorer -> new WaitingLookups(
                        store, scorer, context.cacheBytes() / 2 / plan.scorers().size()))
                .toList();
        outbox = new Outbox(outlet, context.partitions(), new ByteWriter(4).writeUnsigned(partition));
        Timekeeping last = saved == null ? Timekeeping.start(plan.sources().size()) : Timekeeping.read(saved);
        stored = last.progress();
        visible = stored;
        caughtUp = context.caughtUpBySource(stored);
        horizons = last.horizons();
        senders = new Senders(
                context.partitions(), saved == null ? last : new Timekeeping(ProgressTable.read(saved), horizons));
        timelines = new KeptTimelines(context, store, saved);
        answered = new AnsweredProgress(saved);
    }

    /**
     * The earliest instant for which this partition has all of a source's events. It moves before anything is pruned,
     * so a reader on another thread must ask after it has read.
     */
    public long horizonOf(int source) {
        return horizons.get(source);
    }

    /** The progress that committed reads reflect. */
    public ProgressTable visible() {
        return visible;
    }

    /** The latest wall time at which committed reads held every event of a source. */
    public long caughtUpAt(int source) {
        return caughtUp.get(source);
    }

    /** The timelines for readers on any thread, given the store's view of what is committed. */
    RecordReader over(RecordReader committed) {
        return timelines.over(committed);
    }

    @Override
    void read(ByteReader in) {
        timelines.recover();
        long now = context.clock().getAsLong();
        int sender = in.readCount();
        while (in.hasMore()) {
            int kind = in.readByte();
            switch (kind) {
                case Envelope.ROW -> timelines.add(in);
                case Envelope.LOOKUP -> {
                    LookupRequest request = LookupRequest.read(in);
                    waiting.get(request.ticket().scorer()).add(answered.arrived(), request, now);
                }
                case Envelope.TIMEKEEPING -> {
                    senders.hear(sender, Timekeeping.read(in));
                    release();
                }
                default -> throw Envelope.unexpected(kind);
            }
        }
    }

    @Override
    boolean awaitsTime() {
        return plan.scorers().stream()
                .anyMatch(scorer -> scorer.spec().longestWait() != null
                        && !waiting.get(scorer.index()).isEmpty());
    }

    @Override
    void timePassed() {
        timelines.recover();
        release();
    }

    private void release() {
        for (ScorerPlan scorer : plan.scorers()) {
            Gate gate = new Gate(
                    scorer.awaited(), context.topics(), senders.agreed().progress());
            Long wait = scorer.spec().longestWait();
            long overdue = wait == null ? Long.MIN_VALUE : context.clock().getAsLong() - wait;
            waiting.get(scorer.index()).release(gate, overdue, RELEASED_AT_ONCE, (sequence, request, timedOut) -> {
                answer(scorer, request, timedOut);
                answered.left(sequence);
            });
        }
    }

    private void answer(ScorerPlan scorer, LookupRequest request, boolean timedOut) {
        Ticket ticket = request.ticket();
        answer.clear().writeRaw(request.carried());
        if (request.lookup() != LookupRequest.NOTHING) {
            Lookup lookup = scorer.selection().lookups().get(request.lookup());
            Inputs.writeAnswer(
                    answer,
                    lookup,
                    lookup.readFor(
                            timelines.records(), request.key(), scorer.source().index(), ticket.time(), ticket.tie()));
            if (timedOut) {
                Inputs.writeTimedOut(answer, lagging(scorer, lookup));
            }
        }
        ticket.writeTo(outbox.add(Partitions.of(ticket.tie(), context.partitions()), Envelope.PART))
                .writeSized(answer);
    }

    /** The features that a lookup gives from sources that are further behind than they allow. */
    private int[] lagging(ScorerPlan scorer, Lookup lookup) {
        List<Long> arrived = context.caughtUpBySource(senders.agreed().progress());
        return scorer.awaited().stream()
                .filter(source -> context.clock().getAsLong() - arrived.get(source.index())
                        > source.spec().maxLag())
                .flatMapToInt(source -> scorer.selection().featuresOn(lookup, source))
                .toArray();
    }

    @Override
    void save(ByteWriter out) {
        ProgressTable arrived = senders.agreed().progress();
        long now = context.clock().getAsLong();
        if (now - arrived.caughtUpAt() > BACKLOG_MILLIS && now - storedAt < BACKLOG_MILLIS && timelines.canJournal()) {
            timelines.journal();
        } else {
            // Pruning follows the horizons of the commit before, which a standby in the middle of this one has seen.
            timelines.store(horizons);
            moveHorizons();
            stored = arrived;
            storedAt = now;
        }
        waiting.forEach(WaitingLookups::flush);
        outbox.broadcast(Envelope.TIMEKEEPING, new Timekeeping(answered.within(arrived), List.of())::writeTo);
        outbox.flush();
        new Timekeeping(stored, horizons).writeTo(out);
        arrived.writeTo(out);
        timelines.writeTo(out);
        answered.writeTo(out);
    }

    private void moveHorizons() {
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
    }

    @Override
    public void committed() {
        timelines.committed();
        List<Long> now = context.caughtUpBySource(stored);
        // A partition that a user has just added has said nothing yet.
        caughtUp = IntStream.range(0, now.size())
                .mapToObj(source -> Math.max(now.get(source), caughtUpAt(source)))
                .toList();
        visible = stored;
    }
}
