package dev.freshet.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.policy.rules.PolicyReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "policy",
        description = "Show or change a scorer's thresholds and rules in a running deployment.",
        synopsisSubcommandLabel = "COMMAND")
final class PolicyCommand {
    @Command(name = "get", description = "Print the policy in force, as JSON that can be set again.")
    void get(
            @Parameters(paramLabel = "SCORER") String scorer,
            @Option(names = "--version", paramLabel = "N", description = "An earlier one.") @Nullable Integer version,
            @Mixin Server server) {
        Output.print(Server.parse(server.get(pathOf(scorer) + "?" + Server.parameter("version", version))), true);
    }

    @Command(name = "set", description = "Put a policy in force on every instance. One with a mistake changes nothing.")
    void set(
            @Parameters(paramLabel = "SCORER") String scorer,
            @Parameters(paramLabel = "FILE", description = "The whole policy, as JSON.") Path file,
            @Option(names = "--force", description = "Though the file is of an older version than is in force.")
                    boolean force,
            @Mixin ChangeOptions change,
            @Mixin Server server) {
        ObjectNode policy = read(file);
        if (policy.has("version") && !force) {
            JsonNode current = Server.parse(server.get(pathOf(scorer))).path("version");
            if (!current.equals(policy.get("version"))) {
                throw new CommandException(file + " was made from version " + policy.get("version") + ", but " + current
                        + " is in force; get that and edit it, or undo the changes since with --force");
            }
            policy.set("replaces", current);
        }
        announce(server.put(pathOf(scorer), change.in(policy)));
    }

    @Command(name = "rollback", description = "Go back to the policy before this one.")
    void rollBack(
            @Parameters(paramLabel = "SCORER") String scorer,
            @Option(names = "--to", paramLabel = "N", description = "To this version instead.") @Nullable Integer to,
            @Mixin ChangeOptions change,
            @Mixin Server server) {
        announce(server.post(pathOf(scorer) + "/rollback", change.toJson().put("to", to)));
    }

    @Command(name = "history", description = "Show who changed it, when and why.")
    void history(@Parameters(paramLabel = "SCORER") String scorer, @Mixin Server server) {
        TextTable table = new TextTable("version", "at", "by", "restores", "why");
        Server.parse(server.get(pathOf(scorer) + "/history"))
                .path("versions")
                .forEach(version -> table.add(
                        version.path("version"),
                        version.path("at"),
                        version.path("by"),
                        version.path("restores"),
                        version.path("why")));
        Output.print(table.lines());
    }

    /** A policy's file, which is right as far as can be told without its scorer. */
    static ObjectNode read(Path file) {
        try {
            JsonNode json = PolicyReader.treeOf(Files.readAllBytes(file));
            var unusedButChecked = PolicyReader.read(json);
            return (ObjectNode) json;
        } catch (IOException unreadable) {
            throw new CommandException("cannot read " + file + ": "
                    + (Files.exists(file) ? Messages.rootCause(unreadable) : "there is no such file"));
        } catch (RequestException refused) {
            throw refused.at(file.toString());
        }
    }

    static String pathOf(String scorer) {
        return "/v1/policies/" + Server.step(scorer);
    }

    static void announce(byte[] answer) {
        JsonNode policy = Server.parse(answer);
        Output.warn(policy);
        Output.print(List.of("Policy " + policy.path("version") + " is in force."));
    }
}
