package dev.freshet.engine.admit;

import dev.freshet.engine.control.InForce;
import dev.freshet.engine.decision.Models;
import dev.freshet.engine.event.DeadLetter;
import dev.freshet.engine.event.EventIds;
import dev.freshet.engine.event.EventTags;
import dev.freshet.engine.event.Partitions;
import dev.freshet.engine.event.RoutedEvent;
import dev.freshet.engine.message.Firing;
import dev.freshet.engine.message.FiringInputs;
import dev.freshet.engine.message.KeepMessage;
import dev.freshet.engine.message.LookupRequest;
import dev.freshet.engine.message.TableChanges;
import dev.freshet.engine.stage.EnvelopeBuffer;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.stage.StageOutput;
import dev.freshet.engine.time.Progress;
import dev.freshet.error.RequestException;
import dev.freshet.planner.Action;
import dev.freshet.planner.Lookup;
import dev.freshet.planner.MappedEvents;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.TimelinePlan;
import dev.freshet.planner.Trigger;
import dev.freshet.store.timeline.Row;
import dev.freshet.store.timeline.WindowSpec;
import dev.freshet.store.value.Cells;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sends an admitted event's row to each of its timelines, and its lookups to each key that a trigger needs. */
final class Dispatcher {
    private static final byte[] NO_BYTES = {};

    /** A time before every watermark. */
    private static final long ALWAYS_LATE = Progress.NEVER - 1;

    private record TriggerInput(Trigger trigger, Trigger.Input input) {}

    private final StageContext context;
    private final Supplier<InForce> inForce;
    private final Models models;
    private final int partition;
    private final AdmitWatermarks watermarks;
    private final EnvelopeBuffer<KeepMessage> envelopes;
    private final StageOutput output;
    /** By source, the triggers that its events set off. */
    private final List<List<TriggerInput>> triggerInputs;

    private final Cells event = new Cells();

    /** The keys of the firing in hand, lookup after lookup. */
    private final List<byte[]> firingKeys = new ArrayList<>();

    Dispatcher(
            StageContext context,
            Supplier<InForce> inForce,
            Models models,
            int partition,
            AdmitWatermarks watermarks,
            EnvelopeBuffer<KeepMessage> envelopes,
            StageOutput output) {
        this.context = context;
        this.models = models;
        this.inForce = inForce;
        this.partition = partition;
        this.watermarks = watermarks;
        this.envelopes = envelopes;
        this.output = output;
        List<TriggerInput> all = context.plan().triggers().stream()
                .filter(trigger -> !(trigger.action() instanceof Action.Changes))
                .flatMap(trigger -> trigger.inputs().stream().map(input -> new TriggerInput(trigger, input)))
                .toList();
        triggerInputs = context.plan().sources().stream()
                .map(source -> all.stream()
                        .filter(fired -> fired.input().source() == source)
                        .toList())
                .toList();
    }

    void dispatch(RoutedEvent given) {
        RoutedEvent routed = given.withAllColumns();
        event.moveTo(routed.cells(), 0);
        if (!sendRows(routed)) {
            return;
        }
        for (TriggerInput fired : triggerInputs.get(routed.source().index())) {
            Trigger trigger = fired.trigger();
            try {
                if (!isMeantFor(trigger, routed)) {
                    continue;
                }
                if (trigger.isTimed()) {
                    setTimers(fired, routed);
                } else if ((trigger.action() instanceof Action.Enrich
                                || !routed.source().isDelete(event))
                        && checkHorizon(trigger, routed, routed.time())) {
                    lookUp(
                            trigger,
                            routed,
                            routed.late() || watermarks.isLate(trigger, routed.time()),
                            request -> request);
                }
            } catch (RequestException failure) {
                reportSkipped(routed, trigger, "cannot take it: " + failure.getMessage());
            }
        }
        for (SourcePlan child : routed.source().children()) {
            if (!inForce.get().isGone(child, context.clock())) {
                dispatchMapped(child, routed);
            }
        }
    }

    /**
     * Makes a trigger's lookups for an event again, under the present definitions. Keep tells whether it still has the
     * rows.
     */
    void restart(Trigger earlier, RoutedEvent routed) {
        InForce now = inForce.get();
        Optional<Trigger> successor = now.stateOf(earlier.piece()) != InForce.State.DROPPED
                ? Optional.of(earlier)
                : now.outputsAt(Integer.MAX_VALUE).stream()
                        .filter(output -> output.name().equals(earlier.name()))
                        .findAny();
        successor.ifPresent(trigger -> {
            SourcePlan source = trigger.source();
            if (source == routed.source() || (source.readsTopics() && source.hasEventsOf(routed.source()))) {
                lookUpAgain(trigger, routed.withColumnsOf(source));
            } else {
                reportSkipped(routed, trigger, "was replaced while the event was under way");
            }
        });
    }

