package dev.freshet.planner;

import dev.freshet.store.aggregate.Aggregate;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The partial aggregates in a timeline's links, in their stored order, and the names of their pieces. None ever leaves its place. */
final class Slots {
    /** @param piece null if the first release retired it */
    private record Slot(
            String label,
            Aggregate aggregate,
            int revision,
            @Nullable String piece) {}

    private final TimelinePlan.Identity identity;
    private final String timeline;
    private final int revision;
    private final List<String> cellPieces;
    private final List<Slot> slots = new ArrayList<>();

    /** Those of a timeline, given its piece, the revision that added it, and the piece of each of its cells. */
    Slots(TimelinePlan.Identity identity, String timeline, int revision, List<String> cellPieces) {
        this.identity = identity;
        this.timeline = timeline;
        this.revision = revision;
        this.cellPieces = cellPieces;
    }

    /** Adds a place for an aggregate, or with null for one that is retired. */
    void add(String label, @Nullable Aggregate aggregate, Pieces pieces) {
        if (aggregate == null) {
            slots.add(new Slot(label, Aggregate.RETIRED, pieces.revision(), null));
            return;
        }
        String input = aggregate.column() < 0 ? timeline : cellPieces.get(aggregate.column());
        // Pruning needs the finder.
        boolean isFinder = slots.isEmpty() && identity.finder().findAny().isPresent();
        if (isFinder || !identity.keepsRows()) {
            slots.add(new Slot(label, aggregate, pieces.revision(), input));
            return;
        }
        String name = pieces.revision() == revision ? label + " in " + timeline : nameOfAdded(label, pieces);
        pieces.note(
                name,
                Piece.Kind.AGGREGATE,
                label,
                Stream.of(input),
                Stream.ofNullable(aggregate.custom()).map(UserCode::nameOf).toList());
        slots.add(new Slot(label, pieces.isDropped(name) ? Aggregate.RETIRED : aggregate, pieces.revision(), name));
    }

    /** The revision may also have made a copy of this timeline, whose aggregate then has the usual name. */
    private String nameOfAdded(String label, Pieces pieces) {
        String usual = pieces.nameFor(label + " in " + timeline);
        return pieces.all.stream().anyMatch(other -> other.name().equals(usual))
                ? pieces.nameFor(label + " added in " + timeline)
                : usual;
    }

    /** The newest place with a label, or -1. */
    int placeOf(String label) {
        return labels().lastIndexOf(label);
    }

    /** The piece of the newest place with a label, or null if there is none or it is retired. */
    @Nullable
    String pieceOf(String label) {
        int place = placeOf(label);
        return place < 0 ? null : slots.get(place).piece();
    }

    List<Aggregate> aggregates() {
        return slots.stream().map(Slot::aggregate).toList();
    }

    List<String> labels() {
        return slots.stream().map(Slot::label).toList();
    }

    /** Those of the aggregates that features use. */
    List<String> labelsInUse() {
        return slots.stream()
                .filter(slot -> slot.piece() != null)
                .map(Slot::label)
                .toList();
    }

    /** Whether a later revision than the timeline's has added one. */
    boolean hasAdded() {
        return slots.stream().anyMatch(slot -> slot.revision() > revision);
    }
}
