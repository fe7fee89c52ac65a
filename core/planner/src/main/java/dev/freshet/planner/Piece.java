package dev.freshet.planner;

import java.util.List;

/**
 * One piece of a version's state, or of the work that feeds or reads it. Pieces are added, shared by the revisions that can use
 * them, and removed; none is ever changed.
 *
 * @param name unique within the version. The store keys of a piece begin with its checksum
 * @param revision the one that added it
 * @param holds in words
 * @param dependsOn the names of the pieces that it is fed by or reads
 * @param code the user's code that it needs
 */
public record Piece(String name, Kind kind, int revision, String holds, List<String> dependsOn, List<String> code) {
    /** The kinds of piece. */
    public enum Kind {
        SOURCE,
        /** A source's events once more, from the start of its topics, for the pieces of one revision. */
        BACKFILL,
        TIMELINE,
        /** A cell of a timeline's rows that a user's function gives. */
        CELL,

        /** A partial aggregate of a timeline that keeps its rows. */
        AGGREGATE,
        TRIGGER,
        /** A scorer with one list of features. */
        SCORER
    }
}
