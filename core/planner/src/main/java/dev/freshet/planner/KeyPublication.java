package dev.freshet.planner;

import dev.freshet.api.DefinitionException;
import dev.freshet.definition.Expression;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.Measure;
import dev.freshet.definition.PublicationSpec;
import dev.freshet.definition.Scope;
import dev.freshet.definition.Signature;
import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.timeline.WindowSpec;
import dev.freshet.store.value.ValueType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Features that are published for a key, on every update or when a window closes.
 *
 * @param closing that window, if they wait for one
 * @param features the user's, then any that tell where a session lies, or whether a row is there
 */
record KeyPublication(PublicationSpec spec, @Nullable WindowSpec closing, List<FeatureSpec> features) {
    static KeyPublication of(PublicationSpec spec) {
        String subject = "publication '" + spec.name() + "'";
        List<Expression> leaves = spec.features().stream()
                .flatMap(feature -> feature.expression().leaves())
                .toList();
        List<Expression.Stored> stored = Expression.stored(leaves.stream()).toList();
        if (leaves.stream().anyMatch(Expression.Field.class::isInstance)
                || stored.stream().anyMatch(value -> !value.keys().isEmpty())
                || stored.stream().map(Expression.Stored::entities).distinct().count() != 1) {
            throw new DefinitionException(
                    subject,
                    "its features must all be of one key, and use no field of an event and no other key; publish a service for those");
        }
        if (spec.when() == PublicationSpec.When.EVERY_UPDATE) {
            // A row whose columns are all null is still a row, and no delete.
            Stream<FeatureSpec> present = stored.stream()
                    .flatMap(value -> value.measure() instanceof Measure.Latest latest
                            ? Stream.of(new FeatureSpec(
                                    "present",
                                    new Expression.Stored(
                                            value.scope(),
                                            new Measure.Latest(
                                                    new Expression.Constant(true, ValueType.BOOLEAN),
                                                    0,
                                                    latest.replicated()))))
                            : Stream.empty())
                    .distinct();
            return new KeyPublication(
                    spec, null, Stream.concat(spec.features().stream(), present).toList());
        }
        List<WindowSpec> windows = stored.stream()
                .flatMap(value -> Stream.ofNullable(closingOf(value)))
                .distinct()
                .toList();
        if (windows.size() != 1) {
            throw new DefinitionException(
                    subject,
                    "it needs one tumbling, hopping or session window to close, but its features have "
                            + windows.size());
        }
        WindowSpec closing = windows.get(0);
        List<FeatureSpec> features = new ArrayList<>(spec.features());
        if (closing.shape() == WindowSpec.Shape.SESSION) {
            List<Scope> scopes = stored.stream()
                    .filter(value -> closingOf(value) != null)
                    .map(Expression.Stored::scope)
                    .distinct()
                    .toList();
            if (scopes.size() != 1) {
                throw new DefinitionException(subject, "its sessions must be of one source and one filter");
            }
            features.add(new FeatureSpec(
                    "start",
                    new Expression.Stored(
                            scopes.get(0),
                            Measure.Windowed.of(
                                    Aggregate.Kind.SESSION_START, (double) closing.size(), null, closing))));
            features.add(new FeatureSpec(
                    "idle",
                    new Expression.Stored(
                            scopes.get(0), Measure.Windowed.of(Aggregate.Kind.SINCE_LAST, 0, null, closing))));
        }
        return new KeyPublication(spec, closing, features);
    }

    private static @Nullable WindowSpec closingOf(Expression.Stored value) {
        if (!(value.measure() instanceof Measure.Windowed windowed)) {
            return null;
        }
        WindowSpec windowSpec = windowed.windowSpec();
        boolean closes = windowSpec.shape() == WindowSpec.Shape.SESSION
                || (windowSpec.shape() == WindowSpec.Shape.FIXED && !windowSpec.completed());
        return closes
                ? new WindowSpec(
                        windowSpec.shape(), windowSpec.size(), 0, windowSpec.hop(), windowSpec.zone(), false, false)
                : null;
    }

    /** Equal where two revisions' publications fire for the same keys at the same times. */
    String timers() {
        return spec.name() + " " + action().entities() + " " + closing
                + features.stream()
                        .skip(spec.features().size())
                        .filter(any -> closing != null)
                        .map(feature -> Signature.of(feature.expression()))
                        .toList();
    }

    Action.PublishKey action() {
        return new Action.PublishKey(
                spec.name(),
                stored().findFirst().orElseThrow().entities(),
                closing,
                spec.features().size(),
                stored().allMatch(value -> value.measure() instanceof Measure.Latest));
    }

    List<Trigger.Input> inputs(SourceGraph graph) {
        Map<SourcePlan, List<EventSelector>> bySource = new LinkedHashMap<>();
        stored().filter(value -> closing == null || closingOf(value) != null)
                .map(graph::serving)
                .distinct()
                .forEach(timeline -> bySource.computeIfAbsent(timeline.source(), source -> new ArrayList<>())
                        .add(timeline.selector()));
        return bySource.entrySet().stream()
                .map(source -> new Trigger.Input(source.getKey(), source.getValue(), false))
                .toList();
    }

    private Stream<Expression.Stored> stored() {
        return Expression.stored(
                features.stream().flatMap(feature -> feature.expression().leaves()));
    }
}
