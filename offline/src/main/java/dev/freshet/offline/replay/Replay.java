package dev.freshet.offline.replay;

import static java.util.Objects.requireNonNull;

import dev.freshet.decoding.Event;
import dev.freshet.decoding.Json;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.engine.control.Erasures;
import dev.freshet.engine.event.DeadLetter;
import dev.freshet.engine.event.EventIds;
import dev.freshet.engine.event.EventTags;
import dev.freshet.engine.message.TableChanges;
import dev.freshet.engine.online.ReadPlan;
import dev.freshet.engine.score.JoinPairs;
import dev.freshet.error.RequestException;
import dev.freshet.files.EventSorter;
import dev.freshet.files.ProgressListener;
import dev.freshet.planner.Action;
import dev.freshet.planner.KnownTime;
import dev.freshet.planner.MappedEvents;
import dev.freshet.planner.Plan;
import dev.freshet.planner.Selection;
import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.TimelinePlan;
import dev.freshet.planner.Trigger;
import dev.freshet.store.timeline.Position;
import dev.freshet.store.timeline.Row;
import dev.freshet.store.timeline.Ties;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongPredicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Computes point-in-time features from a complete history, in bounded memory. It shares the plan and the read function with a running pipeline, but needs no watermarks, since it sorts all events first.
 *
 * <p>Each derived source is computed whole before anything reads it.
 */
public final class Replay implements AutoCloseable {
    /**
     * The features for a query.
     *
     * @param values null if it has none, which has been reported
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    public record Result(PointInTimeQuery query, @Nullable Object @Nullable [] values) {}

    private final Plan plan;
    private final Erasures erasures;
    private final Rejects rejects;
    private final ProgressListener progress;
    private final long heap;
    private final Map<SourcePlan, SortedEvents> given = new HashMap<>();
    private final Map<SourcePlan, SortedEvents> settled = new HashMap<>();
    private final List<SortedEvents> opened = new ArrayList<>();

    /** One that has the process to itself. */
    public Replay(Plan plan, Erasures erasures, Rejects rejects, ProgressListener progress) {
        this(plan, erasures, rejects, progress, Runtime.getRuntime().maxMemory());
    }

    /** One that makes do with about so many bytes of heap. */
    public Replay(Plan plan, Erasures erasures, Rejects rejects, ProgressListener progress, long heap) {
        this.heap = heap;
        this.plan = plan;
        this.erasures = erasures;
        this.rejects = rejects;
        this.progress = progress;
        plan.topicSources().forEach(source -> given.put(source, newSorter(source)));
    }

    /** A sorter that keeps to this one's heap. The caller closes it. */
    public EventSorter sorter() {
        return heap < Runtime.getRuntime().maxMemory() ? EventSorter.within(heap) : new EventSorter();
    }

    Rejects rejects() {
        return rejects;
    }

    ProgressListener progress() {
        return progress;
    }

    /**
     * Adds an event, from any thread.
     *
     * @param place what orders it and names it if it has no id
     * @param sequence decides which of a retry and its original stands
     */
    void add(
            SourcePlan source,
            Event event,
            Supplier<byte[]> place,
            @Nullable Object label,
            long arrivedAt,
            long sequence) {
        Object id = event.id();
        requireNonNull(given.get(source))
                .add(
                        new ReplayEvent(
                                event.time(),
                                event.time(),
                                id != null
                                        ? Ties.ofId(id)
                                        : KnownTime.tieOf(source.spec(), event.time(), event.cells(), place.get()),
                                id != null ? id : label,
                                arrivedAt,
                                event.cells()),
                        sequence);
    }

    /** Names those of some sources that have been given no events. */
    public void warnOfEmpty(List<SourcePlan> inputs, Consumer<String> warnings) {
        inputs.stream()
                .filter(source -> sizeOf(source) == 0)
                .forEach(source ->
                        warnings.accept("the service uses '" + source.name() + "', which was given no events."));
    }

    /** How many events a source has been given. */
    public long sizeOf(SourcePlan input) {
        return requireNonNull(given.get(input)).size();
    }

    /**
     * Gives out a trigger's features at each event of its source, some at a time.
     *
     * @param followsArrivals whether to find each one's suspect
     */
    public void describe(Trigger trigger, boolean followsArrivals, Consumer<List<Result>> receiver) {
        describe(trigger, followsArrivals, time -> true, receiver);
    }

    /** The same for the events of some times. The others still count in the features. */
    public void describe(
            Trigger trigger, boolean followsArrivals, LongPredicate times, Consumer<List<Result>> receiver) {
        SourcePlan source = trigger.source();
        boolean takesDeletes = trigger.action() instanceof Action.Enrich;
        run(
                source,
                trigger.selection(),
                eventsOf(source),
                followsArrivals,
                receiver,
                event -> times.test(event.time()) && (takesDeletes || !source.isDelete(cellsOf(event)))
                        ? queryAt(
                                event,
                                trigger,
                                read -> MappedEvents.positionIn(read, source, event.time(), event.tie()))
                        : null);
    }

