package dev.freshet.offline.training;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.freshet.decoding.Json;
import dev.freshet.error.Messages;
import dev.freshet.files.DuckDb;
import dev.freshet.files.FileException;
import dev.freshet.store.value.ValueType;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/** Writes a training set as CSV or Parquet. The file appears only once it is whole. */
public final class TableFile implements TableOutput, AutoCloseable {
    private static final Pattern NUMBER = Pattern.compile("[+-]?(\\d+[.,]?\\d*|[.,]\\d+)([eE][+-]?\\d+)?");
    private static final int LONGEST_ROW = 32 << 20;

    private final Path out;
    private final boolean parquet;
    private final boolean guarded;
    private final Path draft;
    private final OutputStream csv;
    private final LongAdder guardedTexts = new LongAdder();
    private List<OutputColumn> headings = List.of();
    private List<OutputColumn> columns = List.of();
    private List<ParquetType> types = List.of();
    private long rows;

    /**
     * Opens one.
     *
     * @param rawText whether CSV has text as it is, even where a spreadsheet would run it as a formula
     */
    public TableFile(Path out, boolean rawText) {
        this.out = out;
        String name = out.toString().toLowerCase(Locale.ROOT);
        parquet = name.endsWith(".parquet");
        guarded = !parquet && !rawText;
        draft = out.resolveSibling(
                "." + out.getFileName() + "." + ProcessHandle.current().pid() + ".part");
        try {
            if (Files.isDirectory(out)) {
                throw new FileException(out, "it is a folder");
            }
            OutputStream file = Files.newOutputStream(draft);
            draft.toFile().deleteOnExit();
            csv = new BufferedOutputStream(name.endsWith(".gz") ? new GZIPOutputStream(file, 1 << 16) : file, 1 << 18);
        } catch (IOException failure) {
            throw cannotWrite(failure);
        }
    }

    /** Whether a file's name says which kind to write. */
    public static boolean canWrite(Path out) {
        return out.toString().toLowerCase(Locale.ROOT).matches(".*\\.(csv|csv\\.gz|parquet)");
    }

    public long rows() {
        return rows;
    }

    /** How many texts have had an apostrophe put before them. */
    public long guardedTexts() {
        return guardedTexts.sum();
    }

    @Override
    public void begin(List<OutputColumn> given) {
        headings = given;
        columns = given.stream().flatMap(OutputColumn::expanded).toList();
        Set<String> names = new HashSet<>();
        for (OutputColumn column : columns) {
            if (!names.add(column.name().toLowerCase(Locale.ROOT))) {
                throw new FileException(
                        out, "two of its columns would be called " + Messages.quote(column.name()) + "; rename one");
            }
        }
        types = columns.stream().map(column -> new ParquetType(column.type())).toList();
        write(lineOf(columns.stream().map(OutputColumn::name).toArray()));
    }

    @Override
    public void write(List<@Nullable Object[]> some) {
        List<@Nullable Object[]> expanded = headings.stream().anyMatch(heading -> heading.type() == ValueType.VECTOR)
                ? some.stream().map(this::expanded).toList()
                : some;
        if (parquet) {
            expanded.forEach(row -> IntStream.range(0, row.length)
                    .forEach(column -> types.get(column).see(row[column])));
        }
        expanded.parallelStream().map(this::lineOf).toList().forEach(this::write);
        rows += some.size();
    }

    private @Nullable Object[] expanded(@Nullable Object[] row) {
        @Nullable Object[] cells = new Object[columns.size()];
        for (int i = 0, filled = 0; i < row.length; filled += headings.get(i++).width()) {
            if (row[i] instanceof float[] vector) {
                for (int element = 0; element < vector.length; element++) {
                    cells[filled + element] = vector[element];
                }
            } else {
                cells[filled] = row[i];
            }
        }
        return cells;
    }

