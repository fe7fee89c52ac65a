package dev.freshet.api;

import dev.freshet.definition.Expression;
import dev.freshet.definition.KeySpec;
import dev.freshet.definition.Measure;
import dev.freshet.definition.Operations;
import dev.freshet.definition.Scope;
import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.value.ValueType;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A source's events, grouped by a key.
 *
 * <p>An aggregate's name ends with its window's size, as in {@code card_count_5m}. Null inputs are skipped. Over no
 * inputs a count or a sum is 0, a list is empty, and anything else is missing.
 *
 * @param <E> the source's record
 */
public final class Keyed<E> {
    private static final int MOST_STEPS = 16;

    final Source<E> source;
    final Scope scope;

    Keyed(Source<E> source, Scope scope) {
        this.source = source;
        this.scope = scope;
    }

    /** Adds an entity, making a composite key: one for each card and merchant, say. A request gives every part. */
    public <K> Keyed<E> and(Entity<K> entity, Column<E, ? extends K> column) {
        return and(source.keyPart(entity, column));
    }

    /** Adds an entity whose key is derived from the event, or looked up in a table as of its time. */
    public Keyed<E> and(Entity<?> entity, Feature key) {
        return and(source.keyPart(entity, key));
    }

    /** Only the events for which a condition is true. It may use their fields, and other features as of their time. */
    public Keyed<E> where(Condition condition) {
        return new Keyed<>(source, scope.where(source.perEvent(condition)));
    }

    /** Each key's latest event, by event time and not by arrival. */
    public Table<E> latest() {
        source.noteTable(scope.key());
        return new Table<>(source, scope, 0, false);
    }

    /** A number column, to aggregate. */
    public KeyedNumbers of(Column.OfNumber<E> column) {
        return numbers(column);
    }

    /** Any column, to aggregate. */
    public KeyedValues of(Column<E, ?> column) {
        return new KeyedValues(this, source.expressionOf(column));
    }

    /** A number that is derived from each event, or looked up as of its time, to aggregate. */
    public KeyedNumbers of(NumberFeature value) {
        return new KeyedNumbers(this, source.perEvent(value));
    }

    /** A value that is derived from each event, or looked up as of its time, such as an item's embedding. */
    public KeyedValues of(Feature value) {
        return new KeyedValues(this, source.perEvent(value));
    }

    /** The key's sessions, each of which a pause of the gap or longer ends. */
    public KeyedSessions sessions(Duration gap) {
        return new KeyedSessions(this, Windows.positiveMillis(source.subject(), "gap between sessions", gap));
    }

    /** The keys of an entity that the key's events name within a window, such as the cards seen on a device. */
    public <K> KeyedLinks linkedTo(Entity<K> entity, Column<E, ? extends K> column, Window window) {
        return new KeyedLinks(this, source.keyPart(entity, column), window, KeyedLinks.USUAL_CAP);
    }

    /** The seconds from each of the key's events to the next, to aggregate. */
    public KeyedDifferences gaps() {
        return new KeyedDifferences(this, null);
    }

    /**
     * Sequences of 2 to 16 events that meet these conditions in turn, the last at most some time after the first. Other
     * events may come between.
     */
    public KeyedSequences sequence(Duration within, Condition... steps) {
        if (steps.length < 2 || steps.length > MOST_STEPS) {
            throw new DefinitionException(
                    source.subject(), "a sequence has from 2 to " + MOST_STEPS + " steps, not " + steps.length);
        }
        return new KeyedSequences(
                this,
                Operations.row(Stream.of(steps).map(source::perEvent).toList()),
                Windows.positiveMillis(source.subject(), "time for a sequence", within));
    }

    /** The number of events. */
    public NumberFeature count(String name, Window window) {
        return read(name, Aggregate.Kind.COUNT, 0, null, window).asNumber().named(window.naming(name));
    }

    /** The number of events, in each window. */
    public Features count(String name, Windows windows) {
        return windows.each(window -> count(name, window));
    }

