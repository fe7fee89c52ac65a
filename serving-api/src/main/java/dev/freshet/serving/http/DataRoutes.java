package dev.freshet.serving.http;

import dev.freshet.decoding.Json;
import dev.freshet.engine.online.FeatureRow;
import dev.freshet.error.RequestException;
import dev.freshet.serving.calls.Calls;
import dev.freshet.serving.calls.ReadOptions;
import dev.freshet.serving.calls.ReadRequest;
import dev.freshet.serving.guard.Right;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.List;
import java.util.Objects;

/** Appending events, reading features, scoring and ranking. */
record DataRoutes(Calls calls) {
    void addTo(Routes routes) {
        routes.post("/v1/events/{source}", Right.WRITE, this::append);
        routes.post("/v1/features", Right.READ, this::read);
        routes.post("/v1/score/{scorer}", Right.READ, http -> score(http, routes));
        routes.post("/v1/rank/{scorer}", Right.READ, this::rank);
    }

    private void append(Context http) {
        String source = calls.describe(http.pathParam("source")).name();
        byte[] body = BodyBytes.of(http);
        if (Json.read(body, in -> in.nextToken() == null)) {
            throw RequestException.badInput(
                    "the request has no body; send a JSON object, an array of them, or JSON Lines");
        }
        List<byte[]> events = Body.objectsOf(body);
        respond(http, calls.append(source, events));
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

    private void read(Context http) {
        Body body = new Body(http, "service", "features", "entities", "as_of", "after", "max_lag_ms");
        Calls.FeatureTable table = calls.read(new ReadRequest(
                body.text("service"),
                body.texts("features"),
                body.objects("entities"),
                body.time("as_of"),
                optionsOf(body)));
        send(http, Json.write(out -> {
            out.writeStartObject();
            out.writeArrayFieldStart("rows");
            for (FeatureRow row : table.rows()) {
                out.writeStartObject();
                row.write(out, "values", table.names());
                out.writeEndObject();
            }
            out.writeEndArray();
            out.writeEndObject();
        }));
    }

    private void score(Context http, Routes routes) {
        Body body = new Body(http, "event", "record", "after", "max_lag_ms");
        if (body.flag("record")) {
            routes.require(http, Right.WRITE);
            routes.answerLater(
                    http,
                    calls.scoreAndRecord(http.pathParam("scorer"), body.object("event"), optionsOf(body)),
                    scored -> send(http, scored.toJson()));
        } else {
            send(
                    http,
                    calls.score(http.pathParam("scorer"), body.object("event"), optionsOf(body))
                            .toJson());
        }
    }

    private void rank(Context http) {
        Body body = new Body(http, "context", "candidates", "top", "as_of", "after", "max_lag_ms");
        List<byte[]> candidates = body.objects("candidates");
        send(
                http,
                calls.rank(
                                http.pathParam("scorer"),
                                body.objectOrEmpty("context"),
                                candidates,
                                Objects.requireNonNullElse(body.integer("top"), Long.MAX_VALUE),
                                body.time("as_of"),
                                optionsOf(body))
                        .toJson(candidates));
    }

    private static ReadOptions optionsOf(Body body) {
        return new ReadOptions(body.text("after"), body.integer("max_lag_ms"), null, true);
    }
}
