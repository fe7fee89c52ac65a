package dev.freshet.planner;

import static java.util.Objects.requireNonNull;

import dev.freshet.decoding.FieldNames;
import dev.freshet.definition.Expression;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.Links;
import dev.freshet.definition.Measure;
import dev.freshet.definition.Warnings;
import dev.freshet.store.timeline.WindowSpec;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Problem;
import dev.freshet.store.value.Values;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Some features, and the lookups that give them. Their inputs are an array: first the fields of the event, then the values of each
 * lookup. Online reads and both kinds of scoring fill that array and call {@link #evaluate}.
 */
public final class Selection {
    private static final int[] NO_FEATURES = {};

    private final List<FeatureSpec> features;
    private final FieldNames names;
    private final List<Expression.Field> fields;
    private final int[] fieldColumns;
    private final List<Lookup> lookups = new ArrayList<>();
    private final List<Formula> formulas = new ArrayList<>();
    private final List<Expression> places;
    private final boolean canExpire;
    private final List<Cap> caps = new ArrayList<>();
    private final Map<Lookup, List<Span>> spans = new HashMap<>();

    /** The most linked keys of an input that a feature takes. */
    private record Cap(int feature, int place, long keys) {}

    /** A window, and the features that use it. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    private record Span(SourcePlan source, WindowSpec windowSpec, int[] features) {}

    /**
     * A selection for events if {@code eventKeys} gives each value's keys from their columns, and else for requests.
     */
    Selection(
            SourceGraph graph,
            Function<Expression.Stored, TimelinePlan> timelines,
            List<FeatureSpec> features,
            @Nullable Function<Expression.Stored, Map<String, Expression>> eventKeys) {
        this.features = features;
        names = new FieldNames(features.stream().map(FeatureSpec::name).toList());
        List<Expression> leaves = features.stream()
                .map(FeatureSpec::expression)
                .flatMap(eventKeys == null ? Expression::deepLeaves : Expression::leaves)
                .distinct()
                .toList();
        fields = leaves.stream()
                .filter(Expression.Field.class::isInstance)
                .map(Expression.Field.class::cast)
                .toList();
        fieldColumns = fields.stream().mapToInt(Expression.Field::column).toArray();
        canExpire = Expression.stored(leaves.stream())
                .anyMatch(value -> value.measure() instanceof Measure.Latest latest && latest.timeToLive() > 0);
        Map<Lookup.Key, Map<TimelinePlan, List<Expression.Stored>>> wanted = new LinkedHashMap<>();
        Expression.stored(leaves.stream())
                .forEach(value -> wanted.computeIfAbsent(
                                new Lookup.Key(
                                        value.entities(), eventKeys == null ? value.keys() : eventKeys.apply(value)),
                                key -> new LinkedHashMap<>())
                        .computeIfAbsent(timelines.apply(value), key -> new ArrayList<>())
                        .add(value));
        places = new ArrayList<>(fields);
        wanted.forEach((key, values) -> {
            Lookup lookup = new Lookup(key, places.size(), values, eventKeys != null);
            lookups.add(lookup);
            places.addAll(lookup.inputs().keySet());
        });
        if (eventKeys == null) {
            lookups.forEach(lookup -> lookup.compile(places));
        }
        lookups.forEach(lookup -> spans.put(
                lookup,
                lookup.reads().stream()
                        .flatMap(read -> read.query().windows().stream()
                                .map(window -> new Span(
                                        read.timeline().source(),
                                        window.windowSpec(),
                                        featuresOver(
                                                        lookup,
                                                        read.timeline(),
                                                        measure -> measure.windowSpec()
                                                                .equals(window.windowSpec()))
                                                .toArray())))
                        .toList()));
        IntStream.range(0, features.size())
                .forEach(feature -> Links.in(features.get(feature).expression())
                        .map(Expression::operands)
                        .forEach(operands ->
                                caps.add(new Cap(feature, places.indexOf(operands.get(0)), Links.capOf(operands)))));
        features.forEach(feature -> formulas.add(
                eventKeys == null ? guarded(graph, feature.expression()) : Formula.of(feature.expression(), places)));
    }

    /** A request may leave out a field that every event has. No default then stands in for it. */
    private Formula guarded(SourceGraph graph, Expression expression) {
        Formula formula = Formula.of(expression, places);
        int[] needed = expression
                .deepLeaves()
                .filter(leaf -> leaf instanceof Expression.Field field
                        && graph.columnOf(field).required())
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

    /** The names of the pieces that it reads. */
    Stream<String> pieces() {
        return lookups.stream()
                .flatMap(lookup -> lookup.inputs().entrySet().stream())
                .map(input -> input.getValue().pieceOf(input.getKey()));
    }

    boolean readsAs(Selection other) {
        return StoredIds.readsOf(this).equals(StoredIds.readsOf(other))
                && pieces().toList().equals(other.pieces().toList());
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

    /** Inputs that have the fields of an event. */
    public @Nullable Object[] inputsOf(Cells event) {
        return fill(newInputs(), event);
    }

    /** Puts the fields of an event into some inputs. */
    public @Nullable Object[] fill(@Nullable Object[] inputs, Cells event) {
        for (int i = 0; i < fieldColumns.length; i++) {
            inputs[i] = Values.read(event.at(fieldColumns[i]));
        }
        return inputs;
    }

    public List<Lookup> lookups() {
        return lookups;
    }

    /** The sources whose timelines it reads. */
    public Stream<SourcePlan> sourcesRead() {
        return lookups.stream()
                .flatMap(lookup -> lookup.reads().stream())
                .map(read -> read.timeline().source())
                .distinct();
    }

    /** The indexes of the features that use what a lookup reads from a source. */
    public IntStream featuresOn(Lookup lookup, SourcePlan source) {
        return featuresWith(leaf ->
                lookup.inputs().containsKey(leaf) && lookup.inputs().get(leaf).source() == source);
    }

    /** The indexes of the features that use some of the aggregates that a lookup reads from a timeline. */
    public IntStream featuresOver(Lookup lookup, TimelinePlan timeline, Predicate<Measure.Windowed> measure) {
        return featuresWith(leaf -> lookup.inputs().get(leaf) == timeline
                && leaf.measure() instanceof Measure.Windowed windowed
                && measure.test(windowed));
    }

    /** The indexes of the features whose windows in a lookup, at some time, begin before their source does. */
    public int[] warming(Lookup lookup, long time, ToLongFunction<SourcePlan> starts) {
        int[] found = NO_FEATURES;
        for (Span span : requireNonNull(spans.get(lookup))) {
            if (span.windowSpec().beginsBefore(time, starts.applyAsLong(span.source()))) {
                found = Arrays.copyOf(found, found.length + span.features().length);
                System.arraycopy(
                        span.features(), 0, found, found.length - span.features().length, span.features().length);
            }
        }
        return found;
    }

    /** The indexes of the features that use some stored values. */
    public IntStream featuresWith(Predicate<Expression.Stored> test) {
        return IntStream.range(0, features.size())
                .filter(index -> Expression.stored(
                                features.get(index).expression().deepLeaves())
                        .anyMatch(test));
    }

    public @Nullable Object[] newInputs() {
        return new Object[places.size()];
    }

    /** The features' values, null where missing. It throws a {@link RequestException} if a user's code fails. */
    public @Nullable Object[] evaluate(@Nullable Object[] inputs) {
        @Nullable Object[] values = new Object[formulas.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = formulas.get(i).on(inputs);
        }
        return values;
    }

    /** Some warnings, with one for each feature that has no value because an input has expired, or whose links a cap has cut. */
    public Warnings withThoseOfInputs(Warnings warnings, @Nullable Object[] inputs, @Nullable Object[] values) {
        Warnings all = warnings;
        for (Cap cap : caps) {
            if (inputs[cap.place()] instanceof List<?> linked && linked.size() > cap.keys()) {
                all = all.with(cap.feature(), Warnings.Kind.TRUNCATED);
            }
        }
        for (int place = 0; canExpire && place < inputs.length; place++) {
            if (Problem.EXPIRED.equals(inputs[place])) {
                for (int feature : featuresWith(places.get(place)::equals)
                        .filter(index -> values[index] == null)
                        .toArray()) {
                    all = all.with(feature, Warnings.Kind.EXPIRED);
                }
            }
        }
        return all;
    }
}
