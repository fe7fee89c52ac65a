package dev.freshet.planner;

import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Expression;
import dev.freshet.definition.Names;
import dev.freshet.definition.Origin;
import dev.freshet.definition.Signature;
import dev.freshet.definition.SourceSpec;
import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.timeline.Layout;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Every id, name and order that stored state depends on.
 *
 * <p><b>All of it is frozen</b>, as is {@link Signature}, which it builds on. It reads like prose, but:
 *
 * <ul>
 *   <li>the store keys of a source, a timeline or a trigger begin with the checksum of its name;
 *   <li>records refer to those, and to a row's cells and a chunk's partials, by position in a sorted list;
 *   <li>the control topic holds the shapes, and an instance whose own differ by a letter refuses to start.
 * </ul>
 *
 * <p>{@code StoredIdsTest} compares all of it with what the first release made.
 */
public final class StoredIds {
    static final Comparator<SourceSpec> SOURCE_ORDER = Comparator.comparing(SourceSpec::name);
    static final Comparator<TimelinePlan.Identity> TIMELINE_ORDER = Comparator.comparing(StoredIds::timelineName);

    /** Of a row's cells, and of the looked-up columns of one level. The order of the definitions does not matter. */
    static final Comparator<Expression> COLUMN_ORDER = Comparator.comparing(Signature::of);

    static final Comparator<Aggregate> AGGREGATE_ORDER =
            Comparator.comparingInt(Aggregate::column).thenComparing(Signature::of);

    private StoredIds() {}

    /**
     * Triggers are those of scorers, of services' publications, of keys' publications and of joins, each in the order of
     * the names that users gave them; and then those that feed levels and tables' changes, in the order of the sources.
     */
    static <T> List<T> inTriggerOrder(Collection<T> ofOneKind, Function<T, String> userName) {
        return ofOneKind.stream().sorted(Comparator.comparing(userName)).toList();
    }

    public static int of(SourcePlan source) {
        return ofName(source.storedName());
    }

    public static int of(Trigger trigger) {
        return ofName(trigger.piece());
    }

    public static int of(ScorerPlan scorer) {
        return ofName(scorer.name());
    }

    static int ofName(String name) {
        return Names.hash(name);
    }

    /** Stands for what a scorer's model is given, and how its score is found. A model that was chosen for other inputs does not carry over. */
    public static String inputsOf(ScorerPlan scorer) {
        Stream<String> inputs = scorer.inputs().stream()
                .map(input -> input.name() + " " + Signature.typeOf(input.expression()) + " = "
                        + Signature.of(input.expression()));
        return Names.fingerprint(
                Stream.concat(inputs, Signature.of(scorer.spec().score()))
                        .toList()
                        .toString());
    }

    /** The first revision's pieces have the names that the first release gave them. */
    static String inRevision(String name, int revision) {
        return revision == 0 ? name : name + " #" + revision;
    }

    /** The name of a piece without its revision, such as {@code scorer fraud}. */
    public static String subjectOf(String piece) {
        return piece.replaceFirst(" #\\d+$", "");
    }

    static String levelName(String source, int level) {
        return source + "+" + level;
    }

    static String lookedUpColumnName(Expression.Stored value) {
        return "(" + Signature.of(value) + ")";
    }

    static String timelineName(TimelinePlan.Identity timeline) {
        String kind = switch (timeline.keeps()) {
            case WINDOWS -> "windows of ";
            case CAPPED_WINDOWS -> "capped windows of ";
            case NEWEST -> "newest events of ";
            case LATEST -> timeline.replicated() ? "replicated table " : "table ";
            case SESSION -> "sessions with a gap of " + Signature.duration(timeline.gap()) + " of ";
            case SUMMARY -> "lifetime summary of ";
            case EVERYTHING -> "every event of ";
        };
        return kind
                + Signature.of(timeline.scope())
                + (timeline.level() == 0 ? "" : " at level " + timeline.level())
                + (timeline.resolution() == 0 ? "" : " in steps of " + Signature.duration(timeline.resolution()));
    }

    /** @param cells of the timeline's rows */
    static String aggregateName(Aggregate aggregate, List<Expression> cells) {
        return Signature.of(aggregate)
                + (aggregate.column() < 0 ? "" : " of " + cellName(cells.get(aggregate.column())));
    }

