package dev.freshet.cli;

import dev.freshet.error.Messages;
import dev.freshet.files.FileOptions;
import dev.freshet.files.FileReport;
import java.nio.charset.Charset;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;

/** The options that say what a file does not show itself. */
final class FileFlags {
    @Option(
            names = "--encoding",
            paramLabel = "NAME",
            description = "Of the files (default: told from each file's start).")
    @Nullable
    Charset encoding;

    @Option(
            names = "--decimal",
            paramLabel = "point|comma",
            description = "The decimal mark in CSV files (default: told from each file's start).")
    FileOptions.@Nullable DecimalMark decimal;

    @Option(
            names = "--date-order",
            paramLabel = "dmy|mdy|ymd",
            description = "Of dates such as 03/04/2018 (default: told from each file, if it can be).")
    FileOptions.@Nullable DateOrder dateOrder;

    @Option(
            names = "--rename",
            paramLabel = "THEIRS=OURS",
            converter = Assignment.Converter.class,
            description = "Read a file's column under another name.")
    List<Assignment> renames = new ArrayList<>();

    @Option(
            names = "--valid-from",
            paramLabel = "TIME|always",
            converter = ValidFrom.class,
            description = "From when a table's rows count, if their file has no time column.")
    @Nullable
    Instant validFrom;

    private final FileReport report = new FileReport();

    /** Reads that option. */
    static final class ValidFrom implements ITypeConverter<Instant> {
        @Override
        public Instant convert(String text) {
            return text.equalsIgnoreCase("always") ? FileOptions.ALWAYS : new TimeArgument().convert(text);
        }
    }

    FileOptions toOptions() {
        return new FileOptions(
                encoding,
                decimal,
                dateOrder,
                renames.stream().collect(Collectors.toMap(Assignment::name, Assignment::value, (first, last) -> last)),
                validFrom,
                report);
    }

    /** Once all files are read, refuses a rename that none of them matched, and prints the warnings about them. */
    void report() {
        report(warning -> System.err.println("Warning: " + warning));
    }

    void report(Consumer<String> warnings) {
        report.requireMatched(toOptions().renames());
        report.warnings().forEach(warning -> warnings.accept(Messages.printable(warning)));
    }
}
