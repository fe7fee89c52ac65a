package dev.freshet.engine.online;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.freshet.decoding.Json;
import dev.freshet.definition.Warnings;
import dev.freshet.error.RequestException;
import dev.freshet.store.value.Values;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The features of one entity row.
 *
 * @param values in the order of the features, null where missing
 * @param stale whether a standby gave any of them
 * @param lagMillis how long ago the state that was read was last known to be caught up, or {@link #UNKNOWN_LAG} */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record FeatureRow(@Nullable Object[] values, Warnings warnings, boolean stale, long lagMillis) {
    /** The lag of a row that no replica could serve. gRPC callers see this value. */
    public static final long UNKNOWN_LAG = -1;

    private static final long LARGEST_RESPONSE =
            Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 16);

    /** With only the features at some places. */
    FeatureRow narrowedTo(int[] places) {
        return new FeatureRow(
                Arrays.stream(places).mapToObj(place -> values[place]).toArray(),
                warnings.narrowedTo(places),
                stale,
                lagMillis);
    }

    /** Writes the fields that say how recent it is. */
    public void writeFreshness(JsonGenerator out) throws IOException {
        out.writeBooleanField("stale", stale);
        out.writeFieldName("lag_ms");
        Json.writeValue(out, lagMillis == UNKNOWN_LAG ? null : lagMillis);
    }

    /** Writes its values under a field, their statuses, and how recent it is. */
    public void write(JsonGenerator out, String field, List<String> names) throws IOException {
        Json.writeValues(out, field, names, values);
        Json.writeStatuses(out, names, values, warnings);
        writeFreshness(out);
    }

    /**
     * Adds roughly how many bytes some values take to the size of a response so far, and refuses one that grows too
     * large.
     */
    static long grow(long sizeSoFar, @Nullable Object[] values) {
        long size = sizeSoFar;
        for (Object value : values) {
            size += Values.roughSize(value);
        }
        if (size > LARGEST_RESPONSE) {
            throw new RequestException(
                    RequestException.Kind.TOO_LARGE,
                    "the answer's values pass the limit of " + LARGEST_RESPONSE + " bytes; ask for fewer entities");
        }
        return size;
    }
}
