package dev.freshet.engine.keep;

import dev.freshet.engine.event.Partitions;
import dev.freshet.engine.message.Firing;
import dev.freshet.engine.message.FiringInputs;
import dev.freshet.engine.message.LookupRequest;
import dev.freshet.engine.message.ScoreMessage;
import dev.freshet.engine.progress.Coverage;
import dev.freshet.engine.stage.EnvelopeBuffer;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.planner.Lookup;
import dev.freshet.planner.MappedEvents;
import dev.freshet.planner.ReadLimits;
import dev.freshet.planner.Trigger;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.timeline.OverBudgetException;
import dev.freshet.store.timeline.Position;
import dev.freshet.store.timeline.ReadBudget;
import dev.freshet.store.timeline.WindowSpec;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Problem;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads what a released lookup asks for, and sends it to the score stage. A read that would cost too much has a problem
 * for each value, so its event is reported there.
 */
final class LookupReader {
    /** With the event's own columns, an answer must fit in a record. */
    private static final int LARGEST = 2 << 20;

    private record Key(Lookup lookup, ByteBuffer key) {}

    private record Refusal(WindowSpec window, long time, long at, Problem problem) {}

    private final Map<Key, Refusal> refusals = new HashMap<>();
    private final StageContext context;
    private final RecordReader timelines;
    private final EnvelopeBuffer<ScoreMessage> envelopes;
    private final ByteWriter answer = new ByteWriter(256);

    LookupReader(StageContext context, RecordReader timelines, EnvelopeBuffer<ScoreMessage> envelopes) {

        this.context = context;

        this.timelines = timelines;
        this.envelopes = envelopes;
    }

    /**
     * Answers a lookup, given the progress so far, the horizons, whether it has run out of its wait, and whether its trigger is gone. It returns the
     * bytes that its read was charged for.
     */
    long answer(
            Trigger trigger,
            LookupRequest request,
            Coverage arrived,
            List<Long> horizons,
            boolean timedOut,
            boolean gone) {
        ReadBudget budget = ReadBudget.limited(() -> {});
        Firing firing = trigger.isTimed() ? request.firing().of(trigger) : request.firing();
        answer.clear().writeRaw(request.carried());
        if (gone) {
            FiringInputs.writeGone(answer);
        } else if (!request.readsNothing() && !firing.isOutdatedBy(context.plan())) {
            Lookup lookup = trigger.selection().lookups().get(request.lookup());
            @Nullable Object[] values = read(trigger, lookup, request, budget);
            for (Lookup.Read read : lookup.reads()) {
                // Admit lets these pass under a new stamp, or if it has seen less of the progress log.
                if (firing.time() < horizons.get(read.timeline().source().index())) {
                    Arrays.fill(
                            values,
                            new Problem(
                                    "time moved on or its definitions changed while it was under way, and its events are no longer kept"));
                }
            }
            FiringInputs.writeAnswer(answer, lookup, values);
            if (answer.size() - request.carried().length > LARGEST) {
                Arrays.fill(values, new Problem("the values of one key take more than " + LARGEST + " bytes"));
                FiringInputs.writeAnswer(answer.clear().writeRaw(request.carried()), lookup, values);
            }
            if (timedOut) {
                FiringInputs.writeTimedOut(answer, lagging(trigger, lookup, arrived));
            }
            FiringInputs.writeWarming(
                    answer,
                    trigger.selection()
                            .warming(
                                    lookup,
                                    firing.time(),
                                    source -> arrived.completeSince().get(source.index())));
        }
        if (firing.late() && firing.lookupCount() > 1) {
            FiringInputs.writeLate(answer);
        }
        envelopes.add(
                Partitions.of(firing.tie(), context.partitions()),
                new ScoreMessage.LookupResult(firing, answer.toBytes()));
        return budget.scanned();
    }

    private @Nullable Object[] read(Trigger trigger, Lookup lookup, LookupRequest request, ReadBudget budget) {
        Firing firing = request.firing();
        Refusal refusal = refusals.isEmpty() ? null : recentRefusal(new Key(lookup, ByteBuffer.wrap(request.key())));
        if (refusal == null || !refusal.window().hasBarelyMoved(refusal.time(), firing.time())) {
            try {
                return lookup.readFrom(
                        timelines,
                        request.key(),
                        source -> trigger.isTimed()
                                ? Position.after(firing.time())
                                : MappedEvents.positionIn(source, trigger.source(), firing.time(), firing.tie()),
                        budget);
            } catch (OverBudgetException over) {
                refusal = new Refusal(
                        over.windowSpec(),
                        firing.time(),
                        context.now(),
                        new Problem(ReadLimits.explain(context.plan(), over)));
                refusals.put(new Key(lookup, ByteBuffer.wrap(request.key())), refusal);
            }
        }
        return Collections.nCopies(lookup.width(), refusal.problem()).toArray();
    }

    private @Nullable Refusal recentRefusal(Key key) {
        long now = context.now();
        refusals.values()
                .removeIf(refusal ->
                        now - refusal.at() > context.timing().refusalHold().toMillis());
        return refusals.get(key);
    }

    /** The features that a lookup gives from sources that are further behind than they allow. */
    private int[] lagging(Trigger trigger, Lookup lookup, Coverage coverage) {
        List<Long> arrived = coverage.caughtUpAt();
        return trigger.awaitedSources().stream()
                .filter(source -> context.now() - arrived.get(source.index()) > source.maxLag())
                .flatMapToInt(source -> trigger.selection().featuresOn(lookup, source))
                .toArray();
    }
}
