package dev.freshet.decoding;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Signature;
import dev.freshet.definition.SourceSpec;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.store.value.ValueType;
import dev.freshet.store.value.Values;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.time.Instant;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Decodes a source's events, and refuses with a {@link RequestException} any that must not be counted. */
public final class EventDecoder {
    /** The size of the largest event, as JSON. */
    public static final int LARGEST_EVENT = 1 << 20;

    private static final int LONGEST_ID = 1024;
    private static final int LONGEST_KEY = 4096;

    private final SourceSpec source;
    private final List<ColumnSpec> columns;
    private final ObjectDecoder whole;
    private final ObjectDecoder valueOnly;
    private final @Nullable ObjectDecoder selected;
    private final @Nullable ChangeEvents changes;
    private final @Nullable EventDecoder withoutRetired;
    private final Map<Integer, ObjectDecoder> keyFields = new HashMap<>();

    public EventDecoder(SourceSpec source) {
        this(source, Set.of());
    }

    /** One that leaves some columns out of a record where it could not otherwise take it. They are those that nobody declares any more. */
    public EventDecoder(SourceSpec source, Set<String> retired) {
        this.source = source;
        columns = source.columns();
        withoutRetired = retired.isEmpty()
                ? null
                : new EventDecoder(source.withColumns(columns.stream()
                        .map(column -> retired.contains(column.name()) ? column.leftOut() : column)
                        .toList()));
        ZoneId zone = ZoneId.of(source.zone());
        changes = source.debezium() == null ? null : new ChangeEvents(source);
        // A table's declared units are those of its database, not of the events that callers append.
        whole = new ObjectDecoder(
                changes == null
                        ? columns
                        : columns.stream().map(ColumnSpec::withoutEpoch).toList(),
                zone,
                column -> true);
        valueOnly = new ObjectDecoder(columns, zone, column -> column.carrier().part() == ColumnSpec.Part.VALUE);
        SourceSpec.Selector selector = source.selector();
        selected = selector == null || selector.byType()
                ? null
                : new ObjectDecoder(
                        List.of(new ColumnSpec(
                                selector.field(),
                                List.of(selector.field().split("\\.", -1)),
                                ValueType.STRING,
                                false,
                                ColumnSpec.Carrier.VALUE,
                                ColumnSpec.Limits.NONE)),
                        zone,
                        any -> true);
        for (int index = 0; index < columns.size(); index++) {
            ColumnSpec column = columns.get(index);
            if (column.carrier().part() == ColumnSpec.Part.KEY
                    && !column.carrier().name().isEmpty()) {
                List<String> path = List.of(column.carrier().name().split("\\.", -1));
                ColumnSpec inKey = new ColumnSpec(
                        column.name(), path, column.type(), false, ColumnSpec.Carrier.VALUE, column.limits());
                keyFields.put(index, new ObjectDecoder(List.of(inKey), zone, any -> true));
            }
        }
    }

    /** An event whose JSON holds every column, as appended and loaded ones do. */
    public Event decode(byte @Nullable [] json, long now) {
        return decode(json, now, now);
    }

    /** The same for a record of an inbox, whose timestamp is the time of an event that has none of its own. */
    public Event decode(byte @Nullable [] json, long timestamp, long now) {
        try {
            return decodeWhole(json, timestamp, now);
        } catch (RequestException refused) {
            return lenient(refused).decode(json, timestamp, now);
        }
    }

    private EventDecoder lenient(RequestException refused) {
        if (withoutRetired == null) {
            throw refused;
        }
        return withoutRetired;
    }

    private Event decodeWhole(byte @Nullable [] json, long timestamp, long now) {
        SourceSpec.Selector selector = source.selector();
        Object type = selected == null ? null : selected.decode(sized(json))[0];
        if (selector != null && type != null && !type.equals(selector.value())) {
            throw RequestException.badInput("field '" + selector.field() + "': this source takes '" + selector.value()
                    + "', not " + Messages.quote(type.toString()));
        }
        @Nullable Object[] values = whole.decode(sized(json));
        if (values[source.timeColumn()] == null
                && !columns.get(source.timeColumn()).required()) {
            values[source.timeColumn()] = stamp(timestamp);
        }
        return checked(values, now);
    }

