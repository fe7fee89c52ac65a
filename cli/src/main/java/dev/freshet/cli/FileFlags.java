package dev.freshet.cli;

import dev.freshet.offline.FileOptions;
import java.nio.charset.Charset;
import org.jspecify.annotations.Nullable;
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

    FileOptions toOptions() {
        return new FileOptions(encoding, decimal);
    }
}
