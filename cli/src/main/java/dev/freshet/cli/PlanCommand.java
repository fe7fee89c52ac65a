package dev.freshet.cli;

import dev.freshet.engine.control.ModelRegistry;
import dev.freshet.engine.control.Version;
import dev.freshet.error.Messages;
import dev.freshet.kafka.control.Inspection;
import dev.freshet.planner.Difference;
import dev.freshet.planner.FormatOneManifest;
import dev.freshet.planner.Plan;
import dev.freshet.planner.StoredIds;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "plan",
        description =
                "Show what a pipeline adds, changes and removes in a deployment, and whether that needs a rebuild.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class PlanCommand implements Callable<Integer> {
    @Mixin
    PipelineOptions pipeline;

    @Option(
            names = "--pipeline-version",
            paramLabel = "V",
            description = "The version to compare with (default: the one that publishes).")
    @Nullable
    String version;

    @Mixin
    DeploymentOptions where;

    @Override
    public Integer call() throws IOException {
        Plan plan = Plan.of(pipeline.find());
        Output output = new Output();
        try (DeploymentOptions opened = where;
                Inspection existing = opened.inspect(Map.of(), version)) {
            Version stored = existing.version();
            Difference difference = Difference.between(stored.manifest(), plan);
            output.line(
                    "Version " + stored.name() + " of '" + existing.deployment().name() + "' has the fingerprint "
                            + stored.manifest().fingerprint() + ", and this pipeline "
                            + FormatOneManifest.of(plan).fingerprint() + ".");
            difference.definitions().forEach(change -> print(output, change));
            ModelRegistry models = existing.state().models();
            plan.scorers().stream()
                    .filter(scorer -> models.lacksModel(scorer.name(), StoredIds.inputsOf(scorer)))
                    .forEach(
                            scorer -> output.line(
                                    "Scorer '" + scorer.name()
                                            + "' has other features, or another class, output or scale, than its models were chosen for, so it needs a model with --model."));
            verdictOn(difference).forEach(line -> output.line(Messages.printable(line)));
        }
        output.finish();
        return 0;
    }

    private static void print(Output output, Difference.Change change) {
        String after = change.after();
        output.line(Messages.printable(
                after == null
                        ? "- " + change.subject()
                        : (change.before() == null ? "+ " : "~ ") + change.subject() + ": " + after));
        if (change.before() != null && after != null) {
            output.line(Messages.printable("    was: " + change.before()));
        }
    }

    private static List<String> verdictOn(Difference difference) {
        if (!difference.rebuild().isEmpty()) {
            return Stream.of(
                            Stream.of("It needs a rebuild, since it"),
                            difference.rebuild().stream().map("  "::concat),
                            Stream.of("Serve it with another --pipeline-version, and cut over once that is ready."))
                    .flatMap(lines -> lines)
                    .toList();
        } else if (!difference.restart().isEmpty()) {
            return List.of(
                    "It needs no rebuild, but changes what is read for " + String.join(" and ", difference.restart())
                            + ".",
                    "Stop all instances before you start one with it. To keep serving, use another --pipeline-version.");
        }
        return List.of(
                difference.definitions().isEmpty()
                        ? "Nothing changes."
                        : "It needs no rebuild. Restart the instances with it, one by one.");
    }
}
