package dev.freshet.scoring;

import dev.freshet.pipeline.definition.Names;
import dev.freshet.pipeline.definition.Resource;
import dev.freshet.pipeline.error.StartupException;
import dev.freshet.pipeline.model.Model;
import dev.freshet.pipeline.model.Models;
import dev.freshet.pipeline.plan.Plan;
import dev.freshet.pipeline.plan.ScorerPlan;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;

/** Finds and loads the models of a pipeline's scorers. */
public final class ModelFiles {
    private ModelFiles() {}

    /** A model's file. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    public record Onnx(String name, byte[] content) {}

    /**
     * Loads a model for each scorer that has one.
     *
     * @param files by scorer, files that take the place of the models in the definitions
     */
    public static Models load(Plan plan, Map<String, Path> files) {
        return load(plan, files, (scorer, onnx) -> {});
    }

    /** The same, telling a listener of each scorer's file. */
    public static Models load(Plan plan, Map<String, Path> files, BiConsumer<String, Onnx> listener) {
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
            String location = model.location();
            try {
                Onnx onnx = new Onnx(String.valueOf(Path.of(location).getFileName()), model.read());
                models.put(scorer.name(), load(scorer, onnx));
                listener.accept(scorer.name(), onnx);
            } catch (StartupException misfit) {
                models.values().forEach(Model::close);
                throw new StartupException(
                        "scorer '" + scorer.name() + "' cannot use the model " + location + ": " + misfit.getMessage());
            }
        }
        return new Models(models);
    }

    static Model load(ScorerPlan scorer, Onnx onnx) {
        return OnnxModel.load(
                onnx.content(),
                onnx.name() + "@" + Names.sha256(onnx.content()).substring(0, 12),
                scorer.inputs(),
                scorer.spec().acceptsMissing());
    }
}
