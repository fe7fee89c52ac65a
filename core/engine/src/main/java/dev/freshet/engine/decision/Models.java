package dev.freshet.engine.decision;

import static java.util.Objects.requireNonNull;

import dev.freshet.error.RequestException;
import dev.freshet.planner.ScorerPlan;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The models that a pipeline's scorers use now. Scoring in the stream and scoring on request both go through here. */
public final class Models implements AutoCloseable {
    /** A model, with what scores call it. Only {@link #RULES} has none. */
    public record Named(String name, @Nullable Model model) {}

    /** What is live for a scorer that has rules, until it has a model. */
    public static final Named RULES = new Named("rules", null);

    /** What is live for features that only a shadow has been given so far. */
    public static final Named NONE = new Named("none", null);

    private static final InUse RULES_ALONE = new InUse(RULES, null);

    /** One scorer's models. */
    public record InUse(Named live, @Nullable Named shadow) {
        Stream<Model> all() {
            return Stream.concat(Stream.of(live), Stream.ofNullable(shadow))
                    .flatMap(named -> Stream.ofNullable(named.model()))
                    .distinct();
        }
    }

    private final Map<String, InUse> byScorer = new ConcurrentHashMap<>();

    private final Set<String> awaitingModel = ConcurrentHashMap.newKeySet();

    /** Held for reading while a model runs, so that none is closed under its caller. */
    private final ReadWriteLock running = new ReentrantReadWriteLock();

    private volatile Runnable catchUp = () -> {};

    private volatile Policies policies = Policies.OF_PIPELINE;

    /** Takes over the models, by the name of their scorer. */
    public Models(Map<String, Model> models) {
        models.forEach((scorer, model) -> byScorer.put(scorer, new InUse(new Named(model.name(), model), null)));
    }

    /** Whether a scorer can decide, by a model or by its rules alone. */
    public boolean has(ScorerPlan scorer) {
        return of(scorer) != null;
    }

    public @Nullable InUse of(ScorerPlan scorer) {
        InUse models = loadedFor(scorer);
        if (models != null && !models.live().equals(NONE)) {
            return models;
        }
        boolean hasRules = !scorer.spec().rules().isEmpty() || policies.hasRules(scorer.name());
        return hasRules && !awaitingModel.contains(scorer.modelsKey()) ? RULES_ALONE : null;
    }

    public Policies policies() {
        return policies;
    }

    /** Has the scorers decide by these. Call it before any event is read. */
    public void decideBy(Policies kept) {
        policies = kept;
    }

    /** What a loaded model of some name makes of something, while it cannot be closed. */
    public <T> Optional<T> with(ScorerPlan scorer, String name, Function<Model, T> use) {
        running.readLock().lock();
        try {
            return Stream.ofNullable(loadedFor(scorer))
                    .flatMap(inUse -> Stream.concat(Stream.of(inUse.live()), Stream.ofNullable(inUse.shadow())))
                    .filter(named -> named.name().equals(name))
                    .flatMap(named -> Stream.ofNullable(named.model()))
                    .findAny()
                    .map(use);
        } finally {
            running.readLock().unlock();
        }
    }

    /** The same, also where only a shadow is loaded. */
    public @Nullable InUse loadedFor(ScorerPlan scorer) {
        return byScorer.get(scorer.modelsKey());
    }

    /** Gives it what loads the models that have been chosen by now. */
    public void catchUpWith(Runnable loading) {
        catchUp = loading;
    }

    /** Of a scorer's revisions, the one that decides what has been read for {@code read}: the live one if it can, or else any. */
    public ScorerPlan decidingFor(ScorerPlan read, ScorerPlan live) {
        ScorerPlan wanted = read.covered().containsKey(live) ? live : read;
        if (!has(wanted)) {
            catchUp.run();
        }
        return has(wanted)
                ? wanted
                : Stream.concat(Stream.of(read), read.covered().keySet().stream())
                        .filter(this::has)
                        .findFirst()
                        .orElse(read);
    }

    /** Keeps a scorer that has lost its model from approving by its rules alone. */
    public void awaitModel(ScorerPlan scorer) {
        awaitingModel.add(scorer.modelsKey());
    }

    /** That of a scorer that has a model. */
    public String nameOf(ScorerPlan scorer) {
        return requireNonNull(of(scorer)).live().name();
    }

    public void require(ScorerPlan scorer) {
        if (!has(scorer)) {
            throw RequestException.badInput(needsModel(scorer));
        }
    }

