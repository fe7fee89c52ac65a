package dev.freshet.api;

import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Expression;
import dev.freshet.definition.KeySpec;
import dev.freshet.definition.Origin;
import dev.freshet.definition.ProtobufSpec;
import dev.freshet.definition.Records;
import dev.freshet.definition.Resource;
import dev.freshet.definition.Scope;
import dev.freshet.definition.Signature;
import dev.freshet.definition.SourceSpec;
import dev.freshet.store.value.ValueType;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.KStream;
import org.jspecify.annotations.Nullable;

/**
 * A stream of events, typed by a record. They are JSON, or in your own topics also Avro or Protobuf.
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

        /**
         * Takes the time from the Kafka record. An appended event may give an {@code event_time}, and else gets the
         * time of the call, so <b>a retry of it counts again</b>.
         */
        public Source<E> atRecordTime() {
            return source.timedBy(ColumnSpec.Part.TIMESTAMP);
        }

        /**
         * Takes the time at which Freshet reads the record, or as {@link #atRecordTime} for an appended event. A replay
         * then gives other values, and <b>a retry counts again</b>.
         */
        public Source<E> atProcessingTime() {
            return source.timedBy(ColumnSpec.Part.CLOCK);
        }

        /**
         * Takes your topics' records as Debezium's change events for one table, whose row the record describes. Make a
         * table of it, by its primary key, with {@link Keyed#latest}. A change is dated by its Kafka record, so the
         * order is that of the database's log.
         */
        public Source<E> debezium() {
            source.debezium = true;
            return atRecordTime().deletable();
        }
    }

    final Definitions definitions;
    final String name;
    final RecordColumns columns;
    final Class<E> type;
    private final Set<List<Integer>> tableKeys = new LinkedHashSet<>();
    private final Set<Integer> textKeys = new TreeSet<>();
    private @Nullable Integer deletedColumn;
    private boolean derivesTableKey;
    private boolean debezium;
    private SourceSpec.@Nullable Selector selector;
    private int timeColumn = -1;
    private @Nullable Integer idColumn;
    private @Nullable Integer knownColumn;
    private @Nullable Long completeSince;
    private ZoneId zone = ZoneOffset.UTC;
    private long grace = Duration.ofSeconds(1).toMillis();
    private @Nullable Long history;
    private long futureLimit = Duration.ofHours(1).toMillis();
    private long maxLag = Duration.ofMinutes(1).toMillis();

    Source(Definitions definitions, String name, Class<E> type) {
        this.definitions = definitions;
        this.name = name;
        this.type = type;
        columns = new RecordColumns("source '" + name + "'", type);
    }

    /**
     * Names the column that identifies an event, an integer or text. It orders events of the same time. An event with
     * the id and the time of an earlier one is a retry, which counts once and is scored once. Debezium's changes
     * keep the order of their log, and each counts.
     */
    public Source<E> id(Column<E, ?> id) {
        requireTopics("id");
        int index = requiredColumn(id, "id");
        ValueType kind = columns.get(index).type();
        if (kind != ValueType.INT64 && kind != ValueType.STRING) {
            throw new DefinitionException(subject(), "an id must be an integer or text, not " + kind.label());
        }
        idColumn = index;
        return this;
    }

    /**
     * Names the column that says when an event became known, such as the day on which a chargeback was raised for a
     * payment that it is dated at. A training row then counts it only from that time. A running pipeline counts it when
     * it arrives.
     */
    public Source<E> knownAt(Column<E, Instant> known) {
        requireTopics("time of being known");
        knownColumn = columns.indexOf(known);
        return this;
    }

    /**
     * Declares that the source has every event from this time on. A window that reaches back further is {@code
     * WARMING}. Without this, the time is that of the earliest event that Freshet has read.
     */
    public Source<E> completeSince(Instant start) {
        requireTopics("start");
        completeSince = start.toEpochMilli();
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
        requireTopics("grace");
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
        requireTopics("future limit");
        futureLimit = Windows.millis(subject(), "future limit", limit);
        return this;
    }

    /**
     * Sets how far Freshet may be behind this source's topics, one minute by default. Past that, its features are
     * marked {@code LAGGING}, and a scorer with a {@linkplain Scorer#fallback fallback} takes it. A source that is
     * merely quiet has a lag of about a second.
     */
    public Source<E> maxLag(Duration lag) {
        requireTopics("maximum lag");
        maxLag = Windows.millis(subject(), "maximum lag", lag);
        return this;
    }

    /**
     * Takes only the records whose JSON has this text in a field, from topics that hold several types of event. Each
     * type can then be a source with a record of its own. A dot in the field's name goes into an object.
     */
    public Source<E> only(String field, String value) {
        requireTopics("type of event");
        selector = new SourceSpec.Selector(field, value);
        return this;
    }

    /**
     * Takes only the records of one Avro or Protobuf type, from topics that hold several. A record that is nothing but
     * a union or a {@code oneof} stands for the one that it holds.
     *
     * @param type such as {@code shop.Payment}, or {@code Payment} in any namespace. {@code Envelope/Payment} takes the
     *     envelopes whose union or {@code oneof} holds a payment, whole.
     */
    public Source<E> only(String type) {
        return only("", type);
    }

    /**
     * Takes your topics' values as plain Protobuf. Those in the Schema Registry's format need no declaring.
     *
     * @param location a .proto file or a descriptor set: a resource beside the class that calls this, or else a file.
     *     Imports are found beside it.
     * @param message its full name, such as {@code shop.Payment}
     */
    public Source<E> protobuf(String location, String message) {
        requireTopics("format");
        definitions.protobufs.put(
                name,
                new ProtobufSpec(
                        new Resource(
                                location,
                                StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
                                        .getCallerClass()),
                        message));
        return this;
    }

    /**
     * Lets events delete the rows of this source's tables. A tombstone does, as of its Kafka timestamp, and so does an
     * event with the key, the time and {@code "deleted": true}. Windows and scorers skip deletes.
     */
    public Source<E> deletable() {
        if (definitions.originOf(name) instanceof Origin.Joined) {
            requireTopics("deletes");
        }
        if (deletedColumn != null) {
            return this;
        }
        // A database's column of that name is data like any other.
        int own = debezium ? -1 : columns.find("deleted");
        if (own >= 0 && columns.get(own).type() != ValueType.BOOLEAN) {
            throw new DefinitionException(subject(), "its column 'deleted' must be a boolean, to tell deletes");
        }
        deletedColumn = own >= 0 ? own : columns.append(ValueType.BOOLEAN, ColumnSpec.Part.VALUE, "deleted");
        return this;
    }

    /**
     * Adds events from plain Kafka Streams code, which may use the DSL or the Processor API. It runs exactly-once
     * beside the pipeline as an application of its own, and writes to this source's inbox as any producer would.
     */
    public Source<E> fedBy(Function<StreamsBuilder, KStream<?, E>> topology) {
        requireTopics("feed");
        definitions.feed(this, topology);
        return this;
    }

    /** A source of the events that pass a test. See {@link #flatMap}. */
    public Source<E> filter(String newName, int version, Predicate<E> test) {
        return flatMap(newName, version, type, event -> test.test(event) ? List.of(event) : List.of());
    }

    /** A source with one event for each of these. See {@link #flatMap}. */
    public <F extends Record> Source<F> map(String newName, int version, Class<F> result, Function<E, F> function) {
        return flatMap(newName, version, result, event -> List.of(function.apply(event)));
    }

    /**
     * A source with any number of events for each of these, all of its time. The function must depend on nothing but
     * its argument. If it throws, the event is reported, and still counts in this source.
     *
     * @param version raise it when the function changes, since Freshet cannot tell
     */
    public <F> Source<F> flatMap(String newName, int version, Class<F> result, Function<E, List<F>> function) {
        return definitions.derive(
                newName,
                result,
                new Origin.Mapped(name, version, values -> function.apply(Records.build(type, Arrays.asList(values)))));
    }

    /** Groups the events by an entity. An event without this key still counts for its other entities. */
    public <K> Keyed<E> by(Entity<K> entity, Column<E, ? extends K> column) {
        return keyed(keyPart(entity, column));
    }

    /** Groups the events by a key that is derived from them, or looked up in a table as of their time. */
    public Keyed<E> by(Entity<?> entity, Feature key) {
        return keyed(keyPart(entity, key));
    }

    private Keyed<E> keyed(KeySpec.Part part) {
        return new Keyed<>(this, new Scope(name, new KeySpec(List.of(part)), null));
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

    /** The event's time. */
    public Feature time() {
        return field(timeColumn);
    }

    /** The hour of the event's time in a zone, from 0 to 23. */
    public NumberFeature hourOfDay(ZoneId in) {
        return time().calendar(ChronoField.HOUR_OF_DAY, in);
    }

    /** The day of the event's time in a zone, from 1 for Monday to 7 for Sunday. */
    public NumberFeature dayOfWeek(ZoneId in) {
        return time().calendar(ChronoField.DAY_OF_WEEK, in);
    }

    private Feature field(int index) {
        return new Feature(definitions, columns.get(index).name(), expressionOf(index));
    }

    Expression.Field expressionOf(int index) {
        return Expression.Field.of(name, index, columns.get(index));
    }

    Expression.Field expressionOf(Column<E, ?> column) {
        return expressionOf(columns.indexOf(column));
    }

    /** The record's own columns. */
    List<Expression> declaredFields() {
        return IntStream.range(0, columns.declared())
                .<Expression>mapToObj(this::expressionOf)
                .toList();
    }

    /** A feature that is to be worked out for each of this source's events. */
    Expression perEvent(Feature feature) {
        feature.requireNoLinks();
        feature.expression.deepLeaves().forEach(leaf -> {
            if (leaf instanceof Expression.Field field && !field.source().equals(name)) {
                throw new DefinitionException(
                        subject(),
                        "its events lack the field '" + field.name() + "' of '" + field.source()
                                + (definitions.originOf(name) instanceof Origin.Union
                                        ? "'; use the union's own field"
                                        : "'; take that from a table"));
            }
        });
        return feature.expression;
    }

    Source<E> timedBy(ColumnSpec.Part part) {
        timeColumn = columns.append(ValueType.TIME, part, "event_time");
        return this;
    }

    void noteTable(KeySpec key) {
        if (key.parts().stream().allMatch(part -> part.value() instanceof Expression.Field)) {
            tableKeys.add(key.parts().stream()
                    .map(part -> ((Expression.Field) part.value()).column())
                    .toList());
        } else {
            derivesTableKey = true;
        }
    }

    KeySpec.Part keyPart(Entity<?> entity, Feature key) {
        entity.requireKey(subject(), key.expression);
        return new KeySpec.Part(entity.spec.name(), perEvent(key));
    }

    private void requireTopics(String option) {
        if (definitions.originOf(name) != null) {
            throw new DefinitionException(
                    subject(), "it is made from other sources, so it has no " + option + " of its own");
        }
    }

    KeySpec.Part keyPart(Entity<?> entity, Column<E, ?> column) {
        int index = columns.indexOf(column);
        if (!Signature.typeOf(columns.get(index)).equals(Signature.typeOf(entity.spec))) {
            throw new DefinitionException(
                    subject(),
                    "the column " + Signature.of(columns.get(index)) + " cannot hold the key "
                            + Signature.of(entity.spec));
        }
        if (columns.get(index).type() == ValueType.STRING) {
            textKeys.add(index);
        }
        return new KeySpec.Part(entity.spec.name(), expressionOf(index));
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
        if (deletedColumn != null && (tableKeys.isEmpty() || derivesTableKey)) {
            throw new DefinitionException(
                    subject(), "it is deletable, but has no table, or one that is not keyed by its own columns");
        }
        return new SourceSpec(
                name,
                columns.all(),
                timeColumn,
                idColumn,
                zone.getId(),
                grace,
                history,
                futureLimit,
                maxLag,
                deletedColumn == null ? null : new SourceSpec.Deletes(deletedColumn, List.copyOf(tableKeys)),
                selector,
                knownColumn,
                completeSince,
                debezium ? columns.scales() : null,
                List.copyOf(textKeys));
    }
}
