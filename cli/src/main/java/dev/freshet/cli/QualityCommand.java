package dev.freshet.cli;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "quality",
        description = "Say how well a scorer's models, policies and rules agree with the labels.",
        sortOptions = false)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class QualityCommand implements Runnable {
    @Parameters(paramLabel = "SCORER", description = "The scorer.")
    String scorer;

    @Option(names = "--amount", paramLabel = "FEATURE", description = "The feature or field that is money.")
    @Nullable
    String amount;

    @Option(
            names = "--from",
            paramLabel = "DATE",
            converter = TimeArgument.class,
            description = "The first day of events, in UTC.")
    @Nullable
    Instant from;

    @Option(
            names = "--to",
            paramLabel = "DATE",
            converter = TimeArgument.class,
            description = "The day that all are before.")
    @Nullable
    Instant to;

    @Mixin
    GenuineAfter genuine;

    @Option(names = "--by-day", description = "Show each day; in JSON, for each model, policy and rule too.")
    boolean byDay;

    @Option(names = "--json", description = "Print it as JSON.")
    boolean json;

    @Mixin
    Server server;

    @Override
    public void run() {
        JsonNode report = complete("/v1/quality/" + Server.step(scorer) + "?" + Server.parameter("amount", amount)
                + Server.parameter("from", from) + Server.parameter("to", to)
                + Server.parameter("genuine_after_days", genuine.days) + "by_day=" + byDay);
        warn(
                report.path("unmatched_labels"),
                "labels are for ids that have no decision since "
                        + report.path("kept_since").asText());
        warn(
                report.path("refused_labels"),
                "records of the topic of labels are no labels; the server's log has the first");
        warn(report.path("money").path("events_without_amount"), "events have no amount");
        genuine.advise(report);
        if (json) {
            Output.print(report, false);
            return;
        }
        FiguresTable days = new FiguresTable(report, "day", "events", "flagged");
        report.path("days")
                .valueStream()
                .filter(any -> byDay)
                .forEach(day -> days.add(
                        day.path("day").asText() + (day.path("mature").asBoolean(true) ? "" : " (left out)"), day));
        FiguresTable.print(List.of(
                List.of(summaryOf(report)),
                new FiguresTable(report, "", "events", "flagged")
                        .add("all", report)
                        .addAll("model ", report.path("models"))
                        .addAll("shadow ", report.path("shadows"))
                        .addAll("policy ", report.path("policies"))
                        .lines(),
                new FiguresTable(report, "", "events", "fired")
                        .addAll("rule ", report.path("rules"))
                        .addAll("shadow rule ", report.path("shadow_rules"))
                        .lines(),
                days.lines()));
    }

    private static String summaryOf(JsonNode report) {
        return report.has("mature_before")
                ? "Of the " + report.path("events") + " events before "
                        + report.path("mature_before").asText() + ", " + report.path("assumed_genuine")
                        + " have no label and count as genuine."
                : report.path("labelled") + " of " + report.path("events")
                        + " events are labelled, and only those are in the ratios.";
    }

    /** Waits for as long as the index gets nearer to having all that has been written. */
    private JsonNode complete(String path) {
        long remaining = -1;
        for (int stalls = 0; ; ) {
            JsonNode report = Server.parse(server.get(path));
            if (report.path("complete").asBoolean()) {
                return report;
            }
            long left = report.path("index").path("remaining").asLong();
            stalls = left == remaining ? stalls + 1 : 0;
            remaining = left;
            if (stalls == 3) {
                throw new CommandException(
                        "the instance's index does not catch up with the scores and labels; can it reach Kafka?");
            }
            System.err.println("The index has about " + left + " records to read...");
        }
    }

    private static void warn(JsonNode count, String words) {
        if (count.asLong() > 0) {
            System.err.println("Warning: " + count + " " + words + ".");
        }
    }
}
