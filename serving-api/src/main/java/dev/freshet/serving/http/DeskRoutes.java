package dev.freshet.serving.http;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.freshet.error.RequestException;
import dev.freshet.policy.lists.ListEntry;
import dev.freshet.policy.rules.PolicyReader;
import dev.freshet.serving.desk.Author;
import dev.freshet.serving.desk.Backtests;
import dev.freshet.serving.desk.Desk;
import dev.freshet.serving.desk.ListCalls;
import dev.freshet.serving.desk.PolicyCalls;
import dev.freshet.serving.desk.QualityCalls;
import dev.freshet.serving.guard.Right;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import java.util.List;
import java.util.function.Function;

/** Policies, lists, labels, quality, backtests, and the reasons for past scores. */
record DeskRoutes(Desk desk) {
    void addTo(Routes routes) {
        addPolicies(routes);
        addLists(routes);
        routes.post(
                "/v1/labels/{scorer}",
                Right.LABEL,
                answering(http -> desk.quality().label(scorerOf(http), Body.objectsOf(http), authorOf(http))));
        routes.get("/v1/quality/{scorer}", Right.READ, answering(http -> {
            Body query = Body.ofQuery(http, "amount", "from", "to", "genuine_after_days", "by_day", "wait_ms");
            return desk.indexed()
                    .quality(
                            scorerOf(http),
                            new QualityCalls.Query(
                                    query.text("amount"),
                                    query.millis("from"),
                                    query.millis("to"),
                                    query.integer("genuine_after_days"),
                                    query.flag("by_day"),
                                    query.integer("wait_ms")));
        }));
        routes.post("/v1/backtests/{scorer}", Right.READ, answering(http -> {
            Body body = Body.orEmpty(http, "policy", "model", "from", "to", "amount", "label", "genuine_after_days");
            return desk.indexed()
                    .backtest(
                            scorerOf(http),
                            new Backtests.Request(
                                    body.has("policy") ? body.object("policy") : null,
                                    body.text("model"),
                                    body.millis("from"),
                                    body.millis("to"),
                                    body.text("amount"),
                                    body.text("label"),
                                    body.integer("genuine_after_days")));
        }));
        routes.get(
                "/v1/scores/{scorer}/explain",
                Right.READ,
                http -> http.result(desk.explanations().ofDecision(scorerOf(http), http.queryParamMap())));
    }

    private void addPolicies(Routes routes) {
        PolicyCalls policies = desk.policies();
        String path = "/v1/policies/{scorer}";
        routes.get(
                path,
                Right.READ,
                answering(http -> policies.get(
                        scorerOf(http), Body.ofQuery(http, "version").integer("version"))));
        routes.put(
                path,
                Right.POLICY,
                answering(http ->
                        policies.set(scorerOf(http), BodyBytes.of(http, PolicyReader.LARGEST_BYTES), authorOf(http))));
        routes.get(path + "/history", Right.READ, answering(http -> policies.history(scorerOf(http))));
        routes.post(path + "/rollback", Right.POLICY, answering(http -> {
            Body body = Body.orEmpty(http, "to", "by", "why");
            return policies.rollBack(
                    scorerOf(http), body.integer("to"), authorOf(http), body.text("by"), body.text("why"));
        }));
        routes.post(path + "/rollout", Right.POLICY, answering(http -> {
            Body body = new Body(http, "share", "key", "by", "why");
            return policies.rollOut(
                    scorerOf(http),
                    body.requiredNumber("share"),
                    body.text("key"),
                    authorOf(http),
                    body.text("by"),
                    body.text("why"));
        }));
    }

    private void addLists(Routes routes) {
        ListCalls lists = desk.lists();
        String path = "/v1/lists/{list}";
        routes.get("/v1/lists", Right.READ, answering(http -> lists.sizes()));
        routes.get(
                path,
                Right.READ,
                answering(http -> lists.entries(
                        http.pathParam("list"), Body.ofQuery(http, "before").integer("before"))));
        routes.post(path, Right.POLICY, answering(http -> {
            Body query = Body.ofQuery(http, "remove", "by");
            return lists.change(
                    http.pathParam("list"),
                    RequestException.each(Body.objectsOf(http), "entry", ListEntry::parse),
                    query.flag("remove"),
                    authorOf(http),
                    query.text("by"));
        }));
        routes.get(
                path + "/{value}",
                Right.READ,
                answering(http -> lists.entry(http.pathParam("list"), http.pathParam("value"))));
        routes.put(path + "/{value}", Right.POLICY, answering(http -> changeEntry(http, false)));
        routes.delete(path + "/{value}", Right.POLICY, answering(http -> changeEntry(http, true)));
    }

    private ObjectNode changeEntry(Context http, boolean remove) {
        Body body = Body.orEmpty(http, "reason", "expires", "by");
        ListEntry entry = ListEntry.of(http.pathParam("value"), body.text("reason"), body.time("expires"));
        return desk.lists().change(http.pathParam("list"), List.of(entry), remove, authorOf(http), body.text("by"));
    }

    static Author authorOf(Context http) {
        return new Author(Routes.holderOf(http));
    }

    private static String scorerOf(Context http) {
        return http.pathParam("scorer");
    }

    private static Handler answering(Function<Context, ObjectNode> call) {
        return http -> HttpApi.respond(http, call.apply(http));
    }
}
