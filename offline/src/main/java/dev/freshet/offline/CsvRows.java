package dev.freshet.offline;

import dev.freshet.pipeline.decoding.Json;
import dev.freshet.pipeline.definition.SourceSpec;
import dev.freshet.pipeline.error.Messages;
import dev.freshet.pipeline.error.RequestException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;

/** Turns the rows of a CSV file into JSON objects of text, so that the decoder of events reads their values. */
final class CsvRows {
    private static final int ROWS_SAMPLED = 1000;

    /** Three digits after a comma may be thousands, unless the number starts with zero or is too long for that. */
    private static final Pattern CLEAR_DECIMAL_COMMA =
            Pattern.compile("[+-]?([\\d.]+,(\\d{1,2}|\\d{4,})|(0|\\d{4,}),\\d+)");

    private static final Pattern DECIMAL_COMMA_STYLE =
            Pattern.compile("[+-]?(\\d+|[1-9]\\d{0,2}(\\.\\d{3})+)(,\\d+)?([eE][+-]?\\d+)?");

    private record Line(long number, List<String> cells) {}

    private final CsvHeader header;
    private final List<String> fields;
    private final Rows rows;
    private boolean decimalComma;

    private CsvRows(CsvHeader header, Rows rows) {
        this.header = header;
        this.rows = rows;
        fields = IntStream.range(0, header.cells().size())
                .mapToObj(header::fieldOf)
                .toList();
    }

    static void read(Path file, BufferedReader text, SourceSpec source, Rows rows) throws IOException {
        CsvHeader header = CsvHeader.find(file, text, source);
        CsvRows csv = new CsvRows(header, rows);
        CSVParser parser = header.format().parse(text);
        Iterator<CSVRecord> records = parser.iterator();
        List<Line> block = new ArrayList<>();
        long next = header.line() + 1L;
        boolean sampled = false;
        try {
            while (records.hasNext()) {
                block.add(new Line(next, Arrays.asList(records.next().values())));
                next = header.line() + parser.getCurrentLineNumber() + 1;
                if (block.size() == ROWS_SAMPLED) {
                    csv.convert(block, !sampled);
                    sampled = true;
                }
            }
        } catch (UncheckedIOException failure) {
            if (failure.getCause() instanceof org.apache.commons.csv.CSVException) {
                throw new FileException(
                        file,
                        "the row at line " + next
                                + " has a quote that is not closed, or text right after a closing quote");
            }
            throw failure.getCause();
        }
        csv.convert(block, !sampled);
    }

    private void convert(List<Line> block, boolean first) {
        if (first) {
            decimalComma = block.stream()
                    .filter(line -> line.cells().size() == fields.size())
                    .anyMatch(line -> IntStream.range(0, fields.size())
                            .anyMatch(cell -> header.isNumber(cell)
                                    && CLEAR_DECIMAL_COMMA
                                            .matcher(line.cells().get(cell).strip())
                                            .matches()));
        }
        for (Line line : block) {
            // Files that were joined end to end repeat their header.
            if (!isBlank(line.cells()) && !line.cells().equals(header.cells())) {
                try {
                    rows.accept(line.number(), toJson(line.cells()));
                } catch (RequestException refused) {
                    rows.refuse(
                            line.number(), header.format().format(line.cells().toArray()), refused.getMessage());
                }
            }
        }
        block.clear();
    }

    private byte[] toJson(List<String> cells) {
        int shared = Math.min(cells.size(), fields.size());
        if (!isBlank(cells.subList(shared, cells.size())) || !isBlank(fields.subList(shared, fields.size()))) {
            throw RequestException.badInput("it has " + cells.size() + " cells, but the header has " + fields.size());
        }
        return Json.write(out -> {
            out.writeStartObject();
            for (int cell = 0; cell < shared; cell++) {
                String value = cells.get(cell);
                if (!value.isEmpty()) {
                    out.writeStringField(
                            fields.get(cell),
                            decimalComma && header.isNumber(cell) ? withDecimalPoint(cell, value.strip()) : value);
                }
            }
            out.writeEndObject();
        });
    }

    private String withDecimalPoint(int cell, String number) {
        if (!number.isEmpty() && !DECIMAL_COMMA_STYLE.matcher(number).matches()) {
            throw RequestException.badInput("field '" + fields.get(cell)
                    + "': expected a number with a decimal comma, as in other rows, but found "
                    + Messages.quote(number));
        }
        return number.replace(".", "").replace(',', '.');
    }

    private static boolean isBlank(List<String> cells) {
        for (String cell : cells) {
            if (!cell.isBlank()) {
                return false;
            }
        }
        return true;
    }
}
