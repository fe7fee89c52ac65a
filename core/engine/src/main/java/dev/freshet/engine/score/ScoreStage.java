package dev.freshet.engine.score;

import dev.freshet.engine.control.ControlView;
import dev.freshet.engine.decision.Models;
import dev.freshet.engine.event.EventTags;
import dev.freshet.engine.event.RoutedEvent;
import dev.freshet.engine.message.DerivedEvent;
import dev.freshet.engine.message.FeedbackMessage;
import dev.freshet.engine.message.Firing;
import dev.freshet.engine.message.FiringInputs;
import dev.freshet.engine.message.ScoreMessage;
import dev.freshet.engine.progress.Hop;
import dev.freshet.engine.stage.EnvelopeBuffer;
import dev.freshet.engine.stage.Stage;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.stage.StageCounters;
import dev.freshet.engine.stage.StageOutput;
import dev.freshet.planner.Action;
import dev.freshet.planner.Trigger;
import dev.freshet.store.state.KeySpace;
import dev.freshet.store.state.OrderedStore;
import dev.freshet.store.state.PagedMap;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import java.util.List;

/**
 * The last stage. It gathers the answers to an event's lookups, and hands them to {@link ResultWriter}.
 */
public final class ScoreStage extends Stage implements ScoreMessage.Receiver {
    private final StageContext context;
    private final List<Trigger> triggers;

    private final PagedMap gathered;
    private final EnvelopeBuffer<FeedbackMessage> envelopes;
    private final ResultWriter results;

    public ScoreStage(
            StageContext context,
            ControlView control,
            Models models,
            StageCounters counters,
            int partition,
            OrderedStore store,
            StageOutput output) {
        super(Hop.SCORE, context.plan(), control, partition, store, output);
        this.context = context;

        triggers = context.plan().triggers();
        gathered = new PagedMap(
                store, KeySpace.GATHERED.key().toBytes(), context.limits().cacheBytes() / 2);
        envelopes = new EnvelopeBuffer<>(context, output, FeedbackMessage.header());
        results = new ResultWriter(
                context, this::inForce, models, counters, output, event -> on(new DerivedEvent(event)));
    }

    @Override
    protected void read(int format, ByteReader in) {
        ScoreMessage.readAll(format, in, context.plan(), this);
    }

    @Override
    public void on(DerivedEvent derived) {
        envelopes.add(partition, derived);
    }

    /** Holds a result until the firing has all of its own. */
    @Override
    public void on(ScoreMessage.LookupResult result) {
        Firing firing = result.firing();
        byte[] part = result.segments();
        byte[] key = new ByteWriter(16 + firing.tie().length)
                .writeOrderedLong(firing.time())
                .writeUnsigned(firing.trigger())
                .writeRaw(firing.tie())
                .toBytes();
        byte[] held = firing.lookupCount() == 1 ? null : gathered.remove(key);
        int parts = 1;
        byte[] segments = part;
        if (held != null) {
            ByteReader in = new ByteReader(held);
            parts += in.readCount();
            segments = new ByteWriter(held.length + part.length)
                    .writeRaw(held, in.position(), held.length)
                    .writeRaw(part)
                    .toBytes();
        }
        if (parts < firing.lookupCount()) {
            gathered.putIfAbsent(
                    key,
                    new ByteWriter(10 + segments.length)
                            .writeUnsigned(parts)
                            .writeRaw(segments)
                            .toBytes());
            return;
        }
        Trigger trigger = triggers.get(firing.trigger());
        FiringInputs inputs = new FiringInputs(trigger.selection(), segments, !firing.isOutdatedBy(context.plan()));
        firing = inputs.late ? firing.asLate() : firing;
        if (inputs.gone || firing.isOutdatedBy(context.plan())) {
            RoutedEvent event = RoutedEvent.derived(
                    trigger.source(),
                    context.now(),
                    firing.time(),
                    firing.tie(),
                    inputs.id,
                    inputs.tags,
                    firing.late(),
                    inputs.cells);
            outputsWaitingFor(trigger, inputs.tags)
                    .forEach(output -> envelopes.add(partition, new FeedbackMessage.Restart(output, event)));
        } else {
            results.take(trigger, firing, inputs);
        }
    }

    /** The scorers and publications that a firing was to give a result for, at once or at a higher level. */
    private List<Trigger> outputsWaitingFor(Trigger trigger, EventTags tags) {
        if (!(trigger.action() instanceof Action.Enrich)) {
            return trigger.action().canRestart() ? List.of(trigger) : List.of();
        }
        return triggers.stream()
                .filter(output -> output.action().canRestart()
                        && tags.emitsResults()
                        && tags.fires(output)
                        && output.source().declared() == trigger.source().declared()
                        && output.source().index() > trigger.source().index())
                .toList();
    }

    @Override
    protected void save(ByteWriter out) {
        results.flush();
        gathered.flush();
        envelopes.flush();
    }
}
