package dev.freshet.offline;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import dev.freshet.pipeline.decoding.Json;
import dev.freshet.pipeline.error.Messages;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.function.LongConsumer;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/**
 * Reads a file of events: Parquet, or CSV, JSON Lines or a JSON array, gzipped or not. Its content tells which, not its
 * name.
 */
public final class EventFiles {
    private static final int LOOKAHEAD = 4096;
    private static final Pattern ARRAY_START = Pattern.compile("\\s*\\[\\s*[{\\]]");
    private static final Pattern OBJECT_START = Pattern.compile("(?m)\\A\\s*\\{|^\\{\\s*\"");

    private EventFiles() {}

    /**
     * Gives every row of a file to {@code rows}.
     *
     * @param bytesRead hears of the file's bytes as they are read
     * @throws FileException if the file cannot be read to its end
     */
    public static void read(Path file, FileOptions options, Wanted wanted, LongConsumer bytesRead, Rows rows) {
        Dates dates = new Dates(
                file, options.dateOrder(), survey -> read(file, options, wanted, survey, bytes -> {}, Rows.NOWHERE));
        read(file, options, wanted, dates::normalized, bytesRead, rows);
    }

    private static void read(
            Path file,
            FileOptions options,
            Wanted wanted,
            UnaryOperator<String> dates,
            LongConsumer bytesRead,
            Rows rows) {
        try {
            if (ParquetRows.isParquet(file)) {
                ParquetRows.read(file, options, wanted, bytesRead, new RespelledRows(options, wanted, dates, rows));
            } else {
                readText(file, options, wanted, dates, bytesRead, rows);
            }
        } catch (NoSuchFileException absent) {
            throw new FileException(file, "there is no such file");
        } catch (AccessDeniedException denied) {
            throw new FileException(file, "permission to read it is denied");
        } catch (CharacterCodingException undecodable) {
            throw new FileException(
                    file,
                    "it has bytes that do not fit its encoding; name the right one, as in --encoding windows-1252");
        } catch (EOFException cut) {
            throw new FileException(file, "it is cut short");
        } catch (IOException failure) {
            throw new FileException(file, Messages.rootCause(failure));
        }
    }

    private static void readText(
            Path file,
            FileOptions options,
            Wanted wanted,
            UnaryOperator<String> dates,
            LongConsumer bytesRead,
            Rows rows)
            throws IOException {
        try (RowText text = TextFiles.open(file, options.encoding(), bytesRead)) {
            String start = peek(text);
            if (ARRAY_START.matcher(start).lookingAt()) {
                readArray(file, text, new RespelledRows(options, wanted, dates, rows));
            } else if (OBJECT_START.matcher(start).find() && isJsonLines(file, start)) {
                readLines(text, new RespelledRows(options, wanted, dates, rows));
            } else {
                CsvRows.read(file, text, wanted, options, dates, rows);
            }
        }
    }

    /** A later line that looks like JSON may be a quoted CSV cell, so then the file's name decides. */
    private static boolean isJsonLines(Path file, String start) {
        return start.strip().startsWith("{")
                || file.toString().toLowerCase(Locale.ROOT).matches(".*\\.(jsonl?|ndjson)(\\.gz)?");
    }

    private static String peek(BufferedReader text) throws IOException {
        char[] start = new char[LOOKAHEAD];
        text.mark(LOOKAHEAD + 1);
        int length = text.read(start);
        text.reset();
        return new String(start, 0, Math.max(0, length));
    }

    private static void readLines(RowText text, Rows rows) throws IOException {
        long number = 0;
        for (String line = text.readLine(); line != null; line = text.readLine()) {
            number++;
            text.nextRow();
            if (!line.isBlank()) {
                // Files that were joined end to end keep their byte-order marks.
                rows.accept(number, (line.startsWith("\uFEFF") ? line.substring(1) : line).getBytes(UTF_8));
            }
        }
    }

    private static void readArray(Path file, RowText text, Rows rows) throws IOException {
        JsonParser in = Json.FACTORY.createParser(text);
        try {
            while (in.nextToken() == JsonToken.START_ARRAY) {
                while (in.nextToken() != JsonToken.END_ARRAY) {
                    long line = in.currentTokenLocation().getLineNr();
                    rows.accept(line, copy(in));
                    text.nextRow();
                }
            }
            if (in.currentToken() != null) {
                throw new FileException(
                        file, "line " + in.currentLocation().getLineNr() + ": more follows the JSON array");
            }
        } catch (JsonProcessingException malformed) {
            throw new FileException(
                    file, "line " + in.currentLocation().getLineNr() + ": " + Json.complaint(malformed));
        }
    }

    /** Copies one value, with its numbers as they are written. */
    private static byte[] copy(JsonParser in) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (JsonGenerator out = Json.FACTORY.createGenerator(bytes)) {
            do {
                if (in.currentToken().isNumeric()) {
                    out.writeNumber(in.getText());
                } else {
                    out.copyCurrentEvent(in);
                }
            } while (!out.getOutputContext().inRoot() && in.nextToken() != null);
        }
        return bytes.toByteArray();
    }
}
