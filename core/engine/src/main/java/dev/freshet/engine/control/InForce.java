package dev.freshet.engine.control;

import static java.util.Objects.requireNonNull;

import dev.freshet.definition.FeatureSpec;
import dev.freshet.planner.Manifest;
import dev.freshet.planner.Piece;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.TimelinePlan;
import dev.freshet.planner.Trigger;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which of a plan's pieces are fed and can be read, and which scorers and publications fire. It is safe for many threads. */
public final class InForce {
    /** How far a piece has come, with all that it depends on. */
    public enum State {
        DROPPED,
        /** Some instance does not know it yet. */
        DEFINED,
        BACKFILLING,
        WHOLE
    }

    /**
     * How a scorer decides.
     *
     * @param live the one whose features and model decide
     * @param read the one whose features are read: that, or a later one that has them too and runs a shadow
     * @param hasModel whether the deployment has a live model for it, loaded here or not
     */
    public record Lineup(ScorerPlan live, ScorerPlan read, boolean hasModel) {}

    final Plan plan;
    private final Standing standing;
    private final Map<String, State> states = new HashMap<>();
    private final boolean[] areWhole;
    private final long[] sourcesGoneAt;
    private final long[] timelinesGoneAt;
    private final long[] triggersGoneAt;
    private final List<SourcePlan> wholeSources;
    private final List<TimelinePlan> fedTimelines;
    private final Map<String, Lineup> lineups = new HashMap<>();
    private final Map<Integer, List<Integer>> switched = new ConcurrentHashMap<>();

    InForce(Plan plan, Standing standing) {
        this.plan = plan;
        this.standing = standing;
        Map<String, Piece> pieces = new HashMap<>();
        standing.manifests.forEach(manifest -> manifest.adds().forEach(piece -> pieces.put(piece.name(), piece)));
        pieces.values().forEach(piece -> find(piece, pieces));
        sourcesGoneAt = goneAt(plan.sources().stream().map(SourcePlan::piece));
        timelinesGoneAt = goneAt(plan.timelines().stream().map(TimelinePlan::piece));
        triggersGoneAt = goneAt(plan.triggers().stream().map(Trigger::piece));
        wholeSources = plan.sources().stream()
                .filter(source -> isWhole(source.piece()))
                .toList();
        areWhole = new boolean[plan.sources().size()];
        wholeSources.forEach(source -> areWhole[source.index()] = true);
        fedTimelines = plan.timelines().stream()
                .filter(timeline -> stateOf(timeline.piece()).compareTo(State.DEFINED) > 0)
                .toList();
        plan.allScorers()
                .forEach(scorer -> lineups.computeIfAbsent(scorer.name(), name -> lineupOf(name, Integer.MAX_VALUE)));
    }

    private State find(Piece piece, Map<String, Piece> pieces) {
        State state = states.get(piece.name());
        if (state == null) {
            State own = standing.goneAt.containsKey(piece.name())
                    ? State.DROPPED
                    : piece.revision() >= standing.started()
                            ? State.DEFINED
                            : piece.kind() == Piece.Kind.BACKFILL && !standing.isBackfilled(piece.revision())
                                    ? State.BACKFILLING
                                    : State.WHOLE;
            state = piece.dependsOn().stream()
                    .map(name -> find(requireNonNull(pieces.get(name)), pieces))
                    .reduce(own, BinaryOperator.minBy(Comparator.naturalOrder()));
            states.put(piece.name(), state);
        }
        return state;
    }

    private long[] goneAt(Stream<String> pieces) {
        return pieces.mapToLong(piece -> standing.goneAt.getOrDefault(piece, Long.MAX_VALUE))
                .toArray();
    }

    public State stateOf(String piece) {
        return states.getOrDefault(piece, State.WHOLE);
    }

    /** That of the least advanced piece that a feature of some revision is read from. */
    public State stateOf(Plan pipeline, FeatureSpec feature) {
        return pipeline.piecesOf(feature)
                .map(this::stateOf)
                .min(Comparator.naturalOrder())
                .orElse(State.WHOLE);
    }

    public boolean isWhole(String piece) {
        return stateOf(piece) == State.WHOLE;
    }

    public boolean isWhole(SourcePlan source) {
        return areWhole[source.index()];
    }

    /** Whether it has been dropped for so long that it is no longer fed. */
    public boolean isGone(SourcePlan source, LongSupplier clock) {
        return hasPassed(sourcesGoneAt[source.index()], clock);
    }

    public boolean isGone(TimelinePlan timeline, LongSupplier clock) {
        return hasPassed(timelinesGoneAt[timeline.index()], clock);
    }

    public boolean isGone(Trigger trigger, LongSupplier clock) {
        return hasPassed(triggersGoneAt[trigger.index()], clock);
    }

    private static boolean hasPassed(long time, LongSupplier clock) {
        return time != Long.MAX_VALUE && clock.getAsLong() >= time;
    }

    /** Those that tokens and readiness wait for. */
    public List<SourcePlan> wholeSources() {
        return wholeSources;
    }

    /** Those that have started and are not dropped. */
    public List<TimelinePlan> fedTimelines() {
        return fedTimelines;
    }

    /** Null while the scorer has no features that are whole, or if the target does not have it. */
    public @Nullable Lineup lineupOf(String scorer) {
        return lineups.get(scorer);
    }

