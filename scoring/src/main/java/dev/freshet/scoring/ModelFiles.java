package dev.freshet.scoring;

import dev.freshet.pipeline.definition.Names;
import dev.freshet.pipeline.definition.ScorerSpec;
import dev.freshet.pipeline.error.StartupException;
import dev.freshet.pipeline.model.Model;
import dev.freshet.pipeline.model.Models;
import dev.freshet.pipeline.plan.Plan;
import dev.freshet.pipeline.plan.ScorerPlan;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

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
            ScorerSpec.ModelFile model = file != null
                    ? new ScorerSpec.ModelFile(file.toString(), null)
                    : scorer.spec().model();
            if (model == null) {
                continue;
            }
            String location = model.location();
            try {
                Onnx onnx = new Onnx(String.valueOf(Path.of(location).getFileName()), read(model.beside(), location));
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

    private static byte[] read(@Nullable Class<?> beside, String location) {
        try (InputStream resource = beside == null ? null : beside.getResourceAsStream(location)) {
            return resource != null ? resource.readAllBytes() : Files.readAllBytes(Path.of(location));
        } catch (NoSuchFileException absent) {
            throw new StartupException("there is no such file"
                    + (beside == null ? "" : ", and no such resource beside " + beside.getName()));
        } catch (IOException failure) {
            throw new StartupException("it cannot be read", failure);
        }
    }
}
