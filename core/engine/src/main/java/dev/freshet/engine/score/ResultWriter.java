package dev.freshet.engine.score;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.freshet.decoding.Json;
import dev.freshet.definition.Warnings;
import dev.freshet.engine.control.InForce;
import dev.freshet.engine.decision.Candidate;
import dev.freshet.engine.decision.Models;
import dev.freshet.engine.decision.Outcome;
import dev.freshet.engine.event.DeadLetter;
import dev.freshet.engine.event.EventIds;
import dev.freshet.engine.event.EventTags;
import dev.freshet.engine.event.RoutedEvent;
import dev.freshet.engine.message.Firing;
import dev.freshet.engine.message.FiringInputs;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.stage.StageCounters;
import dev.freshet.engine.stage.StageOutput;
import dev.freshet.error.RequestException;
import dev.freshet.planner.Action;
import dev.freshet.planner.MappedEvents;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.planner.Selection;
import dev.freshet.planner.Trigger;
import dev.freshet.store.value.Values;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Carries out a trigger's {@link Action} once a firing has all its lookups' results. Models are run on batches. */
final class ResultWriter {
    private static final int BATCH = 256;
    private static final int LARGEST = StageOutput.LARGEST_RECORD / 8 * 7;

    /** A firing with its features. */
    private record Ready(Trigger trigger, Firing firing, FiringInputs inputs, Candidate event) {
        EventTags tags() {
            return inputs.tags;
        }
    }

    private final List<Consumer<Ready>> actions;

    private final StageContext context;
    private final Supplier<InForce> inForce;
    private final Models models;
    private final StageCounters counters;
    private final StageOutput output;
    private final Consumer<RoutedEvent> feed;
    private final List<List<Ready>> batches = new ArrayList<>();

    ResultWriter(
            StageContext context,
            Supplier<InForce> inForce,
            Models models,
            StageCounters counters,
            StageOutput output,
            Consumer<RoutedEvent> feed) {
        this.context = context;
        this.models = models;
        this.inForce = inForce;
        this.counters = counters;
        this.output = output;
        this.feed = feed;
        context.plan().triggers().forEach(trigger -> batches.add(new ArrayList<>()));
        actions = context.plan().triggers().stream()
                .map(trigger -> trigger.action().match(new Actions()))
                .toList();
    }

    void take(Trigger trigger, Firing firing, FiringInputs inputs) {
        Selection selection = trigger.selection();
        @Nullable Object[] values;
        try {
            values = selection.evaluate(inputs.values);
        } catch (RequestException failure) {
            Object id = trigger.action() instanceof Action.PublishKey publish
                    ? new String(Publications.keyOf(publish, firing), UTF_8)
                    : inputs.id;
            report(
                    new Ready(
                            trigger, firing, inputs, Candidate.plain(id, firing.time(), new Object[0], Warnings.NONE)),
                    failure.getMessage(),
                    false);
            return;
        }
        Warnings warnings = selection.withThoseOfInputs(inputs.warnings, inputs.values, values);
        Map<String, Object> keys = trigger.action() instanceof Action.Score score
                ? score.scorer().keys().in(inputs.cells)
                : Map.of();
        Candidate event = new Candidate(
                inputs.id,
                firing.time(),
                inputs.cells,
                inputs.tags.policyTime(),
                keys,
                firing.late(),
                inputs.timedOut,
                values,
                warnings);
        actions.get(trigger.index()).accept(new Ready(trigger, firing, inputs, event));
    }

    private final class Actions implements Action.Cases<Consumer<Ready>> {
        @Override
        public Consumer<Ready> of(Action.Score score) {
            return ready -> {
                List<Ready> batch = batches.get(ready.trigger().index());
                batch.add(ready);
                if (batch.size() == BATCH) {
                    score(batch);
                }
            };
        }

        @Override
        public Consumer<Ready> of(Action.Enrich enrich) {
            return ready -> enrich(enrich, ready);
        }

        @Override
        public Consumer<Ready> of(Action.Join join) {
            return ready -> pair(join, ready);
        }

        @Override
        public Consumer<Ready> of(Action.PublishEvent publish) {
            return ready -> publishEvent(publish.publication(), ready);
        }

        @Override
        public Consumer<Ready> of(Action.PublishKey publish) {
            return ready -> publishKey(publish, ready);
        }

        @Override
        public Consumer<Ready> of(Action.Changes changes) {
            return ready -> {
                throw new IllegalStateException("a table's changes look nothing up");
            };
        }
    }

    private void enrich(Action.Enrich enrich, Ready ready) {
        Firing firing = ready.firing();
        feed(
                ready,
                RoutedEvent.derived(
                        enrich.target(),
                        ready.inputs().routedAt,
                        firing.time(),
                        firing.tie(),
                        ready.event().id(),
                        ready.tags(),
                        firing.late(),
                        Values.encode(ready.event().features())));
    }

