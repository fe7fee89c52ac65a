package dev.freshet.engine.backfill;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.control.ControlRecord;
import dev.freshet.engine.control.ControlState;
import dev.freshet.engine.control.InForce;
import dev.freshet.engine.control.RevisionRecord;
import dev.freshet.engine.control.Revisions;
import dev.freshet.engine.control.Standing;
import dev.freshet.engine.control.Version;
import dev.freshet.engine.time.Timing;
import dev.freshet.error.StartupException;
import dev.freshet.planner.Adoption;
import dev.freshet.planner.Difference;
import dev.freshet.planner.Fit;
import dev.freshet.planner.FormatOneManifest;
import dev.freshet.planner.Lineage;
import dev.freshet.planner.Manifest;
import dev.freshet.planner.Piece;
import dev.freshet.planner.Plan;
import dev.freshet.planner.StoredIds;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes a starting instance's pipeline one of its version's revisions.
 *
 * @param append writes a control record, and brings {@code control} up to date
 * @param defining gives the record that defines a revision
 * @param othersRun whether any other instance of the version does
 */
public record Definer(
        ControlState control,
        Version version,
        Consumer<ControlRecord> append,
        Defining defining,
        BooleanSupplier othersRun,
        LongSupplier clock,
        Timing timing) {
    /** Adds what only a runtime knows: the names of topics. */
    public interface Defining {
        RevisionRecord.Defined of(long after, Manifest manifest, @Nullable FormatOneManifest first);
    }

    /**
     * The pipeline with the pieces of all revisions. It throws a {@link StartupException} if it needs a new version.
     */
    public Plan define(Plan defined) {
        Revisions revisions = control.versions().revisionsOf(version.id());
        while (true) {
            long after = revisions.changedAt();
            Lineage lineage = revisions.lineage();
            if (lineage == null) {
                Adoption adoption = Adoption.of(version.manifest(), defined)
                        .orElseThrow(() -> refusal(
                                Difference.between(version.manifest(), defined).rebuild(),
                                "start it once with the pipeline that it has run, "));
                append.accept(defining.of(after, adoption.manifest(), adoption.first()));
                continue;
            }
            List<String> misfits = Fit.misfits(lineage, defined);
            if (!misfits.isEmpty()) {
                throw refusal(misfits, "");
            }
            Fit fit = Fit.of(lineage, defined);
            Manifest added = fit.added();
            List<String> lost = fit.plan().lost();
            boolean started = lineage.pieces()
                    .anyMatch(piece -> piece.revision() < lineage.started() && lost.contains(piece.name()));
            // Those that have not started may stay, since this may be an old instance that restarts in the middle of a
            // rollout. But a new revision is planned without them, and must always be planned alike.
            if (started || (added != null && !lost.isEmpty())) {
                List<String> gaps = gapsOf(
                        fit,
                        lineage,
                        requireNonNull(control.assignmentOf(version.id())).standing(),
                        othersRun.getAsBoolean());
                if (!gaps.isEmpty()) {
                    throw refusal(gaps, "keep the old code beside the new until that has taken over, ");
                }
                append.accept(new RevisionRecord.Dropped(
                        version.id(),
                        after,
                        lost,
                        started ? clock.getAsLong() + timing.drain().toMillis() : 0));
            } else if (added != null) {
                append.accept(defining.of(after, added, null));
            } else {
                return fit.plan();
            }
        }
    }

    /**
     * The outputs that would have no results for a while: what gives them now is lost, and the pipeline's own cannot at
     * once.
     */
    public static List<String> gapsOf(Fit fit, Lineage lineage, Standing standing, boolean othersRun) {
        Manifest own = fit.added() != null
                ? fit.added()
                : lineage.manifests().get(fit.plan().revision());
        Lineage all = new Lineage(
                lineage.first(),
                Stream.concat(lineage.manifests().stream(), Stream.ofNullable(fit.added()))
                        .toList(),
                lineage.started(),
                lineage.dropped());
        InForce now = standing.inForce(fit.plan());
        Map<String, Piece> pieces = all.pieces().collect(Collectors.toMap(Piece::name, piece -> piece));
        List<String> gaps = new ArrayList<>();
        for (String output : Stream.concat(
                        own.scorers().values().stream().map(Manifest.Scorer::piece),
                        own.publications().values().stream())
                .toList()) {
            String subject = StoredIds.subjectOf(output);
            List<String> present = now.outputPieces().stream()
                    .filter(piece -> StoredIds.subjectOf(piece).equals(subject))
                    .toList();
            boolean startsWhole = all.withDependencies(List.of(output)).stream()
                    .map(name -> requireNonNull(pieces.get(name)))
                    .allMatch(piece -> piece.kind() != Piece.Kind.BACKFILL || standing.isBackfilled(piece.revision()));
            if (present.stream().anyMatch(fit.plan().lost()::contains)
                    && !(startsWhole && (!othersRun || standing.hasBeenTarget(output)))) {
                gaps.add("lacks code that " + subject + " needs until its new features can take over: "
                        + all.withDependencies(present).stream()
                                .filter(fit.plan().lost()::contains)
                                .flatMap(name -> requireNonNull(pieces.get(name)).code().stream())
                                .distinct()
                                .collect(Collectors.joining(", ")));
            }
        }
        return gaps;
    }

    private StartupException refusal(List<String> reasons, String remedy) {
        return new StartupException("the pipeline does not fit the state of version " + version.name() + ": it "
                + String.join("; it ", reasons) + "; " + remedy
                + "build it beside that one with another --pipeline-version, or remove that one with 'freshet reset'");
    }
}