    /**
     * Gives out features by key, as of a time. Each row is a time and a JSON object, and its place among them is its result's label.
     */
    public void lookUp(ReadPlan read, Consumer<BiConsumer<Long, byte[]>> rows, Consumer<List<Result>> receiver) {
        Map<ReadPlan, SortedEvents> byPlan = new LinkedHashMap<>();
        AtomicLong count = new AtomicLong();
        rows.accept((time, json) -> {
            long place = count.getAndIncrement();
            byPlan.computeIfAbsent(read.forObject(json), any -> newSorter(null))
                    .add(new ReplayEvent(time, time, Ties.ofId(place), place, 0, json));
        });
        byPlan.forEach((chosen, sorted) -> lookUp(chosen, sorted, receiver));
    }

    private void lookUp(ReadPlan read, SortedEvents sorted, Consumer<List<Result>> receiver) {
        run(null, read.selection(), sorted, false, receiver, row -> {
            @Nullable Object[] inputs = read.inputsFrom(row.cells());
            Function<String, @Nullable Object> keys = read.keysFrom(row.cells());
            return new PointInTimeQuery(
                    row, inputs, lookup -> lookup.keyOf(keys, inputs), source -> Position.after(row.time()));
        });
    }

    private static PointInTimeQuery queryAt(
            ReplayEvent event, Trigger trigger, Function<SourcePlan, Position> positions) {
        return new PointInTimeQuery(
                event, trigger.selection().inputsOf(cellsOf(event)), lookup -> lookup.keyOf(cellsOf(event)), positions);
    }

    private void run(
            @Nullable SourcePlan source,
            Selection selection,
            SortedEvents events,
            boolean followsArrivals,
            Consumer<List<Result>> receiver,
            Function<ReplayEvent, @Nullable PointInTimeQuery> queries) {
        try (PointInTimeJoin join = new PointInTimeJoin(
                        selection,
                        isInOrder(source, selection),
                        this::eventsOf,
                        erasures,
                        followsArrivals,
                        heap,
                        pending -> receiver.accept(pending.parallelStream()
                                .map(query -> evaluate(source, selection, query))
                                .toList()));
                ProgressListener.Meter meter = progress.begin("Features", events.size(), "rows")) {
            for (ReplayEvent event : events) {
                Optional.ofNullable(queries.apply(event)).ifPresent(join::add);
                meter.advance(1);
            }
            join.finish();
        }
    }

    /** Whether the order in which events became known is that of their times. */
    private static boolean isInOrder(@Nullable SourcePlan source, Selection selection) {
        return Stream.concat(Stream.ofNullable(source), selection.sourcesRead())
                .flatMap(SourcePlan::topicSources)
                .allMatch(input -> input.spec().knownColumn() == null);
    }

    private Result evaluate(@Nullable SourcePlan source, Selection selection, PointInTimeQuery query) {
        String failure = query.failure;
        try {
            if (failure == null) {
                return new Result(query, selection.evaluate(query.inputs));
            }
        } catch (RequestException thrown) {
            failure = thrown.getMessage();
        }
        reject(source, query.event, DeadLetter.Reason.UNSCORED, "it has no features: " + failure);
        return new Result(query, null);
    }

    private SortedEvents eventsOf(SourcePlan source) {
        if (!settled.containsKey(source)) {
            settled.put(
                    source,
                    checked(source, source.readsTopics() ? requireNonNull(given.get(source)) : derived(source)));
        }
        return requireNonNull(settled.get(source));
    }

    /** The events on which no user's function fails, in the order in which they became known. */
    private SortedEvents checked(SourcePlan source, SortedEvents all) {
        if (source.spec().knownColumn() == null && source.timelines().stream().allMatch(TimelinePlan::isPlain)) {
            return all;
        }
        SortedEvents valid = newSorter(source);
        for (ReplayEvent event : all) {
            Cells cells = cellsOf(event);
            try {
                source.timelines().stream()
                        .filter(timeline -> timeline.keyOf(cells) != null)
                        .forEach(timeline -> timeline.cellsOf(cells));
                long known = Math.max(event.known(), KnownTime.of(source.spec(), event.time(), event.cells()));
                valid.add(new ReplayEvent(
                        known, event.time(), event.tie(), event.label(), event.arrivedAt(), event.cells()));
            } catch (RequestException failure) {
                reject(source, event, DeadLetter.Reason.INVALID, failure.getMessage());
            }
        }
        return valid;
    }