    /** Takes over other models for a scorer, and closes those that it no longer uses once their calls have ended. */
    public void use(ScorerPlan scorer, InUse next) {
        InUse before;
        running.writeLock().lock();
        try {
            before = byScorer.put(scorer.modelsKey(), next);
        } finally {
            running.writeLock().unlock();
        }
        if (before != null) {
            before.all().filter(model -> next.all().noneMatch(model::equals)).forEach(Model::close);
        }
    }

    /** One outcome for each event, with that of the shadow model beside it. */
    public List<Outcome> score(ScorerPlan scorer, List<Candidate> events) {
        return run(scorer, events, true);
    }

    /** The same where an earlier revision decides by some of the features that have been read, and the shadow takes them all. */
    public List<Outcome> score(ScorerPlan read, ScorerPlan live, List<Candidate> events) {
        int[] places = read.covered().get(live);
        if (places == null) {
            return score(read, events);
        }
        running.readLock().lock();
        try {
            InUse next = loadedFor(read);
            Named shadow = next == null ? null : next.shadow();
            List<Outcome> decided = run(
                    live, events.stream().map(event -> event.narrowedTo(places)).toList(), shadow == null);
            return shadow == null
                    ? decided
                    : beside(decided, shadow.name(), new Decider(read, shadow, policies).decide(events));
        } finally {
            running.readLock().unlock();
        }
    }

    /** One outcome for each event, from the model that decides it alone. */
    public List<Outcome> scoreLive(ScorerPlan scorer, List<Candidate> events) {
        return run(scorer, events, false);
    }

    /** The same for candidates, which rules alone cannot rank. */
    public List<Outcome> rank(ScorerPlan scorer, List<Candidate> candidates) {
        if (!has(scorer) || requireNonNull(of(scorer)).live().equals(RULES)) {
            throw RequestException.badInput(needsModel(scorer));
        }
        return run(scorer, candidates, false);
    }

    private List<Outcome> run(ScorerPlan scorer, List<Candidate> candidates, boolean shadowed) {
        running.readLock().lock();
        try {
            InUse models = of(scorer);
            if (models == null) {
                return Collections.nCopies(candidates.size(), new Outcome.Unscored(needsModel(scorer)));
            }
            List<Outcome> live = new Decider(scorer, models.live(), policies).decide(candidates);
            Named shadow = models.shadow();
            return shadow == null ? live : withShadow(scorer, models, candidates, live, shadowed);
        } finally {
            running.readLock().unlock();
        }
    }

    /** In the share that a policy rolls it out to, the shadow changes places with the live model, if it has a score. */
    private List<Outcome> withShadow(
            ScorerPlan scorer, InUse models, List<Candidate> candidates, List<Outcome> live, boolean shadowed) {
        Named shadow = requireNonNull(models.shadow());
        Predicate<Candidate> inShare =
                event -> policies.of(scorer, event.policyTime()).rollsOut(shadow.name(), event);
        Iterator<Outcome> trials = new Decider(scorer, shadow, policies)
                .decide(
                        shadowed
                                ? candidates
                                : candidates.stream().filter(inShare).toList())
                .iterator();
        List<Outcome> outcomes = new ArrayList<>(live);
        for (int i = 0; i < live.size(); i++) {
            boolean rolledOut = inShare.test(candidates.get(i));
            Outcome trial = shadowed || rolledOut ? trials.next() : null;
            if (rolledOut && trial instanceof Outcome.Score score && score.score() != null) {
                outcomes.set(
                        i,
                        shadowed
                                ? score.rolledOut()
                                        .beside(Outcome.Shadow.of(models.live().name(), live.get(i)))
                                : score.rolledOut());
            } else if (shadowed && live.get(i) instanceof Outcome.Score score) {
                outcomes.set(i, score.beside(Outcome.Shadow.of(shadow.name(), requireNonNull(trial))));
            }
        }
        return outcomes;
    }

    private static List<Outcome> beside(List<Outcome> live, String name, List<Outcome> shadows) {
        return IntStream.range(0, live.size())
                .mapToObj(i -> live.get(i) instanceof Outcome.Score score
                        ? score.beside(Outcome.Shadow.of(name, shadows.get(i)))
                        : live.get(i))
                .toList();
    }

    private static String needsModel(ScorerPlan scorer) {
        return "scorer '" + scorer.name() + "' needs a model: start with --model " + scorer.name()
                + "=FILE.onnx, or use 'freshet model deploy'";
    }

    @Override
    public void close() {
        byScorer.values().stream().flatMap(InUse::all).forEach(Model::close);
    }
}
