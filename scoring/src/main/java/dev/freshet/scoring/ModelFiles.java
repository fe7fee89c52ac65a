package dev.freshet.scoring;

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
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds and loads the models of a pipeline's scorers. */
public final class ModelFiles {
    private ModelFiles() {}

    /**
     * Loads a model for each scorer that has one.
     *
     *
     * @param files by scorer, files that take the place of the models in the definitions
     */
    public static Models load(Plan plan, Map<String, Path> files) {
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
                byte[] onnx = read(model.beside(), location);
                String name = Path.of(location).getFileName() + "@" + digest(onnx);
                models.put(
                        scorer.name(),
                        OnnxModel.load(
                                onnx,
                                name,
                                scorer.selection().features(),
                                scorer.spec().acceptsMissing()));
            } catch (StartupException misfit) {
                models.values().forEach(Model::close);
                throw new StartupException(
                        "scorer '" + scorer.name() + "' cannot use the model " + location + ": " + misfit.getMessage());
            }
        }
        return new Models(models);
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

    private static String digest(byte[] onnx) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(onnx), 0, 6);
        } catch (NoSuchAlgorithmException impossible) {
            throw new IllegalStateException(impossible);
        }
    }
}
