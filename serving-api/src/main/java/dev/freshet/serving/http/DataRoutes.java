package dev.freshet.serving.http;

import dev.freshet.decoding.Json;
import dev.freshet.engine.decision.Outcome;
import dev.freshet.engine.online.FeatureRow;
import dev.freshet.error.RequestException;
import dev.freshet.nearest.Searcher;
import dev.freshet.serving.calls.Calls;
import dev.freshet.serving.calls.ReadOptions;
import dev.freshet.serving.calls.ReadRequest;
import dev.freshet.serving.cluster.Relay;
import dev.freshet.serving.cluster.proto.PeerProto;
import dev.freshet.serving.desk.Explanation;
import dev.freshet.serving.desk.Explanations;
import dev.freshet.serving.guard.Right;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;

/** Appending events, reading features, scoring, ranking and finding neighbours. */
record DataRoutes(Calls calls, Explanations explanations, Relay relay) {
    private static final String READ = "/v1/features";
    private static final String SCORE = "/v1/score/{scorer}";
    private static final String RANK = "/v1/rank/{scorer}";
    private static final String NEAREST = "/v1/nearest/{index}";

    void addTo(Routes routes) {
        routes.post("/v1/events/{source}", Right.WRITE, this::append);
        routes.post(READ, Right.READ, http -> serve(http, routes, READ, ""));
        routes.post(NEAREST, Right.READ, http -> serve(http, routes, NEAREST, http.pathParam("index")));
        List.of(SCORE, RANK)
                .forEach(route ->
                        routes.post(route, Right.READ, http -> serve(http, routes, route, http.pathParam("scorer"))));
    }

    private void serve(Context http, Routes routes, String route, String name) {
        byte[] json = BodyBytes.of(http);
        Body body = bodyOf(route, json);
        if (body.flag("record")) {
            routes.require(http, Right.WRITE);
        }
        if (relay.takes(
                http.header(Relay.VERSION),
                () -> route.equals(READ)
                        ? Relay.Asked.ofRead(body.text("service"), body.texts("features"))
                        : route.equals(NEAREST) ? Relay.Asked.ofIndex(name) : Relay.Asked.ofScorer(name))) {
            routes.answerLater(http, relay.call(route, name, json), answer -> send(http, answer));
        } else if (body.flag("record")) {
            Function<Calls.Scored, byte[]> writing = writerFor(name, body);
            routes.answerLater(http, record(name, body), scored -> send(http, writing.apply(scored)));
        } else {
            send(http, answer(route, name, body));
        }
    }

    /** The answer to a call that has been passed on. */
    byte[] answer(PeerProto.HttpCall call) {
        Body body = bodyOf(call.getRoute(), call.getBody().toByteArray());
        try {
            return body.flag("record")
                    ? writerFor(call.getName(), body)
                            .apply(record(call.getName(), body).join())
                    : answer(call.getRoute(), call.getName(), body);
        } catch (CompletionException failure) {
            throw failure.getCause() instanceof RequestException refused ? refused : failure;
        }
    }

    private static Body bodyOf(String route, byte[] json) {
        return switch (route) {
            case READ -> new Body(json, "service", "features", "entities", "as_of", "after", "max_lag_ms");
            case SCORE -> new Body(json, "event", "record", "explain", "baseline", "after", "max_lag_ms");
            case NEAREST -> new Body(json, "vector", "top", "filter", "breadth", "after", "as_of");
            default -> new Body(json, "context", "candidates", "filter", "top", "as_of", "after", "max_lag_ms");
        };
    }

    private byte[] answer(String route, String name, Body body) {
        return switch (route) {
            case READ -> read(body);
            case SCORE -> writerFor(name, body).apply(calls.score(name, body.object("event"), optionsOf(body)));
            case NEAREST -> nearest(name, body);
            default -> rank(name, body);
        };
    }

    private Function<Calls.Scored, byte[]> writerFor(String scorer, Body body) {
        if (!body.flag("explain") && !body.has("baseline")) {
            return Calls.Scored::toJson;
        }
        Function<Outcome.Score, Explanation> explaining = explanations.forCall(scorer, body.objectOrEmpty("baseline"));
        return scored -> scored.toJson(explaining.apply(scored.score())::writeTo);
    }

    private void append(Context http) {
        String source = calls.describe(http.pathParam("source")).name();
        respond(http, calls.append(source, Body.objectsOf(http)));
    }

    static void respond(Context http, Calls.Appended appended) {
        send(http, Json.write(out -> {
            out.writeStartObject();
            out.writeNumberField("accepted", appended.accepted());
            out.writeStringField("token", appended.token());
            out.writeEndObject();
        }));
    }

    /** With its length known, an answer leaves in one write and without a copy. */
    private static void send(Context http, byte[] json) {
        try {
            http.res().setContentLength(json.length);
            http.res().getOutputStream().write(json);
        } catch (IOException gone) {
            // The caller has hung up, so there is nobody to tell.
        }
    }

    private byte[] read(Body body) {
        Calls.FeatureTable table = calls.read(new ReadRequest(
                body.text("service"),
                body.texts("features"),
                body.objects("entities"),
                body.time("as_of"),
                optionsOf(body)));
        return Json.write(out -> {
            out.writeStartObject();
            out.writeArrayFieldStart("rows");
            for (FeatureRow row : table.rows()) {
                out.writeStartObject();
                row.write(out, "values", table.names());
                out.writeEndObject();
            }
            out.writeEndArray();
            out.writeEndObject();
        });
    }

    private CompletableFuture<Calls.Scored> record(String scorer, Body body) {
        return calls.scoreAndRecord(scorer, body.object("event"), optionsOf(body));
    }

    private byte[] rank(String scorer, Body body) {
        byte[] context = body.objectOrEmpty("context");
        long top = Objects.requireNonNullElse(body.integer("top"), Long.MAX_VALUE);
        if (!body.has("candidates")) {
            Calls.Retrieved retrieved = calls.retrieveAndRank(
                    scorer, context, body.objectOrEmpty("filter"), top, body.time("as_of"), optionsOf(body));
            return retrieved.ranking().toJson(retrieved.candidates().asCandidates());
        } else if (body.has("filter")) {
            throw RequestException.badInput("give either 'candidates' or a 'filter' for the index's");
        }
        List<byte[]> candidates = body.objects("candidates");
        return calls.rank(scorer, context, candidates, top, body.time("as_of"), optionsOf(body))
                .toJson(candidates);
    }

    private byte[] nearest(String index, Body body) {
        if (body.has("as_of")) {
            throw RequestException.badInput("an index knows only the present, so a search takes no 'as_of'");
        }
        return calls.nearest(
                        new Searcher.Request(
                                index,
                                body.floats("vector"),
                                body.integer("top"),
                                body.integer("breadth"),
                                body.objectOrEmpty("filter")),
                        optionsOf(body))
                .toJson();
    }

    private static ReadOptions optionsOf(Body body) {
        return new ReadOptions(body.text("after"), body.integer("max_lag_ms"), null, true);
    }
}
