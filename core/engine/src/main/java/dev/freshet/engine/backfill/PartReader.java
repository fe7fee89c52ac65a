package dev.freshet.engine.backfill;

import static java.util.Objects.requireNonNull;

import dev.freshet.decoding.Event;
import dev.freshet.decoding.Formats;
import dev.freshet.engine.Engine;
import dev.freshet.engine.control.BackfillPart;
import dev.freshet.engine.event.EventTags;
import dev.freshet.engine.event.Partitions;
import dev.freshet.engine.event.ReplayHeader;
import dev.freshet.engine.event.SourceRecord;
import dev.freshet.engine.message.RouteMessage;
import dev.freshet.engine.progress.Frontier;
import dev.freshet.engine.progress.Report;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.time.Progress;
import dev.freshet.engine.time.ProgressTable;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.error.RequestException;
import dev.freshet.planner.SourcePlan;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Format;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Decodes one {@link BackfillPart} into envelopes for admit, in batches.
 *
 * <p>It needs no transaction. A batch has at most one envelope for each admit partition, which ends with the offset that the batch
 * has reached, so admit drops whatever it is sent again. The batch is reported once Kafka has all of it, and a reader starts from
 * the last report.
 */
public final class PartReader {
    /** Envelopes by admit partition, and what to report once they are written. */
    public record Batch(
            Map<Integer, byte[]> envelopes,
            List<Report> reports,
            SourcePartition place,
            long nextOffset,
            int records) {}

    private final StageContext context;
    private final Formats formats;
    private final BackfillPart part;
    private final long version;
    private final boolean inbox;
    private final long lastEventTime;

    /** Each source that it is read for, with the time before which that needs no event. */
    private final Map<SourcePlan, Long> sources = new LinkedHashMap<>();

    private final Map<Integer, ByteWriter> envelopes = new HashMap<>();
    private long nextOffset;
    private long eventTime = Progress.NEVER;
    private long firstTime = Long.MAX_VALUE;
    private long routedAt = Progress.NEVER;
    private long wholeFrom = Progress.NEVER;
    private int records;
    private boolean hasGap;
    private boolean full;
    private boolean done;

    PartReader(Engine engine, BackfillPart part) {
        this.part = part;
        context = engine.context();
        formats = engine.formats();
        version = engine.control().assignment().version().id();
        inbox = context.topics().isInbox(part.original().topic());
        ProgressTable routed = engine.progress().routed();
        nextOffset = Math.max(part.from(), routed.of(part.progress()).nextOffset());
        long greatest = routed.of(part.original()).eventTime();
        lastEventTime = greatest == Progress.NEVER ? part.cutAt() : Math.min(greatest + 1, part.cutAt());
        hasGap = nextOffset == 0 && part.topic().recreated() && !part.ofArchive();
        Frontier live = engine.progress().admitted();
        context.plan().sources().stream()
                .filter(source -> source.isBackfill()
                        && source.revision() == part.revision()
                        && part.topic().sources().contains(source.name()))
                .forEach(source -> sources.put(
                        source,
                        source.feedsOnlyWindows()
                                ? live.of(source.live()).horizon()
                                        - source.retention().reach()
                                : Progress.NEVER));
    }

    public BackfillPart part() {
        return part;
    }

    /** The offset from which it wants records. */
    public long nextOffset() {
        return nextOffset;
    }

    public boolean isDone() {
        return done;
    }

    /** Whether its batch must be taken before the next record. */
    public boolean isFull() {
        return full;
    }

    /** Whether it can take a record without waiting for a schema. */
    public boolean isReady(SourceRecord record) {
        return inbox
                || originalOf(record)
                        .isReady(List.copyOf(sources.keySet()), part.original().topic(), formats);
    }

    private SourceRecord originalOf(SourceRecord record) {
        return part.ofArchive() ? SourceRecord.read(requireNonNull(record.value())) : record;
    }

    /** Takes the next record of the partition. */
    public void accept(SourceRecord record) {
        if (!part.ofArchive() && record.offset() >= part.below()) {
            passTo(record.offset());
            return;
        }
        SourceRecord original = originalOf(record);
        // An archive may have begun later than its topic.
        hasGap |= part.ofArchive() && nextOffset == 0 && original.offset() > 0;
        if (original.topicId() != part.topicId() || original.offset() < part.below()) {
            sources.forEach((source, from) -> route(source, from, record.offset(), original));
        }
        records++;
        passTo(record.offset() + 1);
    }

