package dev.freshet.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "backtest",
        description =
                "Say what another policy or model would have decided: on files, which needs no server, or else on a deployment's recent scores.",
        sortOptions = false)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class BacktestCommand implements Callable<Integer> {
    @Spec
    CommandSpec command;

    @Parameters(paramLabel = "SCORER", description = "The scorer.")
    String scorer;

    @Option(names = "--policy", paramLabel = "FILE", description = "The policy to try (default: the live one).")
    @Nullable
    Path policy;

    @Option(
            names = "--try-model",
            paramLabel = "MODEL",
            description = "The model to try: a file, or for a deployment one that 'freshet model list' shows.")
    @Nullable
    String model;

    @Option(
            names = "--label",
            paramLabel = "COLUMN",
            description = "Holds each event's label (default: the deployment's labels).")
    @Nullable
    String label;

    @Option(names = "--amount", paramLabel = "COLUMN", description = "The field or feature that is money.")
    @Nullable
    String amount;

    @Option(
            names = "--from",
            paramLabel = "TIME",
            converter = TimeArgument.class,
            description = "Of events from this time on. Earlier ones still count in features.")
    @Nullable
    Instant from;

    @Option(
            names = "--to",
            paramLabel = "TIME",
            converter = TimeArgument.class,
            description = "Of events before this time.")
    @Nullable
    Instant to;

    @Mixin
    GenuineAfter genuine;

    @Option(names = "--json", description = "Print it as JSON.")
    boolean json;

    @Mixin
    FileBacktest files;

    @Mixin
    Server server;

    @Override
    public Integer call() {
        if (from != null && to != null && !from.isBefore(to)) {
            throw new ParameterException(command.commandLine(), "--from must be before --to");
        }
        RefusalTally refusals = new RefusalTally();
        JsonNode report = files.isWanted(command) ? files.run(this, refusals) : onServer();
        warn(report);
        genuine.advise(report);
        if (json) {
            Output.print(report, false);
        } else {
            Output.warn(report);
            print(report);
        }
        return refusals.report("the backtest lacks them") ? 1 : 0;
    }

    boolean covers(long time) {
        return (from == null || time >= from.toEpochMilli()) && (to == null || time < to.toEpochMilli());
    }

    private JsonNode onServer() {
        ObjectNode request = JsonNodeFactory.instance
                .objectNode()
                .put("model", model)
                .put("label", label)
                .put("amount", amount)
                .put("genuine_after_days", genuine.days)
                .put("from", Objects.toString(from, null))
                .put("to", Objects.toString(to, null));
        request.set("policy", policy == null ? null : PolicyCommand.read(policy));
        return Server.parse(server.post("/v1/backtests/" + Server.step(scorer), request));
    }

    private static void warn(JsonNode report) {
        Map.of(
                        "lacking_inputs",
                                "events were logged without some fields or features, so rules on those cannot tell",
                        "unscored",
                                "events get no decision, since the model cannot score them and the scorer has no fallback")
                .forEach((field, words) -> {
                    if (report.path(field).asLong() > 0) {
                        System.err.println("Warning: " + report.path(field) + " " + words + ".");
                    }
                });
        if (report.path("events").asLong() == 0) {
            System.err.println("Warning: there are no scored events in this period.");
        }
        if (!report.path("complete").asBoolean(true)) {
            System.err.println("Warning: the instance's index is behind, so the latest scores or labels are absent.");
        }
    }

    private static void print(JsonNode report) {
        TextTable changes = new TextTable("from", "to", "events", "labelled", "positives", "amount", "such as");
        report.path("changes")
                .forEach(change -> changes.add(
                        change.path("from"),
                        change.path("to"),
                        change.path("events"),
                        change.path("labelled"),
                        change.path("positives"),
                        change.path("amount"),
                        change.path("examples")
                                .valueStream()
                                .limit(3)
                                .map(example -> example.path("id").asText())
                                .collect(Collectors.joining(", "))));
        TextTable thresholds =
                new TextTable("scores from", "events", "positives", "precision", "recall", "caught", "wrongly flagged");
        List<JsonNode> steps = report.path("thresholds").valueStream().toList();
        IntStream.range(0, steps.size())
                .filter(index -> index % (steps.size() / 11 + 1) == 0)
                .mapToObj(steps::get)
                .forEach(step -> thresholds.add(
                        step.path("from"),
                        step.path("fired"),
                        step.path("positives"),
                        step.path("precision"),
                        step.path("recall"),
                        step.path("money").path("caught"),
                        step.path("money").path("wrongly_flagged")));
        FiguresTable.print(List.of(
                List.of(report.path("changed") + " of " + report.path("events") + " decisions change."),
                new FiguresTable(report, "", "flagged")
                        .add("before", report.path("before"))
                        .add("after", report)
                        .lines(),
                changes.lines(),
                new FiguresTable(report, "rule", "fired", "changed", "undecided")
                        .addAll("", report.path("rules"))
                        .lines(),
                thresholds.lines()));
    }
}
