package dev.freshet.api;

import dev.freshet.pipeline.definition.ColumnSpec;
import dev.freshet.pipeline.definition.Expression;
import dev.freshet.pipeline.definition.KeySpec;
import dev.freshet.pipeline.definition.SourceSpec;
import dev.freshet.store.value.ValueType;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A stream of JSON events, typed by a record.
 *
 * <p>Each component of the record is a column, and matches a JSON field whatever its case and separators. Other fields
 * are ignored. A column is required unless it is a boxed primitive or is annotated {@code @Nullable}. Freshet never
 * creates the record, so checks in its constructor do not run.
 *
 * @param <E> the record
 */
public final class Source<E> implements Events<E> {
    /**
     * A source that still needs its event time.
     *
     * @param <E> the record
     */
    public static final class Untimed<E> {
        private final Source<E> source;

        Untimed(Source<E> source) {
            this.source = source;
        }

        /** Names the column that says when an event happened. It is kept to the millisecond. */
        public Source<E> at(Column<E, Instant> time) {
            source.timeColumn = source.requiredColumn(time, "event time");
            return source;
        }
    }

    final Definitions definitions;
    final String name;
    final RecordColumns columns;
    private int timeColumn = -1;
    private @Nullable Integer idColumn;
    private ZoneId zone = ZoneOffset.UTC;
    private long grace = Duration.ofSeconds(1).toMillis();
    private @Nullable Long history;
    private long futureLimit = Duration.ofHours(1).toMillis();
    private long maxLag = Duration.ofMinutes(1).toMillis();

    Source(Definitions definitions, String name, Class<E> type) {
        this.definitions = definitions;
        this.name = name;
        columns = new RecordColumns("source '" + name + "'", type);
    }

    /**
     * Names the column that identifies an event, an integer or text. It orders events of the same time. An event with
     * the id and the time of an earlier one is a retry, which counts once and is scored once.
     */
    public Source<E> id(Column<E, ?> id) {
        int index = requiredColumn(id, "id");
        ValueType type = columns.get(index).type();
        if (type != ValueType.INT64 && type != ValueType.STRING) {
            throw new DefinitionException(subject(), "an id must be an integer or text, not " + type.label());
        }
        idColumn = index;
        return this;
    }

    /**
     * Sets the zone of times that name none, UTC by default. A local time that the zone skips or repeats is refused.
     */
    public Source<E> zone(ZoneId zone) {
        this.zone = zone;
        return this;
    }

    /**
     * Sets how far out of order events may arrive and still count in each other's scores, one second by default.
     * In-stream scores wait this long. Reads do not.
     */
    public Source<E> grace(Duration grace) {
        this.grace = Windows.millis(subject(), "grace", grace);
        return this;
    }

    /**
     * Sets how far behind the source's progress features can still be read and events scored. The default is the
     * source's longest window, at most 7 days, or 7 days if it has no window.
     */
    public Source<E> history(Duration history) {
        this.history = Windows.millis(subject(), "history", history);
        return this;
    }

    /** Sets how far past the wall clock an event's time may be before it is refused, one hour by default. */
    public Source<E> futureLimit(Duration limit) {
        futureLimit = Windows.millis(subject(), "future limit", limit);
        return this;
    }

    /**
     * Sets how far Freshet may be behind this source's topics, one minute by default. Past that, its features are
     * marked {@code LAGGING}, and a scorer with a {@linkplain Scorer#fallback fallback} takes it. A source that is
     * merely quiet has a lag of about a second.
     */
    public Source<E> maxLag(Duration lag) {
        maxLag = Windows.millis(subject(), "maximum lag", lag);
        return this;
    }

    /** Groups the events by an entity. An event without this key still counts for its other entities. */
    public <K> Keyed<E> by(Entity<K> entity, Column<E, ? extends K> column) {
        return new Keyed<>(this, new KeySpec(List.of(keyPart(entity, column))));
    }

    @Override
    public <K> Events<E> joining(Entity<K> entity, Column<E, ? extends K> column) {
        return new JoinedSource<>(this, Map.of()).joining(entity, column);
    }

    /** A number in the event itself, under the column's name. */
    public NumberFeature field(Column.OfNumber<E> column) {
        return field(columns.indexOf(column)).asNumber();
    }

    /** A value in the event itself, under the column's name. */
    public Feature field(Column<E, ?> column) {
        return field(columns.indexOf(column));
    }

    /** The hour of the event's time in a zone, from 0 to 23. */
    public NumberFeature hourOfDay(ZoneId in) {
        return calendarPart(ChronoField.HOUR_OF_DAY, in);
    }

    /** The day of the event's time in a zone, from 1 for Monday to 7 for Sunday. */
    public NumberFeature dayOfWeek(ZoneId in) {
        return calendarPart(ChronoField.DAY_OF_WEEK, in);
    }

    private NumberFeature calendarPart(ChronoField part, ZoneId in) {
        return new NumberFeature(
                definitions, null, new Expression.CalendarPart(field(timeColumn).expression, part, in));
    }

    private Feature field(int index) {
        ColumnSpec column = columns.get(index);
        return new Feature(definitions, column.name(), new Expression.Field(name, index, column.type(), width(index)));
    }

    int width(int column) {
        return Math.max(1, columns.get(column).limits().dimension());
    }

    KeySpec.Part keyPart(Entity<?> entity, Column<E, ?> column) {
        int index = columns.indexOf(column);
        if (!columns.get(index).kind().equals(entity.spec.kind())) {
            throw new DefinitionException(
                    subject(),
                    "the column " + columns.get(index).describe() + " cannot hold the key " + entity.spec.describe());
        }
        return new KeySpec.Part(entity.spec.name(), index);
    }

    private int requiredColumn(Column<E, ?> column, String role) {
        int index = columns.indexOf(column);
        if (!columns.get(index).required()) {
            throw new DefinitionException(
                    subject(),
                    "its " + role + " '" + columns.get(index).name()
                            + "' is optional; make it a primitive, or remove @Nullable");
        }
        return index;
    }

    String subject() {
        return "source '" + name + "'";
    }

    SourceSpec toSpec() {
        if (timeColumn < 0) {
            throw new DefinitionException(subject(), "it has no event time; name the column with at(...)");
        }
        return new SourceSpec(
                name, columns.all(), timeColumn, idColumn, zone.getId(), grace, history, futureLimit, maxLag);
    }
}