    private void route(SourcePlan source, long neededFrom, long offset, SourceRecord record) {
        try {
            ReplayHeader replay = inbox ? ReplayHeader.in(record.headers()) : null;
            // Ids tell which of an original and its replay route has counted. Without, the original counts if it can.
            if (replay != null
                    && (replay.version() != version || source.spec().idColumn() == null)
                    && replay.isNeedless(source, formats)) {
                return;
            }
            Event event = dated(record, source)
                    .eventOf(source, inbox ? null : part.original().topic(), formats);
            if (event == null) {
                return;
            }
            routedAt = context.now();
            eventTime = Math.max(eventTime, Math.min(event.time(), routedAt));
            firstTime = Math.min(firstTime, event.time());
            wholeFrom = Math.max(
                    wholeFrom, hasGap ? event.time() : event.time() < neededFrom ? neededFrom : Progress.NEVER);
            hasGap = false;
            if (event.time() >= neededFrom) {
                byte[] tie = replay != null ? replay.original().tie() : part.ofArchive() ? record.tie() : null;
                add(
                        Partitions.of(event, context.partitions()),
                        new RouteMessage.Event(
                                tie,
                                offset,
                                source,
                                routedAt,
                                event.time(),
                                new EventTags(0, false).in(part.revision(), List.of()),
                                event.cells()));
            }
        } catch (RequestException refused) {
            // Route has reported it, unless it is from before its source.
        }
    }

    /** Only an archive knows when a record was first read. Were that taken to be now, an old row would pass for the latest. */
    private SourceRecord dated(SourceRecord record, SourcePlan source) {
        return part.ofArchive() || inbox || !source.spec().timedByClock()
                ? record
                : new SourceRecord(
                        record.topicId(),
                        record.partition(),
                        record.offset(),
                        record.timestamp(),
                        record.timestamp() > 0 ? Math.min(record.timestamp(), part.cutAt()) : part.cutAt(),
                        record.key(),
                        record.value(),
                        record.headers());
    }

    private void add(int partition, RouteMessage message) {
        ByteWriter envelope = envelopes.computeIfAbsent(
                partition,
                any -> new ByteWriter(4096)
                        .writeByte(Format.LATEST)
                        .writeRaw(
                                new RouteMessage.Header(part.partition(), part.topicId(), part.revision()).toBytes()));
        message.writeTo(envelope);
        full |= envelope.size() >= context.limits().envelopeBytes();
    }

    /** Takes the news that there are no more records below an offset, as after the marker of a transaction. */
    public void passTo(long offset) {
        nextOffset = Math.max(nextOffset, part.ofArchive() ? offset : Math.min(offset, part.below()));
        done |= !part.ofArchive() && nextOffset >= part.below();
    }

    /** Takes the news that the records below an offset have been deleted. */
    public void lose(long below) {
        hasGap |= below > nextOffset;
        passTo(below);
    }

    /** Takes the news that an archive has been read to its end, or with {@code lost}, that the rest is gone. */
    public void finish(boolean lost) {
        hasGap |= lost;
        done = true;
    }

    /** What it has made of the records since the last. */
    public Batch takeBatch() {
        Map<Integer, byte[]> written = new TreeMap<>();
        envelopes.forEach((partition, envelope) -> {
            new RouteMessage.ReadBelow(nextOffset).writeTo(envelope);
            written.put(partition, envelope.toBytes());
        });
        // Compaction may have taken any record.
        boolean compacted = !part.ofArchive()
                && context.topics().isCompacted(part.original().topic());
        wholeFrom = done && (hasGap || compacted) ? Math.max(wholeFrom, lastEventTime) : wholeFrom;
        // Until an event has shown where a gap ends, a successor must find the gap for itself.
        long reported = hasGap && !done ? 0 : nextOffset;
        List<Report> reports = new ArrayList<>(List.of(routed(
                part.progress(),
                new Progress(
                        part.topicId(),
                        reported,
                        eventTime,
                        routedAt,
                        done ? context.now() : Progress.NEVER,
                        firstTime))));
        if (wholeFrom > Progress.NEVER) {
            reports.add(routed(
                    part.loss(),
                    new Progress(part.topicId(), 0, wholeFrom, Progress.NEVER, Progress.NEVER, Long.MAX_VALUE)));
        }
        Batch batch = new Batch(written, reports, part.progress(), reported, records);
        envelopes.clear();
        records = 0;
        full = false;
        return batch;
    }

    private static Report routed(SourcePartition place, Progress progress) {
        return new Report.Routed(place, progress, Report.Routed.Kind.ADVANCED);
    }
}
