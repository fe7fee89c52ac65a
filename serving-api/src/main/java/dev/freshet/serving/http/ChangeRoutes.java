package dev.freshet.serving.http;

import dev.freshet.planner.ScorerPlan;
import dev.freshet.scoring.ModelFiles;
import dev.freshet.serving.calls.Changes;
import dev.freshet.serving.calls.Rollout;
import dev.freshet.serving.desk.PolicyCalls;
import dev.freshet.serving.guard.Admission;
import dev.freshet.serving.guard.Right;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;

/** Deploying models, cutting over to a version, and erasing keys. */
record ChangeRoutes(Changes changes, PolicyCalls policies) {

    void addTo(Routes routes) {
        routes.get(
                "/v1/models/{scorer}",
                Right.READ,
                http -> HttpApi.respond(http, changes.models(http.pathParam("scorer"))));
        routes.post("/v1/models/{scorer}/live", Right.ADMIN, http -> deploy(http, false));
        routes.post("/v1/models/{scorer}/shadow", Right.ADMIN, http -> deploy(http, true));
        routes.post("/v1/models/{scorer}/promote", Right.ADMIN, http -> change(http, Rollout::promote));
        routes.post("/v1/models/{scorer}/end-shadow", Right.ADMIN, http -> change(http, Rollout::endShadow));
        routes.post("/v1/models/{scorer}/rollback", Right.ADMIN, http -> change(http, Rollout::rollBack));
        routes.get("/v1/versions", Right.READ, http -> HttpApi.respond(http, Map.of("versions", changes.versions())));
        routes.post("/v1/cut-over", Right.ADMIN, http -> HttpApi.respond(http, Map.of("versions", changes.cutOver())));
        routes.post(
                "/v1/erase/{entity}",
                Right.ADMIN,
                http -> HttpApi.respond(
                        http, changes.erase(http.pathParam("entity"), new Body(http, "entities").objects("entities"))));
    }

    private void deploy(Context http, boolean asShadow) throws IOException {
        String name = Rollout.requireName(Objects.requireNonNullElse(http.queryParam("name"), "model.onnx"));
        ModelFiles.Onnx file = new ModelFiles.Onnx(name, BodyBytes.of(http, Admission.LARGEST_MODEL));
        change(http, (rollout, scorer) -> rollout.deploy(scorer, file, asShadow, http.queryParam("checked")));
    }

    private void change(Context http, BiConsumer<Rollout, ScorerPlan> change) throws IOException {
        Changes.ModelStatus status = changes.changeModels(http.pathParam("scorer"), change);
        policies.endStaleRollout(http.pathParam("scorer"), DeskRoutes.authorOf(http));
        HttpApi.respond(http, status);
    }
}
