package dev.freshet.serving.desk;

import dev.freshet.error.RequestException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Who makes a change.
 *
 * @param holder of the call's token, if it needs one
 */
public record Author(@Nullable String holder) {
    private static final int LONGEST_NAME = 100;
    private static final int LONGEST_REASON = 1000;

    /** With the name that the caller gives, which nothing vouches for, and so never stands alone beside a token. */
    String named(@Nullable String given) {
        String name = checked("by", given, LONGEST_NAME);
        if (holder == null) {
            return name.isEmpty() ? "anonymous" : name;
        }
        return name.isEmpty() || name.equals(holder) ? holder : holder + ", for " + name;
    }

    static String why(@Nullable String given) {
        return checked("why", given, LONGEST_REASON);
    }

    private static String checked(String field, @Nullable String given, int longest) {
        if (given != null && given.length() > longest) {
            throw RequestException.badInput("'" + field + "' is longer than the limit of " + longest + " characters");
        }
        return Objects.requireNonNullElse(given, "").strip();
    }
}
