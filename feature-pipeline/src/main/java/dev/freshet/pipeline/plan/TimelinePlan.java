package dev.freshet.pipeline.plan;

import dev.freshet.pipeline.definition.Expression;
import dev.freshet.pipeline.definition.KeySpec;
import dev.freshet.pipeline.definition.Names;
import dev.freshet.pipeline.definition.SourceSpec;
import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.timeline.Layout;
import dev.freshet.store.value.Cells;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The timelines that one source keeps for one kind of key: those of its windows, or those of its table. */
public final class TimelinePlan {
    /** What tells one plan from another. */
    record Identity(String source, KeySpec key, boolean table, long resolution) {
        static Identity of(Expression.Stored value) {
            return new Identity(
                    value.source(),
                    value.key(),
                    value instanceof Expression.Latest,
                    value instanceof Expression.Windowed window ? window.resolution() : 0);
        }

        String describe(SourceSpec spec) {
            return (table ? "table " : "windows of ") + source + " by "
                    + key.parts().stream()
                            .map(part -> part.entity() + "="
                                    + spec.columns().get(part.column()).describe())
                            .collect(Collectors.joining(", "))
                    + (resolution == 0 ? "" : " in steps of " + Names.duration(resolution));
        }
    }

    private final int index;
    private final int sourceIndex;
    private final SourceSpec source;
    private final Identity identity;
    private final int[] keyColumns;
    private final List<Integer> storedColumns;
    private final int[] stored;
    private final Layout layout;
    private final long reach;

    TimelinePlan(int index, int sourceIndex, SourceSpec source, Identity identity, List<Expression.Stored> values) {
        this.index = index;
        this.sourceIndex = sourceIndex;
        this.source = source;
        this.identity = identity;
        keyColumns =
                identity.key().parts().stream().mapToInt(KeySpec.Part::column).toArray();
        // Sorted, so that the order of the definitions does not change what is stored.
        storedColumns = values.stream()
                .map(Expression.Stored::column)
                .filter(column -> column >= 0)
                .distinct()
                .sorted(Comparator.comparing(
                        column -> source.columns().get(column).name()))
                .toList();
        stored = storedColumns.stream().mapToInt(Integer::intValue).toArray();
        List<Expression.Windowed> windowed = values.stream()
                .filter(Expression.Windowed.class::isInstance)
                .map(Expression.Windowed.class::cast)
                .toList();
        List<Aggregate> aggregates = windowed.stream()
                .map(this::aggregateOf)
                .distinct()
                .sorted(Comparator.comparingInt(Aggregate::column)
                        .thenComparing(aggregate -> aggregate.kind().name()))
                .toList();
        layout = new Layout(Names.hash(identity.describe(source)), aggregates, identity.table(), identity.resolution());
        reach = windowed.stream()
                .mapToLong(value -> value.size() + value.delay() + value.resolution())
                .max()
                .orElse(0);
    }

    /** Its place in {@link Plan#timelines}. */
    public int index() {
        return index;
    }

    /** Its source's place in {@link Plan#sources}. */
    public int sourceIndex() {
        return sourceIndex;
    }

    public Layout layout() {
        return layout;
    }

    /** How far before the time of a read its windows go, in milliseconds. */
    public long reach() {
        return reach;
    }

    /** The event's key, or null if it lacks a part of it. */
    public byte @Nullable [] keyOf(Cells event) {
        return keyFrom(event, keyColumns);
    }

    /** The columns of the event that a row holds. */
    public byte[] cellsOf(Cells event) {
        return event.select(stored);
    }

    static byte @Nullable [] keyFrom(Cells event, int[] columns) {
        for (int column : columns) {
            if (event.isNull(column)) {
                return null;
            }
        }
        return event.select(columns);
    }

    Identity identity() {
        return identity;
    }

    /** The place in a row of one of the source's columns. */
    int cellOf(int column) {
        return storedColumns.indexOf(column);
    }

    Aggregate aggregateOf(Expression.Windowed value) {
        return new Aggregate(value.kind(), cellOf(value.column()), value.input());
    }

    String name() {
        return identity.describe(source);
    }

    /** All that stored rows depend on. */
    String describe() {
        return name() + ": "
                + (identity.table()
                        ? storedColumns.stream()
                                .map(column -> source.columns().get(column).describe())
                                .toList()
                        : layout.aggregates().stream().map(this::describe).toList() + " back " + Names.duration(reach));
    }

    String describe(Aggregate aggregate) {
        String kind = aggregate.kind().name().toLowerCase(Locale.ROOT);
        return aggregate.column() < 0
                ? kind
                : kind + " of "
                        + source.columns().get(stored[aggregate.column()]).describe();
    }
}
