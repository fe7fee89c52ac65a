package dev.freshet.engine.event;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.freshet.decoding.Event;
import dev.freshet.decoding.EventDecoder;
import dev.freshet.decoding.Formats;
import dev.freshet.decoding.Formats.Payload;
import dev.freshet.decoding.Headers;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.error.RequestException;
import dev.freshet.planner.SourcePlan;
import dev.freshet.store.timeline.Ties;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Format;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A record of a source's topic, with all that decides what it means. The archive keeps it whole.
 *
 * @param readAt the wall time at which it was first read
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record SourceRecord(
        long topicId,
        int partition,
        long offset,
        long timestamp,
        long readAt,
        byte @Nullable [] key,
        byte @Nullable [] value,
        Headers headers) {

    /**
     * Its event, or null if it is of another source's type. It throws a {@link RequestException} if it must not count.
     *
     * @param userTopic the user's topic that it was written to, or null if it is an inbox's
     */
    public @Nullable Event eventOf(SourcePlan source, @Nullable String userTopic, Formats formats) {
        return eventOf(source, userTopic, formats, (event, complaint) -> {});
    }

    /** The same. {@code leftOut} hears why an event counts without the columns that later revisions have added. */
    public @Nullable Event eventOf(
            SourcePlan source,
            @Nullable String userTopic,
            Formats formats,
            BiConsumer<Event, RequestException> leftOut) {
        List<EventDecoder> decoders = source.recordDecoders();
        RequestException complaint = null;
        for (int next = 0; ; next++) {
            try {
                Event event = eventOf(source, decoders.get(next), userTopic, formats);
                if (event != null && complaint != null) {
                    leftOut.accept(event, complaint);
                }
                return event;
            } catch (RequestException refused) {
                if (next == decoders.size() - 1) {
                    throw refused;
                }
                complaint = refused;
            }
        }
    }

    private @Nullable Event eventOf(
            SourcePlan source, EventDecoder decoder, @Nullable String userTopic, Formats formats) {
        if (userTopic == null) {
            return decoder.decode(value, timestamp, readAt);
        }
        byte[] json =
                value == null ? null : formats.decode(source.name(), new Payload(userTopic, false, value, headers));
        if (value != null && json == null) {
            return null;
        }
        return decoder.eventIn(keyFor(source, userTopic, formats), json, headers, timestamp, readAt);
    }

    private byte @Nullable [] keyFor(SourcePlan source, String userTopic, Formats formats) {
        if (key == null || !source.decoder().readsKey(value == null)) {
            return key;
        }
        try {
            return formats.decode(source.name(), new Payload(userTopic, true, key, headers));
        } catch (RequestException opaque) {
            // A change event has its row, and is only compared with a key that can be read.
            if (value == null
                    || source.spec().columns().stream()
                            .anyMatch(column -> column.carrier().part() == ColumnSpec.Part.KEY)) {
                throw opaque;
            }
            return key;
        }
    }

    /** Whether these sources can decode or refuse it without waiting. If not, a schema is on its way. */
    public boolean isReady(List<SourcePlan> sources, String userTopic, Formats formats) {
        return (value == null || formats.isReady(new Payload(userTopic, false, value, headers)))
                && (key == null
                        || sources.stream().noneMatch(source -> source.decoder().readsKey(value == null))
                        || formats.isReady(new Payload(userTopic, true, key, headers)));
    }

    /** The headers that a source's dead letters keep: by the letter's field, the header's name. */
    public static Map<String, String> headersOf(SourcePlan source) {
        Map<String, String> names = new LinkedHashMap<>();
        names.put("key_schema", Formats.KEY_SCHEMA);
        names.put("value_schema", Formats.VALUE_SCHEMA);
        for (ColumnSpec column : source.spec().columns()) {
            if (column.carrier().part() == ColumnSpec.Part.HEADER) {
                names.put("header_" + column.name(), column.carrier().name());
            }
        }
        return names;
    }

    /** What tells it from every other record, in an archive too. */
    public String origin() {
        return topicId + "/" + partition + "/" + offset;
    }

    /** Writes all that it takes to decode it again for a source. */
    public void writeEvidence(JsonGenerator out, SourcePlan source) throws IOException {
        out.writeStringField("origin", origin());
        out.writeNumberField("timestamp", timestamp);
        DeadLetter.writeBytes(out, "key", key);
        DeadLetter.writeBytes(out, "value", value);
        for (Map.Entry<String, String> kept : headersOf(source).entrySet()) {
            DeadLetter.writeBytes(out, kept.getKey(), headers.valueOf(kept.getValue()));
        }
    }

    /** What orders its event among those of the same time, if that has no id. */
    public byte[] tie() {
        return Ties.ofOffset(partition, offset, Long.hashCode(topicId));
    }

    /** A larger one is too large to be an event anyway. */
    public boolean fitsArchive() {
        long size = (long) lengthOf(key) + lengthOf(value);
        for (Headers.Header header : headers.all()) {
            size += header.key().length() + lengthOf(header.value());
        }
        return size <= 4L * EventDecoder.LARGEST_EVENT;
    }

    public byte[] toBytes() {
        ByteWriter out = Format.writer(64 + lengthOf(key) + lengthOf(value))
                .writeLong(topicId)
                .writeUnsigned(partition)
                .writeUnsigned(offset)
                .writeSigned(timestamp)
                .writeSigned(readAt);
        write(write(out, key), value);
        headers.all().forEach(header -> write(out.writeString(header.key()), header.value()));
        return out.toBytes();
    }

    /** Reads a record of the archive. */
    public static SourceRecord read(byte[] archived) {
        ByteReader in = Format.reader(archived);
        List<Headers.Header> headers = new ArrayList<>();
        SourceRecord record = new SourceRecord(
                in.readLong(),
                in.readCount(),
                in.readUnsigned(),
                in.readSigned(),
                in.readSigned(),
                readBytes(in),
                readBytes(in),
                new Headers(headers));
        while (in.hasMore()) {
            headers.add(new Headers.Header(in.readString(), readBytes(in)));
        }
        return record;
    }

    private static int lengthOf(byte @Nullable [] bytes) {
        return bytes == null ? 0 : bytes.length;
    }

    private static ByteWriter write(ByteWriter out, byte @Nullable [] bytes) {
        return bytes == null ? out.writeBoolean(false) : out.writeBoolean(true).writeSized(bytes);
    }

    private static byte @Nullable [] readBytes(ByteReader in) {
        return in.readBoolean() ? in.readSized() : null;
    }
}
