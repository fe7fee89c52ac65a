package dev.freshet.engine.control;

import dev.freshet.engine.time.Progress;
import dev.freshet.planner.Manifest;
import dev.freshet.planner.Plan;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A version's {@link Revisions} at one moment. It is safe for many threads. */
public final class Standing {
    /** That of a pipeline without a deployment. */
    static final Standing ALONE =
            new Standing(List.of(), List.of(0), List.of(), Set.of(), Map.of(), Set.of(), Map.of());

    final List<Manifest> manifests;

    /** The revisions that all instances have run, the latest first. */
    final List<Integer> targets;

    final Map<String, Long> goneAt;

    /** By the piece of each scorer. */
    final Map<String, ModelRegistry.Choice> choices;

    private final List<Cut> cuts;
    private final Set<Integer> backfilled;
    private final Set<String> unreadTopics;
    private final Map<Integer, List<BackfillPart>> parts = new ConcurrentHashMap<>();
    private volatile @Nullable InForce inForce;

    Standing(
            List<Manifest> manifests,
            List<Integer> targets,
            List<Cut> cuts,
            Set<Integer> backfilled,
            Map<String, Long> goneAt,
            Set<String> unreadTopics,
            Map<String, ModelRegistry.Choice> choices) {
        this.manifests = manifests;
        this.targets = targets;
        this.cuts = cuts;
        this.backfilled = backfilled;
        this.goneAt = goneAt;
        this.unreadTopics = unreadTopics;
        this.choices = choices;
    }

    public List<Manifest> manifests() {
        return manifests;
    }

    /** The revision that all instances ran when they last agreed. */
    public int target() {
        return targets.get(0);
    }

    /** Whether any target has had a piece. */
    public boolean hasBeenTarget(String piece) {
        return targets.stream().anyMatch(target -> manifests.get(target).uses().contains(piece));
    }

    public List<Cut> cuts() {
        return cuts;
    }

    /** How many revisions have started. The first always has. */
    public int started() {
        return cuts.isEmpty() ? 1 : cuts.get(cuts.size() - 1).revisions();
    }

    /** Null for the first revision, and for one that has not started. */
    public @Nullable Cut cutOf(int revision) {
        return revision == 0
                ? null
                : cuts.stream()
                        .filter(cut -> cut.revisions() > revision)
                        .findFirst()
                        .orElse(null);
    }

    public boolean isBackfilled(int revision) {
        return backfilled.contains(revision);
    }

    /** The topics that wait for a cut. */
    public Set<String> unreadTopics() {
        return unreadTopics;
    }

    /** The wall time from which no dropped piece is fed any more. */
    public long allGoneAt() {
        return goneAt.values().stream().reduce(Progress.NEVER, Math::max);
    }

    /** What a revision's backfill reads, or nothing if it has not started. */
    public List<BackfillPart> partsOf(int revision) {
        return parts.computeIfAbsent(revision, any -> {
            Cut cut = cutOf(revision);
            return cut == null
                    ? List.of()
                    : cut.partsFor(revision, manifests.get(revision).backfilled());
        });
    }

    /** Whether an instance with a plan may go on: it can feed all that has started, and its pipeline has not been defined anew. */
    public boolean admits(Plan plan) {
        boolean replaced = manifests.stream()
                .skip(plan.revision() + 1L)
                .anyMatch(later ->
                        later.pipeline().equals(manifests.get(plan.revision()).pipeline()));
        return !replaced
                && started() <= plan.revisions()
                && plan.lost().stream()
                        .map(inForce(plan)::stateOf)
                        .allMatch(state -> state == InForce.State.DROPPED || state == InForce.State.DEFINED);
    }

    /** What follows for the pieces of a plan. */
    public InForce inForce(Plan plan) {
        InForce known = inForce;
        if (known == null || known.plan != plan) {
            known = new InForce(plan, this);
            inForce = known;
        }
        return known;
    }
}
