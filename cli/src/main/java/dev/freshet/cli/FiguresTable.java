package dev.freshet.cli;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.stream.Stream;

/** The figures of a quality report or a backtest, a row for each thing that is measured. */
final class FiguresTable {
    private static final List<String> RATIOS =
            List.of("labelled", "positives", "precision", "recall", "auc", "average_precision");
    private static final List<String> MONEY = List.of("caught", "missed", "wrongly_flagged", "wrongly_declined");

    private final List<String> columns;
    private final boolean withMoney;
    private final TextTable table;

    /** With some counts before the ratios, and money if a report has it. */
    FiguresTable(JsonNode report, String subject, String... counts) {
        columns = Stream.concat(Stream.of(counts), RATIOS.stream()).toList();
        withMoney = report.has("money");
        table = new TextTable(
                Stream.of(Stream.of(subject), columns.stream(), MONEY.stream().filter(any -> withMoney))
                        .flatMap(part -> part)
                        .map(name -> name.replace("average_precision", "AP")
                                .replace("auc", "AUC")
                                .replace('_', ' '))
                        .toArray(String[]::new));
    }

    FiguresTable add(String name, JsonNode figures) {
        table.add(Stream.of(
                        Stream.of(name),
                        columns.stream().map(figures::path),
                        MONEY.stream().filter(any -> withMoney).map(figures.path("money")::path))
                .flatMap(part -> part)
                .toArray());
        return this;
    }

    /** A row for each field of an object. */
    FiguresTable addAll(String prefix, JsonNode byName) {
        byName.forEachEntry((name, figures) -> add(prefix + name, figures));
        return this;
    }

    List<String> lines() {
        return table.lines();
    }

    /** Prints those that have lines, apart. */
    static void print(List<List<String>> parts) {
        Output.print(parts.stream()
                .filter(lines -> !lines.isEmpty())
                .flatMap(lines -> Stream.concat(Stream.of(""), lines.stream()))
                .skip(1)
                .toList());
    }
}
