package dev.freshet.policy.reasons;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.definition.Expression;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.engine.decision.LoggedValues;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The features that a score is explained against.
 *
 * @param origin in words
 * @param values null where the event's own value stands, so that the feature has no part
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record Baseline(String origin, @Nullable Object[] values) {
    /** The middle of fewer events would be little more than one of them. */
    public static final int FEWEST_EVENTS = 100;

    /** The middle value of each number, the commonest of each text or flag, and the mean of each embedding. */
    public static Baseline typicalOf(List<FeatureSpec> inputs, List<@Nullable Object[]> rows) {
        boolean few = rows.size() < FEWEST_EVENTS;
        @Nullable Object[] values = new Object[inputs.size()];
        Arrays.setAll(values, place -> {
            List<Object> seen = few
                    ? List.of()
                    : rows.stream()
                            .flatMap(row -> Stream.ofNullable(row[place]))
                            .toList();
            return seen.isEmpty() ? zeroOf(inputs.get(place).expression()) : typical(seen);
        });
        return new Baseline(
                few
                        ? "zeros, since fewer than " + FEWEST_EVENTS + " events have been scored"
                        : "the medians of " + rows.size() + " recent events",
                values);
    }

    private static @Nullable Object zeroOf(Expression feature) {
        return switch (feature.type()) {
            case BOOLEAN -> false;
            case INT64 -> 0L;
            case DOUBLE -> 0.0;
            case DECIMAL -> BigDecimal.ZERO;
            case VECTOR -> new float[feature.width()];
            default -> null;
        };
    }

    private static Object typical(List<Object> seen) {
        if (seen.get(0) instanceof Number) {
            return seen.stream()
                    .sorted(Comparator.comparingDouble(value -> ((Number) value).doubleValue()))
                    .toList()
                    .get(seen.size() / 2);
        } else if (seen.get(0) instanceof float[] first) {
            float[] mean = new float[first.length];
            seen.forEach(vector ->
                    IntStream.range(0, mean.length).forEach(i -> mean[i] += ((float[]) vector)[i] / seen.size()));
            return mean;
        }
        return Collections.max(
                        seen.stream()
                                .collect(Collectors.groupingBy(
                                        value -> value, LinkedHashMap::new, Collectors.counting()))
                                .entrySet(),
                        Map.Entry.comparingByValue())
                .getKey();
    }

    /** This, but for the features that a caller's JSON object names. */
    public Baseline with(List<FeatureSpec> inputs, JsonNode given) {
        List<String> names = inputs.stream().map(FeatureSpec::name).toList();
        @Nullable Object[] changed = values.clone();
        given.forEachEntry((name, value) -> {
            int place = names.indexOf(name);
            if (place < 0) {
                throw RequestException.badInput(Messages.unknown("feature", name, names))
                        .at("the baseline");
            }
            changed[place] = LoggedValues.of(value, inputs.get(place).expression());
            if (changed[place] == null) {
                throw RequestException.badInput("'" + name + "' must be of type "
                                + inputs.get(place).expression().type().label())
                        .at("the baseline");
            }
        });
        return given.isEmpty()
                ? this
                : new Baseline(
                        given.size() == names.size() ? "the request" : "the request, and else " + origin, changed);
    }

    /** With an event's values where it has none. */
    public @Nullable Object[] beside(@Nullable Object[] row) {
        @Nullable Object[] whole = values.clone();
        Arrays.setAll(whole, place -> values[place] == null ? row[place] : values[place]);
        return whole;
    }
}
