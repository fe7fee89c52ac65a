package dev.freshet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.decoding.Json;
import dev.freshet.error.Messages;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code scores} that search the index of decisions. */
final class DecisionSearch {
    private static final int PAGE = 1000;
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    @Option(names = "--id", paramLabel = "ID", description = "Of this event.")
    @Nullable
    String id;

    @Option(
            names = "--key",
            paramLabel = "ENTITY=KEY",
            converter = Assignment.Converter.class,
            description = "Of events with this key.")
    List<Assignment> keys = new ArrayList<>();

    @Option(
            names = "--outcome",
            paramLabel = "DECISION",
            description = "Where the caller or the stream had this decision.")
    @Nullable
    String outcome;

    @Option(names = "--rule", paramLabel = "NAME", description = "Where this rule held, also in shadow.")
    @Nullable
    String rule;

    @Option(
            names = "--labelled",
            arity = "1",
            paramLabel = "true|false",
            description = "Of events that have a label, or lack one.")
    @Nullable
    Boolean labelled;

    @Option(
            names = "--from",
            paramLabel = "TIME",
            converter = TimeArgument.class,
            description = "Of events from this time on.")
    @Nullable
    Instant from;

    @Option(
            names = "--to",
            paramLabel = "TIME",
            converter = TimeArgument.class,
            description = "Of events before this time.")
    @Nullable
    Instant to;

    @Option(names = "--limit", paramLabel = "N", description = "The newest so many (default: all).")
    @Nullable
    Long limit;

    /** A page, with its decisions as they were written. */
    private static final class Page {
        final List<String> decisions = new ArrayList<>();
        final JsonNode whole;

        Page(byte[] json) {
            whole = Server.parse(json);
            Json.readObject(json, in -> {
                for (String field = in.nextFieldName(); field != null; field = in.nextFieldName()) {
                    in.nextToken();
                    if (field.equals("decisions")) {
                        Json.copyObjects(in, json).forEach(one -> decisions.add(new String(one, UTF_8)));
                    } else {
                        in.skipChildren();
                    }
                }
                return decisions;
            });
        }

        JsonNode get(String field) {
            return whole.path(field);
        }
    }

    boolean isGiven() {
        return !keys.isEmpty()
                || Stream.of(id, outcome, rule, labelled, from, to, limit).anyMatch(Objects::nonNull);
    }

    void print(Server server, String scorer) {
        if (limit != null && limit < 1) {
            throw new CommandException("--limit must be 1 or more");
        }
        String path = "/v1/scores/" + Server.step(scorer) + "/search?"
                + keys.stream()
                        .map(key -> parameter("key." + key.name(), key.value()))
                        .collect(Collectors.joining())
                + parameter("id", id) + parameter("outcome", outcome) + parameter("rule", rule)
                + parameter("labelled", labelled) + parameter("from", from) + parameter("to", to)
                + "limit=";
        long wanted = Objects.requireNonNullElse(limit, Long.MAX_VALUE);
        long printed = 0;
        Output output = new Output();
        Page page = firstPage(server, path + Math.min(PAGE, wanted));
        while (page.decisions.stream().allMatch(output::line)) {
            printed += page.decisions.size();
            if (printed == wanted || page.get("next").isNull()) {
                break;
            }
            page = new Page(server.get(path + Math.min(PAGE, wanted - printed) + "&before="
                    + page.get("next").asText()));
        }
        output.finish();
        if (page.decisions.isEmpty() && printed == 0) {
            System.err.println(
                    "None was found" + (id == null || id.equals(id.strip()) ? "" : ", but the id has spaces around it")
                            + ". The index has the decisions that were written since "
                            + page.get("kept_since").asText() + ".");
        }
    }

    private static String parameter(String name, @Nullable Object value) {
        if (value != null && value.toString().isEmpty()) {
            throw new CommandException("the " + Messages.printable(name) + " to search for is empty");
        }
        return Server.parameter(name, value);
    }

    /** Waits for the index to have all that was written before the command began. */
    private static Page firstPage(Server server, String path) {
        long start = System.nanoTime();
        while (true) {
            Duration waited = Duration.ofNanos(System.nanoTime() - start);
            Page page = new Page(server.get(path));
            if (page.get("index").path("lag_ms").asLong(Long.MAX_VALUE) <= waited.toMillis()) {
                return page;
            }
            if (waited.compareTo(PATIENCE) > 0) {
                System.err.println("Warning: the index has yet to read about "
                        + page.get("index").path("remaining")
                        + " records, or cannot reach Kafka. Some decisions may be absent.");
                return page;
            }
            LockSupport.parkNanos(Duration.ofMillis(200).toNanos());
        }
    }
}
