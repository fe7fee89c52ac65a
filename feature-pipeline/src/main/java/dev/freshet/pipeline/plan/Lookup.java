package dev.freshet.pipeline.plan;

import dev.freshet.pipeline.definition.Expression;
import dev.freshet.pipeline.definition.Names;
import dev.freshet.pipeline.definition.SourceSpec;
import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.timeline.Query;
import dev.freshet.store.timeline.Ties;
import dev.freshet.store.timeline.TimelineReader;
import dev.freshet.store.value.Cells;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** All that a selection of features reads for one key. Its values fill a run of the selection's inputs. */
public final class Lookup {
    /** A query on one timeline. */
    public record Read(TimelinePlan timeline, Query query) {}

    /** The entities of the key, and for a scorer the columns of the event that give them. */
    record Key(List<String> entities, List<Integer> eventColumns) {}

    private final Key key;
    private final int[] eventColumns;
    private final int firstInput;
    private final List<Read> reads = new ArrayList<>();
    private final List<Expression> inputs = new ArrayList<>();

    Lookup(Key key, int firstInput, Map<TimelinePlan, List<Expression.Stored>> values) {
        this.key = key;
        this.firstInput = firstInput;
        eventColumns = key.eventColumns().stream().mapToInt(Integer::intValue).toArray();
        values.forEach((timeline, wanted) -> reads.add(new Read(timeline, queryFor(timeline, wanted))));
    }

    private Query queryFor(TimelinePlan timeline, List<Expression.Stored> wanted) {
        Map<List<Long>, List<Expression.Windowed>> byWindow = new LinkedHashMap<>();
        List<Integer> latest = new ArrayList<>();
        for (Expression.Stored value : wanted) {
            if (value instanceof Expression.Windowed windowed) {
                byWindow.computeIfAbsent(List.of(windowed.size(), windowed.delay()), window -> new ArrayList<>())
                        .add(windowed);
            } else {
                latest.add(timeline.cellOf(value.column()));
                inputs.add(value);
            }
        }
        List<Query.Window> windows = new ArrayList<>();
        byWindow.forEach((window, values) -> {
            List<Aggregate> aggregates = timeline.layout().aggregates();
            windows.add(new Query.Window(
                    window.get(0),
                    window.get(1),
                    values.stream()
                            .map(value -> aggregates.indexOf(timeline.aggregateOf(value)))
                            .toList()));
            inputs.addAll(values);
        });
        return new Query(timeline.layout(), List.copyOf(windows), List.copyOf(latest));
    }

    public List<String> entities() {
        return key.entities();
    }

    public List<Read> reads() {
        return reads;
    }

    public int firstInput() {
        return firstInput;
    }

    /** The key that a scored event asks for, or null if it lacks a part of it. */
    public byte @Nullable [] keyOf(Cells event) {
        return TimelinePlan.keyFrom(event, eventColumns);
    }

    /** The values for a stored event: ties of its own source count only up to itself. */
    public @Nullable Object[] readFor(RecordReader store, byte[] entityKey, int source, long time, byte[] tie) {
        return join(
                reads,
                read -> TimelineReader.read(
                        store,
                        read.query(),
                        entityKey,
                        List.of(),
                        time,
                        read.timeline().sourceIndex() == source ? tie : Ties.last()));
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

    /** For a scorer, the columns of the event that give the key. */
    public List<Integer> eventColumns() {
        return key.eventColumns();
    }

    /** What its values are, in order. */
    List<Expression> inputs() {
        return inputs;
    }

    /** All that the meaning of its values depends on. */
    String describe(SourceSpec scored) {
        StringJoiner text = new StringJoiner(
                "; ",
                key.eventColumns().stream()
                                .map(column -> scored.columns().get(column).name())
                                .toList() + " reads ",
                "");
        for (Read read : reads) {
            text.add(read.timeline().name()
                    + (read.query().latestColumns().isEmpty()
                            ? ""
                            : " " + read.query().latestColumns()));
            for (Query.Window window : read.query().windows()) {
                text.add(Names.duration(window.size())
                        + (window.delay() == 0 ? "" : " delayed " + Names.duration(window.delay())) + " "
                        + window.aggregates().stream()
                                .map(read.query().layout().aggregates()::get)
                                .map(read.timeline()::describe)
                                .toList());
            }
        }
        return text.toString();
    }
}