    /** The scorer with each list of features that it could decide by, the latest first. */
    public List<ScorerPlan> candidatesOf(String scorer) {
        return wholeOf(
                manifest -> Optional.ofNullable(manifest.scorers().get(scorer)).map(Manifest.Scorer::piece),
                plan.allScorers().stream()
                        .filter(one -> one.name().equals(scorer))
                        .toList(),
                ScorerPlan::piece);
    }

    private @Nullable Lineup lineupOf(String name, int revision) {
        List<ScorerPlan> candidates = fitFor(revision, candidatesOf(name), ScorerPlan::trigger);
        if (candidates.isEmpty()) {
            return null;
        }
        ScorerPlan newest = candidates.get(0);
        ScorerPlan live = candidates.stream().filter(this::hasModel).findFirst().orElse(newest);
        return new Lineup(
                live,
                choiceOf(newest).shadow() != null && newest.covered().containsKey(live) ? newest : live,
                hasModel(live));
    }

    public boolean hasModel(ScorerPlan scorer) {
        return choiceOf(scorer).live() != null;
    }

    private ModelRegistry.Choice choiceOf(ScorerPlan scorer) {
        return standing.choices.getOrDefault(scorer.piece(), ModelRegistry.Choice.NONE);
    }

    /** An event from below a cut goes to the output that it had then. Only if that has been dropped does a later one take it. */
    private <T> List<T> fitFor(int revision, List<T> whole, Function<T, @Nullable Trigger> triggerOf) {
        Function<T, Stream<Trigger>> triggers = output -> Stream.ofNullable(triggerOf.apply(output));
        List<T> earlier = whole.stream()
                .filter(output -> triggers.apply(output).allMatch(trigger -> trigger.revision() <= revision))
                .toList();
        return !earlier.isEmpty()
                ? earlier
                : whole.stream()
                        .filter(output -> triggers.apply(output)
                                .allMatch(trigger -> trigger.source().revision() <= revision
                                        && plan.triggers().stream()
                                                .anyMatch(before -> before.revision() <= revision
                                                        && before.name().equals(trigger.name()))))
                        .toList();
    }

    /** Those of some pieces that the targets have had for one output, and that are whole. There are none if the latest lacks it. */
    private <T> List<T> wholeOf(Function<Manifest, Optional<String>> output, List<T> pieces, Function<T, String> name) {
        if (standing.manifests.isEmpty()) {
            return pieces;
        }
        List<Optional<String>> had = standing.targets.stream()
                .map(standing.manifests::get)
                .map(output)
                .toList();
        return had.get(0).isEmpty()
                ? List.of()
                : had.stream()
                        .flatMap(Optional::stream)
                        .distinct()
                        .filter(this::isWhole)
                        .flatMap(piece ->
                                pieces.stream().filter(one -> name.apply(one).equals(piece)))
                        .toList();
    }

    /** The triggers of the scorers and publications that fire for an event which has passed the cuts of some revision. */
    public List<Trigger> outputsAt(int revision) {
        if (standing.manifests.isEmpty()) {
            return plan.triggers().stream().filter(Trigger::isOutput).toList();
        }
        return Stream.concat(
                        lineups.keySet().stream()
                                .flatMap(name -> Stream.ofNullable(lineupOf(name, revision)))
                                .flatMap(lineup ->
                                        Stream.ofNullable(lineup.read().trigger())),
                        standing.manifests.get(standing.target()).publications().keySet().stream()
                                .flatMap(name -> fitFor(
                                                revision,
                                                wholeOf(
                                                        manifest -> Optional.ofNullable(manifest.publications()
                                                                .get(name)),
                                                        plan.triggers(),
                                                        Trigger::piece),
                                                trigger -> trigger)
                                        .stream()
                                        .limit(1)))
                .toList();
    }

    /** The names of the scorers' and publications' pieces that give results now. */
    public List<String> outputPieces() {
        return Stream.concat(
                        outputsAt(Integer.MAX_VALUE).stream().map(Trigger::piece),
                        lineups.values().stream().map(lineup -> lineup.live().piece()))
                .distinct()
                .toList();
    }

    /** Those of {@link #outputsAt}, as an event's tags have it: the indexes of those that differ from the first revision's. */
    public List<Integer> switchedAt(int revision) {
        return switched.computeIfAbsent(revision, any -> {
            List<Trigger> firing = outputsAt(revision);
            return plan.triggers().stream()
                    .filter(trigger -> trigger.isOutput() && firing.contains(trigger) != (trigger.revision() == 0))
                    .map(Trigger::index)
                    .toList();
        });
    }

    /** The trigger that the timers of another fire for: the publication's present one, or else its last that is whole. */
    public Trigger heirOf(Trigger owner) {
        List<Trigger> sharing = plan.triggers().stream()
                .filter(trigger -> trigger.timersOwner() == owner)
                .toList();
        return sharing.size() == 1
                ? owner
                : outputsAt(Integer.MAX_VALUE).stream()
                        .filter(sharing::contains)
                        .findAny()
                        .orElseGet(() -> sharing.stream()
                                .filter(trigger -> isWhole(trigger.piece()))
                                .reduce(owner, (earlier, later) -> later));
    }
}