    /** An event of a file that gives its own time, from the text of each column. Null is no value. */
    public Event decode(@Nullable String[] texts, long now) {
        @Nullable Object[] values = new Object[texts.length];
        for (int index = 0; index < texts.length; index++) {
            String text = texts[index];
            try {
                values[index] = text == null ? null : whole.fromText(index, text);
            } catch (RequestException refused) {
                throw refused.at(whole.place(index));
            }
        }
        return checked(values, now);
    }

    /** Whether a record of a user's topic is for this source, and not of another type. */
    public boolean isSelected(byte @Nullable [] value) {
        SourceSpec.Selector selector = source.selector();
        if (selector == null || selected == null || value == null) {
            return true;
        }
        Object type = selected.decode(sized(value))[0];
        if (type == null) {
            throw RequestException.badInput(
                    "field '" + selector.field() + "': it tells the type of the event, but is missing");
        }
        return type.equals(selector.value());
    }

    /** Whether a record's key is read, as text or JSON. */
    public boolean readsKey(boolean tombstone) {
        boolean anyBinary = false;
        for (ColumnSpec column : columns) {
            if (column.carrier().part() == ColumnSpec.Part.KEY
                    && !column.carrier().binary()) {
                return true;
            }
            anyBinary |= column.carrier().part() == ColumnSpec.Part.KEY;
        }
        return (changes != null || (tombstone && source.deletes() != null)) && !anyBinary;
    }

    /** The event in a record of a user's topic, or null if it has none for this source. */
    public @Nullable Event eventIn(
            byte @Nullable [] key, byte @Nullable [] value, Headers headers, long timestamp, long now) {
        try {
            return wholeEventIn(key, value, headers, timestamp, now);
        } catch (RequestException refused) {
            return lenient(refused).eventIn(key, value, headers, timestamp, now);
        }
    }

    private @Nullable Event wholeEventIn(
            byte @Nullable [] key, byte @Nullable [] value, Headers headers, long timestamp, long now) {
        if (changes == null) {
            return isSelected(value) ? decode(key, value, headers, timestamp, now) : null;
        }
        byte[] row;
        if (value == null) {
            // Among several tables, a tombstone does not say whose it is. The delete before it does.
            row = source.selector() == null ? changes.rowOfTombstone(key) : null;
        } else {
            row = isSelected(value) ? changes.rowOf(key, sized(value)) : null;
        }
        return row == null
                ? null
                : decode(key == null ? null : ChangeEvents.withoutSchema(key), row, headers, timestamp, now);
    }

    /** A record of a user's topic, whose key, headers and timestamp may hold columns. */
    public Event decode(byte @Nullable [] key, byte @Nullable [] value, Headers headers, long timestamp, long now) {
        SourceSpec.Deletes deletes = source.deletes();
        if (value == null && deletes != null) {
            return checked(tombstone(deletes, key, timestamp, now), now);
        }
        @Nullable Object[] values = valueOnly.decode(sized(value));
        for (int index = 0; index < values.length; index++) {
            ColumnSpec.Carrier carrier = columns.get(index).carrier();
            if (carrier.part() == ColumnSpec.Part.KEY) {
                values[index] = carried(index, key, "the Kafka key");
            } else if (carrier.part() == ColumnSpec.Part.HEADER) {

                values[index] = carried(index, headers.valueOf(carrier.name()), "the header '" + carrier.name() + "'");
            } else if (carrier.part() != ColumnSpec.Part.VALUE) {
                values[index] = stamp(carrier.part() == ColumnSpec.Part.CLOCK ? now : timestamp);
            }
        }
        return checked(values, now);
    }

    /** A tombstone has only its key and its timestamp to say what goes, and when. */
    private @Nullable Object[] tombstone(SourceSpec.Deletes deletes, byte @Nullable [] key, long timestamp, long now) {
        if (key == null) {
            throw RequestException.badInput("the record has neither a key nor a value");
        }
        @Nullable Object[] values = new Object[columns.size()];
        int[] inKey = IntStream.range(0, values.length)
                .filter(index -> columns.get(index).carrier().part() == ColumnSpec.Part.KEY)
                .toArray();
        if (inKey.length == 0 && key.length > 0 && key[0] == '{') {
            values = whole.decode(key);
        } else if (inKey.length == 0
                && deletes.keys().size() == 1
                && deletes.keys().get(0).size() == 1) {
            inKey = new int[] {deletes.keys().get(0).get(0)};
        }
        for (int index : inKey) {
            values[index] = carried(index, key, "the Kafka key");
        }
        values[deletes.column()] = true;
        values[source.timeColumn()] =
                stamp(columns.get(source.timeColumn()).carrier().part() == ColumnSpec.Part.CLOCK ? now : timestamp);
        return values;
    }