    private void lookUpAgain(Trigger trigger, RoutedEvent routed) {
        event.moveTo(routed.cells(), 0);
        try {
            lookUp(trigger, routed, routed.late(), KeepMessage.Restarted::new);
        } catch (RequestException failure) {
            reportSkipped(routed, trigger, "cannot take it: " + failure.getMessage());
        }
    }

    /** Reports an event that no timeline can use, and counts it among those that final results have missed. */
    void refuseAsTooOld(RoutedEvent routed, String detail) {
        report(routed, DeadLetter.Reason.TOO_OLD, detail);
        event.moveTo(routed.cells(), 0);
        for (TriggerInput fired : triggerInputs.get(routed.source().index())) {
            try {
                if (fired.trigger().isTimed() && isMeantFor(fired.trigger(), routed)) {
                    keysOf(fired.input()).forEach(key -> checkLate(fired.trigger(), key, ALWAYS_LATE));
                }
            } catch (RequestException unreadable) {
                // It has been reported already.
            }
        }
    }

    void report(RoutedEvent routed, DeadLetter.Reason reason, String detail) {
        output.publishDeadLetter(routed.toDeadLetter(reason, detail, context.now()));
    }

    /** Events that are loaded without scoring publish nothing, but feed other sources all the same. */
    private boolean isMeantFor(Trigger trigger, RoutedEvent routed) {
        if (!trigger.isOutput()) {
            return !inForce.get().isGone(trigger, context.clock());
        }
        return routed.tags().emitsResults()
                && routed.tags().fires(trigger)
                && (!(trigger.action() instanceof Action.Score score) || canDecide(score.scorer(), routed.tags()));
    }

    /** A model that has just been chosen may not be loaded here yet, nor a policy's first rules known. */
    private boolean canDecide(ScorerPlan scorer, EventTags tags) {
        models.policies().await(tags.policyTime());
        InForce.Lineup lineup = inForce.get().lineupOf(scorer.name());
        return models.has(scorer) || (lineup != null && lineup.hasModel());
    }

    /** Sends all of the rows or, if a user's function fails on the event, none. */
    private boolean sendRows(RoutedEvent routed) {
        List<TimelinePlan> timelines = routed.source().timelines();
        byte[] @Nullable [] rows = new byte[2 * timelines.size()][];
        try {
            for (int i = 0; i < timelines.size(); i++) {
                byte[] key = inForce.get().isGone(timelines.get(i), context.clock())
                        ? null
                        : timelines.get(i).keyOf(event);
                if (key != null) {
                    rows[2 * i] = key;
                    rows[2 * i + 1] = timelines.get(i).cellsOf(event);
                }
            }
        } catch (RequestException failure) {
            report(routed, DeadLetter.Reason.INVALID, failure.getMessage());
            return false;
        }
        for (int i = 0; i < timelines.size(); i++) {
            if (rows[2 * i] != null) {
                sendRow(timelines.get(i), rows[2 * i], new Row(routed.time(), routed.tie(), rows[2 * i + 1]), routed);
            }
        }
        return true;
    }

    private void sendRow(TimelinePlan timeline, byte[] key, Row row, RoutedEvent routed) {
        int owner = Partitions.of(key, context.partitions());
        for (Trigger trigger : timeline.changeTriggers()) {
            envelopes.add(owner, new TableChanges(trigger, timeline, key, row, routed.routedAt(), routed.tags()));
        }
        if (timeline.isReplicated()) {
            envelopes.broadcast(new KeepMessage.AddRow(timeline, key, row));
        } else {
            envelopes.add(owner, new KeepMessage.AddRow(timeline, key, row));
        }
    }

    private void dispatchMapped(SourcePlan child, RoutedEvent whole) {
        List<MappedEvents.Part> parts;
        try {
            parts = MappedEvents.madeFrom(
                    child, whole.source(), whole.time(), new MappedEvents.Part(whole.tie(), whole.cells()));
        } catch (RequestException failure) {
            report(
                    whole,
                    DeadLetter.Reason.INVALID,
                    "it counts, but not in '" + child.name() + "': " + failure.getMessage());
            return;
        }
        for (int i = 0; i < parts.size(); i++) {
            dispatch(RoutedEvent.derived(
                    child,
                    whole.routedAt(),
                    whole.time(),
                    parts.get(i).tie(),
                    EventIds.ofPart(EventIds.in(child, whole.source(), whole.label()), i, parts.size()),
                    whole.tags(),
                    whole.late(),
                    parts.get(i).cells()));
        }
    }

