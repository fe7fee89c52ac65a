package dev.freshet.cli;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say who changes a policy, and why. */
final class ChangeOptions {
    @Option(names = "--why", paramLabel = "TEXT", description = "The reason, for the history.")
    @Nullable
    String why;

    @Option(names = "--by", paramLabel = "NAME", description = "Who makes the change (default: your login).")
    @Nullable
    String by;

    /** A request with these, which go before any that it has. */
    ObjectNode in(ObjectNode request) {
        return request.put("why", why != null ? why : request.path("why").textValue())
                .put("by", by != null ? by : request.path("by").asText(System.getProperty("user.name")));
    }

    ObjectNode toJson() {
        return in(JsonNodeFactory.instance.objectNode());
    }
}
