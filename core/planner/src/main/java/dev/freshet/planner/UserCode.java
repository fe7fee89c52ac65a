package dev.freshet.planner;

import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Expression;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.IndexSpec;
import dev.freshet.definition.Measure;
import dev.freshet.definition.Operation;
import dev.freshet.definition.Origin;
import dev.freshet.definition.PipelineSpec;
import dev.freshet.definition.PublicationSpec;
import dev.freshet.definition.ScorerSpec;
import dev.freshet.definition.ServiceSpec;
import dev.freshet.definition.SourceSpec;
import dev.freshet.error.RequestException;
import dev.freshet.store.aggregate.Custom;
import dev.freshet.store.value.ValueType;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The Java code in a pipeline, which is all of it that cannot be stored: functions, aggregators, the functions of mapped sources,
 * and Protobuf messages. A stored definition names its code, and gets it from the pipeline that the instance was started with.
 */
final class UserCode {
    /** Stands for an aggregator that this pipeline does not have. */
    record Lacking(String name, ValueType result) implements Custom {
        @Override
        public List<@Nullable Object> lift(Object value, long time) {
            throw lacks(name);
        }

        @Override
        public List<@Nullable Object> merge(List<?> one, List<?> other) {
            throw lacks(name);
        }

        @Override
        public @Nullable Object finish(List<?> state) {
            throw lacks(name);
        }
    }

    private static final Map<ValueType, Object> ZEROS =
            Map.of(ValueType.INT64, 0L, ValueType.DOUBLE, 0.0, ValueType.BOOLEAN, false);

    private final PipelineSpec own;
    private final Map<String, Operation> functions = new HashMap<>();
    private final Map<String, Custom> aggregators = new HashMap<>();
    private final Set<String> names = new HashSet<>();

    UserCode(PipelineSpec own) {
        this.own = own;
        Stream.of(
                        Stream.concat(
                                        own.features().stream(),
                                        Stream.concat(
                                                        own.services().stream().map(ServiceSpec::features),
                                                        own.publications().stream()
                                                                .map(PublicationSpec::features))
                                                .flatMap(List::stream))
                                .map(FeatureSpec::expression),
                        own.indexes().stream().flatMap(IndexSpec::features).map(FeatureSpec::expression),
                        own.services().stream().flatMap(service -> service.joins().values().stream()),
                        own.scorers().stream()
                                .flatMap(scorer -> scorer.rules().stream())
                                .map(ScorerSpec.Rule::condition),
                        own.origins().values().stream().flatMap(UserCode::expressionsIn))
                .flatMap(expressions -> expressions)
                .flatMap(UserCode::withAllBeneath)
                .forEach(this::note);
        own.sources().forEach(source -> names.addAll(namesOf(source.name(), own)));
    }

    private void note(Expression part) {
        nameOf(part).forEach(names::add);
        if (part instanceof Expression.Apply apply && apply.operation().isUsers()) {
            functions.put(apply.operation().name(), apply.operation());
        }
        aggregatorOf(part).forEach(custom -> aggregators.put(custom.name(), custom));
    }

    boolean has(Collection<String> wanted) {
        return names.containsAll(wanted);
    }

    Operation function(String name, ValueType type) {
        Operation known = functions.get(name);
        return known != null && known.type() == type
                ? known
                : new Operation(name, type, false, Operation.Guard.NONE, any -> {
                    throw lacks(name);
                });
    }

    Custom aggregator(String name, ValueType result) {
        return aggregators.getOrDefault(name, new Lacking(name, result));
    }

    /**
     * The function of a mapped source, for events that have some columns of its parent.
     *
     * @param used those that the parent had when the source was defined. The function does not depend on later ones
     */
    Function<@Nullable Object[], List<?>> mapping(String source, List<ColumnSpec> given, List<ColumnSpec> used) {
        if (!(own.origins().get(source) instanceof Origin.Mapped mapped)) {
            return any -> {
                throw lacks(source);
            };
        }
        List<String> order = given.stream().map(ColumnSpec::name).toList();
        List<ColumnSpec> wanted = sourceOf(mapped.parent(), own).columns();
        int[] places =
                wanted.stream().mapToInt(column -> order.indexOf(column.name())).toArray();
        // A record cannot be made with null for a primitive.
        @Nullable
        Object[] fillers = wanted.stream()
                .map(column -> column.required()
                                && used.stream().noneMatch(old -> old.name().equals(column.name()))
                        ? ZEROS.get(column.type())
                        : null)
                .toArray();
        return values -> mapped.function()
                .apply(IntStream.range(0, places.length)
                        .mapToObj(index -> places[index] < 0 || values[places[index]] == null
                                ? fillers[index]
                                : values[places[index]])
                        .toArray());
    }

    private static SourceSpec sourceOf(String name, PipelineSpec pipeline) {
        return pipeline.sources().stream()
                .filter(source -> source.name().equals(name))
                .findAny()
                .orElseThrow();
    }

    /** The code that some expressions need. */
    static List<String> namesIn(Stream<Expression> expressions) {
        return expressions
                .flatMap(UserCode::withAllBeneath)
                .flatMap(UserCode::nameOf)
                .distinct()
                .sorted()
                .toList();
    }

    /** The code that a source's events need. */
    static List<String> namesOf(String source, PipelineSpec pipeline) {
        Origin origin = pipeline.origins().get(source);
        if (origin instanceof Origin.Mapped mapped) {
            // Its results may gain columns, but must keep those that they had.
            String mapping = "the mapping " + mapped.parent() + " to " + source + "@" + mapped.version();
            return sourceOf(source, pipeline).columns().stream()
                    .flatMap(column -> Stream.of(
                                    mapping + " with " + column.name(), mapping + " always with " + column.name())
                            .limit(column.required() ? 2 : 1))
                    .toList();
        }
        return origin != null
                ? namesIn(expressionsIn(origin))
                : pipeline.protobufs().containsKey(source) ? List.of("the Protobuf message of " + source) : List.of();
    }

    static String nameOf(Custom aggregator) {
        return "the aggregator " + aggregator.name();
    }

    private static Stream<String> nameOf(Expression part) {
        return part instanceof Expression.Apply apply && apply.operation().isUsers()
                ? Stream.of("the " + apply.type().label() + " function "
                        + apply.operation().name())
                : aggregatorOf(part).map(UserCode::nameOf);
    }

    private static Stream<Custom> aggregatorOf(Expression part) {
        return part instanceof Expression.Stored value && value.measure() instanceof Measure.Windowed windowed
                ? Stream.ofNullable(windowed.function().custom())
                : Stream.empty();
    }

    private static Stream<Expression> expressionsIn(Origin origin) {
        return origin instanceof Origin.Joined join
                ? Stream.concat(
                        join.left().scope().perEvent(), join.right().scope().perEvent())
                : origin instanceof Origin.Changes changes ? changes.table().perEvent() : Stream.empty();
    }

    private static Stream<Expression> withAllBeneath(Expression expression) {
        Stream<Expression> parts = expression instanceof Expression.Stored value
                ? Stream.concat(value.perEvent(), value.keys().values().stream())
                : expression.operands().stream();
        return Stream.concat(Stream.of(expression), parts.flatMap(UserCode::withAllBeneath));
    }

    private static RequestException lacks(String name) {
        return RequestException.badInput("this instance's pipeline has no code for " + name);
    }
}
