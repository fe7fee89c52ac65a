package dev.freshet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;

/** The other projects' programs that {@code .ci/install-stack} installs. */
final class Stack {
    static final Path ROOT = Path.of(System.getProperty("freshet.root"));
    static final Path INSTALLED = ROOT.resolve("target/stack");
    static final Path FEAST = INSTALLED.resolve("feast/bin/python");
    static final Path PYTHON = INSTALLED.resolve("python/bin/python");
    static final Path JAVA = Path.of(System.getProperty("java.home"), "bin", "java");

    private Stack() {}

    /** Runs one to its end, which must be a clean one, and returns its output. */
    static String run(Path folder, Object... command) throws Exception {
        Path errors = Files.createTempFile(folder, "err", null);
        ProcessBuilder builder = new ProcessBuilder(
                        Stream.of(command).map(String::valueOf).toList())
                .directory(folder.toFile())
                .redirectError(errors.toFile());
        builder.environment()
                .putAll(Map.of(
                        "PYTHONPATH", folder + File.pathSeparator + ROOT.resolve("python/src"), "PYTHONUTF8", "1"));
        Process process = builder.start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor())
                .as("%s%s", output, Files.readString(errors))
                .isZero();
        return output;
    }
}
