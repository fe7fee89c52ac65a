package dev.freshet.planner;

import static java.util.Objects.requireNonNull;

import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Origin;
import dev.freshet.error.RequestException;
import dev.freshet.store.timeline.Position;
import dev.freshet.store.timeline.Ties;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The events that users' {@code map}, {@code filter} and {@code flatMap} make from another, and its copies in unions. They share its time, and count
 * as that event in a window that includes or leaves out the scored one.
 */
public final class MappedEvents {
    /** An event, but for its time. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    public record Part(byte[] tie, byte[] cells) {}

    private MappedEvents() {}

    /** Those of a source for one event of its parent. It throws a {@link RequestException} if the user's function fails. */
    public static List<Part> madeFrom(SourcePlan child, SourcePlan parent, long time, Part whole) {
        List<Part> parts = new ArrayList<>();
        if (parent.isDelete(new Cells().moveTo(whole.cells(), 0))) {
            return parts;
        } else if (child.isUnion()) {
            parts.add(copyIn(child, parent, time, whole));
        } else {
            Origin.Mapped mapped = (Origin.Mapped) requireNonNull(child.origin());
            @Nullable
            Object[] values =
                    Values.decode(whole.cells(), parent.spec().columns().size());
            for (byte[] json : RequestException.fromUserCode(
                    "the function of source '" + child.name() + "'",
                    () -> mapped.function().apply(values).stream()
                            .map(RecordJson::of)
                            .toList())) {
                parts.add(new Part(
                        Ties.ofPart(whole.tie(), parts.size()),
                        child.decoder().decode(json, Math.max(1, time), time).cells()));
            }
        }
        return parts;
    }

    /** Revisions may have given a member other columns, or put them in another order. */
    private static Part copyIn(SourcePlan union, SourcePlan member, long time, Part event) {
        List<String> names =
                member.spec().columns().stream().map(ColumnSpec::name).toList();
        @Nullable Object[] given = Values.decodeUpTo(event.cells(), names.size());
        @Nullable
        Object[] values = union.spec().columns().stream()
                .map(column -> names.indexOf(column.name()))
                .map(place -> place < 0 ? null : given[place])
                .toArray();
        values[union.spec().timeColumn()] = Instant.ofEpochMilli(time);
        return new Part(Ties.inUnion(union.parents().indexOf(member), event.tie()), Values.encode(values));
    }

    /** What one source's timelines will be given for an event of another. */
    public static List<Part> partsIn(SourcePlan source, SourcePlan scored, long time, Part event) {
        if (source.hasEventsOf(scored)) {
            // The levels of other revisions have other columns.
            return source.level() == 0 || (source.declared() == scored.declared() && source.level() <= scored.level())
                    ? List.of(event)
                    : List.of();
        }
        List<Part> parts = List.of();
        for (SourcePlan parent : source.parents()) {
            // No two members of a union have the same events.
            if (parent.descendsFrom(scored)) {
                parts = partsIn(parent, scored, time, event).stream()
                        .flatMap(whole -> madeFrom(source, parent, time, whole).stream())
                        .toList();
            }
        }
        return parts;
    }

    /** The place in one source's timelines from which to read for an event of another. */
    public static Position positionIn(SourcePlan read, SourcePlan scored, long time, byte[] tie) {
        if (scored.hasEventsOf(read)) {
            return Position.of(time, tie);
        }
        SourcePlan ancestor = scored.declared();
        byte[] whole = tie;
        while (!read.declared().descendsFrom(ancestor)) {
            if (ancestor.parents().isEmpty()) {
                return Position.after(time);
            }
            boolean union = ancestor.isUnion();
            ancestor = ancestor.parents().get(union ? Ties.memberOf(whole) : 0);
            whole = union ? Ties.inMember(whole) : Ties.ofWhole(whole);
        }
        byte[] own = tieIn(read.declared(), ancestor, whole);
        return new Position(time, Ties.afterParts(own), own);
    }

    /** What the ties begin with of the events that one source has made from an event of an ancestor. */
    private static byte[] tieIn(SourcePlan source, SourcePlan ancestor, byte[] tie) {
        if (source.hasEventsOf(ancestor)) {
            return tie;
        }
        int place = 0;
        while (!source.parents().get(place).descendsFrom(ancestor)) {
            place++;
        }
        byte[] inParent = tieIn(source.parents().get(place), ancestor, tie);
        return source.isUnion() ? Ties.inUnion(place, inParent) : inParent;
    }

    /** Whether an event of another source changes one at its own time, in a way that {@link #partsIn} cannot give. */
    static boolean changesThroughTriggers(SourcePlan source, SourcePlan scored) {
        SourcePlan declared = source.declared();
        if (declared.hasEventsOf(scored)) {
            return false;
        } else if (declared.descendsFrom(scored.declared())) {
            return source.level() > 0;
        } else if (!declared.parents().isEmpty()) {
            return declared.parents().stream().anyMatch(parent -> changesThroughTriggers(parent, scored));
        }
        return declared.producers().stream()
                .filter(producer -> !(producer.action() instanceof Action.Join join && join.delay() > 0))
                .map(Trigger::source)
                .anyMatch(from ->
                        from.declared().descendsFrom(scored.declared()) || changesThroughTriggers(from, scored));
    }
}
