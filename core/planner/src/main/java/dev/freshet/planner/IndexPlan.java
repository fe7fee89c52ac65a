package dev.freshet.planner;

import static java.util.Objects.requireNonNull;

import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Expression;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.IndexSpec;
import dev.freshet.definition.Measure;
import java.util.List;

/**
 * Where an index finds its table. It has no stored state of its own.
 *
 * @param reads give a key's row, whose first value is the embedding
 * @param key the entities of a key, in the order of its parts
 */
public record IndexPlan(IndexSpec spec, List<Lookup.Read> reads, List<String> key, List<Filter> filters) {
    /**
     * A column by which a search may choose rows.
     *
     * @param column under the filter's name
     * @param place of its value in a row
     */
    public record Filter(ColumnSpec column, int place) {}

    static IndexPlan of(Plan plan, IndexSpec spec) {
        Lookup lookup = plan.select(spec.columns()).lookups().get(0);
        List<Expression> places = List.copyOf(lookup.inputs().keySet());
        return new IndexPlan(
                spec,
                List.copyOf(lookup.reads()),
                lookup.entities(),
                spec.filters().stream()
                        .map(filter -> new Filter(columnOf(plan, filter), places.indexOf(filter.expression())))
                        .toList());
    }

    private static ColumnSpec columnOf(Plan plan, FeatureSpec filter) {
        Measure latest = ((Expression.Stored) filter.expression()).measure();
        ColumnSpec column = plan.columnOf((Expression.Field) requireNonNull(latest.input()));
        return new ColumnSpec(
                filter.name(), List.of(filter.name()), column.type(), false, ColumnSpec.Carrier.VALUE, column.limits());
    }

    public String name() {
        return spec.name();
    }

    public int dimension() {
        return spec.embedding().expression().width();
    }
}
