package dev.freshet.cli;

import dev.freshet.error.Messages;
import dev.freshet.kafka.control.Inspection;
import dev.freshet.planner.Plan;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "plan",
        description =
                "Show what a pipeline adds, changes and removes in a deployment, and what is reused and backfilled for it.")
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

    @Option(
            names = "--topic",
            paramLabel = "SOURCE=TOPIC",
            converter = Assignment.Converter.class,
            description = "A topic of yours that it is to read too.")
    List<Assignment> topics = new ArrayList<>();

    @Mixin
    DeploymentOptions where;

    @Override
    public Integer call() throws IOException {
        Plan plan = Plan.of(pipeline.find());
        Output output = new Output();
        try (DeploymentOptions opened = where;
                Inspection existing = opened.inspect(Assignment.namesByValue(topics), version)) {
            new Forecast(existing, plan).lines().forEach(line -> output.line(Messages.printable(line)));
        }
        output.finish();
        return 0;
    }
}
