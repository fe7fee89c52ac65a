package dev.freshet.engine.backfill;

import dev.freshet.definition.FeatureSpec;
import dev.freshet.engine.Engine;
import dev.freshet.engine.control.BackfillPart;
import dev.freshet.engine.control.InForce;
import dev.freshet.engine.control.Revisions;
import dev.freshet.engine.control.Standing;
import dev.freshet.engine.time.ProgressTable;
import dev.freshet.planner.Manifest;
import dev.freshet.planner.Piece;
import dev.freshet.planner.Plan;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How far one revision has come.
 *
 * @param state waiting, until every instance runs it; backfilling; in force; or kept, for going back to it
 * @param features those of this instance's pipeline that wait for it
 * @param read of about {@code total} records that its backfill reads
 * @param secondsLeft at the rate so far, if that is known
 * @param keptUntil when pieces that only it has are removed
 */
public record RevisionStatus(
        int revision,
        String fingerprint,
        String state,
        List<String> features,
        long read,
        long total,
        @Nullable Long secondsLeft,
        @Nullable String keptUntil) {
    /** Of the revisions that are in force, on their way, or kept. */
    public static List<RevisionStatus> of(Engine engine, Revisions revisions) {
        Standing standing = engine.control().assignment().standing();
        Map<String, Long> unused = revisions.unusedSince();
        return IntStream.range(0, standing.manifests().size())
                .boxed()
                .flatMap(revision -> Stream.ofNullable(of(engine, standing, revision, unused)))
                .toList();
    }

    private static @Nullable RevisionStatus of(
            Engine engine, Standing standing, int revision, Map<String, Long> unused) {
        Manifest manifest = standing.manifests().get(revision);
        InForce inForce = standing.inForce(engine.context().plan());
        Set<InForce.State> states = manifest.adds().stream()
                .map(piece -> inForce.stateOf(piece.name()))
                .collect(Collectors.toSet());
        boolean kept = manifest.uses().stream().noneMatch(piece -> inForce.stateOf(piece) == InForce.State.DROPPED)
                && !states.isEmpty();
        String state = states.contains(InForce.State.BACKFILLING)
                ? "backfilling"
                : revision == standing.target()
                        ? "in force"
                        : states.contains(InForce.State.DEFINED)
                                        || revision == engine.context().plan().revision()
                                ? "waiting"
                                : kept ? "kept" : null;
        if (state == null) {
            return null;
        }
        List<BackfillPart> parts = state.equals("backfilling") ? standing.partsOf(revision) : List.of();
        ProgressTable stored = engine.progress().stored().table();
        long total = parts.stream().mapToLong(BackfillPart::size).sum();
        long read = parts.stream().mapToLong(part -> part.readIn(stored)).sum();
        Long left = read == 0
                ? null
                : (Long) Math.round(
                        (double) (engine.context().now() - parts.get(0).cutAt())
                                / 1000
                                * (double) (total - read)
                                / (double) read);
        Set<String> own = manifest.adds().stream()
                .map(Piece::name)
                .filter(piece -> !inForce.isWhole(piece))
                .collect(Collectors.toSet());
        Plan plan = engine.context().plan();
        return new RevisionStatus(
                revision,
                manifest.fingerprint(),
                state,
                plan.features().stream()
                        .filter(feature -> plan.piecesOf(feature).anyMatch(own::contains))
                        .map(FeatureSpec::name)
                        .toList(),
                read,
                total,
                left,
                manifest.uses().stream()
                        .filter(any -> state.equals("kept"))
                        .flatMap(piece -> Stream.ofNullable(unused.get(piece)))
                        .min(Comparator.naturalOrder())
                        .map(since -> Instant.ofEpochMilli(since + Settler.holdOf(engine.context()))
                                .toString())
                        .orElse(null));
    }
}