    private void publishEvent(String publication, Ready ready) {
        Candidate event = ready.event();
        publish(
                ready,
                publication,
                String.valueOf(event.id()).getBytes(UTF_8),
                Publications.ofEvent(ready.trigger().selection(), event));
        connect(ready, false, publication, () -> ConnectRecord.ofEvent(ready.trigger(), event));
    }

    private void publishKey(Action.PublishKey publish, Ready ready) {
        if (!Publications.isDue(publish, ready.event().features())) {
            return;
        }
        Selection selection = ready.trigger().selection();
        Firing firing = ready.firing();
        boolean deleted =
                publish.ofTables() && Arrays.stream(ready.inputs().values).allMatch(Objects::isNull);
        publish(
                ready,
                publish.publication(),
                Publications.keyOf(publish, firing),
                deleted ? null : Publications.ofKey(publish, selection, firing, ready.event()));
        connect(
                ready,
                false,
                publish.publication(),
                () -> ConnectRecord.ofKey(
                        publish, selection, Publications.keys(publish, firing), deleted ? null : ready.event()));
    }

    /** Scores what is held. */
    void flush() {
        batches.forEach(this::score);
    }

    private void pair(Action.Join join, Ready ready) {
        Firing firing = ready.firing();
        List<MappedEvents.Part> pairs =
                JoinPairs.of(join, firing.time(), firing.tie(), ready.event().features());
        for (int i = 0; i < pairs.size(); i++) {
            // Its own lookups must wait for the pairs that other partitions are making now.
            feed(
                    ready,
                    RoutedEvent.derived(
                            join.target(),
                            context.now(),
                            firing.time(),
                            pairs.get(i).tie(),
                            EventIds.ofPart(ready.event().id(), i, pairs.size()),
                            ready.tags(),
                            firing.late(),
                            pairs.get(i).cells()));
        }
    }

    private void score(List<Ready> batch) {
        if (batch.isEmpty()) {
            return;
        }
        ScorerPlan scorer = ((Action.Score) batch.get(0).trigger().action()).scorer();
        InForce.Lineup lineup = inForce.get().lineupOf(scorer.name());
        ScorerPlan live = models.decidingFor(scorer, lineup == null ? scorer : lineup.live());
        List<Outcome> outcomes =
                models.score(scorer, live, batch.stream().map(Ready::event).toList());
        for (int i = 0; i < outcomes.size(); i++) {
            Ready ready = batch.get(i);
            if (outcomes.get(i) instanceof Outcome.Score score) {
                byte[] json = score.toJson(out -> {});
                if (fits(ready, json.length)) {
                    byte[] key = String.valueOf(ready.event().id()).getBytes(UTF_8);
                    output.publishScore(scorer, key, json);
                    if (ready.tags().leaves(scorer)) {
                        output.publishDecision(
                                scorer, key, score.toJson(out -> out.writeBooleanField(Outcome.PROMPT, false)));
                    }
                    counters.countScore(scorer, score.decision());
                    connect(
                            ready,
                            true,
                            scorer.name(),
                            () -> ConnectRecord.ofScore(requireNonNull(live.trigger()), score));
                }
            } else {
                report(ready, ((Outcome.Unscored) outcomes.get(i)).reason(), true);
            }
        }
        batch.clear();
    }

    private void connect(Ready ready, boolean score, String name, Supplier<ConnectRecord> maker) {
        if (context.plan().isConnected(name)) {
            ConnectRecord record = maker.get();
            if (record.value() == null || fits(ready, record.key().length + record.value().length)) {
                output.publishForConnect(score, name, record.key(), record.value());
            }
        }
    }

    private void feed(Ready ready, RoutedEvent event) {
        if (fits(ready, 2 * event.cells().length)) {
            feed.accept(event);
        }
    }

    private void publish(Ready ready, String publication, byte[] key, byte @Nullable [] json) {
        if (json == null || fits(ready, key.length + json.length)) {
            output.publish(publication, key, json);
        }
    }

    private boolean fits(Ready ready, int bytes) {
        if (bytes > LARGEST) {
            report(ready, "its features take " + bytes + " bytes, more than a record can hold", false);
        }
        return bytes <= LARGEST;
    }

    private void report(Ready ready, String reason, boolean withFeatures) {
        Trigger trigger = ready.trigger();
        byte[] letter = new DeadLetter(
                        trigger.source().declared().name(),
                        DeadLetter.Reason.UNSCORED,
                        "it counts, but '" + trigger.name() + "' has no result for it: " + reason,
                        ready.tags().load())
                .toJson(context.now(), out -> {
                    Publications.writeEvent(out, ready.event());
                    if (withFeatures) {
                        Json.writeValues(
                                out,
                                "features",
                                trigger.selection().names(),
                                ready.event().features());
                    }
                });
        if (letter.length > LARGEST && withFeatures) {
            report(ready, reason, false);
        } else {
            output.publishDeadLetter(letter);
        }
    }
}
