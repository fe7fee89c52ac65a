package dev.freshet.planner;

import dev.freshet.api.DefinitionException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The pieces of all of a version's revisions. Each list only grows, so a piece's place in it means the same to every instance that
 * knows the piece. One that has been dropped keeps its place.
 */
final class Pieces {
    final List<SourcePlan> sources = new ArrayList<>();
    final List<TimelinePlan> timelines = new ArrayList<>();
    final List<Trigger> triggers = new ArrayList<>();
    final List<ScorerPlan> scorers = new ArrayList<>();
    final List<Piece> all = new ArrayList<>();

    /** By all that decides their results, the triggers of publications. */
    final Map<String, Trigger> publishers = new HashMap<>();

    final SourceColumns columns;
    final @Nullable FormatOneManifest first;
    private final Map<String, Integer> dropped;
    private int revision;

    /** Those of a pipeline without a deployment. */
    Pieces() {
        this(new SourceColumns(), null, Map.of());
    }

    Pieces(SourceColumns columns, @Nullable FormatOneManifest first, Map<String, Integer> dropped) {
        this.columns = columns;
        this.first = first;
        this.dropped = dropped;
    }

    void begin(int next) {
        revision = next;
    }

    /** The one that is being planned. */
    int revision() {
        return revision;
    }

    /** Whether that revision may use a piece. It is asked as of then, so that the revision is always planned alike. */
    boolean isUsable(String piece) {
        return dropped.getOrDefault(piece, Integer.MAX_VALUE) > revision;
    }

    boolean isDropped(String piece) {
        return dropped.containsKey(piece);
    }

    /** The name of a piece of that revision. */
    String nameFor(String subject) {
        return StoredIds.inRevision(subject, revision);
    }

    void note(String name, Piece.Kind kind, String holds, Stream<String> dependsOn, List<String> code) {
        all.add(new Piece(
                name, kind, revision, holds, dependsOn.distinct().sorted().toList(), code));
    }

    /** Call it once every revision is planned. */
    void finish() {
        sources.forEach(source -> source.finish(Retention.of(source, this)));
        scorers.forEach(scorer -> scorer.finish(scorers));
        requireDistinct(timelines, TimelinePlan::piece);
        requireDistinct(sources, SourcePlan::storedName);
        requireDistinct(triggers, Trigger::piece);
    }

    private static <T> void requireDistinct(List<T> all, Function<T, String> name) {
        Map<Integer, T> seen = new HashMap<>();
        for (T one : all) {
            T other = seen.put(StoredIds.ofName(name.apply(one)), one);
            if (other != null) {
                throw new DefinitionException(
                        "'" + name.apply(one) + "'",
                        "its name has the same hash as '" + name.apply(other) + "'; rename one");
            }
        }
    }
}
