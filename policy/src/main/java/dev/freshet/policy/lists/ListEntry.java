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
    private static final Pattern WHOLE = Pattern.compile("-?\\d{1,15}[.,]00?");
    private static final Pattern ROUNDED = Pattern.compile("-?\\d([.,]\\d+)?[eE]\\+\\d+");

    private static final Pattern GROUPED =
            Pattern.compile("-?\\d{1,3}(([,'\\u00A0\\u202F]\\d{3})+|(\\.\\d{3}){1,2}|(\\.\\d{3}){4,})([.,]\\d\\d?)?");

    /** Those of a row in a file or a request. */
    public static final List<ColumnSpec> COLUMNS = List.of(
            ColumnSpec.of("value", ValueType.STRING, true),
            ColumnSpec.of("reason", ValueType.STRING, false),
            ColumnSpec.of("expires", ValueType.TIME, false));

    private static final ObjectDecoder ROWS = new ObjectDecoder(COLUMNS, ZoneOffset.UTC, any -> true);

    /** From a JSON object, which may have other fields too. */
    public static ListEntry parse(byte[] json) {
        @Nullable Object[] row = ROWS.decode(json);
        ROWS.refuseMisspelled(json);
        return of(Objects.requireNonNullElse((String) row[0], ""), (String) row[1], (Instant) row[2]);
    }

    /** From a row of a file, in which a number may have been dressed up, and would then match no event's. Four dotted groups are an IP address. */
    public static ListEntry parseRow(byte[] json) {
        ListEntry entry = parse(json);
        boolean foreignDigits = entry.value.chars().allMatch(Character::isDigit) && !entry.value.matches("\\d+");
        if (GROUPED.matcher(entry.value).matches()
                || ROUNDED.matcher(entry.value).matches()
                || foreignDigits
                || entry.value.chars().noneMatch(Character::isLetterOrDigit)) {
            throw RequestException.badInput(
                    Messages.quote(entry.value)
                            + " looks like a placeholder or a formatted number; write plain digits, or if an event has just this text, use 'freshet list add'");
        }
        return WHOLE.matcher(entry.value).matches()
                ? new ListEntry(entry.value.replaceFirst("[.,].*", ""), entry.reason, entry.expires)
                : entry;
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

    /** A value as an event would have it. */
    public static String spelled(String given) {
        String value = given.strip();
        if (value.isEmpty() || value.length() > LONGEST_VALUE) {
            throw RequestException.badInput("a list's 'value' has from 1 to " + LONGEST_VALUE + " characters");
        }
        return value;
    }
}
