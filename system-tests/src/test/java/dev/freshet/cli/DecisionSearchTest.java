package dev.freshet.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.broker.TestBroker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Whole decisions, from {@code freshet scores} and in a training set. */
@Tag("long")
@ExtendWith(TestBroker.Shared.class)
class DecisionSearchTest {
    private static final int ORDERS = 2500;

    @TempDir
    Path folder;

    private final String deployment = "--pipeline " + Shop.class.getName() + " --name " + TestBroker.newName("search")
            + " --bootstrap-servers " + TestBroker.shared().address();
    private String url;

    @Test
    void findsByIdKeyOutcomeAndTimeButNothingOfAnErasedKey() throws Exception {
        try (Freshet server = Freshet.serve(folder, deployment + " --partitions 8 --data-dir first")) {
            url = server.url();
            Http http = new Http(url);
            JsonNode token = Http.jsonOf(http.post("/v1/events/orders", Shop.orders(0, ORDERS, 5)))
                    .get("token");
            token = Http.jsonOf(http.post(
                            "/v1/score/limits",
                            "{\"record\": true, \"after\": " + token + ", \"event\": " + Shop.order(ORDERS, 5) + "}"))
                    .get("token");
            String wait = "{\"token\": " + token + "}";
            server.awaitOrExplain(() -> http.post("/internal/wait", wait).statusCode() == 200);

            assertThat(ids("--limit", 5000)).isEqualTo(where(id -> true));
            assertThat(ids(
                            "--key",
                            "buyer=03",
                            "--key",
                            "seller=s 4",
                            "--from",
                            Shop.timeOf(53),
                            "--to",
                            Shop.timeOf(333)))
                    .containsExactly(263, 193, 123, 53);
            assertThat(ids("--outcome", "approve")).isEqualTo(where(id -> id < 20));
            JsonNode whole = scores("--id", ORDERS).succeeded().jsonLines().get(0);
            assertThat(whole.get("keys")).hasToString("{\"buyer\":0,\"seller\":\"s 1\"}");
            assertThat(Stream.of("/returned/0", "/in_stream/0")
                            .map(answer ->
                                    whole.at(answer + "/features/bought_1d").asInt()))
                    .containsExactly(251, 251);
            Map.of(
                            "key.card=1",
                            "unknown key 'card'",
                            "key.buyer=x",
                            "buyer",
                            "limit=1001",
                            "from 1 to 1000",
                            "from=soon",
                            "'from'",
                            "before=*",
                            "'before'",
                            "before=junk",
                            "'before'",
                            "key.buyer=",
                            "'key.buyer' is empty",
                            "buyer=1",
                            "did you mean 'key.buyer'",
                            "outcome=maybe",
                            "unknown outcome")
                    .forEach((query, cause) -> assertThat(
                                    assertDoesNotThrow(() -> http.get("/v1/scores/limits/search?" + query)))
                            .satisfies(answer -> {
                                assertThat(answer.statusCode()).isEqualTo(400);
                                assertThat(answer.body()).contains(cause);
                            }));

            Http.jsonOf(http.post("/v1/erase/buyer", "{\"entities\": [{\"buyer\": 3}]}"));
            assertThat(ids("--key", "seller=s 4")).isEqualTo(where(id -> id % 7 == 4 && id % 10 != 3));
            assertThat(scores("--id", 53).succeeded().stderr()).contains("None was found");
            server.stop();
        }
        try (Freshet elsewhere = Freshet.serve(folder, deployment + " --partitions 8 --data-dir second")) {
            url = elsewhere.url();
            assertThat(ids("--limit", 5000)).isEqualTo(where(id -> id % 10 != 3));
        }
        assertThat(Freshet.run(folder, "training-set limits --from-scores --out logged.csv " + deployment)
                        .succeeded()
                        .stderr())
                .contains("250 events are left out");
        assertThat(Files.readAllLines(folder.resolve("logged.csv")))
                .hasSize(2252)
                .startsWith(
                        "id,at,bought_1d,usual,score,decision,model,buyer,seller,shadow_score,shadow_decision,shadow_model,returned_score,returned_decision,returned_model,policy",
                        "0,2024-05-01T00:00:00.250Z,1,5.0,,APPROVE,rules,0,\"s 0\",,,,,,,1")
                .endsWith("2500,2024-05-01T00:41:40.250Z,251,5.0,,DECLINE,rules,0,\"s 1\",,,,,DECLINE,rules,1");
    }

    private static List<Integer> where(IntPredicate holds) {
        return IntStream.rangeClosed(0, ORDERS)
                .map(back -> ORDERS - back)
                .filter(holds)
                .boxed()
                .toList();
    }

    private List<Integer> ids(Object... options) throws Exception {
        return scores(options).succeeded().jsonLines().stream()
                .map(decision -> decision.get("id").asInt())
                .toList();
    }

    private Freshet scores(Object... options) throws Exception {
        return Freshet.run(folder, "scores limits --server " + url, options);
    }
}
