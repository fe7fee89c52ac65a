package dev.freshet.pipeline.stage;

import dev.freshet.pipeline.plan.Lookup;
import dev.freshet.pipeline.plan.Trigger;
import dev.freshet.pipeline.time.ProgressTable;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.timeline.Position;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Problem;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads what a released lookup asks for, and sends it to the score stage. */
final class Answers {
    /** With the event's own columns, an answer must fit in a record. */
    private static final int LARGEST = 2 << 20;

    private final StageContext context;
    private final RecordReader timelines;
    private final Outbox outbox;
    private final ByteWriter answer = new ByteWriter(256);
    private @Nullable ProgressTable startsOf;
    private List<Long> starts = List.of();

    Answers(StageContext context, RecordReader timelines, Outbox outbox) {
        this.context = context;
        this.timelines = timelines;
        this.outbox = outbox;
    }

    /** Answers a lookup, given the progress so far, the horizons, and whether it has run out of its wait. */
    void send(Trigger trigger, LookupRequest request, ProgressTable arrived, List<Long> horizons, boolean timedOut) {
        Ticket ticket = request.ticket();
        answer.clear().writeRaw(request.carried());
        if (request.lookup() != LookupRequest.NOTHING && !ticket.isOutdatedBy(context.plan())) {
            Lookup lookup = trigger.selection().lookups().get(request.lookup());
            @Nullable
            Object[] values = lookup.readFrom(
                    timelines,
                    request.key(),
                    source -> trigger.isTimed()
                            ? Position.after(ticket.time())
                            : source.positionOf(trigger.source(), ticket.time(), ticket.tie()));
            for (Lookup.Read read : lookup.reads()) {
                if (trigger.canStartOver()
                        && ticket.time() < horizons.get(read.timeline().source().index())) {
                    Arrays.fill(
                            values,
                            new Problem(
                                    "its definitions changed while it was under way, and its events are no longer kept"));
                }
            }
            Inputs.writeAnswer(answer, lookup, values);
            if (answer.size() - request.carried().length > LARGEST) {
                Arrays.fill(values, new Problem("the values of one key take more than " + LARGEST + " bytes"));
                Inputs.writeAnswer(answer.clear().writeRaw(request.carried()), lookup, values);
            }
            if (timedOut) {
                Inputs.writeTimedOut(answer, lagging(trigger, lookup, arrived));
            }
            Inputs.writeWarming(
                    answer,
                    trigger.selection()
                            .warming(
                                    lookup,
                                    ticket.time(),
                                    source -> startsAt(arrived).get(source.index())));
        }
        ticket.writeTo(outbox.add(Partitions.of(ticket.tie(), context.partitions()), Envelope.PART))
                .writeSized(answer);
    }

    @SuppressWarnings("ReferenceEquality") // Many lookups are released by one table.
    private List<Long> startsAt(ProgressTable arrived) {
        if (arrived != startsOf) {
            startsOf = arrived;
            starts = context.startBySource(arrived);
        }
        return starts;
    }

    /** The features that a lookup gives from sources that are further behind than they allow. */
    private int[] lagging(Trigger trigger, Lookup lookup, ProgressTable progress) {
        List<Long> arrived = context.caughtUpBySource(progress);
        return trigger.awaited().stream()
                .filter(source -> context.clock().getAsLong() - arrived.get(source.index()) > source.maxLag())
                .flatMapToInt(source -> trigger.selection().featuresOn(lookup, source))
                .toArray();
    }
}
