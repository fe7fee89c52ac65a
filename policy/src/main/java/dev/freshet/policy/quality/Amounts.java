package dev.freshet.policy.quality;

import com.fasterxml.jackson.core.JsonPointer;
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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The numbers of a scorer's events that may be money: its features without a window, and its fields other than the id and the keys. */
public final class Amounts {
    /** Each is summed in every tally. */
    private static final int MOST = 16;

    /** By the name that a condition would use, where a logged score has it. */
    private final Map<String, JsonPointer> places = new LinkedHashMap<>();

    Amounts(ScorerPlan scorer) {
        Map<String, String> all = new LinkedHashMap<>();
        for (FeatureSpec feature : scorer.selection().features()) {
            if (feature.expression().type().isNumber()
                    && Expression.stored(feature.expression().leaves())
                            .noneMatch(value -> value.measure() instanceof Measure.Windowed)) {
                all.put(
                        feature.name(),
                        (scorer.inputs().contains(feature) ? "/features/" : "/also_read/") + feature.name());
            }
        }
        for (ColumnSpec field : scorer.fields()) {
            if (field.type().isNumber()
                    && !field.equals(scorer.idColumn())
                    && !scorer.keys().entities().contains(field.name())) {
                all.put(
                        (scorer.selection().names().contains(field.name()) ? "event." : "") + field.name(),
                        "/fields/" + field.name());
            }
        }
        all.entrySet().stream()
                .sorted(Comparator.comparing(amount -> !amount.getKey().matches("(?i).*(amount|price|total|value).*")))
                .limit(MOST)
                .forEach(amount -> places.put(amount.getKey(), JsonPointer.compile(amount.getValue())));
    }

    /** The likeliest first. */
    public List<String> names() {
        return List.copyOf(places.keySet());
    }

    /** The one that a user means, whatever the case and the separators. */
    public String named(String given) {
        return names().stream()
                .filter(name -> Names.fold(name).equals(Names.fold(given)))
                .findFirst()
                .orElseThrow(() -> RequestException.badInput(
                        Messages.unknown("amount", given, names()) + " The amounts are " + names()));
    }

    /** Those that a logged score has. */
    Map<String, Double> in(JsonNode score) {
        Map<String, Double> found = new HashMap<>();
        places.forEach((name, place) -> {
            JsonNode value = score.at(place);
            if (value.isNumber()) {
                found.put(name, value.asDouble());
            }
        });
        return found;
    }
}
