package dev.freshet.scoring;

import dev.freshet.definition.Names;
import dev.freshet.definition.Resource;
import dev.freshet.engine.decision.Model;
import dev.freshet.engine.decision.Models;
import dev.freshet.error.Messages;
import dev.freshet.error.StartupException;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds and loads the models of a pipeline's scorers. */
public final class ModelFiles {
    private static final Logger LOG = LoggerFactory.getLogger(ModelFiles.class);

    static final Consumer<String> REFUSE = objection -> {
        throw new StartupException(objection);
    };

    private ModelFiles() {}

    /** A model's file. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    public record Onnx(String name, byte[] content) {
        /** Reads a model, and takes in the weights that it keeps beside it, so that it can be stored and sent whole. */
        public static Onnx read(Resource file) {
            return new Onnx(
                    String.valueOf(Path.of(file.location()).getFileName()),
                    new OnnxGraph(file.read())
                            .withWeightsFrom(name -> file.sibling(name).read()));
        }

        /** Refuses one whose weights were left behind, which ONNX Runtime would look for in the working directory. */
        public Onnx whole() {
            return new Onnx(name, new OnnxGraph(content).withWeightsFrom(any -> {
                        throw new StartupException("only one file was sent; 'freshet model deploy' sends them with it");
                    }));
        }
    }

    /**
     * Loads a model for each scorer that has one.
     *
     * @param files by scorer, files that take the place of the models in the definitions
     */
    public static Models load(Plan plan, Map<String, Path> files) {
        return load(plan, files, (scorer, onnx) -> {}, (scorer, onnx) -> false);
    }

    /** The same, telling a listener of each scorer's file. One that does not fit is passed over if {@code earlier} says so. */
    public static Models load(
            Plan plan,
            Map<String, Path> files,
            BiConsumer<String, Onnx> listener,
            BiPredicate<ScorerPlan, Onnx> earlier) {
        files.keySet().forEach(plan::scorer);
        Map<String, Model> models = new HashMap<>();
        for (ScorerPlan scorer : plan.scorers()) {
            Path file = files.get(scorer.name());
            Resource model = file != null
                    ? new Resource(file.toString(), null)
                    : scorer.spec().model();
            if (model == null) {
                continue;
            }
            try {
                Onnx onnx = Onnx.read(model);
                try {
                    models.put(scorer.name(), load(scorer, onnx));
                    listener.accept(scorer.name(), onnx);
                } catch (StartupException misfit) {
                    if (!earlier.test(scorer, onnx)) {
                        throw misfit;
                    }
                    LOG.info(
                            "Scorer '{}' has new features, which {} does not take. It goes on with the old ones until it has a model for them.",
                            scorer.name(),
                            Messages.quote(onnx.name()));
                }
            } catch (StartupException misfit) {
                models.values().forEach(Model::close);
                throw new StartupException("scorer '" + scorer.name() + "' cannot use the model " + model.location()
                        + ": " + misfit.getMessage());
            }
        }
        return new Models(models);
    }

    /** Loads a model that is new to its scorer, unless there is reason to think that its scores would be wrong. */
    public static OnnxModel load(ScorerPlan scorer, Onnx onnx) {
        return load(scorer, onnx, scorer.spec().acceptsMissing(), REFUSE);
    }

    /** The same, but it is given NaN for missing numbers whatever the scorer says, as it was in the training code. */
    public static OnnxModel loadForCheck(ScorerPlan scorer, Onnx onnx) {
        return load(scorer, onnx, true, REFUSE);
    }

    /**
     * Loads a model that a deployment has stored. An earlier release may have taken one that would now be refused. It
     * scores as it did, since it may well be right, and no other can be deployed unless an instance starts.
     */
    public static OnnxModel loadStored(ScorerPlan scorer, Onnx onnx) {
        return load(
                scorer,
                onnx,
                scorer.spec().acceptsMissing(),
                objection -> LOG.warn(
                        "The scores of '{}' may be wrong. Its stored model {} would now be refused: {}",
                        scorer.name(),
                        Messages.quote(onnx.name()),
                        Messages.printable(objection)));
    }

    private static OnnxModel load(ScorerPlan scorer, Onnx onnx, boolean acceptsMissing, Consumer<String> objections) {
        return new OnnxModel(
                onnx.content(),
                onnx.name() + "@" + Names.sha256(onnx.content()).substring(0, 12),
                scorer.inputs(),
                scorer.spec().score(),
                acceptsMissing,
                objections);
    }
}
