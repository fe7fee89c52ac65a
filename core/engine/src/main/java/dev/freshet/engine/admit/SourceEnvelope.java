package dev.freshet.engine.admit;

import dev.freshet.definition.SourceSpec;
import dev.freshet.engine.event.OffsetGap;
import dev.freshet.engine.event.RoutedEvent;
import dev.freshet.engine.message.RouteMessage;
import dev.freshet.engine.progress.Report;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.stage.StageOutput;
import dev.freshet.engine.time.Progress;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.engine.time.SourceTopics;
import dev.freshet.planner.KnownTime;
import dev.freshet.store.timeline.Ties;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads one envelope from route or a backfill. It drops what has been read before by its offset, and reports gaps in the offsets. */
final class SourceEnvelope implements RouteMessage.Receiver {
    private static final Logger LOG = LoggerFactory.getLogger(SourceEnvelope.class);

    private final StageContext context;
    private final int admitPartition;
    private final SourceOffsets offsets;
    private final StageOutput output;
    private final Consumer<RoutedEvent> events;
    private final SourcePartition from;
    private final SourcePartition place;
    private final long topicId;
    private final boolean inbox;

    private final Cells cells = new Cells();

    /** Route reads a topic again from its start if the brokers have forgotten its offsets. */
    private long firstNew;

    SourceEnvelope(
            StageContext context,
            int admitPartition,
            SourceOffsets offsets,
            StageOutput output,
            RouteMessage.Header header,
            Consumer<RoutedEvent> events) {
        this.context = context;
        this.admitPartition = admitPartition;
        this.offsets = offsets;
        this.output = output;
        this.events = events;
        from = header.partition();
        topicId = header.topicId();
        inbox = context.topics().isInbox(from.topic());
        place = header.backfill() == 0 ? from : from.inBackfill(header.backfill());
        firstNew = firstNewAfter(offsets.of(place));
    }

    private long firstNewAfter(SourceOffsets.Place known) {
        return known.topicId() == topicId ? known.nextOffset() : 0;
    }

    @Override
    public void on(RouteMessage.Event event) {
        if (event.offset() >= firstNew) {
            Integer idColumn = event.source().spec().idColumn();
            Object id = idColumn == null
                    ? null
                    : Values.read(cells.moveTo(event.cells(), 0).at(idColumn));
            events.accept(new RoutedEvent(
                    event.source(),
                    event.routedAt(),
                    event.time(),
                    tieOf(event, id),
                    event.tags(),
                    event.cells(),
                    new RoutedEvent.FromTopic(from, event.offset(), id)));
        }
    }

    private byte[] tieOf(RouteMessage.Event event, @Nullable Object id) {
        SourceSpec source = event.source().spec();
        byte[] original = event.originalTie();
        if (id != null && source.ordersById(inbox && original == null)) {
            return Ties.ofId(id);
        }
        return KnownTime.tieOf(
                source,
                event.time(),
                event.cells(),
                original != null ? original : Ties.ofOffset(from.partition(), event.offset(), Long.hashCode(topicId)));
    }

    @Override
    public void on(RouteMessage.Refused refused) {
        if (refused.offset() >= firstNew) {
            output.publishDeadLetter(refused.letter());
        }
    }

    @Override
    public void on(RouteMessage.ForArchive archived) {
        if (archived.offset() >= firstNew) {
            output.archive(from, archived.record());
        }
    }

    @Override
    public void on(RouteMessage.Reset reset) {
        OffsetGap gap = OffsetGap.at(reset.reset(), from, topicId, firstNew);
        if (gap != null) {
            report(gap);
            firstNew = Math.min(firstNew, gap.firstNew());
            if (offsets.of(place).topicId() == topicId) {
                offsets.put(place, new SourceOffsets.Place(topicId, firstNew));
            }
        }
    }

    @Override
    public void on(RouteMessage.Resumed resumed) {
        SourceOffsets.Place known = offsets.of(place);
        // News of an earlier topic is out of date once this one has been read.
        if (resumed.topicId() == topicId || known.topicId() != topicId) {
            offsets.put(place, known.advancedTo(resumed.topicId(), resumed.nextOffset()));
            firstNew = firstNewAfter(offsets.of(place));
        }
    }

    @Override
    public void on(RouteMessage.ReadBelow read) {
        SourceOffsets.Place known = offsets.of(place);
        if (known.topicId() != topicId && known.topicId() != SourceTopics.NO_ID) {
            report(OffsetGap.madeAgain(from, known.nextOffset()));
        }
        offsets.put(place, known.advancedTo(topicId, read.nextOffset()));
    }

    @Override
    public void on(Progress progress) {
        on(new RouteMessage.ReadBelow(progress.nextOffset()));
        if (speaksFor(from, admitPartition, context)) {
            output.report(new Report.Routed(from, progress, Report.Routed.Kind.INHERITED));
        }
    }

    /** What every admit partition knows of a source partition, one reports. */
    static boolean speaksFor(SourcePartition source, int admitPartition, StageContext context) {
        return source.partition() % context.partitions() == admitPartition;
    }

    private void report(OffsetGap gap) {
        if (speaksFor(from, admitPartition, context)) {
            LOG.error("A source has a gap: {}", gap.detail());
            output.publishDeadLetter(
                    gap.toLetter(context.topics().sourcesOf(from.topic()).get(0).name(), context.now()));
        }
    }
}
