package dev.freshet.planner;

import static java.util.Objects.requireNonNull;

import dev.freshet.definition.Expression;
import dev.freshet.definition.Measure;
import dev.freshet.definition.Scope;
import dev.freshet.definition.Signature;
import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.timeline.Layout;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.ValueType;
import dev.freshet.store.value.Values;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The timelines that one source keeps for one kind of key, one filter and one way of pruning. */
public final class TimelinePlan {
    /**
     * What tells one plan from another.
     *
     * @param gap of the session that pruning spares
     */
    record Identity(Scope scope, int level, Layout.Keeps keeps, long resolution, long gap, boolean replicated) {
        static Identity of(Expression.Stored value, int level) {
            if (value.measure() instanceof Measure.Latest latest) {
                return new Identity(value.scope(), level, Layout.Keeps.LATEST, 0, 0, latest.replicated());
            }
            Measure.Windowed windowed = (Measure.Windowed) value.measure();
            Layout.Keeps keeps = switch (windowed.windowSpec().shape()) {
                case SLIDING, FIXED -> Layout.Keeps.WINDOWS;
                case SESSION -> Layout.Keeps.SESSION;
                case LIFETIME -> windowed.function().canReplaceRows() ? Layout.Keeps.SUMMARY : Layout.Keeps.EVERYTHING;
            };
            return new Identity(
                    value.scope(),
                    level,
                    keeps,
                    windowed.resolution(),
                    keeps == Layout.Keeps.SESSION ? windowed.windowSpec().size() : 0,
                    false);
        }
    }

    private final int index;
    private final SourcePlan source;
    private final Identity identity;
    private final EventSelector selector;
    private final List<String> entities;
    private final List<Expression> inputs;
    private final Projection cells;
    private final Layout layout;
    private final Map<String, Aggregate> used = new LinkedHashMap<>();
    private final FormatOneManifest.Kept kept;
    private final long longestWindow;

    /** The triggers that turn its rows into changes. The planner fills them in. */
    final List<Trigger> changeTriggers = new ArrayList<>();

    TimelinePlan(
            int index,
            SourcePlan source,
            Identity identity,
            List<Expression.Stored> values,
            UnaryOperator<Expression> toColumns,
            @Nullable FormatOneManifest stored) {
        this.index = index;
        this.source = source;
        this.identity = identity;
        entities = identity.scope().key().entities();
        selector = new EventSelector(source, identity.scope(), toColumns, identity.keeps() == Layout.Keeps.LATEST);

        inputs = values.stream()
                .flatMap(value -> Stream.ofNullable(value.measure().input()))
                .distinct()
                .sorted(StoredIds.COLUMN_ORDER)
                .toList();
        cells = new Projection(inputs.stream().map(toColumns).toList());
        List<Measure.Windowed> windowed = values.stream()
                .map(Expression.Stored::measure)
                .filter(Measure.Windowed.class::isInstance)
                .map(Measure.Windowed.class::cast)
                .toList();
        Stream<Aggregate> finder = identity.gap() == 0
                ? Stream.empty()
                : Stream.of(new Aggregate(
                        Aggregate.Kind.SESSION_START, -1, ValueType.INT64, (double) identity.gap(), null));
        Stream.concat(finder, windowed.stream().map(this::aggregateOf).sorted(StoredIds.AGGREGATE_ORDER))
                .forEach(aggregate -> used.put(StoredIds.aggregateName(aggregate, inputs), aggregate));
        FormatOneManifest.Kept before = stored == null
                ? new FormatOneManifest.Kept(List.of(), 0)
                : requireNonNull(stored.kept().get(name()));
        kept = new FormatOneManifest.Kept(
                Stream.concat(before.aggregates().stream(), used.keySet().stream())
                        .distinct()
                        .toList(),
                windowed.stream()
                        .mapToLong(value -> value.windowSpec().reach() + value.resolution())
                        .reduce(before.reach(), Math::max));
        layout = new Layout(
                StoredIds.ofName(name()),
                kept.aggregates().stream()
                        .map(label -> used.getOrDefault(label, Aggregate.RETIRED))
                        .toList(),
                identity.keeps(),
                identity.resolution(),
                stored != null && stored.revision() > 0);
        longestWindow = isLifetime()
                ? Long.MAX_VALUE
                : windowed.stream()
                        .mapToLong(value -> value.windowSpec().size())
                        .max()
                        .orElse(0);
    }

    /** Its place in {@link Plan#timelines}. */
    public int index() {
        return index;
    }

    public SourcePlan source() {
        return source;
    }

    public Layout layout() {
        return layout;
    }

    /** How far before the time of a read it needs single rows, in milliseconds. */
    public long reach() {
        return kept.reach();
    }

    /** Whether every partition has every key. */
    public boolean isReplicated() {
        return identity.replicated();
    }

    public List<Trigger> changeTriggers() {
        return changeTriggers;
    }

    /** The event's key, or null if this does not take it. */
    public byte @Nullable [] keyOf(Cells event) {
        return selector.keyOf(event);
    }

    /** What a row holds of the event. That of a delete holds no value. */
    public byte[] cellsOf(Cells event) {
        return source.isDelete(event) ? cellsOfDelete() : cells.of(event);
    }

    public byte[] cellsOfDelete() {
        return Values.encode(new Object[inputs.size()]);
    }

    /** Those of its key, in the order of the key's parts. */
    public List<String> entities() {
        return entities;
    }

    /** What the cells of a row are. Those of a bucket are partial aggregates, and have no names. */
    public List<String> cellNames() {
        return layout.resolution() > 0
                ? List.of()
                : inputs.stream().map(Signature::of).toList();
    }

    /** Whether it takes columns as they are, so that no event can fail in it. */
    public boolean isPlain() {
        return Stream.concat(identity.scope().perEvent(), inputs.stream()).allMatch(Expression.Field.class::isInstance);
    }

    Stream<Integer> keyColumns() {
        return identity.scope().key().parts().stream()
                .flatMap(part ->
                        part.value() instanceof Expression.Field field ? Stream.of(field.column()) : Stream.empty());
    }

    /** What each cell of a row is worked out from. */
    List<Expression> inputs() {
        return inputs;
    }

    FormatOneManifest.Kept kept() {
        return kept;
    }

    /** The aggregates that features use. */
    List<String> aggregates() {
        return List.copyOf(used.keySet());
    }

    EventSelector selector() {
        return selector;
    }

    public boolean isLifetime() {
        return layout.keeps() == Layout.Keeps.SUMMARY || layout.keeps() == Layout.Keeps.EVERYTHING;
    }

    long longestWindow() {
        return longestWindow;
    }

    /** The place of an input in a row, or -1 for none. */
    int cellOf(@Nullable Expression input) {
        return input == null ? -1 : inputs.indexOf(input);
    }

    Aggregate aggregateOf(Measure.Windowed value) {
        return value.function().of(cellOf(value.input()));
    }

    public String name() {
        return StoredIds.timelineName(identity);
    }
}
