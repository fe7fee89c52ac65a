package dev.freshet.serving;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import java.net.http.HttpResponse;
import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The OpenAPI document has every public route and no other, and real requests and answers fit its schemas. */
@ExtendWith(RunningInstance.class)
class OpenApiTest {
    private static final Map<String, String> NAMES = Map.of(
            "{source}",
            "payments",
            "{scorer}",
            "fraud",
            "{index}",
            "items",
            "{name}",
            "patient",
            "{entity}",
            "lane",
            "{list}",
            "documented",
            "{value}",
            "8100");
    private static final String PAYMENT = RunningInstance.payment("open", 0, 8100, 5);
    private static final String PUSHED =
            "\"df\": {\"id\": [1], \"at\": [\"" + RunningInstance.T + "\"], \"terminal_id\": [8100]}}";
    private static final Map<String, String> BODIES = Map.of(
            "/v1/events/{source}",
            PAYMENT,
            "/v1/features",
            "{\"service\": \"card\", \"entities\": [{\"card_id\": 8100}]}",
            "/v1/score/{scorer}",
            "{\"record\": true, \"explain\": true, \"event\": " + PAYMENT + "}",
            "/v1/rank/{scorer}",
            "{\"candidates\": [" + PAYMENT + "]}",
            "/v1/nearest/{index}",
            "{\"vector\": [1, 0, 0, 0], \"top\": 2}",
            "/v1/drift/{scorer}/reference",
            "{\"origin\": \"made up\", \"columns\": {\"amount\": " + Collections.nCopies(200, 5) + "}}",
            "/v1/erase/{entity}",
            "{\"entities\": [{\"lane\": 8100}]}",
            "/get-online-features",
            "{\"feature_service\": \"card\", \"entities\": {\"card_id\": [8100]}}",
            "/push",
            "{\"push_source_name\": \"chargebacks\", " + PUSHED,
            "/write-to-online-store",
            "{\"feature_view_name\": \"chargebacks\", " + PUSHED);

    /** By method and path. The policy decides as the pipeline's does, since other tests share the instance. */
    private static final Map<String, String> OF_THE_DESK = Map.of(
            "put /v1/policies/{scorer}", """
            {"otherwise": "APPROVE", "thresholds": [{"from": 0.5, "decision": "REVIEW"}, {"from": 0.9, "decision": "DECLINE"}], "why": "a test",
             "rules": [{"name": "documented", "when": "listed('documented', card_id)", "decision": "DECLINE", "shadow": true}]}""",
            "post /v1/policies/{scorer}/rollout", "{\"share\": 0}",
            "post /v1/policies/{scorer}/rollback", "{\"to\": 1}",
            "post /v1/lists/{list}", "[{\"value\": 8100, \"expires\": \"2100-01-01T00:00:00Z\"}]",
            "put /v1/lists/{list}/{value}", "{\"reason\": \"a test\"}",
            "post /v1/labels/{scorer}", "[{\"id\": \"open\", \"label\": 1}]",
            "post /v1/backtests/{scorer}", "{\"amount\": \"amount\"}");

    private static final Map<String, String> QUERIES = Map.of("replay", "?source=profiles", "explain", "?id=open");

    private JsonNode document;

    @BeforeEach
    void fetch() throws Exception {
        document = RunningInstance.JSON.readTree(
                RunningInstance.get("/openapi.json").body());
    }

    @Test
    void hasEveryPublicRoute() {
        assertThat(document.get("paths")
                        .propertyStream()
                        .flatMap(path -> path.getValue()
                                .propertyStream()
                                .map(method -> method.getKey().toUpperCase(Locale.ROOT) + " " + path.getKey())))
                .containsExactlyInAnyOrderElementsOf(RunningInstance.instance.routes().stream()
                        .filter(route -> !route.matches(".* /((internal|console)/.*)?"))
                        .toList());
    }

    @Test
    void everyRouteAnswersAsItSays() throws Exception {
        for (Map.Entry<String, JsonNode> path : document.get("paths").properties()) {
            String url = Pattern.compile("\\{\\w+}").matcher(path.getKey()).replaceAll(name -> NAMES.get(name.group()));
            url += QUERIES.getOrDefault(url.substring(url.lastIndexOf('/') + 1), "");
            for (Map.Entry<String, JsonNode> method : path.getValue().properties()) {
                if (method.getKey().equals("get")) {
                    checkGet(url, method.getValue());
                } else {
                    String body = OF_THE_DESK.getOrDefault(
                            method.getKey() + " " + path.getKey(), BODIES.getOrDefault(path.getKey(), ""));
                    checkChange(method.getKey().toUpperCase(Locale.ROOT), url, method.getValue(), body);
                }
            }
        }
    }

    private void checkGet(String url, JsonNode operation) throws Exception {
        HttpResponse<String> answer = RunningInstance.get(url);
        JsonNode content = operation
                .at("/responses/200/content")
                .get(answer.headers().firstValue("Content-Type").orElseThrow().replaceAll(";.*", ""));
        assertThat(content).as("%s: %s", url, answer.body()).isNotNull();
        if (!url.equals("/metrics")) {
            RunningInstance.JSON
                    .readerFor(JsonNode.class)
                    .<JsonNode>readValues(answer.body())
                    .forEachRemaining(value -> check(url, content, value));
        }
    }

    private void checkChange(String method, String url, JsonNode operation, String body) throws Exception {
        RunningInstance.Answer answer =
                RunningInstance.send(RunningInstance.instance, method, url, body.getBytes(UTF_8));
        // These have nothing to work on.
        assertThat(answer.status())
                .as("%s: %s", url, answer.json())
                .isEqualTo(url.startsWith("/v1/models/") ? 400 : 200);
        check(
                url,
                (answer.status() == 200 ? operation.at("/responses/200") : document.at("/components/responses/Problem"))
                        .get("content")
                        .get(answer.type().replaceAll(";.*", "")),
                answer.json());
        if (!body.isEmpty()) {
            check(url, operation.at("/requestBody/content/application~1json"), RunningInstance.JSON.readTree(body));
        }
    }

    private void check(String url, JsonNode content, JsonNode value) {
        assertThat(content).as("what %s is documented to answer", url).isNotNull();
        ObjectNode schema = content.get("schema").<ObjectNode>deepCopy().set("components", document.get("components"));
        assertThat(SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_2020_12)
                        .getSchema(schema)
                        .validate(value))
                .as("%s: %s", url, value)
                .isEmpty();
    }
}
