package dev.freshet.serving.index;

import com.fasterxml.jackson.databind.util.RawValue;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All that is logged of one event. Its times are in ISO 8601.
 *
 * @param decision what counted: that of the first answer, or else the stream's
 * @param label 1 or 0, if it has one
 * @param returned the answers to recorded calls, and prompt decisions
 * @param inStream the stream's scores, with the shadow's. There are several only if the event was scored again.
 */
record Decision(
        String id,
        String eventTime,
        Map<String, Object> keys,
        @Nullable String decision,
        @Nullable Long label,
        List<RawValue> returned,
        List<RawValue> inStream) {}
