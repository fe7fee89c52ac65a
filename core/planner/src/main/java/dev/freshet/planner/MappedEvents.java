package dev.freshet.planner;

import static java.util.Objects.requireNonNull;

import dev.freshet.definition.Origin;
import dev.freshet.error.RequestException;
import dev.freshet.store.timeline.Position;
import dev.freshet.store.timeline.Ties;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The events that users' {@code map}, {@code filter} and {@code flatMap} make from another. They share its time, and count
 * as that event in a window that includes or leaves out the scored one.
 */
public final class MappedEvents {
    /** An event, but for its time. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    public record Part(byte[] tie, byte[] cells) {}

    private MappedEvents() {}

    /** Those of a source for one event of its parent. It throws a {@link RequestException} if the user's function fails. */
    public static List<Part> madeFrom(SourcePlan child, long time, Part whole) {
        SourcePlan parent = requireNonNull(child.parent());
        List<Part> parts = new ArrayList<>();
        if (!parent.isDelete(new Cells().moveTo(whole.cells(), 0))) {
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

    /** What one source's timelines will be given for an event of another. */
    public static List<Part> partsIn(SourcePlan source, SourcePlan scored, long time, Part event) {
        if (source.hasEventsOf(scored)) {
            // The levels of other revisions have other columns.
            return source.level() == 0 || (source.declared() == scored.declared() && source.level() <= scored.level())
                    ? List.of(event)
                    : List.of();
        }
        SourcePlan parent = source.parent();
        return parent == null
                ? List.of()
                : partsIn(parent, scored, time, event).stream()
                        .flatMap(whole -> madeFrom(source, time, whole).stream())
                        .toList();
    }

    /** The place in one source's timelines from which to read for an event of another. */
    public static Position positionIn(SourcePlan read, SourcePlan scored, long time, byte[] tie) {
        if (scored.hasEventsOf(read)) {
            return Position.of(time, tie);
        }
        int steps = 0;
        for (SourcePlan ancestor = scored.declared(); ancestor != null; ancestor = ancestor.parent(), steps++) {
            if (read.declared().descendsFrom(ancestor)) {
                byte[] whole = Ties.ofWhole(tie, steps);
                return new Position(time, Ties.afterParts(whole), whole);
            }
        }
        return Position.after(time);
    }

    /** Whether an event of another source changes one at its own time, in a way that {@link #partsIn} cannot give. */
    static boolean changesThroughTriggers(SourcePlan source, SourcePlan scored) {
        SourcePlan declared = source.declared();
        SourcePlan parent = declared.parent();
        if (declared.hasEventsOf(scored)) {
            return false;
        } else if (declared.descendsFrom(scored.declared())) {
            return source.level() > 0;
        } else if (parent != null) {
            return changesThroughTriggers(parent, scored);
        }
        return declared.producers().stream()
                .filter(producer -> !(producer.action() instanceof Action.Join join && join.delay() > 0))
                .map(Trigger::source)
                .anyMatch(from ->
                        from.declared().descendsFrom(scored.declared()) || changesThroughTriggers(from, scored));
    }
}
