package dev.freshet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.freshet.decoding.Json;
import dev.freshet.error.Messages;
import dev.freshet.serving.monitor.Drift;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "drift",
        description =
                "Show how far the features of a scorer's latest scores are from a reference, or choose that reference.",
        sortOptions = false)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class DriftCommand implements Callable<Integer> {
    @Spec
    CommandSpec command;

    @Parameters(paramLabel = "SCORER", description = "The scorer.")
    String scorer;

    @Option(names = "--reference", paramLabel = "FILE", description = "Take this training set as the reference.")
    @Nullable
    Path file;

    @Option(
            names = "--from",
            paramLabel = "TIME",
            converter = TimeArgument.class,
            description = "Take the scores that were written from this time on.")
    @Nullable
    Instant from;

    @Option(
            names = "--to",
            paramLabel = "TIME",
            converter = TimeArgument.class,
            description = "Up to this one (default: now).")
    @Nullable
    Instant to;

    @Option(names = "--undo", description = "Bring back the reference that was last replaced.")
    boolean undo;

    @Option(names = "--json", description = "Print it as JSON, with the distributions.")
    boolean json;

    @Mixin
    FileFlags format;

    @Mixin
    Server server;

    @Override
    public Integer call() {
        if ((file != null && from != null)
                || (to != null && from == null)
                || (undo && (file != null || from != null))) {
            throw new ParameterException(
                    command.commandLine(), "give either --reference, or --from with an optional --to, or --undo");
        }
        String path = "/v1/drift/" + Server.step(scorer);
        byte[] answer = undo ? server.post(path + "/reference/undo", new byte[0]) : server.get(path);
        if (file != null || from != null) {
            Map<String, Object> request = file != null
                    ? Map.of(
                            "origin",
                            String.valueOf(file.getFileName()),
                            "columns",
                            ReferenceFile.sample(
                                    file,
                                    format.toOptions(),
                                    Server.parse(answer, Drift.Report.class).features()))
                    : Map.of(
                            "from",
                            requireNonNull(from),
                            "to",
                            Objects.requireNonNullElseGet(to, () -> Instant.ofEpochMilli(System.currentTimeMillis())));
            format.report();
            answer = server.post(path + "/reference", Json.write(out -> Json.writeValue(out, request)));
        }
        Output output = new Output();
        if (json) {
            output.line(new String(answer, UTF_8));
        } else {
            print(output, Server.parse(answer, Drift.Report.class));
        }
        output.finish();
        return 0;
    }

    private static void print(Output output, Drift.Report report) {
        output.line(Messages.printable("The latest " + report.rows() + " scores, "
                + (report.reference() == null
                        ? "with no reference; give --reference or --from"
                        : "against " + report.reference())));
        String columns = "%-"
                + report.features().stream()
                        .mapToInt(feature -> feature.name().length())
                        .reduce(7, Math::max) + "s %8s %7s";
        output.line(String.format(Locale.ROOT, columns, "feature", "missing", "PSI"));
        report.features()
                .forEach(feature -> output.line(String.format(
                        Locale.ROOT,
                        columns,
                        feature.name(),
                        String.format(Locale.ROOT, "%.1f%%", 100 * feature.missing()),
                        feature.psi() == null ? "-" : String.format(Locale.ROOT, "%.3f", feature.psi()))));
    }
}
