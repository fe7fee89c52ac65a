package dev.freshet.definition;

import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A stream of events. Durations are in milliseconds.
 *
 * @param idColumn null if events have no id
 * @param zone of times that name none
 * @param history null for the default
 * @param futureLimit how far past the wall clock an event's time may be
 * @param maxLag how far behind its features may be before they are marked
 * @param knownColumn that says when an event became known, if one does
 * @param completeSince the time from which the user vouches that no event is absent, if any
 * @param debezium if its topics hold change events: by column, the scale of a decimal where they have no schema
 * @param textKeys the columns of text that give keys */
public record SourceSpec(
        String name,
        List<ColumnSpec> columns,
        int timeColumn,
        @Nullable Integer idColumn,
        String zone,
        long grace,
        @Nullable Long history,
        long futureLimit,
        long maxLag,
        @Nullable Deletes deletes,
        @Nullable Selector selector,
        @Nullable Integer knownColumn,
        @Nullable Long completeSince,
        @Nullable Map<Integer, Integer> debezium,
        List<Integer> textKeys) {
    /**
     * How an event says that it deletes a row.
     *
     * @param column the boolean that says so
     * @param keys the columns of each table's key
     */
    public record Deletes(int column, List<List<Integer>> keys) {}

    /**
     * Picks the source's events from a topic that has others too.
     *
     * @param field empty if the value names an Avro or Protobuf type
     */
    public record Selector(String field, String value) {
        /** Whether it goes by a record's type, which only {@code Formats} sees. */
        public boolean byType() {
            return field.isEmpty();
        }
    }

    /**
     * Whether an event's id, if it has one, orders it and tells its retries. In a change event it names a row, which
     * may change many times at once.
     *
     * @param appended whether the event was first written to an inbox, rather than to a user's topic
     */
    public boolean ordersById(boolean appended) {
        return appended || debezium == null;
    }

    /** Whether the events of a user's topic are dated when they are read. */
    public boolean timedByClock() {
        return columns.get(timeColumn).carrier().part() == ColumnSpec.Part.CLOCK;
    }

    /** One of its columns, as an expression. */
    public Expression.Field field(int index) {
        return Expression.Field.of(name, index, columns.get(index));
    }

    /** The same source with other columns, among which each of its own is found by name. */
    public SourceSpec withColumns(List<ColumnSpec> all) {
        List<String> names = all.stream().map(ColumnSpec::name).toList();
        UnaryOperator<Integer> moved = index -> names.indexOf(columns.get(index).name());
        return new SourceSpec(
                name,
                all,
                moved.apply(timeColumn),
                idColumn == null ? null : moved.apply(idColumn),
                zone,
                grace,
                history,
                futureLimit,
                maxLag,
                deletes == null
                        ? null
                        : new Deletes(
                                moved.apply(deletes.column()),
                                deletes.keys().stream()
                                        .map(key -> key.stream().map(moved).toList())
                                        .toList()),
                selector,
                knownColumn == null ? null : moved.apply(knownColumn),
                completeSince,
                debezium == null
                        ? null
                        : debezium.entrySet().stream()
                                .collect(Collectors.toMap(scale -> moved.apply(scale.getKey()), Map.Entry::getValue)),
                textKeys.stream().map(moved).filter(index -> index >= 0).toList());
    }

    /** The same events under another name, with more columns. */
    public SourceSpec with(String newName, List<ColumnSpec> more) {
        return new SourceSpec(
                newName,
                Stream.concat(columns.stream(), more.stream()).toList(),
                timeColumn,
                null,
                zone,
                grace,
                history,
                futureLimit,
                maxLag,
                deletes,
                null,
                null,
                null,
                null,
                textKeys);
    }
}
