package dev.freshet.serving;

import static dev.freshet.serving.RunningInstance.T;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import dev.freshet.client.Decision;
import dev.freshet.client.EntityRow;
import dev.freshet.client.FeatureQuery;
import dev.freshet.client.FeatureValues;
import dev.freshet.client.FreshetClient;
import dev.freshet.client.FreshetException;
import dev.freshet.client.Neighbours;
import dev.freshet.client.Ranking;
import dev.freshet.client.Receipt;
import dev.freshet.serving.RunningInstance.Extended.Visit;
import dev.freshet.v1.Status;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.reflection.v1.ServerReflectionGrpc;
import io.grpc.reflection.v1.ServerReflectionRequest;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** gRPC, through the Java client. */
@ExtendWith(RunningInstance.class)
class GrpcApiTest {
    record Payment(String id, Instant at, long cardId, long terminalId, double amount) {}

    record Card(long cardId) {}

    private final String address = "127.0.0.1:" + RunningInstance.instance.grpcPort();
    private final FreshetClient client = FreshetClient.connect(address).withTimeout(Duration.ofSeconds(60));

    @AfterEach
    void close() {
        client.close();
    }

    @Test
    void appendsReadsAndScores() {
        // Two cards that a double could not tell apart.
        long card = (1L << 53) + 1;
        Receipt receipt = client.append(
                "payments",
                List.of(new Payment("g1", T, card, 1, 10), new Payment("g2", T.plusSeconds(1), card, 1, 20)));

        List<EntityRow> rows = client.after(receipt)
                .service("card")
                .asOf(T.plusSeconds(1))
                .getAll(List.of(new Card(card), Map.of("card_id", card - 1)));
        assertThat(rows.get(0).features().integer("card_count_5m")).contains(2L);
        assertThat(rows.get(0).features().number("card_mean_30d")).contains(15.0);
        assertThat(rows.get(1).features().number("card_mean_30d")).isEmpty();
        assertThat(rows.get(1).features().statuses())
                .containsEntry("card_mean_30d", Status.MISSING)
                .containsEntry("card_count_1d", Status.WARMING);

        Decision decision = client.scoreAndRecord("fraud", new Payment("g3", T.plusSeconds(2), card, 1, 60));
        assertThat(decision.features().number("spike")).contains(2.0);
        double score = decision.score().orElseThrow();
        assertThat(score).isBetween(0.0, 1.0);
        assertThat(decision.decision()).contains(score < 0.5 ? "APPROVE" : score < 0.9 ? "REVIEW" : "DECLINE");
        assertThat(client.after(decision.receipt().orElseThrow())
                        .features("card_count_1d")
                        .get(new Card(card))
                        .features()
                        .integer("card_count_1d"))
                .contains(3L);
    }

    @Test
    void everyTypeComesBackAsItWasSent() {
        float[] shape = {0.1f, 2, 3, 4, 5, 6, 7, 8, 9, -1e-20f};
        BigDecimal price = new BigDecimal("12345678901234567890.000000001");
        Receipt receipt =
                client.append("visits", List.of(new Visit(T.plusMillis(7), 50, shape, price, "<b>é\n\"", true)));

        FeatureValues values = client.after(receipt)
                .service("last_visit")
                .get(Map.of("visitor", 50))
                .features();

        assertThat(values.vector("shape")).contains(shape);
        assertThat(values.decimal("price")).contains(price);
        assertThat(values.text("page")).contains("<b>é\n\"");
        assertThat(values.flag("mobile")).contains(true);
        assertThat(values.time("at")).contains(T.plusMillis(7));
        assertThatThrownBy(() -> values.integer("page")).hasMessageContaining("is a String");
    }

