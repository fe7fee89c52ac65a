package dev.freshet.planner;

import static java.util.Objects.requireNonNull;

import dev.freshet.definition.Expression;
import dev.freshet.definition.Measure;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.timeline.Position;
import dev.freshet.store.timeline.Query;
import dev.freshet.store.timeline.ReadBudget;
import dev.freshet.store.timeline.TimelineReader;
import dev.freshet.store.timeline.WindowSpec;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.ValueType;
import dev.freshet.store.value.Values;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * All that a selection of features reads for one key. Its values fill a run of the selection's inputs. If it is <i>linked</i>, a part
 * of that key is a list, and each input is a list of the values for its items.
 */
public final class Lookup {
    /** A query on one timeline. */
    public record Read(TimelinePlan timeline, Query query) {}

    /** The entities of the key, and what gives those that a request does not. */
    record Key(List<String> entities, Map<String, Expression> computed) {
        /** How many lookups must be answered, one after another, before this key is known. */
        int round() {
            return Expression.stored(computed.values().stream().flatMap(Expression::leaves))
                    .mapToInt(value -> 1 + new Key(value.entities(), value.keys()).round())
                    .max()
                    .orElse(0);
        }
    }

    private final Key key;
    private final int round;
    private final int firstInput;
    private final List<Read> reads = new ArrayList<>();
    private final Map<Expression.Stored, TimelinePlan> inputs = new LinkedHashMap<>();
    private final Map<String, Formula> formulas = new HashMap<>();
    private final @Nullable Projection fromEvent;
    private final boolean everywhere;
    private final boolean linked;

    /** A lookup whose key comes from the columns of an event if {@code ofEvents}, and else from a request. */
    Lookup(Key key, int firstInput, Map<TimelinePlan, List<Expression.Stored>> values, boolean ofEvents) {
        this.key = key;
        this.firstInput = firstInput;
        round = key.round();
        fromEvent = ofEvents
                ? new Projection(key.entities().stream()
                        .map(entity -> requireNonNull(key.computed().get(entity)))
                        .toList())
                : null;
        linked = key.computed().values().stream().anyMatch(part -> part.type() == ValueType.LIST);
        everywhere = values.keySet().stream().allMatch(TimelinePlan::isReplicated);
        values.forEach((timeline, wanted) -> reads.add(new Read(timeline, queryFor(timeline, wanted))));
    }

    private Query queryFor(TimelinePlan timeline, List<Expression.Stored> wanted) {
        Map<WindowSpec, List<Expression.Stored>> byWindow = new LinkedHashMap<>();
        List<Query.Latest> latest = new ArrayList<>();
        for (Expression.Stored value : wanted) {
            if (value.measure() instanceof Measure.Windowed windowed) {
                byWindow.computeIfAbsent(windowed.windowSpec(), window -> new ArrayList<>())
                        .add(value);
            } else if (value.measure() instanceof Measure.Latest cell) {
                latest.add(new Query.Latest(timeline.cellOf(cell.input()), cell.timeToLive()));
                inputs.put(value, timeline);
            }
        }
        List<Query.Window> windows = new ArrayList<>();
        byWindow.forEach((windowSpec, values) -> {
            windows.add(new Query.Window(
                    windowSpec,
                    values.stream()
                            .map(value -> timeline.slotOf((Measure.Windowed) value.measure()))
                            .toList()));
            values.forEach(value -> inputs.put(value, timeline));
        });
        return new Query(timeline.layout(), List.copyOf(windows), List.copyOf(latest));
    }

    /** Makes the computed parts of a request's key ready, once all inputs have their places. */
    void compile(List<Expression> places) {
        key.computed().forEach((entity, value) -> formulas.put(entity, Formula.of(value, places)));
    }

    public List<String> entities() {
        return key.entities();
    }

    /** By entity, what gives the parts of the key that a request does not. */
    public Map<String, Expression> computed() {
        return key.computed();
    }

    public int round() {
        return round;
    }

    public List<Read> reads() {
        return reads;
    }

    public int firstInput() {
        return firstInput;
    }

    /** Whether any partition can answer it. */
    public boolean isEverywhere() {
        return everywhere;
    }

    /** The key that an event asks for, or null if it lacks a part of it. */
    public byte @Nullable [] keyOf(Cells event) {
        return requireNonNull(fromEvent).whole(event);
    }

    /**
     * The key for a request, given its keys by entity and the inputs of the rounds before; null if a part is missing.
     */
    public byte @Nullable [] keyOf(Function<String, @Nullable Object> given, @Nullable Object[] known) {
        ByteWriter bytes = new ByteWriter(24);
        for (String entity : key.entities()) {
            Formula formula = formulas.get(entity);
            Object part = formula == null ? given.apply(entity) : formula.on(known);
            if (part == null) {
                return null;
            }
            Values.write(bytes, part);
        }
        return bytes.toBytes();
    }

    /** How many values it reads for a key. */
    public int width() {
        return inputs.size();
    }

    public boolean isLinked() {
        return linked;
    }

    /** Adds the keys to read to a list, given what {@code keyOf} has returned, and tells how many. A plain one allocates nothing. */
    public int addKeys(byte[] given, List<byte[]> keys) {
        if (!linked) {
            keys.add(given);
            return 1;
        }
        @Nullable Object[] parts = Values.decode(given, key.entities().size());
        int place = 0;
        while (!(parts[place] instanceof List)) {
            place++;
        }
        List<?> items = (List<?>) requireNonNull(parts[place]);
        for (Object item : items) {
            parts[place] = item;
            keys.add(Values.encode(parts));
        }
        return items.size();
    }

    /** Gives its inputs room for the values of some keys, unless they have it, as a plain one's always do. */
    public void makeRoom(@Nullable Object[] all, int keys) {
        for (int place = firstInput; linked && place < firstInput + inputs.size(); place++) {
            all[place] = all[place] != null ? all[place] : Arrays.asList(new Object[keys]);
        }
    }

    /**
     * Puts the first {@link #width} of some values among a selection's inputs. Threads may do so together for different linked keys.
     *
     * @param link the key's place among those of {@link #addKeys}
     */
    @SuppressWarnings("unchecked") // They are the lists of makeRoom.
    public void put(@Nullable Object[] all, int link, @Nullable Object[] values) {
        if (!linked) {
            System.arraycopy(values, 0, all, firstInput, width());
            return;
        }
        for (int i = 0; i < width(); i++) {
            ((List<@Nullable Object>) requireNonNull(all[firstInput + i])).set(link, values[i]);
        }
    }

    /** The values from each source's position. */
    public @Nullable Object[] readFrom(
            RecordReader store, byte[] entityKey, Function<SourcePlan, Position> positions, ReadBudget budget) {
        return join(
                reads,
                read -> TimelineReader.read(
                        store,
                        read.query(),
                        entityKey,
                        List.of(),
                        positions.apply(read.timeline().source()),
                        budget));
    }

    /** The values of some reads, one after another. */
    public static @Nullable Object[] join(List<Read> reads, Function<Read, @Nullable Object[]> reader) {
        @Nullable Object[] values = reader.apply(reads.get(0));
        for (int i = 1; i < reads.size(); i++) {
            @Nullable Object[] more = reader.apply(reads.get(i));
            values = Arrays.copyOf(values, values.length + more.length);
            System.arraycopy(more, 0, values, values.length - more.length, more.length);
        }
        return values;
    }

    /** What its values are, in order, and where each is from. */
    Map<Expression.Stored, TimelinePlan> inputs() {
        return inputs;
    }
}
