package dev.freshet.cli;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "cut-over",
        description = "Make the version of the instance at --server the one that publishes. No event is decided twice.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class CutOverCommand implements Callable<Integer> {
    @Mixin
    Server server;

    @Override
    public Integer call() {
        JsonNode versions =
                Server.parse(server.post("/v1/cut-over", new byte[0])).path("versions");
        Output output = new Output();
        print(output, versions);
        output.finish();
        if (versions.findValuesAsText("state").contains("finishing")) {
            System.err.println(
                    "A version that is finishing has earlier events left to decide. Keep it running until 'freshet status' shows it standing by.");
        }
        return 0;
    }

    static void print(Output output, JsonNode versions) {
        versions.forEach(version -> output.line("version "
                + version.path("version").asText() + " ("
                + version.path("fingerprint").asText() + "): "
                + version.path("state").asText() + (version.path("answering").asBoolean() ? ", at this address" : "")));
    }
}
