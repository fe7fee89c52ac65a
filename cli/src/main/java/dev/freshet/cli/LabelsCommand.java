package dev.freshet.cli;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.policy.labels.Label;
import dev.freshet.policy.labels.LabelReader;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "labels",
        description = "Tell a deployment what became of its events. A later label corrects an earlier one.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class LabelsCommand implements Runnable {
    @Parameters(paramLabel = "SCORER", description = "The scorer.")
    String scorer;

    @Parameters(paramLabel = "FILE", description = "Rows with an event's id, its label, and optionally known_at.")
    Path file;

    @Option(
            names = "--label",
            paramLabel = "COLUMN",
            description = "The column of the labels (default: ${DEFAULT-VALUE}).")
    String column = "label";

    @Mixin
    FileFlags format;

    @Mixin
    Server server;

    @Override
    public void run() {
        LabelReader reader = new LabelReader(
                Server.parse(server.get("/internal/ids/" + Server.step(scorer)), ColumnSpec.class), column);
        long now = System.currentTimeMillis();
        List<JsonNode> answers = new RowFile(file, format, "a file of labels", reader.columns())
                .send(server, "/v1/labels/" + Server.step(scorer), json -> {
                    Label label = reader.read(json, now);
                    // The server's clock orders the corrections that have no time of their own.
                    return label.toJson(label.knownAt() != now, null);
                });
        Output.print(List.of("Sent " + RowFile.sum(answers, "accepted") + " labels."));
    }
}
