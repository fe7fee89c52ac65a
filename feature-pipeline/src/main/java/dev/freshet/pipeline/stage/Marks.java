package dev.freshet.pipeline.stage;

import dev.freshet.pipeline.error.RequestException;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Format;
import java.util.List;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeader;

/**
 * What an inbox record's headers say about it.
 *
 * @param load the id of the load that wrote it, or 0
 * @param scored whether scorers take it
 */
public record Marks(long load, boolean scored) {
    public static final Marks NONE = new Marks(0, true);

    private static final String HEADER = "freshet";

    public List<Header> toHeaders() {
        return equals(NONE)
                ? List.of()
                : List.of(new RecordHeader(HEADER, writeTo(Format.writer(16)).toBytes()));
    }

    static Marks of(Headers headers) {
        Header header = headers.lastHeader(HEADER);
        if (header == null) {
            return NONE;
        }
        try {
            return read(Format.reader(header.value()));
        } catch (RuntimeException foreign) {
            throw RequestException.badInput("the header '" + HEADER + "' is not one that Freshet wrote");
        }
    }

    ByteWriter writeTo(ByteWriter out) {
        return out.writeUnsigned(load).writeBoolean(scored);
    }

    static Marks read(ByteReader in) {
        return new Marks(in.readUnsigned(), in.readBoolean());
    }
}
