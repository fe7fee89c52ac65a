package dev.freshet.api;

import dev.freshet.pipeline.definition.ColumnSpec;
import dev.freshet.pipeline.definition.Expression;
import dev.freshet.pipeline.definition.FeatureSpec;
import dev.freshet.pipeline.definition.KeySpec;

/**
 * The latest event of each key, as of the time of a read. A column that is null in that event is missing, whatever
 * earlier events held.
 *
 * @param <E> the source's record
 */
public final class Table<E> {
    private final Source<E> source;
    private final KeySpec key;

    Table(Source<E> source, KeySpec key) {
        this.source = source;
        this.key = key;
    }

    /** A number of the latest event, under the column's name. */
    public NumberFeature get(Column.OfNumber<E> column) {
        return get(source.columns.indexOf(column)).asNumber();
    }

    /** A value of the latest event, such as a text or an embedding, under the column's name. */
    public Feature get(Column<E, ?> column) {
        return get(source.columns.indexOf(column));
    }

    private Feature get(int index) {
        ColumnSpec column = source.columns.get(index);
        Expression latest = new Expression.Latest(source.name, key, index, column.type(), source.width(index));
        source.definitions.offer(new FeatureSpec(column.name(), latest));
        return new Feature(source.definitions, column.name(), latest);
    }
}