    /** A count in which an event's weight halves with each half-life of its age. */
    public NumberFeature decayedCount(String name, Duration halfLife, Window window) {
        return read(name, Aggregate.Kind.DECAYED_SUM, halfLifeOf(name, halfLife), null, window)
                .asNumber()
                .named(window.naming(name));
    }

    /** The seconds since the last event, other than the one being scored. */
    public NumberFeature secondsSinceLast(String name, Window window) {
        return read(name, Aggregate.Kind.SINCE_LAST, 0, null, window.withoutScoredEvent())
                .asNumber()
                .dividedBy(1000)
                .named(window.naming(name));
    }

    /**
     * Whether there is an event other than the one being scored. With a composite key: has this card used this
     * merchant?
     */
    public Condition seenBefore(String name, Window window) {
        return read(name, Aggregate.Kind.COUNT, 0, null, window.withoutScoredEvent())
                .asNumber()
                .atLeast(1)
                .named(window.naming(name));
    }

    /** The sum of a column. That of integers or decimals is exact, however large. */
    public NumberFeature sum(String name, Column<E, ? extends Number> column, Window window) {
        return numbers(column).sum(name, window);
    }

    /** The sum of a column, in each window. */
    public Features sum(String name, Column<E, ? extends Number> column, Windows windows) {
        return windows.each(window -> sum(name, column, window));
    }

    /** The mean of a column, as a double. */
    public NumberFeature mean(String name, Column<E, ? extends Number> column, Window window) {
        return numbers(column).mean(name, window);
    }

    /** The mean of a column, in each window. */
    public Features mean(String name, Column<E, ? extends Number> column, Windows windows) {
        return windows.each(window -> mean(name, column, window));
    }

    /** The least value of a column. */
    public NumberFeature min(String name, Column<E, ? extends Number> column, Window window) {
        return numbers(column).min(name, window);
    }

    /** The least value of a column, in each window. */
    public Features min(String name, Column<E, ? extends Number> column, Windows windows) {
        return windows.each(window -> min(name, column, window));
    }

    /** The greatest value of a column. */
    public NumberFeature max(String name, Column<E, ? extends Number> column, Window window) {
        return numbers(column).max(name, window);
    }

    /** The greatest value of a column, in each window. */
    public Features max(String name, Column<E, ? extends Number> column, Windows windows) {
        return windows.each(window -> max(name, column, window));
    }

    /** An aggregate that has no name yet. */
    Feature read(String name, Aggregate.Kind kind, double parameter, @Nullable Expression input, Window window) {
        return read(
                name,
                new Aggregate(kind, -1, input == null ? ValueType.INT64 : input.type(), parameter, null),
                input,
                window);
    }

    Feature read(String name, Aggregate function, @Nullable Expression input, Window window) {
        String subject = "feature '" + name + "'";
        Condition since = window.since();
        if (since == null) {
            return stored(scope, window.measure(subject, function, input));
        }
        Expression restarts = source.perEvent(since);
        Expression filter = scope.filter();
        return stored(
                new Scope(
                        scope.source(),
                        scope.key(),
                        filter == null ? null : Operations.connect(true, filter, restarts)),
                window.measure(
                        subject,
                        function.restarting(input != null),
                        Operations.row(input == null ? List.of(restarts) : List.of(restarts, input))));
    }

    private Feature stored(Scope events, Measure measure) {
        return new Feature(source.definitions, null, new Expression.Stored(events, measure));
    }

    static double halfLifeOf(String name, Duration halfLife) {
        return (double) Windows.positiveMillis("feature '" + name + "'", "half-life", halfLife);
    }

    private KeyedNumbers numbers(Column<E, ? extends Number> column) {
        return new KeyedNumbers(this, source.expressionOf(column));
    }

    private Keyed<E> and(KeySpec.Part part) {
        if (scope.key().entities().contains(part.entity())) {
            throw new DefinitionException(source.subject(), "a key has the entity '" + part.entity() + "' twice");
        }
        return new Keyed<>(
                source,
                new Scope(
                        scope.source(),
                        new KeySpec(Stream.concat(scope.key().parts().stream(), Stream.of(part))
                                .toList()),
                        scope.filter()));
    }
}
