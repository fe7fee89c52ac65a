package dev.freshet.cli;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.error.Messages;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Rows in columns, for people. */
final class TextTable {
    private final List<List<String>> rows = new ArrayList<>();

    TextTable(String... headings) {
        rows.add(List.of(headings));
    }

    /** Adds a row of texts and JSON values. A fraction has three places, or two if it is large. */
    void add(Object... cells) {
        rows.add(Stream.of(cells).map(TextTable::textOf).toList());
    }

    private static String textOf(Object cell) {
        if (!(cell instanceof JsonNode value)) {
            return Messages.printable(cell.toString());
        }
        return value.isFloatingPointNumber()
                ? String.format(Locale.ROOT, Math.abs(value.asDouble()) > 1 ? "%.2f" : "%.3f", value.asDouble())
                : value.isNull() || value.isMissingNode() ? "-" : Messages.printable(value.asText());
    }

    /** None if it has no rows. */
    List<String> lines() {
        int[] widths = new int[rows.get(0).size()];
        rows.forEach(row -> Arrays.setAll(
                widths, column -> Math.max(widths[column], row.get(column).length())));
        return rows.stream()
                .filter(any -> rows.size() > 1)
                .map(row -> IntStream.range(0, widths.length)
                        .mapToObj(column -> row.get(column)
                                + " ".repeat(widths[column] - row.get(column).length()))
                        .collect(Collectors.joining("  "))
                        .stripTrailing())
                .toList();
    }
}
