package dev.freshet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.policy.lists.ListEntry;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "list",
        description = "Show or change the block and allow lists that rules ask with listed(...).",
        synopsisSubcommandLabel = "COMMAND")
final class ListCommand {
    /** What is said of the entries that say nothing themselves. */
    static final class Terms {
        @Option(names = "--reason", paramLabel = "TEXT", description = "Why they are listed.")
        @Nullable
        String reason;

        @Option(
                names = "--expires",
                paramLabel = "TIME",
                converter = TimeArgument.class,
                description = "When they cease to be.")
        @Nullable
        Instant expires;

        byte[] rowOf(ListEntry entry) {
            return ListEntry.of(
                            entry.value(),
                            entry.reason() != null ? entry.reason() : reason,
                            entry.expires() != null ? Instant.ofEpochMilli(entry.expires()) : expires)
                    .toRow();
        }
    }

    @Command(name = "add", description = "Put values on a list, which is made if it is new.")
    void add(
            @Parameters(index = "0", paramLabel = "LIST") String list,
            @Parameters(index = "1..*", arity = "1..*", paramLabel = "VALUE") List<String> values,
            @Mixin Terms terms,
            @Mixin Server server) {
        change(list, false, values, terms, server);
    }

    @Command(name = "remove", description = "Take values off a list.")
    void remove(
            @Parameters(index = "0", paramLabel = "LIST") String list,
            @Parameters(index = "1..*", arity = "1..*", paramLabel = "VALUE") List<String> values,
            @Mixin Server server) {
        change(list, true, values, new Terms(), server);
    }

    @Command(name = "load", description = "Put the rows of a file on a list. If one is wrong, nothing changes.")
    void load(
            @Parameters(paramLabel = "LIST") String list,
            @Parameters(paramLabel = "FILE", description = "Rows with a value, and optionally reason and expires.")
                    Path file,
            @Option(names = "--remove", description = "Take them off instead.") boolean remove,
            @Mixin Terms terms,
            @Mixin FileFlags format,
            @Mixin Server server) {
        report(new RowFile(file, format, "a list", ListEntry.COLUMNS)
                .send(server, changing(list, remove), json -> terms.rowOf(ListEntry.parseRow(json))));
    }

    @Command(name = "show", description = "Show the lists, a list's newest entries, or a value's history.")
    void show(
            @Parameters(index = "0", arity = "0..1", paramLabel = "LIST") @Nullable String list,
            @Parameters(index = "1", arity = "0..1", paramLabel = "VALUE") @Nullable String value,
            @Mixin Server server) {
        JsonNode answer = Server.parse(server.get("/v1/lists" + (list == null ? "" : "/" + Server.step(list))
                + (value == null ? "" : "/" + Server.step(value))));
        TextTable sizes = new TextTable("list", "entries");
        answer.path("lists").forEach(one -> sizes.add(one.path("name"), one.path("size")));
        TextTable entries = new TextTable("value", "at", "by", "expires", "reason");
        answer.path(value == null ? "entries" : "history")
                .forEach(entry -> entries.add(
                        entry.path("value"),
                        entry.path("at"),
                        entry.path("by"),
                        entry.path("expires"),
                        entry.path("removed").asBoolean() ? "(taken off)" : entry.path("reason")));
        System.err.println(
                list == null
                        ? answer.path("lists").size() + " lists."
                        : value == null
                                ? answer.path("size") + " entries."
                                : answer.path("listed").asBoolean() ? "It is listed." : "It is not listed.");
        Output.print((list == null ? sizes : entries).lines());
    }

    private static void change(String list, boolean remove, List<String> values, Terms terms, Server server) {
        String rows = values.stream()
                .map(value -> new String(terms.rowOf(ListEntry.of(value, null, null)), UTF_8))
                .collect(Collectors.joining("\n"));
        report(List.of(Server.parse(server.post(changing(list, remove), rows.getBytes(UTF_8)))));
    }

    private static String changing(String list, boolean remove) {
        return "/v1/lists/" + Server.step(list) + "?" + Server.parameter("by", System.getProperty("user.name"))
                + "remove=" + remove;
    }

    private static void report(List<JsonNode> answers) {
        long expired = RowFile.sum(answers, "expired");
        if (expired > 0) {
            System.err.println("Warning: the expiry of " + expired + " has passed, so they are not listed.");
        }
        long changed = RowFile.sum(answers, "changed");
        Output.print(List.of(changed + (changed == 1 ? " entry has" : " entries have") + " changed."));
    }
}
