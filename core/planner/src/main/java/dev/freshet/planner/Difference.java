package dev.freshet.planner;

import dev.freshet.definition.Signature;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a plan differs from the one that a deployment's state was made by.
 *
 * @param definitions what it adds, changes and removes
 * @param rebuild why the state does not fit it
 * @param restart the subjects that keep it from running beside instances of the other plan
 */
public record Difference(List<Change> definitions, List<String> rebuild, List<String> restart) {
    /** One subject's description before and after. Either may be absent. */
    public record Change(
            String subject,
            @Nullable String before,
            @Nullable String after) {
        /** As the end of a sentence about the plan. */
        public String describe() {
            return before == null
                    ? "adds " + subject
                    : after == null
                            ? "removes " + subject
                            : "changes " + subject + " from {" + before + "} to {" + after + "}";
        }
    }

    /** For a plan that has not been fitted to any state. */
    public static Difference between(FormatOneManifest stored, Plan plan) {
        FormatOneManifest wanted = FormatOneManifest.of(plan);
        List<String> rebuild = new ArrayList<>(changes(stored.shape(), wanted.shape()).stream()
                .map(Change::describe)
                .toList());
        wanted.kept().forEach((timeline, needed) -> {
            FormatOneManifest.Kept kept = stored.kept().get(timeline);
            if (kept != null && needed.reach() > kept.reach()) {
                rebuild.add("needs " + timeline + " back " + Signature.duration(needed.reach()) + ", but "
                        + Signature.duration(kept.reach()) + " are kept");
            }
        });
        return new Difference(
                changes(stored.definitions(), wanted.definitions()),
                rebuild,
                changes(stored.reads(), wanted.reads()).stream()
                        .map(Change::subject)
                        .toList());
    }

    /** By subject, what differs between two sets of descriptions. */
    public static List<Change> changes(Map<String, String> before, Map<String, String> after) {
        return Stream.concat(before.keySet().stream(), after.keySet().stream())
                .distinct()
                .sorted()
                .filter(subject -> !Objects.equals(before.get(subject), after.get(subject)))
                .map(subject -> new Change(subject, before.get(subject), after.get(subject)))
                .toList();
    }
}
