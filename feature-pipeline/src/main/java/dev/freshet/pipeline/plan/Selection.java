package dev.freshet.pipeline.plan;

import dev.freshet.pipeline.decoding.FieldNames;
import dev.freshet.pipeline.definition.Expression;
import dev.freshet.pipeline.definition.FeatureSpec;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Some features, and how to get them. Their inputs are an array: first the fields of the event, then the values of
 * each lookup. Online reads and both kinds of scoring fill that array and call {@link #evaluate}.
 */
public final class Selection {
    private final List<FeatureSpec> features;
    private final FieldNames names;
    private final List<Expression.Field> fields;
    private final List<Lookup> lookups = new ArrayList<>();
    private final List<Formula> formulas = new ArrayList<>();
    private final List<Expression> places;

    /** A selection that takes each timeline's key from the event columns that {@code eventColumns} gives for it. */
    Selection(Plan plan, List<FeatureSpec> features, Function<TimelinePlan, List<Integer>> eventColumns) {
        this.features = features;
        names = new FieldNames(features.stream().map(FeatureSpec::name).toList());
        List<Expression> leaves = features.stream()
                .flatMap(feature -> feature.expression().leaves())
                .distinct()
                .toList();
        fields = leaves.stream()
                .filter(Expression.Field.class::isInstance)
                .map(Expression.Field.class::cast)
                .toList();

        Map<Lookup.Key, Map<TimelinePlan, List<Expression.Stored>>> wanted = new LinkedHashMap<>();
        for (Expression leaf : leaves) {
            if (leaf instanceof Expression.Stored value) {
                TimelinePlan timeline = plan.timelineOf(value);
                wanted.computeIfAbsent(
                                new Lookup.Key(value.key().entities(), eventColumns.apply(timeline)),
                                key -> new LinkedHashMap<>())
                        .computeIfAbsent(timeline, key -> new ArrayList<>())
                        .add(value);
            }
        }
        places = new ArrayList<>(fields);
        wanted.forEach((key, values) -> {
            Lookup lookup = new Lookup(key, places.size(), values);
            lookups.add(lookup);
            places.addAll(lookup.inputs());
        });

        features.forEach(feature -> formulas.add(compile(plan, feature.expression(), places)));
    }

    /** A request may leave out a field that every event has. No default then stands in for it. */
    private static Formula compile(Plan plan, Expression expression, List<Expression> places) {
        Formula formula = Formula.of(expression, places);
        int[] needed = expression
                .leaves()
                .filter(leaf -> leaf instanceof Expression.Field field
                        && plan.columnOf(field).required())
                .mapToInt(places::indexOf)
                .toArray();
        return needed.length == 0
                ? formula
                : inputs -> {
                    for (int place : needed) {
                        if (inputs[place] == null) {
                            return null;
                        }
                    }
                    return formula.on(inputs);
                };
    }

    public List<FeatureSpec> features() {
        return features;
    }

    public List<String> names() {
        return names;
    }

    public List<Expression.Field> fields() {
        return fields;
    }

    public List<Lookup> lookups() {
        return lookups;
    }

    /** The indexes of the sources whose timelines it reads. */
    public IntStream sourcesRead() {
        return lookups.stream()
                .flatMap(lookup -> lookup.reads().stream())
                .mapToInt(read -> read.timeline().sourceIndex())
                .distinct();
    }

    /** The indexes of the features that use what a lookup reads from a source. */
    public IntStream featuresOn(Lookup lookup, SourcePlan source) {
        return IntStream.range(0, features.size())
                .filter(index -> features.get(index)
                        .expression()
                        .leaves()
                        .anyMatch(leaf -> leaf instanceof Expression.Stored stored
                                && stored.source().equals(source.name())
                                && lookup.inputs().contains(leaf)));
    }

    public @Nullable Object[] newInputs() {
        return new Object[places.size()];
    }

    /** The features' values, null where missing. */
    public @Nullable Object[] evaluate(@Nullable Object[] inputs) {
        @Nullable Object[] values = new Object[formulas.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = formulas.get(i).on(inputs);
        }
        return values;
    }
}
