package dev.freshet.api;

import dev.freshet.pipeline.definition.Expression;
import dev.freshet.pipeline.definition.KeySpec;
import dev.freshet.pipeline.definition.Names;
import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.value.ValueType;
import java.util.stream.Stream;

/**
 * A source's events, grouped by a key.
 *
 * <p>An aggregate's name ends with its window's size, as in {@code card_count_5m}. Null inputs are skipped. Over no
 * inputs a count or a sum is 0, and a mean, a minimum or a maximum is missing.
 *
 * @param <E> the source's record
 */
public final class Keyed<E> {
    private final Source<E> source;
    private final KeySpec key;

    Keyed(Source<E> source, KeySpec key) {
        this.source = source;
        this.key = key;
    }

    /** Adds an entity, making a composite key: one for each card and merchant, say. A request gives every part. */
    public <K> Keyed<E> and(Entity<K> entity, Column<E, ? extends K> column) {
        KeySpec.Part part = source.keyPart(entity, column);
        if (key.entities().contains(part.entity())) {
            throw new DefinitionException(source.subject(), "a key has the entity '" + part.entity() + "' twice");
        }
        return new Keyed<>(
                source,
                new KeySpec(Stream.concat(key.parts().stream(), Stream.of(part)).toList()));
    }

    /** Each key's latest event, by event time and not by arrival. */
    public Table<E> latest() {
        return new Table<>(source, key);
    }

    /** The number of events. */
    public NumberFeature count(String name, Window window) {
        return aggregate(name, Aggregate.Kind.COUNT, -1, window);
    }

    /** The number of events, in each window. */
    public Features count(String name, Windows windows) {
        return windows.each(window -> count(name, window));
    }

    /** The sum of a column. That of integers or decimals is exact, however large. */
    public NumberFeature sum(String name, Column<E, ? extends Number> column, Window window) {
        return aggregate(name, Aggregate.Kind.SUM, source.columns.indexOf(column), window);
    }

    /** The sum of a column, in each window. */
    public Features sum(String name, Column<E, ? extends Number> column, Windows windows) {
        return windows.each(window -> sum(name, column, window));
    }

    /** The mean of a column, as a double. */
    public NumberFeature mean(String name, Column<E, ? extends Number> column, Window window) {
        return aggregate(name, Aggregate.Kind.MEAN, source.columns.indexOf(column), window);
    }

    /** The mean of a column, in each window. */
    public Features mean(String name, Column<E, ? extends Number> column, Windows windows) {
        return windows.each(window -> mean(name, column, window));
    }

    /** The least value of a column. */
    public NumberFeature min(String name, Column<E, ? extends Number> column, Window window) {
        return aggregate(name, Aggregate.Kind.MIN, source.columns.indexOf(column), window);
    }

    /** The least value of a column, in each window. */
    public Features min(String name, Column<E, ? extends Number> column, Windows windows) {
        return windows.each(window -> min(name, column, window));
    }

    /** The greatest value of a column. */
    public NumberFeature max(String name, Column<E, ? extends Number> column, Window window) {
        return aggregate(name, Aggregate.Kind.MAX, source.columns.indexOf(column), window);
    }

    /** The greatest value of a column, in each window. */
    public Features max(String name, Column<E, ? extends Number> column, Windows windows) {
        return windows.each(window -> max(name, column, window));
    }

    private NumberFeature aggregate(String name, Aggregate.Kind kind, int column, Window window) {
        String subject = "feature '" + name + "'";
        long size = Windows.millis(subject, "window", window.size);
        if (size == 0) {
            throw new DefinitionException(subject, "its window is empty");
        }
        ValueType input =
                column < 0 ? ValueType.INT64 : source.columns.get(column).type();
        long delay = Windows.millis(subject, "delay", window.delay);
        long resolution = Windows.millis(subject, "resolution", window.resolution);
        if (resolution > 0 && (size % resolution != 0 || delay % resolution != 0)) {
            throw new DefinitionException(
                    subject,
                    "its window and its delay must be whole multiples of its resolution, "
                            + Names.duration(resolution));
        }
        Expression aggregate = new Expression.Windowed(source.name, key, kind, column, input, size, delay, resolution);
        return new NumberFeature(source.definitions, null, aggregate).named(name + "_" + Names.duration(size));
    }
}