    @Test
    void ranksAThousandCandidatesByATasteThatWasJustAppended() throws Exception {
        // The items fan out from the first axis to the second, and the viewer has watched the last two.
        List<Map<String, Integer>> items = IntStream.range(0, 1000)
                .mapToObj(item -> Map.of("item_id", item))
                .toList();
        client.append(
                "items",
                IntStream.range(0, 1000)
                        .mapToObj(item ->
                                Map.of("at", T, "item_id", item, "embedding", new float[] {999 - item, item, 0, 0}))
                        .toList());
        Receipt watched = client.append(
                "watches",
                IntStream.of(998, 999)
                        .mapToObj(item ->
                                Map.of("id", "w" + item, "at", T.plusSeconds(item), "viewer_id", 1, "item_id", item))
                        .toList());

        Ranking<Map<String, Integer>> ranking =
                client.after(watched).rank("recommend", Map.of("viewer_id", 1), items, 3);

        assertThat(ranking.best())
                .extracting(ranked -> ranked.candidate().get("item_id"))
                .containsExactly(997, 996, 995);
        assertThat(ranking.best().get(0).score()).isCloseTo(1 / (1 + Math.exp(-1)), within(1e-4));
        assertThat(client.service("viewer")
                        .get(Map.of("viewer_id", 1))
                        .features()
                        .list("recent_90d", Long.class))
                .contains(List.of(999L, 998L));
        assertThat(RunningInstance.post(
                                "/v1/rank/recommend",
                                "{\"context\":{\"viewer_id\":1},\"candidates\":[{\"item_id\":0},{\"item_id\":900}]}")
                        .json()
                        .findValuesAsText("index"))
                .containsExactly("1", "0");
        assertThatThrownBy(() ->
                        client.rank("recommend", Map.of("viewer_id", 1), Collections.nCopies(1001, items.get(0)), 3))
                .hasMessageContaining("the limit is 1000");

        assertThat(client.retrieveAndRank("recommend", Map.of("viewer_id", 1), Map.of(), 3)
                        .best())
                .extracting(ranked -> ranked.candidate().get("item_id"))
                .containsExactly(997L, 996L, 995L);
        assertThat(RunningInstance.post("/v1/rank/recommend", "{\"context\":{\"viewer_id\":1},\"top\":2}")
                        .json()
                        .findValuesAsText("item_id"))
                .containsExactly("997", "996");
        assertThat(client.retrieveAndRank("recommend", Map.of("viewer_id", 404), Map.of(), 3)
                        .best())
                .as("for a viewer without a taste")
                .isEmpty();
        assertThat(client.index("items")
                        .withBreadth(20)
                        .nearest(new float[] {2, 0, 0, 0}, 1)
                        .nearest())
                .containsExactly(new Neighbours.Neighbour(Map.of("item_id", 0L), 1));
        assertThat(RunningInstance.post("/v1/nearest/items", "{\"vector\":[0,3,0,0],\"top\":1}")
                        .json()
                        .get("neighbours"))
                .hasToString("[{\"key\":{\"item_id\":999},\"score\":1.0}]");
        assertThat(RunningInstance.get("/metrics").body())
                .contains(
                        "freshet_nearest_rows{index=\"items\"} 1000.0",
                        "freshet_nearest_unlinked_rows{",
                        "freshet_nearest_bytes{");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
    nearest/items  | {"vector": [1, 0]}                               | 400 | has 2 numbers
    nearest/items  | {"vector": [1, 0, 0, "0"]}                       | 400 | an array of numbers
    nearest/items  | {"vector": [1e39, 0, 0, 0]}                      | 400 | not a finite float
    nearest/items  | {"top": 1}                                       | 400 | 'vector' is required
    nearest/items  | {"vector": [1, 0, 0, 0], "breadth": 10001}       | 400 | from 1 to 10000
    nearest/items  | {"vector": [1, 0, 0, 0], "filter": {"a": 1}}     | 400 | has no filters
    nearest/items  | {"vector": [1, 0, 0, 0], "as_of": 1}             | 400 | only the present
    nearest/item   | {"vector": [1, 0, 0, 0]}                         | 404 | did you mean 'items'?
    rank/recommend | {"context": {}}                                  | 400 | 'viewer_id' is required
    rank/recommend | {"context": {"viewer_id": 1}, "as_of": 1700000000} | 400 | only the present
    rank/recommend | {"candidates": [], "filter": {}}                 | 400 | give either
    rank/fraud     | {}                                               | 400 | 'candidates' is required
    """)
    void aBadSearchIsRefusedWithItsCause(String route, String body, int status, String cause) throws Exception {
        RunningInstance.Answer answer = RunningInstance.post("/v1/" + route, body);

        assertThat(answer.detail()).contains(cause);
        assertThat(answer.status()).isEqualTo(status);
    }

    @Test
    void aRefusalHasAKindAndNamesTheCause() {
        assertThatThrownBy(() -> client.service("crad").get(new Card(1)))
                .hasMessageContaining("did you mean 'card'?")
                .isInstanceOfSatisfying(
                        FreshetException.class,
                        failure -> assertThat(failure.kind()).isEqualTo(FreshetException.Kind.UNKNOWN_NAME));
        assertThatThrownBy(() -> client.append("payments", List.of(new Payment("n", T, 1, 1, Double.NaN))))
                .hasMessageContaining("field 'amount'")
                .isInstanceOfSatisfying(
                        FreshetException.class,
                        failure -> assertThat(failure.kind()).isEqualTo(FreshetException.Kind.BAD_INPUT));
    }

    @Test
    void readsBesideWritesSeeCountsThatOnlyRise() throws Exception {
        FeatureQuery count = client.features("card_count_1d");
        CompletableFuture<Void> writer = CompletableFuture.runAsync(() -> {
            Random random = new Random(3);
            // Shuffled times make the writer replace chunks under the reader.
            IntStream.range(0, 60)
                    .forEach(batch -> client.append(
                            "payments",
                            IntStream.range(0, 50)
                                    .mapToObj(i -> new Payment(
                                            "r" + batch + "-" + i, T.plusMillis(random.nextInt(60_000)), 60, 2, 1))
                                    .toList()));
        });
        for (long seen = 0; seen < 3000; ) {
            long now =
                    count.get(new Card(60)).features().integer("card_count_1d").orElseThrow();
            assertThat(now).isBetween(seen, 3000L);
            seen = now;
        }
        writer.get();
    }

    @Test
    void offersHealthAndReflection() throws Exception {
        ManagedChannel channel = Grpc.newChannelBuilder(address, InsecureChannelCredentials.create())
                .build();
        try {
            await().until(() -> HealthGrpc.newBlockingStub(channel)
                            .check(HealthCheckRequest.getDefaultInstance())
                            .getStatus()
                    == HealthCheckResponse.ServingStatus.SERVING);
            var call = ServerReflectionGrpc.newBlockingV2Stub(channel).serverReflectionInfo();
            call.write(ServerReflectionRequest.newBuilder().setListServices("").build());
            assertThat(call.read().getListServicesResponse().toString())
                    .contains("freshet.v1.Freshet", "grpc.health.v1.Health");
        } finally {
            channel.shutdownNow();
        }
    }
}
