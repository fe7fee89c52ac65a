package dev.freshet.engine.backfill;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.Engine;
import dev.freshet.engine.control.ControlState;
import dev.freshet.engine.control.InForce;
import dev.freshet.engine.control.RevisionRecord;
import dev.freshet.engine.control.Revisions;
import dev.freshet.engine.control.Standing;
import dev.freshet.engine.progress.Frontier;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.time.Progress;
import dev.freshet.planner.Action;
import dev.freshet.planner.Lineage;
import dev.freshet.planner.Piece;
import dev.freshet.planner.Plan;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Says which step a version's revisions are due for. Any instance may ask and write the record: one that another has overtaken
 * does not count.
 */
public final class Settler {
    private Settler() {}

    /** The step that brings the revision of some instances into force, if they are all that run and they agree. */
    public static Optional<RevisionRecord> settling(
            ControlState control, long version, Plan plan, Supplier<Collection<String>> running) {
        Revisions revisions = control.versions().revisionsOf(version);
        long after = revisions.changedAt();
        Standing standing = requireNonNull(control.assignmentOf(version)).standing();
        Collection<String> instances = running.get();
        Integer revision = agreedBy(instances, revisions);
        if (revision == null
                || revision != plan.revision()
                || revisions.announced().isPresent()) {
            return Optional.empty();
        }
        long known = revisions.knownBy(instances);
        List<String> lost = plan.lost().stream()
                .filter(piece -> standing.inForce(plan).stateOf(piece) != InForce.State.DROPPED)
                .toList();
        if (revisions.awaitsCut(known) && !lost.isEmpty()) {
            return Optional.of(new RevisionRecord.Dropped(version, after, lost, 0));
        }
        return revisions.awaitsCut(known) || revision != standing.target()
                ? Optional.of(new RevisionRecord.Settling(version, after, revision, known))
                : Optional.empty();
    }

    private static @Nullable Integer agreedBy(Collection<String> instances, Revisions revisions) {
        List<@Nullable Integer> all = instances.stream()
                .<@Nullable Integer>map(revisions::revisionOf)
                .distinct()
                .toList();
        return all.size() == 1 ? all.get(0) : null;
    }

    /**
     * The next step of any kind.
     *
     * @param running gives the ids of the instances that run now
     */
    public static Optional<RevisionRecord> next(
            Engine engine, ControlState control, Supplier<Collection<String>> running) {
        long version = engine.control().assignment().version().id();
        return Backfills.underWay(engine).stream()
                .filter(revision -> isBackfilled(engine, revision))
                .findFirst()
                .<RevisionRecord>map(revision -> new RevisionRecord.Backfilled(version, revision))
                .or(() -> settling(control, version, engine.context().plan(), running))
                .or(() -> removal(engine, control, version, running));
    }

    /** A source is first caught up once every part is done, and all that is made from their events is stored. */
    private static boolean isBackfilled(Engine engine, int revision) {
        Frontier stored = engine.progress().stored();
        long cutAt = requireNonNull(engine.control().assignment().standing().cutOf(revision))
                .at();
        return engine.context().plan().sources().stream()
                .filter(source -> source.revision() == revision
                        && engine.inForce().stateOf(source.piece()) != InForce.State.DROPPED)
                .allMatch(source -> stored.of(source).caughtUpAt() > (source.isBackfill() ? cutAt : Progress.NEVER));
    }

    private static Optional<RevisionRecord> removal(
            Engine engine, ControlState control, long version, Supplier<Collection<String>> running) {
        Revisions revisions = control.versions().revisionsOf(version);
        long after = revisions.changedAt();
        Lineage lineage = revisions.lineage();
        Standing standing = requireNonNull(control.assignmentOf(version)).standing();
        if (lineage == null
                || revisions.announced().isPresent()
                || !Objects.equals(agreedBy(running.get(), revisions), standing.target())) {
            return Optional.empty();
        }
        Plan plan = engine.context().plan();
        // A scorer or a publication may go on with older pieces until the target's can take over.
        Set<String> used = lineage.withDependencies(Stream.concat(
                        standing.manifests().get(standing.target()).uses().stream(),
                        standing.inForce(plan).outputPieces().stream())
                .toList());
        List<String> unused = lineage.pieces()
                .map(Piece::name)
                .filter(piece -> !used.contains(piece) && !lineage.dropped().containsKey(piece))
                .toList();
        Map<String, Long> since = revisions.unusedSince();
        long now = engine.context().now();
        if (!since.keySet().equals(Set.copyOf(unused))) {
            return Optional.of(new RevisionRecord.Unused(version, after, now, unused));
        }
        Set<String> held = lineage.withDependencies(unused.stream()
                .filter(piece -> now - requireNonNull(since.get(piece)) < holdOf(engine.context()))
                .toList());
        List<String> expired =
                unused.stream().filter(piece -> !held.contains(piece)).toList();
        return expired.isEmpty()
                ? Optional.empty()
                : Optional.of(new RevisionRecord.Dropped(
                        version,
                        after,
                        expired,
                        now + engine.context().timing().drain().toMillis()));
    }

    /** In milliseconds. An event's pairs are scored by the revision that it came under, so the longest join is waited for too. */
    static long holdOf(StageContext context) {
        return context.timing().unusedHold().toMillis()
                + context.plan().triggers().stream()
                        .mapToLong(trigger -> trigger.action() instanceof Action.Join join ? join.delay() : 0)
                        .max()
                        .orElse(0);
    }
}