    private byte[] lineOf(@Nullable Object[] cells) {
        StringBuilder line = new StringBuilder(12 * cells.length);
        for (Object cell : cells) {
            if (cell instanceof Long number) {
                line.append(number.longValue());
            } else if (cell instanceof Double number) {
                appendDouble(line, number);
            } else if (cell instanceof BigDecimal number) {
                line.append(number.toPlainString());
            } else if (cell instanceof String text) {
                appendText(line, text);
            } else if (cell instanceof List || cell instanceof Map) {
                appendText(line, new String(Json.write(json -> Json.writeValue(json, cell)), UTF_8));
            } else if (cell instanceof Instant time) {
                appendTime(line, time);
            } else if (cell != null) {
                line.append(cell);
            }
            line.append(',');
        }
        line.setCharAt(line.length() - 1, '\n');
        return line.toString().getBytes(UTF_8);
    }

    private static void appendDouble(StringBuilder line, double number) {
        line.append(NumberOutput.toString(number, true));
    }

    /** As {@link Instant#toString}, which is slow, but always with the seconds. */
    private static void appendTime(StringBuilder line, Instant time) {
        LocalDateTime utc = LocalDateTime.ofEpochSecond(time.getEpochSecond(), time.getNano(), ZoneOffset.UTC);
        line.append(utc).append(utc.getSecond() == 0 && utc.getNano() == 0 ? ":00Z" : "Z");
    }

    /** An empty text is quoted, so that it differs from none. */
    private void appendText(StringBuilder line, String text) {
        boolean formula = guarded
                && !text.isEmpty()
                && "=+-@\t\r".indexOf(text.charAt(0)) >= 0
                && !NUMBER.matcher(text).matches();
        if (formula) {
            guardedTexts.increment();
        }
        boolean bare = !formula && !text.isEmpty() && text.chars().allMatch(c -> c > ' ' && c != '"' && c != ',');
        line.append(bare ? text : (formula ? "\"'" : "\"") + text.replace("\"", "\"\"") + '"');
    }

    private void write(byte[] line) {
        try {
            csv.write(line);
        } catch (IOException failure) {
            throw cannotWrite(failure);
        }
    }

    /** Puts the file in its place. */
    public void finish() {
        try {
            csv.close();
            Files.move(parquet ? toParquet() : draft, out, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException | SQLException failure) {
            throw cannotWrite(failure);
        }
    }

    private Path toParquet() throws IOException, SQLException {
        Path converted = draft.resolveSibling(draft.getFileName() + ".parquet").toAbsolutePath();
        converted.toFile().deleteOnExit();
        String typed = IntStream.range(0, columns.size())
                .mapToObj(i -> DuckDb.literal(columns.get(i).name()) + ": "
                        + DuckDb.literal(types.get(i).toSql()))
                .collect(Collectors.joining(", "));
        try (DuckDb database = new DuckDb();
                Statement copy = database.connection().createStatement()) {
            copy.execute("COPY (SELECT * FROM read_csv(" + database.literalFor(draft)
                    + ", auto_detect = false, header = true, delim = ',', quote = '\"', escape = '\"', new_line = '\\n', allow_quoted_nulls = false, max_line_size = "
                    + LONGEST_ROW + ", buffer_size = " + (LONGEST_ROW + 1024) + ", columns = {" + typed + "})) TO "
                    + DuckDb.literal(converted.toString()) + " (FORMAT parquet)");
        }
        return converted;
    }

    private FileException cannotWrite(Exception failure) {
        return new FileException(
                out,
                "cannot write it: "
                        + (failure instanceof NoSuchFileException
                                ? "its folder does not exist"
                                : failure instanceof AccessDeniedException
                                        ? "permission is denied"
                                        : Messages.rootCause(failure)));
    }

    @Override
    public void close() {
        try (csv) {
            Files.deleteIfExists(draft);
        } catch (IOException unfinished) {
            // It was of no use anyway.
        }
    }
}
