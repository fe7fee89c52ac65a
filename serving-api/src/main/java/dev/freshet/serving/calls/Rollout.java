package dev.freshet.serving.calls;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.control.ControlRecord;
import dev.freshet.engine.control.InForce;
import dev.freshet.engine.control.ModelRegistry.Action;
import dev.freshet.engine.control.ModelRegistry.Choice;
import dev.freshet.engine.control.ModelRegistry.Stored;
import dev.freshet.engine.decision.Model;
import dev.freshet.engine.decision.Models;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.error.StartupException;
import dev.freshet.kafka.control.ModelTopic;
import dev.freshet.kafka.control.Registration;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.planner.StoredIds;
import dev.freshet.policy.rules.PolicyDocument;
import dev.freshet.scoring.ModelFiles;
import dev.freshet.serving.settings.ServingTiming;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps an instance's models in step with the deployment's choice, and changes that choice. */
@SuppressWarnings("NullAway.Init") // start comes before everything but close.
public final class Rollout implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Rollout.class);

    private static final int LONGEST_NAME = 100;

    private final Models models;
    private final ServingTiming timing;
    private final ScheduledExecutorService follower = Executors.newSingleThreadScheduledExecutor();

    /** By scorer, the model that this instance was started with. */
    private final Map<String, Stored> own = new ConcurrentHashMap<>();

    private Registration registration;
    private ModelTopic modelTopic;
    private long followed;

    public Rollout(Models models, ServingTiming timing) {
        this.timing = timing;
        this.models = models;
    }

    /**
     * Takes up the deployment's choice, and follows it from then on.
     *
     * @param files by scorer, those of the models that are loaded now
     */
    @SuppressWarnings("FutureReturnValueIgnored") // It runs until this closes.
    public void start(Registration registered, Map<String, ModelFiles.Onnx> files) {
        registration = registered;
        modelTopic = new ModelTopic(registration.deployment(), registration.control());
        for (ScorerPlan scorer : registration.plan().scorers()) {
            ModelFiles.Onnx file = files.get(scorer.name());
            if (file != null) {
                register(scorer, file);
            }
            if (registration.publishes() && lacksModel(scorer) && earlierLive(scorer) == null) {
                throw new StartupException("the features of scorer '" + scorer.name()
                        + "', or its class, output or scale, are not those that its model was chosen for; give one for them with --model "
                        + scorer.name() + "=FILE.onnx");
            }
            follow(scorer);
            if (Models.RULES.equals(liveOf(scorer))) {
                LOG.warn("Scorer '{}' has no model, so its rules alone decide.", scorer.name());
            }
        }
        kept().forEach(this::follow);
        if (registration.plan().revisions() > 1) {
            models.catchUpWith(this::catchUp);
        }
        follower.scheduleWithFixedDelay(
                this::followAll, timing.poll().toMillis(), timing.poll().toMillis(), TimeUnit.MILLISECONDS);
    }

    private InForce inForce() {
        return requireNonNull(registration.control().state().assignmentOf(registration.versionId()))
                .standing()
                .inForce(registration.plan());
    }

    /** One scorer for each set of models that may be needed. */
    private Collection<ScorerPlan> kept() {
        InForce inForce = inForce();
        Map<String, ScorerPlan> byModels = new LinkedHashMap<>();
        Stream.concat(
                        registration.plan().scorers().stream(),
                        registration.plan().allScorers().stream()
                                .filter(scorer -> inForce.stateOf(scorer.piece()) != InForce.State.DROPPED))
                .forEach(scorer -> byModels.putIfAbsent(scorer.modelsKey(), scorer));
        return byModels.values();
    }

    /** A scorer with the features that it had before, if those are kept and have a model. */
    private @Nullable ScorerPlan earlierLive(ScorerPlan scorer) {
        return inForce().candidatesOf(scorer.name()).stream()
                .filter(earlier -> !earlier.modelsKey().equals(scorer.modelsKey())
                        && choiceOf(earlier).live() != null)
                .findFirst()
                .orElse(null);
    }

    /** The scorer with the features that decide now. */
    public ScorerPlan deciding(ScorerPlan scorer) {
        InForce.Lineup lineup = inForce().lineupOf(scorer.name());
        return lineup == null ? scorer : lineup.live();
    }

    private void catchUp() {
        try {
            registration.control().catchUp();
            followAll();
        } catch (KafkaException passing) {
            LOG.debug("Cannot read the control topic", passing);
        }
    }

    private void register(ScorerPlan scorer, ModelFiles.Onnx file) {
        Stored stored = modelTopic.put(scorer.name(), file.name(), file.content());
        own.put(scorer.name(), stored);
        models.use(
                scorer,
                new Models.InUse(
                        new Models.Named(
                                stored.name(), requireNonNull(liveOf(scorer)).model()),
                        null));
        Choice choice = choiceOf(scorer);
        if (choice.deployed() && !stored.equals(choice.live())) {
            LOG.warn(
                    "Scorer '{}' uses {}, and not {}. 'freshet model deploy' changes that.",
                    scorer.name(),
                    choice.live() == null
                            ? "the features and the model that it was rolled back to"
                            : choice.live().name() + ", which was deployed",
                    stored.name());
        } else if (!stored.equals(choice.live())) {
            if (lacksModel(scorer)) {
                LOG.warn(
                        "Scorer '{}' starts afresh with {} once its features are whole, since they or its class, output or scale have changed. A model that was deployed before must be deployed again.",
                        scorer.name(),
                        stored.name());
            }
            choose(scorer, Action.START, stored.version());
        }
    }

    private Models.@Nullable Named liveOf(ScorerPlan scorer) {
        Models.InUse inUse = models.of(scorer);
        return inUse == null ? null : inUse.live();
    }

    /** Whether a scorer has had live models, but has none for the features that it has now. */
    public boolean lacksModel(ScorerPlan scorer) {
        return registration.control().state().models().lacksModel(scorer.name(), StoredIds.inputsOf(scorer));
    }

    public Choice choiceOf(ScorerPlan scorer) {
        return registration.control().state().models().choiceOf(scorer.name(), StoredIds.inputsOf(scorer));
    }

    public List<Stored> allOf(ScorerPlan scorer) {
        return registration.control().state().models().allOf(scorer.name());
    }

    /**
     * Stores a model that has been tried on the scorer's features, and makes it live or a shadow.
     *
     * @param checkedFor the {@linkplain StoredIds#inputsOf inputs} with which it gave the training code's scores, if any
     */
    public void deploy(ScorerPlan scorer, ModelFiles.Onnx file, boolean asShadow, @Nullable String checkedFor) {
        if (checkedFor == null && scorer.spec().requiresCheck()) {
            throw RequestException.badInput(
                    "scorer '" + scorer.name()
                            + "' requires a check, so nothing has changed; use 'freshet model deploy' with --rows and --pipeline");
        } else if (checkedFor != null && !checkedFor.equals(StoredIds.inputsOf(scorer))) {
            throw RequestException.badInput("the model was checked with another definition of scorer '" + scorer.name()
                    + "' than this instance runs, so nothing has changed");
        }
        registration.control().catchUp();
        ScorerPlan live = deciding(scorer);
        if (asShadow) {
            models.require(live);
        }
        if (asShadow
                && !live.modelsKey().equals(scorer.modelsKey())
                && !scorer.covered().containsKey(live)) {
            throw RequestException.badInput(
                    "a shadow needs all the features and rules of the live model among its own, and scorer '"
                            + scorer.name()
                            + "' has lost some; keep them until the new model is promoted, or deploy it live");
        }
        try {
            ModelFiles.load(scorer, file.whole()).close();
        } catch (StartupException misfit) {
            throw RequestException.badInput("scorer '" + scorer.name() + "' cannot use the model "
                    + Messages.quote(file.name()) + ", so nothing has changed: " + misfit.getMessage());
        }
        choose(
                scorer,
                asShadow ? Action.SHADOW : Action.DEPLOY,
                modelTopic.put(scorer.name(), file.name(), file.content()).version());
    }

    /** The name that a user gives a model's file, if it can be one. */
    public static String requireName(String name) {
        if (name.isBlank()
                || name.length() > LONGEST_NAME
                || !Messages.printable(name).equals(name)) {
            throw RequestException.badInput("a model's name has from 1 to " + LONGEST_NAME + " printable characters");
        }
        return name;
    }

    /** The model that a user means by its whole name, its file's, or its number as in {@code v2}. The newest goes first. */
    public Stored find(ScorerPlan scorer, String name) {
        registration.control().catchUp();
        return allOf(scorer).stream()
                .filter(model -> PolicyDocument.names(name, model.name()) || name.equals("v" + model.version()))
                .reduce((older, newer) -> newer)
                .orElseThrow(() -> RequestException.badInput(Messages.unknown(
                        "model", name, allOf(scorer).stream().map(Stored::name).toList())));
    }

    /** Loads a stored model for the caller alone, who closes it. */
    public Model open(ScorerPlan scorer, Stored model) {
        try {
            return ModelFiles.loadStored(
                    scorer, new ModelFiles.Onnx(model.file().file(), modelTopic.get(model)));
        } catch (StartupException misfit) {
            throw RequestException.badInput(
                    "scorer '" + scorer.name() + "' cannot use the model " + model.name() + ": " + misfit.getMessage());
        }
    }

    /** The shadow that a policy can give a share to. */
    public @Nullable Stored shadowToRollOut(ScorerPlan scorer) {
        registration.control().catchUp();
        return choiceOf(deciding(scorer)).shadow();
    }

    /** Makes the shadow model live. */
    public void promote(ScorerPlan scorer) {
        choose(scorer, Action.DEPLOY, shadowOf(scorer).version());
    }

    public void endShadow(ScorerPlan scorer) {
        var unused = shadowOf(scorer);
        choose(scorer, Action.END_SHADOW, 0);
    }

    /** Goes back to the model that was live before this one, and to its features if those were others. */
    public void rollBack(ScorerPlan scorer) {
        registration.control().catchUp();
        ScorerPlan live = deciding(scorer);
        if (choiceOf(live).history().size() > 1) {
            choose(live, Action.ROLL_BACK, 0);
        } else if (choiceOf(live).live() != null && earlierLive(live) != null) {
            choose(live, Action.WITHDRAW, 0);
        } else {
            throw RequestException.badInput("scorer '" + scorer.name() + "' has no earlier model to go back to");
        }
    }

    private Stored shadowOf(ScorerPlan scorer) {
        registration.control().catchUp();
        Stored shadow = choiceOf(scorer).shadow();
        if (shadow == null) {
            throw RequestException.badInput("scorer '" + scorer.name() + "' has no shadow model");
        }
        return shadow;
    }

    private void choose(ScorerPlan scorer, Action action, int version) {
        registration
                .control()
                .append(new ControlRecord.ModelChosen(scorer.name(), StoredIds.inputsOf(scorer), action, version));
    }

    private synchronized void followAll() {
        long position = registration.control().position();
        if (position == followed) {
            return;
        }
        boolean done = true;
        for (ScorerPlan scorer : kept()) {
            try {
                follow(scorer);
            } catch (KafkaException passing) {
                done = false;
            } catch (RuntimeException | Error failure) {
                LOG.error("This instance keeps its models: {}", Messages.printable(Messages.rootCause(failure)));
            }
        }
        followed = done ? position : followed;
    }

    private void follow(ScorerPlan scorer) {
        Choice choice = choiceOf(scorer);
        if (lacksModel(scorer)) {
            models.awaitModel(scorer);
        }
        Stored live =
                choice.deployed() || !own.containsKey(scorer.modelsKey()) ? choice.live() : own.get(scorer.modelsKey());
        Models.InUse before = models.loadedFor(scorer);
        // The live model first, so that a shadow which cannot be loaded holds nothing up.
        Models.Named loaded =
                live != null ? loaded(scorer, live) : Objects.requireNonNullElse(liveOf(scorer), Models.NONE);
        if (before != null || !loaded.equals(Models.NONE) || choice.shadow() != null) {
            models.use(
                    scorer,
                    new Models.InUse(loaded, before == null || choice.shadow() == null ? null : before.shadow()));
            if (choice.shadow() != null) {
                models.use(scorer, new Models.InUse(loaded, loaded(scorer, choice.shadow())));
            }
        }
    }

    private Models.Named loaded(ScorerPlan scorer, Stored model) {
        return Stream.ofNullable(models.loadedFor(scorer))
                .flatMap(inUse -> Stream.concat(Stream.of(inUse.live()), Stream.ofNullable(inUse.shadow())))
                .filter(named -> named.name().equals(model.name()))
                .findAny()
                .orElseGet(() -> {
                    try {
                        return new Models.Named(model.name(), open(scorer, model));
                    } catch (RequestException misfit) {
                        throw new StartupException(misfit.getMessage());
                    }
                });
    }

    /** Returns once it has stopped loading models. */
    @Override
    public void close() {
        follower.shutdownNow();
        try {
            var unused = follower.awaitTermination(1, TimeUnit.MINUTES);
        } catch (InterruptedException hurry) {
            Thread.currentThread().interrupt();
        }
    }
}
