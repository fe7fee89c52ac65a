package dev.freshet.benchmarks;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;

/** A temporary folder, deleted on closing. */
public final class Scratch implements AutoCloseable {
    private final Path folder = Files.createTempDirectory("freshet-benchmark");

    public Scratch() throws IOException {}

    public Path resolve(String name) {
        return folder.resolve(name);
    }

    /** The bytes of the files with an ending, beneath a folder, whose paths hold some text. */
    public static long sizeOf(Path folder, String text, String ending) {
        File[] inside = folder.toFile().listFiles();
        if (inside != null) {
            return Stream.of(inside)
                    .mapToLong(file -> sizeOf(file.toPath(), text, ending))
                    .sum();
        }
        return folder.toString().contains(text) && folder.toString().endsWith(ending)
                ? folder.toFile().length()
                : 0;
    }

    @Override
    public void close() throws IOException {
        delete(folder);
    }

    public static void delete(Path folder) throws IOException {
        try (Stream<Path> paths = Files.walk(folder)) {
            paths.sorted(Comparator.reverseOrder())
                    .forEach(path -> path.toFile().delete());
        }
    }
}
