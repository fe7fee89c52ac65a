package dev.freshet.offline;

import dev.freshet.pipeline.definition.Names;
import java.nio.charset.Charset;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a user may say about a file that it does not show itself. Null leaves it to be told from the file's start.
 *
 * @param decimal what stands before the fraction of a number in a CSV file
 * @param renames the name that Freshet is to see, by that in the file
 */
public record FileOptions(
        @Nullable Charset encoding,
        @Nullable DecimalMark decimal,
        @Nullable DateOrder dateOrder,
        Map<String, String> renames) {
    public static final FileOptions NONE = new FileOptions(null, null, null, Map.of());

    /** The order of the day, the month and the year in a date of numbers. */
    public enum DateOrder {
        DMY,
        MDY,
        YMD
    }

    /** A column's name, once it is renamed. One whose name another takes gives way. */
    String renamed(String name) {
        String folded = Names.fold(name);
        return renames.entrySet().stream()
                .filter(rename -> Names.fold(rename.getKey()).equals(folded))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElseGet(() -> renames.values().stream().map(Names::fold).anyMatch(folded::equals)
                        ? "original_" + name
                        : name);
    }

    /** The two decimal marks. With a comma, dots may group thousands. */
    public enum DecimalMark {
        POINT,
        COMMA
    }
}