    private static Instant stamp(long timestamp) {
        if (timestamp <= 0) {
            throw RequestException.badInput("the record has no timestamp to take its time from");
        }
        return Instant.ofEpochMilli(timestamp);
    }

    private @Nullable Object carried(int index, byte @Nullable [] bytes, String carrier) {
        try {
            Object value = bytes == null ? null : read(index, bytes);
            if (value == null && columns.get(index).required()) {
                throw RequestException.badInput("it is required, but missing");
            }
            return value;
        } catch (RequestException refused) {
            throw refused.at(whole.place(index) + ", from " + carrier);
        }
    }

    private @Nullable Object read(int index, byte[] bytes) {
        ObjectDecoder inKey = keyFields.get(index);
        if (inKey != null) {
            return inKey.decode(sized(bytes))[0];
        } else if (!columns.get(index).carrier().binary()) {
            String text = textOf(sized(bytes));
            if (text == null) {
                throw RequestException.badInput("it is not UTF-8 text");
            }
            return whole.fromText(index, text);
        } else if (bytes.length != Long.BYTES && bytes.length != Integer.BYTES) {
            throw RequestException.badInput(
                    "expected an integer of 4 or 8 bytes, but found " + bytes.length + " bytes");
        }
        return whole.fromText(index, new BigInteger(bytes).toString());
    }

    /** Refuses a key that is too long. */
    public static void requireKeyLength(ColumnSpec column, @Nullable Object key) {
        if (key instanceof String text && text.length() > LONGEST_KEY) {
            throw new RequestException(
                    RequestException.Kind.TOO_LARGE,
                    "the key '" + column.label() + "' has " + text.length() + " characters, and the limit is "
                            + LONGEST_KEY);
        }
    }

    /** The bytes as text, or null if they are not UTF-8. */
    public static @Nullable String textOf(byte[] bytes) {
        try {
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
        } catch (CharacterCodingException binary) {
            return null;
        }
    }

    private static byte[] sized(byte @Nullable [] json) {
        if (json == null) {
            throw RequestException.badInput(
                    "the record has no value; a source takes that as a delete only if it is deletable()");
        } else if (json.length > LARGEST_EVENT) {
            throw new RequestException(
                    RequestException.Kind.TOO_LARGE,
                    "the event has " + json.length + " bytes, and the limit is " + LARGEST_EVENT);
        }
        return json;
    }

    private Event checked(@Nullable Object[] values, long now) {
        SourceSpec.Deletes deletes = source.deletes();
        boolean deleting = deletes != null && Boolean.TRUE.equals(values[deletes.column()]);
        if (deleting
                && requireNonNull(deletes).keys().stream()
                        .flatMap(List::stream)
                        .anyMatch(column -> values[column] == null)) {
            throw RequestException.badInput("a delete needs the key of each of its source's tables");
        }
        for (int index = 0; index < values.length; index++) {
            if (values[index] == null && columns.get(index).required() && (!deleting || index == source.timeColumn())) {
                throw RequestException.badInput("it is required, but missing").at(whole.place(index));
            }
        }
        Instant time = (Instant) requireNonNull(values[source.timeColumn()]);
        if (time.toEpochMilli() > now + source.futureLimit()) {
            throw RequestException.badInput(
                            time + " is more than " + Signature.duration(source.futureLimit()) + " in the future")
                    .at(whole.place(source.timeColumn()));
        }
        Integer idColumn = source.idColumn();
        Object id = idColumn == null ? null : values[idColumn];
        if (idColumn != null && id instanceof String text && (text.isBlank() || text.length() > LONGEST_ID)) {
            throw RequestException.badInput("an id needs from 1 to " + LONGEST_ID + " characters")
                    .at(whole.place(idColumn));
        }
        for (int column : source.textKeys()) {
            requireKeyLength(columns.get(column), values[column]);
        }
        byte[] cells = Values.encode(values);
        if (cells.length > LARGEST_EVENT) {
            throw new RequestException(
                    RequestException.Kind.TOO_LARGE, "the event's columns take more than " + LARGEST_EVENT + " bytes");
        }
        return new Event(time.toEpochMilli(), id, cells);
    }
}
