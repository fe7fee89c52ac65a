package dev.freshet.pipeline.stage;

import dev.freshet.pipeline.decoding.Json;
import dev.freshet.pipeline.definition.ColumnSpec;
import dev.freshet.pipeline.plan.Lookup;
import dev.freshet.pipeline.plan.ScorerPlan;
import dev.freshet.pipeline.plan.SourcePlan;
import dev.freshet.pipeline.plan.TimelinePlan;
import dev.freshet.pipeline.time.Deadlines;
import dev.freshet.pipeline.time.Progress;
import dev.freshet.store.state.OrderedStore;
import dev.freshet.store.timeline.Ties;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;

/**
 * The second stage. All copies of an event meet here, whatever keys they claim, so this is the one place that decides
 * whether an event counts, is scored and is late. It sends a row to each of the event's timelines, and a lookup to each
 * key that a scorer needs.
 */
public final class AdmitStage extends Stage {
    private static final byte[] NO_BYTES = {};

    /** An event as route sent it. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    private record Arrival(
            SourcePlan source, TopicPartition from, long offset, long routedAt, long time, Marks marks, byte[] cells) {}

    private final StageContext context;
    private final int partition;
    private final Outlet outlet;
    private final Outbox outbox;
    private final Deadlines deadlines;
    private final List<Identities> identities;
    private final Cells event = new Cells();

    public AdmitStage(StageContext context, int partition, OrderedStore store, Outlet outlet) {
        super(store);
        this.context = context;
        this.partition = partition;
        this.outlet = outlet;
        outbox = new Outbox(outlet, context.partitions(), new ByteWriter(4).writeUnsigned(partition));
        deadlines = new Deadlines(context.plan(), context.topics(), saved);
        identities = context.plan().sources().stream()
                .map(source -> new Identities(
                        store,
                        source,
                        context.cacheBytes() / 2 / context.plan().sources().size()))
                .toList();
    }

    @Override
    void read(ByteReader in) {
        SourcePlan source = context.plan().sources().get(in.readCount());
        TopicPartition from = new TopicPartition(in.readString(), in.readCount());
        long topicId = in.readLong();
        Progress known = deadlines.progressOf(from);
        // Route reads a topic again from its start if the brokers have forgotten its offsets.
        long firstNew = known.topicId() == topicId ? known.nextOffset() : 0;
        while (in.hasMore()) {
            int kind = in.readByte();
            switch (kind) {
                case Envelope.EVENT -> {
                    Arrival arrival = new Arrival(
                            source,
                            from,
                            in.readUnsigned(),
                            in.readLong(),
                            in.readLong(),
                            Marks.read(in),
                            in.readSized());
                    if (arrival.offset() >= firstNew) {
                        admit(arrival, topicId);
                    }
                }
                case Envelope.REFUSED -> {
                    boolean isNew = in.readUnsigned() >= firstNew;
                    byte[] letter = in.readSized();
                    if (isNew) {
                        outlet.publishDeadLetter(letter);
                    }
                }
                case Envelope.PROGRESS -> deadlines.advance(from, Progress.read(in));
                default -> throw Envelope.unexpected(kind);
            }
        }
    }

    private void admit(Arrival arrival, long topicId) {
        SourcePlan source = arrival.source();
        event.moveTo(arrival.cells(), 0);
        boolean expired = arrival.time() < keptFrom(source);
        if (expired && !source.hasTable()) {
            report(
                    arrival,
                    DeadLetter.Reason.TOO_OLD,
                    "its time is before " + Instant.ofEpochMilli(keptFrom(source))
                            + ", the earliest that any feature still uses");
            return;
        }
        Integer idColumn = source.spec().idColumn();
        Object id = idColumn == null ? null : Values.read(event.at(idColumn));
        byte[] tie = id != null
                ? Ties.ofId(id)
                : Ties.ofOffset(arrival.from().partition(), arrival.offset(), Long.hashCode(topicId));
        if (id != null && !expired) {
            Identities.Verdict verdict = identities.get(source.index()).admit(arrival.time(), tie, arrival.cells());
            if (verdict == Identities.Verdict.CONFLICT) {
                report(
                        arrival,
                        DeadLetter.Reason.CONFLICT,
                        "an earlier event has the same id and time but other content, and stands");
            }
            if (verdict != Identities.Verdict.NEW) {
                return;
            }
        }
        for (TimelinePlan timeline : source.timelines()) {
            byte[] key = timeline.keyOf(event);
            if (key != null) {
                outbox.add(Partitions.of(key, context.partitions()), Envelope.ROW)
                        .writeUnsigned(timeline.index())
                        .writeSized(key)
                        .writeLong(arrival.time())
                        .writeSized(tie)
                        .writeSized(timeline.cellsOf(event));
            }
        }
        for (ScorerPlan scorer : context.plan().scorers()) {
            if (arrival.marks().scored()
                    && scorer.source() == source
                    && context.models().has(scorer)) {
                askForScore(scorer, arrival, tie, id != null ? id : arrival.from() + "@" + arrival.offset());
            }
        }
    }

    private void askForScore(ScorerPlan scorer, Arrival arrival, byte[] tie, Object id) {
        long horizon = deadlines.horizonOf(scorer);
        if (arrival.time() < horizon) {
            report(
                    arrival,
                    DeadLetter.Reason.UNSCORED,
                    "it counts, but scorer '" + scorer.name() + "' no longer has whole features for times before "
                            + Instant.ofEpochMilli(horizon));
            return;
        }
        List<Lookup> lookups = scorer.selection().lookups();
        byte[][] keys = new byte[lookups.size()][];
        int parts = 0;
        for (int i = 0; i < keys.length; i++) {
            keys[i] = Objects.requireNonNullElse(lookups.get(i).keyOf(event), NO_BYTES);
            parts += keys[i].length > 0 ? 1 : 0;
        }
        Ticket ticket = new Ticket(
                scorer.index(), arrival.time(), tie, Math.max(1, parts), deadlines.isLate(scorer, arrival.time()));
        byte[] carried = Inputs.ofEvent(scorer, event, id, arrival.marks().load());
        if (parts == 0) {
            new LookupRequest(ticket, arrival.routedAt(), LookupRequest.NOTHING, NO_BYTES, carried)
                    .writeTo(outbox.add(partition, Envelope.LOOKUP));
        }
        for (int i = 0; i < keys.length; i++) {
            if (keys[i].length > 0) {
                new LookupRequest(ticket, arrival.routedAt(), i, keys[i], carried)
                        .writeTo(outbox.add(Partitions.of(keys[i], context.partitions()), Envelope.LOOKUP));
                carried = NO_BYTES;
            }
        }
    }

    /** The earliest time whose events' identities are kept, which is the earliest that a window can still see. */
    private long keptFrom(SourcePlan source) {
        // A source that feeds only tables is usually slow, and is loaded again whole, so it remembers every event.
        return source.hasTable() && source.reach() == 0
                ? Progress.NEVER
                : deadlines.horizonOf(source) - Math.max(0, source.reach() - 1);
    }

    private void report(Arrival arrival, DeadLetter.Reason reason, String detail) {
        List<ColumnSpec> columns = arrival.source().spec().columns();
        DeadLetter letter = new DeadLetter(
                arrival.source().name(), reason, detail, arrival.marks().load());
        outlet.publishDeadLetter(letter.toJson(context.clock().getAsLong(), out -> {
            DeadLetter.writeOrigin(out, arrival.from(), arrival.offset());
            Json.writeValues(
                    out,
                    "event",
                    columns.stream().map(ColumnSpec::label).toList(),
                    Values.decode(arrival.cells(), columns.size()));
        }));
    }

    @Override
    void save(ByteWriter out) {
        for (SourcePlan source : context.plan().sources()) {
            identities.get(source.index()).flush(keptFrom(source));
        }
        outbox.broadcast(Envelope.TIMEKEEPING, deadlines.snapshot()::writeTo);
        outbox.flush();
        deadlines.writeTo(out);
    }
}
