package dev.freshet.serving;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.freshet.api.Definitions;
import dev.freshet.api.Dimension;
import dev.freshet.api.FromPath;
import dev.freshet.api.Pipeline;
import dev.freshet.api.Windows;
import dev.freshet.broker.TestBroker;
import dev.freshet.examples.fraud.Fraud;
import dev.freshet.examples.recommend.Recommend;
import dev.freshet.kafka.streams.RuntimeSettings;
import dev.freshet.kafka.streams.Tuning;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.serving.settings.InstanceSettings;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.kstream.Consumed;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * One instance of the fraud example on the shared broker, for all the tests of a JVM. Each test uses its own cards.
 */
final class RunningInstance implements BeforeAllCallback {
    static final String USER_TOPIC = "their-payments";
    static final ObjectMapper JSON = new ObjectMapper();

    /** The time of every test's events, recent enough to be inside each source's history. */
    @SuppressWarnings("TimeInStaticInitializer")
    static final Instant T = Instant.now().truncatedTo(ChronoUnit.HOURS).minus(Duration.ofHours(3));

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    static Instance instance;

    /** An HTTP answer. */
    record Answer(int status, String type, JsonNode json) {
        String detail() {
            return json.path("detail").asText();
        }
    }

    /** The fraud example, with a second scorer that has no model and a third that needs a feature with no default. */
    static final class Extended implements Pipeline {
        @SuppressWarnings("ArrayRecordComponent")
        record Visit(
                Instant at,
                long cardId,
                @Dimension(10) float @Nullable [] shape,
                @Nullable BigDecimal price,
                @Nullable String page,
                @FromPath("device.mobile") Boolean mobile) {}

        record Tick(long id, Instant at, long lane) {}

        @Override
        public void define(Definitions define) {
            new Fraud().define(define);
            new Recommend().define(define);
            var lane = define.entity("lane", Long.class);
            Map.of("patient", 40, "hasty", 1)
                    .forEach((name, grace) -> define.publishFinals(
                            name,
                            define.source(name, Tick.class)
                                    .at(Tick::at)
                                    .id(Tick::id)
                                    .grace(Windows.seconds(grace))
                                    .by(lane, Tick::lane)
                                    .count(name, Windows.tumbling(Windows.minutes(1)))));
            define.service(
                    "fed",
                    define.source("fed", Tick.class)
                            .at(Tick::at)
                            .fedBy(builder -> builder.stream(
                                            USER_TOPIC, Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()))
                                    .filter((key, value) -> Arrays.equals(key, "feed".getBytes(UTF_8)))
                                    .mapValues(value -> new Tick(1, T, value.length)))
                            .by(lane, Tick::lane)
                            .count("fed", Windows.lifetime()));
            var visits = define.source("visits", Visit.class).at(Visit::at);
            var perVisitor = visits.by(define.entity("visitor", Long.class), Visit::cardId);
            var last = perVisitor.latest();
            var count = perVisitor.count("visit_count", Windows.last(Windows.days(1)));
            define.service(
                    "last_visit",
                    last.get(Visit::price),
                    last.get(Visit::page),
                    last.get(Visit::mobile),
                    last.get(Visit::at),
                    last.get(Visit::shape));
            var service = define.service("visits", visits, count, last.get(Visit::shape));
            define.scorer("idle", service);
            define.scorer("strict", service).onnx("/dev/freshet/examples/fraud/fraud.onnx");
        }
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        new TestBroker.Shared().beforeAll(context);
        context.getRoot()
                .getStore(ExtensionContext.Namespace.GLOBAL)
                .computeIfAbsent(RunningInstance.class, key -> start());
    }

    private static AutoCloseable start() {
        try {
            Path folder = Files.createTempDirectory(Path.of("target"), "instance");
            TestBroker broker = TestBroker.shared();
            broker.createTopic(USER_TOPIC, 3);
            Deployment deployment = new Deployment(broker.address(), "test", Map.of(USER_TOPIC, "payments"));
            instance = new Instance(
                    new InstanceSettings(new Extended(), Map.of(), "127.0.0.1", 0, 0, null),
                    () -> new RuntimeSettings(deployment, folder.resolve("state"), 3, Tuning.withThreads(2)));
            await().atMost(Duration.ofSeconds(90))
                    .until(() -> get("/health/ready").statusCode() == 200);
            return instance;
        } catch (IOException failure) {
            throw new IllegalStateException(failure);
        }
    }

    static String payment(String id, int seconds, long card, double amount) {
        return JSON.createObjectNode()
                .put("id", id)
                .put("at", T.plusSeconds(seconds).toString())
                .put("cardId", card)
                .put("terminal_id", 1)
                .put("amount", amount)
                .toString();
    }

    static Answer post(String path, String body) throws Exception {
        return post(path, body.getBytes(UTF_8));
    }

    static Answer post(String path, byte[] body) throws Exception {
        return post(instance, path, body);
    }

    static Answer post(Instance to, String path, byte[] body) throws Exception {
        return send(to, "POST", path, body);
    }

    static Answer send(Instance to, String method, String path, byte[] body) throws Exception {
        // The content type that curl -d sends.
        HttpResponse<String> response = HTTP.send(
                request(to, path)
                        .header("Content-Type", "application/x-www-form-urlencoded")
                        .method(method, HttpRequest.BodyPublishers.ofByteArray(body))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
        return new Answer(
                response.statusCode(),
                response.headers().firstValue("Content-Type").orElse(""),
                JSON.readTree(response.body()));
    }

    static HttpResponse<String> get(String path) throws Exception {
        return HTTP.send(request(instance, path).build(), HttpResponse.BodyHandlers.ofString());
    }

    static List<JsonNode> lines(String path, Predicate<JsonNode> wanted) throws Exception {
        return JSON.readerFor(JsonNode.class).<JsonNode>readValues(get(path).body()).readAll().stream()
                .filter(wanted)
                .toList();
    }

    /** A card's payments in the day up to a minute after {@link #T}, once a token's events are visible. */
    static long countOf(long card, JsonNode appended) throws Exception {
        return post(
                        "/v1/features",
                        "{\"features\":[\"card_count_1d\"],\"entities\":[{\"card_id\":" + card + "}],\"as_of\":\""
                                + T.plusSeconds(60) + "\",\"after\":" + appended.get("token") + "}")
                .json()
                .at("/rows/0/values/card_count_1d")
                .asLong(-1);
    }

    private static HttpRequest.Builder request(Instance to, String path) {
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + to.httpPort() + path));
    }
}
