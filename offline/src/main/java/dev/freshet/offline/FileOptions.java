package dev.freshet.offline;

import java.nio.charset.Charset;
import org.jspecify.annotations.Nullable;

/**
 * What a user may say about a file that it does not show itself. Null leaves it to be told from the file's start.
 *
 * @param decimal what stands before the fraction of a number in a CSV file
 */
public record FileOptions(
        @Nullable Charset encoding, @Nullable DecimalMark decimal) {
    public static final FileOptions NONE = new FileOptions(null, null);

    /** The two decimal marks. With a comma, dots may group thousands. */
    public enum DecimalMark {
        POINT,
        COMMA
    }
}
