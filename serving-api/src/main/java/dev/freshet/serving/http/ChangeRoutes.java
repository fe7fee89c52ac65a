package dev.freshet.serving.http;

import dev.freshet.pipeline.error.Messages;
import dev.freshet.pipeline.error.RequestException;
import dev.freshet.pipeline.plan.ScorerPlan;
import dev.freshet.scoring.ModelFiles;
import dev.freshet.scoring.Rollout;
import dev.freshet.serving.Changes;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;

/** Deploying models, cutting over to a version, and erasing keys. */
record ChangeRoutes(Changes changes) {
    private static final int LONGEST_NAME = 100;

    void addTo(RoutesConfig routes) {
        routes.get("/v1/models/{scorer}", http -> answer(http, changes.models(http.pathParam("scorer"))));
        routes.post("/v1/models/{scorer}/live", http -> deploy(http, false));
        routes.post("/v1/models/{scorer}/shadow", http -> deploy(http, true));
        routes.post("/v1/models/{scorer}/promote", http -> change(http, Rollout::promote));
        routes.post("/v1/models/{scorer}/end-shadow", http -> change(http, Rollout::endShadow));
        routes.post("/v1/models/{scorer}/rollback", http -> change(http, Rollout::rollBack));
        routes.get("/v1/versions", http -> answer(http, Map.of("versions", changes.versions())));
        routes.post("/v1/cut-over", http -> answer(http, Map.of("versions", changes.cutOver())));
        routes.post(
                "/v1/erase/{entity}",
                http -> answer(
                        http, changes.erase(http.pathParam("entity"), new Body(http, "entities").objects("entities"))));
    }

    private void deploy(Context http, boolean asShadow) throws IOException {
        String name = Objects.requireNonNullElse(http.queryParam("name"), "model.onnx");
        if (name.isBlank()
                || name.length() > LONGEST_NAME
                || !Messages.printable(name).equals(name)) {
            throw RequestException.badInput("a model's name has from 1 to " + LONGEST_NAME + " printable characters");
        }
        ModelFiles.Onnx file = new ModelFiles.Onnx(name, Body.bytesOf(http, Changes.LARGEST_MODEL));
        change(http, (rollout, scorer) -> rollout.deploy(scorer, file, asShadow));
    }

    private void change(Context http, BiConsumer<Rollout, ScorerPlan> change) throws IOException {
        answer(http, changes.changeModels(http.pathParam("scorer"), change));
    }

    private static void answer(Context http, Object answer) throws IOException {
        http.result(HttpApi.JSON.writeValueAsBytes(answer));
    }
}
