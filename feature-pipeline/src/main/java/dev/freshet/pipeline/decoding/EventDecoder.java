package dev.freshet.pipeline.decoding;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.freshet.pipeline.definition.ColumnSpec;
import dev.freshet.pipeline.definition.Names;
import dev.freshet.pipeline.definition.SourceSpec;
import dev.freshet.pipeline.error.RequestException;
import dev.freshet.store.value.Values;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.time.Instant;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/** Decodes a source's events, and refuses with a {@link RequestException} any that must not be counted. */
public final class EventDecoder {
    /** The size of the largest event, as JSON. */
    public static final int LARGEST_EVENT = 1 << 20;

    private static final int LONGEST_ID = 1024;

    private final SourceSpec source;
    private final List<ColumnSpec> columns;
    private final ObjectDecoder whole;
    private final ObjectDecoder valueOnly;
    private final Map<Integer, ObjectDecoder> keyFields = new HashMap<>();

    public EventDecoder(SourceSpec source) {
        this.source = source;
        columns = source.columns();
        ZoneId zone = ZoneId.of(source.zone());
        whole = new ObjectDecoder(columns, zone, column -> true);
        valueOnly = new ObjectDecoder(columns, zone, column -> column.carrier().part() == ColumnSpec.Part.VALUE);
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
        return checked(whole.decode(sized(json)), now);
    }

    /** A record of a user's topic, whose key and headers may hold columns. */
    public Event decode(byte @Nullable [] key, byte @Nullable [] value, Headers headers, long now) {
        @Nullable Object[] values = valueOnly.decode(sized(value));
        for (int index = 0; index < values.length; index++) {
            ColumnSpec.Carrier carrier = columns.get(index).carrier();
            if (carrier.part() == ColumnSpec.Part.KEY) {
                values[index] = carried(index, key, "the Kafka key");
            } else if (carrier.part() == ColumnSpec.Part.HEADER) {
                Header header = headers.lastHeader(carrier.name());
                values[index] =
                        carried(index, header == null ? null : header.value(), "the header '" + carrier.name() + "'");
            }
        }
        return checked(values, now);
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
            throw RequestException.badInput("the record has no value");
        } else if (json.length > LARGEST_EVENT) {
            throw new RequestException(
                    RequestException.Kind.TOO_LARGE,
                    "the event has " + json.length + " bytes, and the limit is " + LARGEST_EVENT);
        }
        return json;
    }

    private Event checked(@Nullable Object[] values, long now) {
        for (int index = 0; index < values.length; index++) {
            if (values[index] == null && columns.get(index).required()) {
                throw RequestException.badInput("it is required, but missing").at(whole.place(index));
            }
        }
        Instant time = (Instant) requireNonNull(values[source.timeColumn()]);
        if (time.toEpochMilli() > now + source.futureLimit()) {
            throw RequestException.badInput(
                            time + " is more than " + Names.duration(source.futureLimit()) + " in the future")
                    .at(whole.place(source.timeColumn()));
        }
        Integer idColumn = source.idColumn();
        Object id = idColumn == null ? null : values[idColumn];
        if (idColumn != null && id instanceof String text && (text.isBlank() || text.length() > LONGEST_ID)) {
            throw RequestException.badInput("an id needs from 1 to " + LONGEST_ID + " characters")
                    .at(whole.place(idColumn));
        }
        byte[] cells = Values.encode(values);
        if (cells.length > LARGEST_EVENT) {
            throw new RequestException(
                    RequestException.Kind.TOO_LARGE, "the event's columns take more than " + LARGEST_EVENT + " bytes");
        }
        return new Event(time.toEpochMilli(), id, cells);
    }
}
