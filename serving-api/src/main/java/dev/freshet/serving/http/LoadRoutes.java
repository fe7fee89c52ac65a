package dev.freshet.serving.http;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.freshet.pipeline.decoding.Json;
import dev.freshet.pipeline.error.RequestException;
import dev.freshet.pipeline.stage.Marks;
import dev.freshet.serving.Calls;
import dev.freshet.serving.guard.Right;
import io.javalin.http.Context;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What the {@code load} command calls. These routes are not for other callers, and may change. */
record LoadRoutes(Calls calls) {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Duration WAIT = Duration.ofSeconds(5);

    void addTo(Routes routes) {
        routes.get(
                "/internal/sources/{source}",
                Right.WRITE,
                http -> http.result(JSON.writeValueAsBytes(calls.describe(http.pathParam("source")))));
        routes.get(
                "/internal/sources/{source}/overlap",
                Right.WRITE,
                http -> http.result(String.valueOf(calls.firstOfUserTopics(http.pathParam("source")))));
        routes.get(
                "/internal/sources/{source}/keys",
                Right.WRITE,
                http -> http.result(JSON.writeValueAsBytes(
                        calls.plan().input(http.pathParam("source")).optionalKeys())));
        routes.post("/internal/loads/{load}", Right.WRITE, this::load);
        routes.post("/internal/refusals", Right.WRITE, this::keepRefusals);
        routes.post("/internal/wait", Right.WRITE, http -> {
            calls.awaitScored(new Body(http, "token").requiredText("token"), WAIT);
            http.result("{}");
        });
    }

    private void load(Context http) {
        byte[] body = BodyBytes.of(http);
        Map<String, List<byte[]>> events = new LinkedHashMap<>();
        Json.readObject(body, in -> {
            for (String source = in.nextFieldName(); source != null; source = in.nextFieldName()) {
                in.nextToken();
                events.computeIfAbsent(source, name -> new ArrayList<>()).addAll(Json.copyObjects(in, body));
            }
            return events;
        });
        DataRoutes.answer(http, calls.load(events, new Marks(loadOf(http), !"false".equals(http.queryParam("score")))));
    }

    private void keepRefusals(Context http) throws IOException {
        List<byte[]> letters = new Body(http, "letters").objects("letters");
        calls.keepDeadLetters(letters);
        http.result(JSON.writeValueAsBytes(Map.of("topic", calls.deadLetterTopic())));
    }

    private static long loadOf(Context http) {
        try {
            return Long.parseLong(http.pathParam("load"));
        } catch (NumberFormatException malformed) {
            throw RequestException.badInput("a load's id is a number");
        }
    }
}
