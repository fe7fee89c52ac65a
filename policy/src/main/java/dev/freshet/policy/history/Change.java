package dev.freshet.policy.history;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.decoding.Json;
import dev.freshet.error.StartupException;
import dev.freshet.policy.lists.ListEntry;
import dev.freshet.store.value.Format;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A record of the policies topic. The names of its components are stored. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
@JsonSubTypes({
    @JsonSubTypes.Type(name = "policy", value = Change.OfPolicy.class),
    @JsonSubTypes.Type(name = "list", value = Change.OfList.class)
})
public sealed interface Change {
    /**
     * A scorer has a new policy.
     *
     * @param document null for whatever its pipeline defines
     * @param replaces the version that must still be the latest for it to count
     * @param restores the version that it goes back to
     */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    record OfPolicy(
            String scorer,
            @Nullable JsonNode document,
            String by,
            String why,
            @Nullable Integer replaces,
            @Nullable Integer restores)
            implements Change {}

    /** Some values are put on a list, or taken off it. */
    record OfList(String list, List<ListEntry> entries, boolean removed, String by) implements Change {}

    /** Its stored form. */
    default byte[] toJson() {
        return Json.write(out -> {
            out.writeStartObject();
            out.writeNumberField("format", Format.VERSION);
            out.writeFieldName("change");
            PolicyHistory.JSON.writerFor(Change.class).writeValue(out, this);
            out.writeEndObject();
        });
    }

    /** Throws a {@link StartupException} for what it cannot read, since no decision could be trusted then. */
    static Change parse(byte @Nullable [] json) {
        try {
            JsonNode tree = PolicyHistory.JSON.readTree(Objects.requireNonNullElse(json, new byte[0]));
            if (tree.path("format").asInt() == Format.VERSION
                    && tree.path("change").isObject()) {
                return PolicyHistory.JSON.treeToValue(tree.get("change"), Change.class);
            }
            throw new IOException("it is not of format version " + Format.VERSION);
        } catch (IOException foreign) {
            throw new StartupException(
                    "the topic of the policies holds something that this build of Freshet did not write", foreign);
        }
    }
}
