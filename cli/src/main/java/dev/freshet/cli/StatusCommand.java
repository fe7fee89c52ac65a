package dev.freshet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.error.Messages;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "status",
        description = "Show the instances, with their partitions, lag, and the progress of restores and backfills.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class StatusCommand implements Callable<Integer> {
    @Option(names = "--json", description = "Print it as JSON.")
    boolean json;

    @Mixin
    Server server;

    @Override
    public Integer call() {
        byte[] status = server.get("/v1/status");
        Output output = new Output();
        if (json) {
            output.line(new String(status, UTF_8));
        } else {
            JsonNode versions = Server.parse(server.get("/v1/versions")).path("versions");
            if (versions.size() > 1) {
                CutOverCommand.print(output, versions);
            }
            JsonNode revisions = Server.parse(status).path("revisions");
            if (revisions.size() > 1 || revisions.findValuesAsText("state").contains("backfilling")) {
                revisions.forEach(revision -> output.line(describe(revision)));
            }
            Server.parse(status).path("instances").forEach(instance -> print(output, instance));
            Server.parse(status).path("sources").forEach(source -> output.line(horizonOf(source)));
        }
        output.finish();
        return 0;
    }

    private static String describe(JsonNode revision) {
        String state = revision.path("state").asText();
        String progress = !state.equals("backfilling")
                ? ""
                : String.format(
                                Locale.ROOT,
                                ", %,d of about %,d records",
                                revision.path("read").asLong(),
                                revision.path("total").asLong())
                        + (revision.hasNonNull("seconds_left")
                                ? ", about " + revision.path("seconds_left").asLong() + " s left"
                                : "");
        List<String> features =
                revision.path("features").valueStream().map(JsonNode::asText).toList();
        return Messages.printable("revision " + revision.path("revision").asInt() + " ("
                + revision.path("fingerprint").asText() + "): " + state
                + (state.equals("waiting") ? " until every instance runs it" : progress)
                + (revision.hasNonNull("kept_until")
                        ? " until " + revision.path("kept_until").asText()
                        : "") + (features.isEmpty() ? "" : "; for " + String.join(", ", features)));
    }

    /** How far back a source can be read, and the event that has moved time on so far. */
    static String horizonOf(JsonNode source) {
        return Messages.printable("source " + source.path("source").asText()
                + (source.hasNonNull("horizon")
                        ? " can be read from " + source.path("horizon").asText() + " on"
                        : " has pruned nothing")
                + (source.hasNonNull("newest_event")
                        ? "; time was moved on to "
                                + source.path("newest_event_time").asText() + " by its newest event, "
                                + source.path("newest_event").asText()
                        : ""));
    }

    private static void print(Output output, JsonNode instance) {
        output.line(Messages.printable(instance.path("address").asText())
                + (instance.path("reachable").asBoolean() ? "" : "  does not answer"));
        for (JsonNode replica : instance.path("replicas")) {
            JsonNode lag = replica.path("lag_ms");
            output.line(String.format(
                    Locale.ROOT,
                    "  partition %-3d %-9s  %s",
                    replica.path("partition").asInt(),
                    replica.path("role").asText(),
                    lag.isNull() ? "cannot answer" : lag.asLong() + " ms behind"));
        }
        for (JsonNode models : instance.path("models")) {
            output.line(Messages.printable("  scorer " + models.path("scorer").asText() + ": "
                    + models.path("live").asText()
                    + (models.hasNonNull("shadow")
                            ? ", shadow " + models.path("shadow").asText()
                            : "")));
        }
        for (JsonNode restore : instance.path("restores")) {
            output.line(String.format(
                    Locale.ROOT,
                    "  restoring %s %d: %,d of %,d records",
                    restore.path("stage").asText(),
                    restore.path("partition").asInt(),
                    restore.path("restored").asLong(),
                    restore.path("total").asLong()));
        }
    }
}
