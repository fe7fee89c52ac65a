package dev.freshet.policy.quality;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Expression;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.Measure;
import dev.freshet.definition.Names;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.planner.ScorerPlan;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The numbers of a scorer's events that may be money: its features without a window, and its fields other than the id and the keys. */
public record Amounts(List<String> names) {
    /** Each is summed in every tally. */
    private static final int MOST = 16;

    public static Amounts of(ScorerPlan scorer) {
        Stream<String> features = scorer.selection().features().stream()
                .filter(feature -> feature.expression().type().isNumber()
                        && Expression.stored(feature.expression().leaves())
                                .noneMatch(value -> value.measure() instanceof Measure.Windowed))
                .map(FeatureSpec::name);
        Stream<String> fields = scorer.fields().stream()
                .filter(field -> field.type().isNumber()
                        && !field.equals(scorer.idColumn())
                        && !scorer.keys().entities().contains(field.name()))
                .map(ColumnSpec::name);
        return new Amounts(Stream.concat(features, fields)
                .distinct()
                .sorted(Comparator.comparing(name -> !name.matches("(?i).*(amount|price|total|value).*")))
                .limit(MOST)
                .toList());
    }

    /** The one that a user means, whatever the case and the separators. */
    public String named(String given) {
        return names.stream()
                .filter(name -> Names.fold(name).equals(Names.fold(given)))
                .findFirst()
                .orElseThrow(() -> RequestException.badInput(
                        Messages.unknown("amount", given, names) + " The amounts are " + names));
    }

    /** Those that a logged score has. */
    Map<String, Double> in(JsonNode score) {
        Map<String, Double> found = new HashMap<>();
        for (String part : List.of("fields", "also_read", "features")) {
            for (String name : names) {
                JsonNode value = score.path(part).path(name);
                if (value.isNumber()) {
                    found.put(name, value.asDouble());
                }
            }
        }
        return found;
    }
}
