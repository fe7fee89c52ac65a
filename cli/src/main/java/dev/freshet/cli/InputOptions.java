package dev.freshet.cli;

import dev.freshet.error.Messages;
import dev.freshet.offline.replay.FileEvents;
import dev.freshet.planner.Plan;
import dev.freshet.planner.SourceKind;
import dev.freshet.planner.SourcePlan;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** The option that gives a replay its files. */
final class InputOptions {
    @Option(
            names = "--input",
            arity = "1..*",
            paramLabel = "SOURCE=FILE",
            description =
                    "A source's files or folders: Parquet, CSV or JSON, in any order. More files of that source may follow.")
    List<String> inputs = new ArrayList<>();

    boolean isEmpty() {
        return inputs.isEmpty();
    }

    List<FileEvents.Input> filesOf(Plan plan, CommandSpec command) {
        List<FileEvents.Input> files = new ArrayList<>();
        for (String input : inputs) {
            // A shell's pattern leaves the source only before the first file.
            boolean named = input.matches("(?s)\\w+=.*") && (files.isEmpty() || !Files.exists(Path.of(input)));
            if (!named && files.isEmpty()) {
                throw new ParameterException(
                        command.commandLine(), "--input must be SOURCE=FILE, not " + Messages.quote(input));
            }
            int equals = input.indexOf('=');
            SourcePlan source = named
                    ? plan.topicSource(input.substring(0, equals))
                    : files.get(files.size() - 1).source();
            files.add(new FileEvents.Input(
                    source, SourceKind.of(plan, source), Path.of(named ? input.substring(equals + 1) : input)));
        }
        return files;
    }
}
