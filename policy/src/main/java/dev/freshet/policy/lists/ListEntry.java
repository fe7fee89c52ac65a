package dev.freshet.policy.lists;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.freshet.decoding.Json;
import dev.freshet.decoding.ObjectDecoder;
import dev.freshet.decoding.Times;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.store.value.ValueType;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A value for a list.
 *
 * @param expires the wall time from which it no longer counts
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record ListEntry(
        String value, @Nullable String reason, @Nullable Long expires) {
    private static final int LONGEST_VALUE = 256;
    private static final int LONGEST_REASON = 500;
    private static final Pattern WHOLE = Pattern.compile("-?\\d{1,15}\\.0");
    private static final Pattern ROUNDED = Pattern.compile("-?\\d([.,]\\d+)?[eE]\\+\\d+");

    /** Those of a row in a file or a request. */
    public static final List<ColumnSpec> COLUMNS = List.of(
            ColumnSpec.of("value", ValueType.STRING, true),
            ColumnSpec.of("reason", ValueType.STRING, false),
            ColumnSpec.of("expires", ValueType.TIME, false));

    private static final ObjectDecoder ROWS = new ObjectDecoder(COLUMNS, ZoneOffset.UTC, any -> true);

    /** From a JSON object, which may have other fields too. */
    public static ListEntry parse(byte[] json) {
        @Nullable Object[] row = ROWS.decode(json);
        return of(Objects.requireNonNullElse((String) row[0], ""), (String) row[1], (Instant) row[2]);
    }

    /** As a request has it. */
    public byte[] toRow() {
        return Json.write(out -> {
            out.writeStartObject();
            out.writeStringField("value", value);
            out.writeStringField("reason", reason);
            out.writeStringField("expires", expires == null ? null : Times.format(expires));
            out.writeEndObject();
        });
    }

    /** Checks one. */
    public static ListEntry of(String value, @Nullable String reason, @Nullable Instant expires) {
        if (reason != null && reason.length() > LONGEST_REASON) {
            throw RequestException.badInput("the reason is longer than the limit of " + LONGEST_REASON + " characters");
        }
        return new ListEntry(
                spelled(value),
                reason == null || reason.isBlank() ? null : reason.strip(),
                expires == null ? null : expires.toEpochMilli());
    }

    /** A value as an event would have it. One that a spreadsheet has damaged would never match, and block nothing. */
    public static String spelled(String given) {
        String value = given.strip();
        if (value.isEmpty() || value.length() > LONGEST_VALUE) {
            throw RequestException.badInput("a list's 'value' has from 1 to " + LONGEST_VALUE + " characters");
        } else if (ROUNDED.matcher(value).matches()) {
            throw RequestException.badInput(Messages.quote(value) + " may have lost digits; write it in full");
        }
        return WHOLE.matcher(value).matches() ? value.substring(0, value.length() - 2) : value;
    }
}
