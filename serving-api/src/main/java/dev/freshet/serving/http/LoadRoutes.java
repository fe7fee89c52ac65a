package dev.freshet.serving.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.freshet.decoding.Json;
import dev.freshet.engine.event.EventTags;
import dev.freshet.error.RequestException;
import dev.freshet.planner.SourceKind;
import dev.freshet.serving.calls.Calls;
import dev.freshet.serving.calls.DeadLetters;
import dev.freshet.serving.guard.Right;
import io.javalin.http.Context;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the commands that load files call. These routes are not for other callers, and may change. */
record LoadRoutes(Calls calls, DeadLetters letters, TopicRoutes topics) {
    private static final ObjectMapper JSON = new ObjectMapper();

    void addTo(Routes routes) {
        routes.get(
                "/internal/sources/{source}",
                Right.WRITE,
                http -> http.result(JSON.writeValueAsBytes(calls.describe(http.pathParam("source")))));
        routes.get(
                "/internal/sources/{source}/overlap",
                Right.WRITE,
                http -> http.result(String.valueOf(calls.loads().firstOfUserTopics(http.pathParam("source")))));
        routes.get(
                "/internal/sources/{source}/keys",
                Right.WRITE,
                http -> http.result(JSON.writeValueAsBytes(
                        calls.plan().topicSource(http.pathParam("source")).optionalKeys())));
        routes.get(
                "/internal/sources/{source}/reads-known-at",
                Right.WRITE,
                http -> HttpApi.respond(http, calls.loads().knownLaterFor(http.pathParam("source"))));
        routes.stream("/internal/sources/{source}/known-later", Right.WRITE, http -> {
            String source = http.pathParam("source");
            topics.stream(
                    http,
                    calls.loads().inboxSince(source, numberOf(http.queryParam("since"))),
                    inbox -> calls.loads().knownLater(source, inbox));
        });
        routes.get(
                "/internal/sources/{source}/kind",
                Right.WRITE,
                http -> http.result(JSON.writeValueAsBytes(
                        SourceKind.of(calls.plan(), calls.plan().topicSource(http.pathParam("source"))))));
        routes.get(
                "/internal/ids/{scorer}",
                Right.LABEL,
                http -> http.result(JSON.writeValueAsBytes(
                        calls.plan().scorer(http.pathParam("scorer")).idColumn())));
        routes.get("/internal/horizons", Right.WRITE, http -> HttpApi.respond(http, calls.horizons()));
        routes.stream("/internal/loads/{load}/letters", Right.WRITE, this::streamLetters);
        routes.post("/internal/loads/{load}", Right.WRITE, this::load);
        routes.post("/internal/refusals", Right.WRITE, this::keepRefusals);
        routes.post("/internal/wait", Right.WRITE, http -> {
            Body body = new Body(http, "token", "unscored");
            Duration wait = calls.cluster().timing().loadWait();
            if (body.flag("unscored")) {
                calls.awaitAdmitted(body.requiredText("token"), wait);
            } else {
                calls.awaitScored(body.requiredText("token"), wait);
            }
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
        DataRoutes.respond(
                http,
                calls.load(
                        events,
                        new EventTags(numberOf(http.pathParam("load")), !"false".equals(http.queryParam("score")))));
    }

    private void keepRefusals(Context http) throws IOException {
        calls.loads().keepDeadLetters(new Body(http, "letters").objects("letters"));
        http.result(JSON.writeValueAsBytes(Map.of("topic", calls.deadLetterTopic())));
    }

    private void streamLetters(Context http) {
        long load = numberOf(http.pathParam("load"));
        topics.stream(
                http.header(TopicRoutes.TOPIC_HEADER, calls.deadLetterTopic()),
                letters.readerOfLast(numberOf(http.queryParam("last_ms"))),
                reader -> DeadLetters.ofLoad(load, reader).stream()
                        .map(letter -> letter.toString().getBytes(UTF_8))
                        .toList());
    }

    private static long numberOf(@Nullable String text) {
        try {
            return Long.parseLong(String.valueOf(text));
        } catch (NumberFormatException malformed) {
            throw RequestException.badInput("a load's id and its times are numbers");
        }
    }
}