    private void lookUp(
            Trigger trigger, RoutedEvent routed, boolean late, Function<LookupRequest, KeepMessage> message) {
        List<Lookup> lookups = trigger.selection().lookups();
        int[] counts = new int[lookups.size()];
        firingKeys.clear();
        for (int i = 0; i < counts.length; i++) {
            byte[] key = lookups.get(i).keyOf(event);
            counts[i] = key == null ? 0 : lookups.get(i).addKeys(key, firingKeys);
        }
        Firing firing = new Firing(
                trigger.index(),
                routed.time(),
                routed.tie(),
                Math.max(1, firingKeys.size()),
                late,
                context.plan().stamp());
        byte[] carried = FiringInputs.ofEvent(trigger, routed);
        if (firingKeys.isEmpty()) {
            envelopes.add(partition, message.apply(LookupRequest.withoutKey(firing, routed.routedAt(), carried)));
        }
        for (int i = 0, next = 0; i < counts.length; i++) {
            for (int link = 0; link < counts[i]; link++) {
                byte[] key = firingKeys.get(next++);
                if (lookups.get(i).isLinked()) {
                    carried = FiringInputs.withLink(carried, i, link, counts[i]);
                }
                envelopes.add(
                        lookups.get(i).isEverywhere() ? partition : Partitions.of(key, context.partitions()),
                        message.apply(new LookupRequest(firing, routed.routedAt(), i, key, carried)));
                carried = NO_BYTES;
            }
        }
    }

    private void setTimers(TriggerInput fired, RoutedEvent routed) {
        Trigger trigger = fired.trigger();
        Collection<byte[]> keys = keysOf(fired.input());
        if (fired.input().onlyLateChecks()) {
            keys.forEach(key -> checkLate(trigger, key, routed.time()));
        } else if (trigger.action() instanceof Action.PublishKey publish) {
            WindowSpec closing = publish.closing();
            for (byte[] key : keys) {
                (closing == null ? LongStream.of(routed.time()) : closing.closings(routed.time()))
                        .forEach(time ->
                                setTimer(Firing.timed(trigger.index(), time, key, false), routed, key, NO_BYTES));
            }
        } else if (trigger.action() instanceof Action.Join join
                && fired.input().selectors().get(0).admits(event)
                && checkHorizon(trigger, routed, routed.time() + join.delay())) {
            setTimer(
                    Firing.timed(trigger.index(), routed.time() + join.delay(), routed.tie(), routed.late()),
                    routed,
                    keys.isEmpty() ? NO_BYTES : keys.iterator().next(),
                    FiringInputs.ofEvent(trigger, routed));
        }
    }

    private void setTimer(Firing firing, RoutedEvent routed, byte[] key, byte[] carried) {
        if (key.length == 0) {
            envelopes.add(partition, LookupRequest.withoutKey(firing, routed.routedAt(), carried));
        } else {
            envelopes.add(
                    Partitions.of(key, context.partitions()),
                    new LookupRequest(firing, routed.routedAt(), 0, key, carried));
        }
    }

    private Collection<byte[]> keysOf(Trigger.Input input) {
        return input.selectors().stream()
                .flatMap(selector -> Stream.ofNullable(selector.keyOf(event)))
                .collect(Collectors.toCollection(() -> new TreeSet<>(Arrays::compare)));
    }

    private void checkLate(Trigger trigger, byte[] key, long time) {
        envelopes.add(Partitions.of(key, context.partitions()), new KeepMessage.LateCheck(trigger, time));
    }

    /** Whether the trigger's features are still whole at some time. If not, the event is reported. */
    private boolean checkHorizon(Trigger trigger, RoutedEvent routed, long time) {
        long horizon = watermarks.horizonOf(trigger);
        if (time < horizon) {
            String why = "no longer has whole features for times before " + Instant.ofEpochMilli(horizon);
            reportSkipped(
                    routed,
                    trigger,
                    trigger.target() == null
                            ? why
                            : why
                                    + ", so aggregates of what is looked up or joined lack it until a new version is built");
        }
        return time >= horizon;
    }

    private void reportSkipped(RoutedEvent routed, Trigger trigger, String why) {
        report(routed, DeadLetter.Reason.UNSCORED, "it counts, but '" + trigger.name() + "' " + why);
    }
}
