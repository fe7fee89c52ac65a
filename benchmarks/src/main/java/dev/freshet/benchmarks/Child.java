package dev.freshet.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A process that the benchmark starts, with the lines that it prints. Closing ends it. */
public final class Child implements AutoCloseable {
    /** Every contestant gets the same JVM. */
    public static final List<String> JVM = List.of("-Xms3g", "-Xmx3g");

    public static final Path THIS_CHECKOUT = Path.of(".");

    private static final Duration TIMEOUT = Duration.ofMinutes(10);
    private static final int LINES_KEPT = 60;
    private static final String FLINKS_ROCKSDB = "benchmarks/target/launcher/flink/*";

    private final Process process;
    private final Deque<String> lines = new ConcurrentLinkedDeque<>();

    private Child(ProcessBuilder builder) throws IOException {
        process = builder.redirectErrorStream(true).start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
        Thread reader = new Thread(() -> process.inputReader(UTF_8).lines().forEach(line -> {
            lines.addFirst(line);
            if (lines.size() > LINES_KEPT) {
                lines.removeLast();
            }
        }));
        reader.setDaemon(true);
        reader.setUncaughtExceptionHandler((thread, closed) -> {});
        reader.start();
    }

    /** A checkout's freshet command, with any {@code JAVA_OPTS} of the caller's, such as a profiler's. */
    public static Child freshet(Path checkout, List<String> jvm, List<String> arguments) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(
                Stream.concat(Stream.of(checkout.resolve("freshet").toString()), arguments.stream())
                        .toList());
        builder.environment().merge("JAVA_OPTS", String.join(" ", jvm), (theirs, ours) -> ours + " " + theirs);
        return new Child(builder);
    }

    /** A program that {@code benchmarks/run} has installed in one of its environments. */
    public static Child installed(String environment, String program, Object... arguments) throws IOException {
        return new Child(new ProcessBuilder(Stream.concat(
                        Stream.of(Path.of("target", environment, "bin", program).toAbsolutePath()),
                        Stream.of(arguments))
                .map(String::valueOf)
                .toList()));
    }

    /** A rival's main class. */
    public static Child java(Class<?> main, List<String> arguments) throws IOException {
        List<String> command = new ArrayList<>(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
        command.addAll(JVM);
        command.addAll(List.of(
                "--add-opens=java.base/java.util=ALL-UNNAMED",
                "-cp",
                (main.getSimpleName().startsWith("Flink") ? FLINKS_ROCKSDB + File.pathSeparator : "")
                        + System.getProperty("java.class.path"),
                main.getName()));
        command.addAll(arguments);
        return new Child(new ProcessBuilder(command));
    }

    /** Waits until the newest line that has the pattern passes a test, and returns the pattern's first group in it. */
    public String await(String regex, Predicate<String> test) {
        Pattern pattern = Pattern.compile(regex);
        long deadline = System.nanoTime() + TIMEOUT.toNanos();
        while (process.isAlive() && System.nanoTime() < deadline) {
            Optional<String> found = lines.stream()
                    .flatMap(line -> pattern.matcher(line).results())
                    .findFirst()
                    .map(match -> match.group(1))
                    .filter(test);
            if (found.isPresent()) {
                return found.get();
            }
            LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
        }
        List<String> printed = new ArrayList<>(lines);
        Collections.reverse(printed);
        throw new IllegalStateException("a process never got to '" + regex + "':\n" + String.join("\n", printed));
    }

    public String await(String regex) {
        return await(regex, any -> true);
    }

    /** Waits for its end, which must be a clean one. */
    public void awaitSuccess() throws InterruptedException {
        if (process.waitFor() != 0) {
            throw new IllegalStateException("a process failed: " + lines);
        }
    }

    /** The processor time that it has taken. */
    public Duration cpu() {
        return process.info().totalCpuDuration().orElseThrow();
    }

    /** The most memory that it has had resident, in MiB, as Linux counts it. */
    public double peakResident() throws IOException {
        return status("VmHWM");
    }

    /** What it has resident now, in MiB. */
    public double resident() throws IOException {
        return status("VmRSS");
    }

    /** What a JVM's heap holds after a full collection, in MiB. */
    public double liveHeap() throws IOException {
        Process histogram = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "jcmd").toString(),
                        String.valueOf(process.pid()),
                        "GC.class_histogram")
                .start();
        try (BufferedReader out = histogram.inputReader(UTF_8)) {
            return out.lines()
                    .filter(line -> line.startsWith("Total"))
                    .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))) / (1 << 20))
                    .max()
                    .orElseThrow();
        }
    }

    private double status(String field) throws IOException {
        return Files.readAllLines(Path.of("/proc/" + process.pid() + "/status")).stream()
                .filter(line -> line.startsWith(field))
                .mapToDouble(line -> Long.parseLong(line.replaceAll("\\D", "")) / 1024.0)
                .sum();
    }

    public static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    @Override
    public void close() {
        process.destroy();
        process.onExit().completeOnTimeout(process, 30, TimeUnit.SECONDS).join().destroyForcibly();
    }
}
