package dev.freshet.planner;

import static java.util.Objects.requireNonNull;

import dev.freshet.definition.Expression;
import dev.freshet.definition.Measure;
import dev.freshet.definition.Operation;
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
import java.util.stream.IntStream;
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
            boolean capped = windowed.windowSpec().most() > 0;
            Layout.Keeps keeps = switch (windowed.windowSpec().shape()) {
                case SLIDING, FIXED -> capped ? Layout.Keeps.CAPPED_WINDOWS : Layout.Keeps.WINDOWS;
                case SESSION -> Layout.Keeps.SESSION;
                case LIFETIME ->
                    capped
                            ? Layout.Keeps.NEWEST
                            : windowed.function().canReplaceRows() ? Layout.Keeps.SUMMARY : Layout.Keeps.EVERYTHING;
            };
            return new Identity(
                    value.scope(),
                    level,
                    keeps,
                    windowed.resolution(),
                    keeps == Layout.Keeps.SESSION ? windowed.windowSpec().size() : 0,
                    false);
        }

        /** If it does, an aggregate can come and go without its rows. */
        boolean keepsRows() {
            return keeps != Layout.Keeps.SUMMARY && resolution == 0;
        }

        boolean isCapped() {
            return keeps == Layout.Keeps.CAPPED_WINDOWS || keeps == Layout.Keeps.NEWEST;
        }

        /** The aggregate by which pruning finds the rows that it spares. */
        Stream<Aggregate> finder() {
            return gap > 0
                    ? Stream.of(new Aggregate(Aggregate.Kind.SESSION_START, -1, ValueType.INT64, (double) gap, null))
                    : isCapped() ? Stream.of(Aggregate.COUNT) : Stream.empty();
        }
    }

    private static final Expression NOTHING = new Expression.Apply(
            new Operation("nothing", ValueType.INT64, true, Operation.Guard.NONE, any -> null),
            List.of(new Expression.Constant(0L, ValueType.INT64)));

    private final int index;
    private final SourcePlan source;
    private final Identity identity;
    private final EventSelector selector;
    private final List<String> entities;
    private final List<Expression> inputs;
    private final Projection cells;
    private final int revision;
    private final String piece;
    private final String meaning;
    private final List<String> cellMeanings;
    private final List<String> cellPieces;
    private final List<String> cellNames;
    private final long reach;
    private final long lag;
    private final int mostRows;
    private final boolean revised;
    private final Slots slots;
    private Layout layout;
    private long longestWindow;

    /** The triggers that turn its rows into changes. The planner fills them in. */
    final List<Trigger> changeTriggers = new ArrayList<>();

    TimelinePlan(
            Pieces pieces, SourcePlan source, Identity identity, List<Expression.Stored> values, Meanings meanings) {
        index = pieces.timelines.size();
        revision = pieces.revision();
        String events = identity.scope().source();
        UnaryOperator<Expression> toColumns = value -> meanings.enrichment().toColumns(events, value);
        this.source = source;
        this.identity = identity;
        entities = identity.scope().key().entities();
        selector = new EventSelector(source, identity.scope(), toColumns, identity.keeps() == Layout.Keeps.LATEST);

        inputs = values.stream()
                .flatMap(value -> Stream.ofNullable(value.measure().input()))
                .distinct()
                .sorted(StoredIds.COLUMN_ORDER)
                .toList();

        piece = pieces.nameFor(name());
        meaning = meanings.of(identity.scope());
        cellNames = inputs.stream().map(StoredIds::cellName).toList();
        cellMeanings =
                inputs.stream().map(input -> meanings.ofPerEvent(events, input)).toList();
        cellPieces = inputs.stream().map(input -> pieceOfCell(input, pieces)).toList();
        cells = new Projection(IntStream.range(0, inputs.size())
                .mapToObj(cell -> !cellPieces.get(cell).equals(piece) && pieces.isDropped(cellPieces.get(cell))
                        ? NOTHING
                        : toColumns.apply(inputs.get(cell)))
                .toList());
        List<Measure.Windowed> windowed = values.stream()
                .map(Expression.Stored::measure)
                .filter(Measure.Windowed.class::isInstance)
                .map(Measure.Windowed.class::cast)
                .toList();
        Map<String, Aggregate> used = new LinkedHashMap<>();
        Stream.concat(
                        identity.finder(),
                        windowed.stream().map(this::aggregateOf).sorted(StoredIds.AGGREGATE_ORDER))
                .forEach(aggregate -> used.put(labelOf(aggregate), aggregate));
        FormatOneManifest stored = revision == 0 ? pieces.first : null;
        FormatOneManifest.Kept before = stored == null
                ? new FormatOneManifest.Kept(List.of(), 0)
                : requireNonNull(stored.kept().get(name()));
        reach = windowed.stream().mapToLong(TimelinePlan::reachOf).reduce(before.reach(), Math::max);
        lag = windowed.stream().mapToLong(value -> value.windowSpec().lag()).reduce(0, Math::max);
        mostRows =
                windowed.stream().mapToInt(value -> value.windowSpec().most()).reduce(0, Math::max);
        revised = stored != null && stored.revision() > 0;
        slots = new Slots(identity, piece, revision, cellPieces);
        Stream.concat(before.aggregates().stream(), used.keySet().stream())
                .distinct()
                .forEach(label -> slots.add(label, used.get(label), pieces));
        layout = newLayout();
        Stream<String> aggregators = used.values().stream()
                .filter(any -> !identity.keepsRows())
                .flatMap(aggregate -> Stream.ofNullable(aggregate.custom()))
                .map(UserCode::nameOf);
        pieces.note(
                piece,
                Piece.Kind.TIMELINE,
                StoredIds.shapeOf(this)
                        + (reach == 0 ? "" : ", back " + Signature.duration(reach))
                        + (identity.isCapped() ? ", the newest " + mostRows : ""),
                Stream.of(source.piece()),
                Stream.concat(UserCode.namesIn(identity.scope().perEvent()).stream(), aggregators)
                        .toList());
    }

    /** A cell that needs a user's code is a piece of its own, so that the others outlast that code. */
    private String pieceOfCell(Expression input, Pieces pieces) {
        List<String> code = UserCode.namesIn(Stream.of(input));
        if (code.isEmpty()) {
            return piece;
        }
        String name = StoredIds.cellName(input) + " in " + piece;
        pieces.note(name, Piece.Kind.CELL, StoredIds.cellName(input), Stream.of(piece), code);
        return name;
    }

    private String pieceOf(int cell) {
        return cell < 0 ? piece : cellPieces.get(cell);
    }

    private static long reachOf(Measure.Windowed value) {
        return value.windowSpec().reach() + value.resolution();
    }

    private Layout newLayout() {
        return new Layout(
                StoredIds.ofName(piece),
                slots.aggregates(),
                identity.keeps(),
                identity.resolution(),
                revised || slots.hasAdded(),
                // A read at the horizon may stop among that instant's ties.
                identity.isCapped() ? new Layout.Cap(mostRows, Math.max(0, reach - lag - 1)) : Layout.Cap.NONE);
    }

    /** Whether it has all that a value of this or a later revision is read from. */
    boolean serves(Expression.Stored value, Identity wanted, Meanings meanings, Pieces pieces) {
        Expression input = value.measure().input();
        if (!name().equals(StoredIds.timelineName(wanted))
                || !meaning.equals(meanings.of(value.scope()))
                || (input != null
                        && (cellOf(input) < 0
                                || !pieces.isUsable(pieceOf(cellOf(input)))
                                || !cellMeanings
                                        .get(cellOf(input))
                                        .equals(meanings.ofPerEvent(
                                                value.scope().source(), input))))) {
            return false;
        }
        return !(value.measure() instanceof Measure.Windowed windowed)
                || (keepsRowsOf(windowed) && (identity.keepsRows() || slotOf(windowed) >= 0));
    }

    private boolean keepsRowsOf(Measure.Windowed value) {
        return reachOf(value) <= reach
                && (!identity.isCapped()
                        || (value.windowSpec().most() <= mostRows
                                && value.windowSpec().lag() <= lag));
    }

    /** Makes ready for a value that it serves. */
    void take(Expression.Stored value, Pieces pieces) {
        if (!(value.measure() instanceof Measure.Windowed windowed)) {
            return;
        }
        longestWindow = Math.max(longestWindow, windowed.windowSpec().size());
        Aggregate aggregate = aggregateOf(windowed);
        String known = slots.pieceOf(labelOf(aggregate));
        if (known == null || !pieces.isUsable(known)) {
            slots.add(labelOf(aggregate), aggregate, pieces);
            layout = newLayout();
        }
    }

    String pieceOf(Expression.Stored value) {
        return value.measure() instanceof Measure.Windowed windowed
                ? requireNonNull(slots.pieceOf(labelOf(aggregateOf(windowed))))
                : pieceOf(cellOf(value.measure().input()));
    }

    /** The place of a value's aggregate in the layout, or -1. */
    int slotOf(Measure.Windowed value) {
        return slots.placeOf(labelOf(aggregateOf(value)));
    }

    private String labelOf(Aggregate aggregate) {
        return StoredIds.aggregateName(aggregate, inputs);
    }

    /** The revision that added it. */
    public int revision() {
        return revision;
    }

    public String piece() {
        return piece;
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
        return reach;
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

    /** What the cells of a row are. It has none for a bucket, whose cells are partial aggregates. */
    public List<Expression> rowCells() {
        return layout.resolution() > 0 ? List.of() : inputs;
    }

    /** Whether it takes columns as they are, so that no event can fail in it. */
    public boolean isPlain() {
        return Stream.concat(identity.scope().perEvent(), inputs.stream()).allMatch(Expression.Field.class::isInstance);
    }

    public Scope scope() {
        return identity.scope();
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
        return new FormatOneManifest.Kept(slots.labels(), reach);
    }

    /** The aggregates that features use. */
    List<String> aggregates() {
        return slots.labelsInUse();
    }

    EventSelector selector() {
        return selector;
    }

    public boolean isLifetime() {
        return layout.keeps() == Layout.Keeps.SUMMARY || layout.keeps() == Layout.Keeps.EVERYTHING;
    }

    /** Whether its windows reach back any distance. */
    public boolean isUnbounded() {
        return isLifetime() || layout.keeps() == Layout.Keeps.NEWEST;
    }

    long longestWindow() {
        return isUnbounded() ? Long.MAX_VALUE : longestWindow;
    }

    /** The place of an input in a row, or -1 for none. */
    int cellOf(@Nullable Expression input) {
        return input == null ? -1 : cellNames.indexOf(StoredIds.cellName(input));
    }

    private Aggregate aggregateOf(Measure.Windowed value) {
        return value.function().of(cellOf(value.input()));
    }

    public String name() {
        return StoredIds.timelineName(identity);
    }
}