    private SortedEvents derived(SourcePlan source) {
        SortedEvents made = newSorter(source);
        plan.sources().stream()
                .filter(parent -> parent.children().contains(source))
                .forEach(parent -> map(parent, source, made));
        for (Trigger producer : plan.triggers().stream()
                .filter(trigger -> trigger.target() == source)
                .toList()) {
            if (producer.action() instanceof Action.Join join) {
                join(producer, join, made);
            } else if (producer.action() instanceof Action.Changes) {
                changes(producer, made);
            } else {
                describe(
                        producer,
                        false,
                        eachWithValues((event, values) -> made.add(
                                event.derive(event.time(), event.tie(), event.label(), Values.encode(values)))));
            }
        }
        return made;
    }

    private void map(SourcePlan parent, SourcePlan child, SortedEvents made) {
        for (ReplayEvent whole : eventsOf(parent)) {
            try {
                addParts(
                        whole,
                        EventIds.in(child, parent, whole.label()),
                        MappedEvents.madeFrom(
                                child, parent, whole.time(), new MappedEvents.Part(whole.tie(), whole.cells())),
                        made);
            } catch (RequestException failure) {
                reject(
                        parent,
                        whole,
                        DeadLetter.Reason.INVALID,
                        "it counts, but not in '" + child.name() + "': " + failure.getMessage());
            }
        }
    }

    private void join(Trigger side, Action.Join join, SortedEvents made) {
        SortedEvents due = newSorter(side.source());
        for (ReplayEvent event : eventsOf(side.source())) {
            try {
                if (side.inputs().get(0).selectors().get(0).admits(cellsOf(event))) {
                    due.add(event.derive(event.time() + join.delay(), event.tie(), event.label(), event.cells()));
                }
            } catch (RequestException failure) {
                reject(
                        side.source(),
                        event,
                        DeadLetter.Reason.UNSCORED,
                        "it counts, but '" + side.name() + "' cannot take it: " + failure.getMessage());
            }
        }
        run(
                side.source(),
                side.selection(),
                due,
                false,
                eachWithValues((event, values) ->
                        addParts(event, event.label(), JoinPairs.of(join, event.time(), event.tie(), values), made)),
                event -> queryAt(event, side, read -> Position.after(event.time())));
    }

    private void changes(Trigger watcher, SortedEvents made) {
        TimelinePlan table = watcher.source().timelines().stream()
                .filter(timeline -> timeline.changeTriggers().contains(watcher))
                .findAny()
                .orElseThrow();
        SortedEvents rows = eventsOf(watcher.source());
        try (Shard shard = new Shard(heap, List.of(), erasures, false)) {
            for (ReplayEvent event : rows) {
                byte[] key = table.keyOf(cellsOf(event));
                if (key != null && !erasures.covers(table, key, event.time())) {
                    new TableChanges(
                                    watcher,
                                    table,
                                    key,
                                    new Row(event.time(), event.tie(), table.cellsOf(cellsOf(event))),
                                    0,
                                    EventTags.NONE)
                            .forEach(
                                    shard.records(),
                                    (time, cells) ->
                                            made.add(event.derive(time, Ties.ofId(made.size()), event.label(), cells)));
                    shard.add(table, key, event);
                }
            }
        }
    }

    private static void addParts(
            ReplayEvent whole, @Nullable Object label, List<MappedEvents.Part> parts, SortedEvents made) {
        for (int i = 0; i < parts.size(); i++) {
            made.add(whole.derive(
                    whole.time(),
                    parts.get(i).tie(),
                    EventIds.ofPart(label, i, parts.size()),
                    parts.get(i).cells()));
        }
    }

    private static Consumer<List<Result>> eachWithValues(BiConsumer<ReplayEvent, @Nullable Object[]> receiver) {
        return some -> some.stream()
                .filter(result -> result.values() != null)
                .forEach(result -> receiver.accept(result.query().event, requireNonNull(result.values())));
    }

    private static Cells cellsOf(ReplayEvent event) {
        return new Cells().moveTo(event.cells(), 0);
    }

    private SortedEvents newSorter(@Nullable SourcePlan source) {
        SortedEvents events = new SortedEvents(
                sorter(),
                event -> reject(
                        source,
                        event,
                        DeadLetter.Reason.CONFLICT,
                        "an earlier event has the same id and time but other content, and stands"));
        opened.add(events);
        return events;
    }

    /** Reports an event, or without a source, a row of keys. */
    private void reject(@Nullable SourcePlan source, ReplayEvent event, DeadLetter.Reason reason, String detail) {
        List<ColumnSpec> columns =
                source == null ? List.of() : source.declared().spec().columns();
        rejects.add(
                new DeadLetter(source == null ? "" : source.declared().name(), reason, detail, 0),
                "the row " + (source == null ? "" : event.label() + " ") + "of " + Instant.ofEpochMilli(event.time()),
                out -> {
                    if (source == null) {
                        DeadLetter.writeBytes(out, "value", event.cells());
                    } else {
                        Json.writeValues(
                                out,
                                "event",
                                columns.stream().map(ColumnSpec::label).toList(),
                                Values.decode(event.cells(), columns.size()));
                    }
                });
    }

    @Override
    public void close() {
        opened.forEach(SortedEvents::close);
    }
}
