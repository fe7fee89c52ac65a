package dev.freshet.policy.labels;

import dev.freshet.decoding.Json;
import dev.freshet.decoding.Times;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What is known of an event. Of several for one id, the one that was known last stands, and of those the one written last.
 *
 * @param id as scores spell it
 */
public record Label(String id, Truth truth, long knownAt) {
    /** What a label says. The order is stored. */
    public enum Truth {
        /** It has no label, or that was withdrawn. */
        UNKNOWN,
        NEGATIVE,
        POSITIVE;

        public static Truth parse(String text) {
            return switch (text.strip().toLowerCase(Locale.ROOT)) {
                case "1", "1.0", "1,0", "true", "yes", "fraud" -> POSITIVE;
                case "0", "0.0", "0,0", "false", "no", "genuine" -> NEGATIVE;
                case "unknown" -> UNKNOWN;
                default ->
                    throw RequestException.badInput(
                            "a label is 1, true, yes or fraud; 0, false, no or genuine; or unknown, which withdraws one; but not "
                                    + Messages.quote(text));
            };
        }

        /** 1, 0 or null. */
        public @Nullable Long number() {
            return this == UNKNOWN ? null : this == POSITIVE ? Long.valueOf(1) : Long.valueOf(0);
        }
    }

    /** Whether it takes the place of one that was written before it. */
    public boolean corrects(@Nullable Label earlier) {
        return earlier == null || knownAt >= earlier.knownAt;
    }

    /** As the labels topic holds it. */
    public byte[] toJson(boolean withTime, @Nullable String by) {
        return Json.write(out -> {
            out.writeStartObject();
            out.writeStringField("id", id);
            out.writeFieldName("label");
            Json.writeValue(out, truth == Truth.UNKNOWN ? "unknown" : truth.number());
            if (withTime) {
                out.writeStringField("known_at", Times.format(knownAt));
            }
            if (by != null) {
                out.writeStringField("by", by);
            }
            out.writeEndObject();
        });
    }
}
