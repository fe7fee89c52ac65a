package dev.freshet.serving.monitor;

import static java.util.Objects.requireNonNull;

import dev.freshet.definition.Expression;
import dev.freshet.definition.Measure;
import dev.freshet.definition.Signature;
import dev.freshet.planner.TimelinePlan;
import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.timeline.Row;
import dev.freshet.store.value.Values;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A timeline's rows as people see them. A cell that packs several values, as for {@code since} or a sequence, is a column for each. */
final class ShownColumns {
    /** These only tell values apart, so a number among their inputs may be an id, and no quantity. */
    private static final Set<Aggregate.Kind> OF_CATEGORIES = Set.of(
            Aggregate.Kind.DISTINCT,
            Aggregate.Kind.APPROXIMATE_DISTINCT,
            Aggregate.Kind.LAST_DISTINCT,
            Aggregate.Kind.TOP,
            Aggregate.Kind.COUNTS,
            Aggregate.Kind.ENTROPY);

    private final TimelinePlan timeline;

    /** By name, a column's cell and then its place in each list within that. */
    private final Map<String, List<Integer>> paths = new LinkedHashMap<>();

    ShownColumns(TimelinePlan timeline) {
        this.timeline = timeline;
        add(timeline.rowCells(), List.of());
    }

    private void add(List<Expression> values, List<Integer> within) {
        for (int place = 0; place < values.size(); place++) {
            Expression value = values.get(place);
            List<Integer> path =
                    Stream.concat(within.stream(), Stream.of(place)).toList();
            if (value instanceof Expression.Apply apply
                    && apply.operation().name().equals("row")) {
                add(value.operands(), path);
            } else {
                paths.putIfAbsent(Signature.of(value), path);
            }
        }
    }

    List<String> names() {
        return List.copyOf(paths.keySet());
    }

    Stream<@Nullable Object> valuesOf(Row row) {
        List<@Nullable Object> cells =
                Arrays.asList(Values.decode(row.cells(), timeline.rowCells().size()));
        return paths.values().stream().<@Nullable Object>map(path -> {
            Object value = cells;
            for (int place : path) {
                value = value instanceof List<?> items ? items.get(place) : null;
            }
            return value;
        });
    }

    /** The columns that are only ever told apart. */
    List<Integer> categories() {
        List<List<Integer>> all = List.copyOf(paths.values());
        return IntStream.range(0, all.size())
                .filter(column -> {
                    List<Aggregate> users = timeline.layout().aggregates().stream()
                            .filter(aggregate ->
                                    aggregate.column() == all.get(column).get(0))
                            .toList();
                    return !users.isEmpty()
                            && users.stream().allMatch(aggregate -> OF_CATEGORIES.contains(aggregate.kind()));
                })
                .boxed()
                .toList();
    }

    /** The column that is true for the events which restart one of the timeline's aggregates, or -1 if none do. */
    int restartOf(int aggregate) {
        Aggregate function = timeline.layout().aggregates().get(aggregate);
        return function.inner() == null ? -1 : restartIn(timeline.rowCells().get(function.column()));
    }

    /** The same for a feature's. */
    int restartOf(Measure.Windowed measure) {
        return measure.function().inner() == null ? -1 : restartIn(requireNonNull(measure.input()));
    }

    private int restartIn(Expression input) {
        return names().indexOf(Signature.of(input.operands().get(0)));
    }
}