    static String cellName(Expression cell) {
        return Signature.of(cell) + " " + Signature.typeOf(cell);
    }

    static String triggerName(Action action) {
        return action.match(new Action.Cases<>() {
            @Override
            public String of(Action.Score score) {
                return "scorer " + score.scorer().name();
            }

            @Override
            public String of(Action.PublishEvent publish) {
                return "publication " + publish.publication();
            }

            @Override
            public String of(Action.PublishKey publish) {
                return (publish.closing() == null ? "updates " : "finals ") + publish.publication();
            }

            @Override
            public String of(Action.Join join) {
                return "join " + join.target().name() + (join.left() ? "" : " from the right") + " at "
                        + Signature.duration(join.delay()) + (join.keepsUnmatched() ? " with the unmatched" : "");
            }

            @Override
            public String of(Action.Enrich enrich) {
                return "lookups for " + enrich.target().name();
            }

            @Override
            public String of(Action.Changes changes) {
                return changes.target().name();
            }
        });
    }

    /** By subject, all that cannot change without a rebuild. */
    static Map<String, String> shapesOf(Plan plan) {
        Map<String, String> shapes = new TreeMap<>();
        plan.sources().forEach(source -> shapes.put("source " + source.name(), shapeOf(source)));
        plan.timelines().forEach(timeline -> shapes.put(timeline.name(), shapeOf(timeline)));
        plan.triggers().forEach(trigger -> shapes.put(trigger.name(), shapeOf(trigger)));
        return shapes;
    }

    /** By subject, all that running instances must agree on. */
    static Map<String, String> readsOf(Plan plan) {
        Map<String, String> reads = new TreeMap<>();
        plan.timelines().forEach(timeline -> reads.put(timeline.name(), "the aggregates " + timeline.aggregates()));
        plan.triggers().forEach(trigger -> reads.put(trigger.name(), readsOf(trigger.selection())));
        return reads;
    }

    static String shapeOf(SourcePlan source) {
        return source.spec().columns().stream().map(Signature::of).toList()
                + meaningOf(source.spec())
                + (source.origin() instanceof Origin.Mapped mapped
                        ? ", made from " + mapped.parent() + " by version " + mapped.version()
                        : source.origin() instanceof Origin.Union union ? ", the union of " + union.members() : "");
    }

    /** All but a source's columns. */
    static String meaningOf(SourceSpec spec) {
        List<ColumnSpec> columns = spec.columns();
        Integer id = spec.idColumn();
        SourceSpec.Selector only = spec.selector();
        return ", timed by " + columns.get(spec.timeColumn()).name()
                + (id == null ? "" : ", identified by " + columns.get(id).name())
                + (spec.zone().equals("Z") ? "" : ", in " + spec.zone()) + (spec.deletes() == null ? "" : ", deletable")
                + (only == null ? "" : ", only " + (only.byType() ? "" : only.field() + "=") + only.value());
    }

    /** Where partials replace rows, the aggregates are part of the shape. */
    static String shapeOf(TimelinePlan timeline) {
        Layout layout = timeline.layout();
        return "the columns "
                + timeline.inputs().stream().map(StoredIds::cellName).toList()
                + (layout.keeps() == Layout.Keeps.SUMMARY || layout.resolution() > 0
                        ? " as " + timeline.aggregates()
                        : "");
    }

    private static String shapeOf(Trigger trigger) {
        List<String> inputs = trigger.inputs().stream()
                .map(input -> input.source().name()
                        + input.selectors().stream()
                                .map(selector -> " as " + Signature.of(selector.scope()))
                                .collect(Collectors.joining()))
                .toList();
        return "on " + inputs + (trigger.action().canRestart() ? "" : ", " + readsOf(trigger.selection()));
    }

    static String readsOf(Selection selection) {
        return "fields " + selection.fields().stream().map(Signature::of).toList()
                + selection.lookups().stream()
                        .map(lookup -> "; " + readsOf(lookup))
                        .collect(Collectors.joining());
    }

    private static String readsOf(Lookup lookup) {
        List<String> key = lookup.entities().stream()
                .map(entity -> lookup.computed().containsKey(entity)
                        ? Signature.of(lookup.computed().get(entity))
                        : entity)
                .toList();
        return key + " reads "
                + lookup.inputs().keySet().stream().map(Signature::of).toList();
    }
}
