package dev.freshet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.Empty;
import dev.freshet.client.FreshetClient;
import dev.freshet.client.FreshetException;
import dev.freshet.examples.fraud.Fraud;
import dev.freshet.kafka.streams.RuntimeSettings;
import dev.freshet.kafka.streams.Tuning;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.KafkaSettings;
import dev.freshet.serving.Instance;
import dev.freshet.serving.guard.Protection;
import dev.freshet.serving.guard.Tls;
import dev.freshet.serving.guard.Tokens;
import dev.freshet.serving.settings.InstanceSettings;
import io.grpc.CallOptions;
import io.grpc.ClientInterceptors;
import io.grpc.Grpc;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import java.io.IOException;
import java.net.http.HttpClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two instances with TLS and tokens, on a broker with SASL, TLS and only the documented ACLs. */
@Tag("long")
class SecurityTest {
    private static final String PASSWORD = "kafka-password-of-freshet";
    private static final Map<String, String> TOKENS = Map.of(
            "read",
            "reader-0123456789abcdef",
            "write",
            "writer-0123456789abcdef",
            "policy",
            "analyst-0123456789abcdef",
            "admin",
            "admin-0123456789abcdef");
    private static final String TOKEN_LINES = TOKENS.entrySet().stream()
            .map(token -> token.getKey() + " " + token.getValue() + " the " + token.getKey() + " desk")
            .collect(Collectors.joining("\n"));
    private static final String PAYMENT =
            "{\"id\": \"p%d\", \"at\": \"2024-05-01T12:00:00Z\", \"card_id\": %<d, \"terminal_id\": 1, \"amount\": 5}";

    /** What each route and method needs. One that is not here fails the test. */
    private static final Map<String, String> NEEDED = Map.of(
            "none",
                    "GET /health|GET /health/live|GET /health/ready|GET /console/assets/{file}|grpc.health.v1.Health/Check|grpc.health.v1.Health/Watch|grpc.health.v1.Health/List",
            "read",
                    "GET /v1/policies/{scorer}|GET /v1/policies/{scorer}/history|GET /v1/lists|GET /v1/lists/{list}|GET /v1/lists/{list}/{value}|GET /v1/quality/{scorer}|POST /v1/backtests/{scorer}|GET /v1/scores/{scorer}/explain|freshet.v1.Policies/GetPolicy|freshet.v1.Policies/GetQuality|freshet.v1.Policies/Backtest|freshet.v1.Policies/SearchScores|freshet.v1.Training/TrainingSet|freshet.v1.Training/ListLabels|freshet.v1.Training/GetCatalog|freshet.v1.Models/GetModels|GET /|GET /metrics|GET /openapi.json|GET /v1/status|GET /v1/versions|GET /v1/models/{scorer}|GET /v1/drift/{scorer}|GET /v1/dead-letters|GET /v1/scores/{scorer}|GET /v1/decisions/{scorer}|GET /v1/published/{name}|POST /v1/features|POST /v1/score/{scorer}|POST /v1/rank/{scorer}|POST /v1/nearest/{index}|POST /get-online-features|GET /console/overview|GET /console/catalog|GET /console/dead-letters|GET /console/sample/{scorer}|GET /v1/scores/{scorer}/search|POST /console/entity|freshet.v1.Freshet/ReadFeatures|freshet.v1.Freshet/Score|freshet.v1.Freshet/Rank|freshet.v1.Freshet/Nearest|freshet.v1.Freshet/GetStatus|freshet.v1.Freshet/GetRouting|feast.serving.ServingService/GetOnlineFeatures|feast.serving.ServingService/GetFeastServingInfo|grpc.reflection.v1.ServerReflection/ServerReflectionInfo|grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
            "write",
                    "POST /v1/events/{source}|POST /push|POST /write-to-online-store|GET /internal/sources/{source}|GET /internal/sources/{source}/overlap|GET /internal/sources/{source}/keys|GET /internal/sources/{source}/reads-known-at|GET /internal/sources/{source}/known-later|GET /internal/sources/{source}/kind|GET /internal/horizons|GET /internal/loads/{load}/letters|POST /internal/loads/{load}|POST /internal/refusals|POST /internal/wait|freshet.v1.Freshet/AppendEvents",
            "policy",
                    "PUT /v1/policies/{scorer}|POST /v1/policies/{scorer}/rollback|POST /v1/policies/{scorer}/rollout|POST /v1/lists/{list}|PUT /v1/lists/{list}/{value}|DELETE /v1/lists/{list}/{value}|freshet.v1.Policies/SetPolicy|freshet.v1.Policies/ChangeList",
            "write or policy", "POST /v1/labels/{scorer}|GET /internal/ids/{scorer}|freshet.v1.Policies/AppendLabels",
            "admin",
                    "POST /v1/cut-over|POST /v1/erase/{entity}|POST /v1/dead-letters/replay|POST /v1/drift/{scorer}/reference|POST /v1/drift/{scorer}/reference/undo|POST /v1/models/{scorer}/live|POST /v1/models/{scorer}/shadow|POST /v1/models/{scorer}/promote|POST /v1/models/{scorer}/end-shadow|POST /v1/models/{scorer}/rollback|freshet.v1.Models/DeployModel|freshet.v1.Models/ChangeModels|freshet.internal.Peer/Fetch|freshet.internal.Peer/SearchNearest|freshet.internal.Peer/Remember|freshet.internal.Peer/RegisterCalls|freshet.internal.Peer/CheckBarrier|freshet.internal.Peer/GetMember|freshet.internal.Peer/GetHorizons|freshet.internal.Peer/GetStats|freshet.internal.Peer/GetEvents|freshet.internal.Peer/SearchDecisions|freshet.internal.Peer/AskIndex|freshet.internal.Peer/AnswerHttp");

    @TempDir
    static Path folder;

    private static Path certificate;
    private static Tls tls;
    private static Brokers broker;
    private static Freshet first;
    private static Instance second;
    private static Http http;

    @BeforeAll
    static void start() throws Exception {
        tls = Certificate.makeIn(folder);
        certificate = folder.resolve("cert.pem");
        broker = Brokers.secured(
                folder,
                "SASL_SSL",
                List.of(
                        "sasl.enabled.mechanisms=PLAIN",
                        "listener.name.sasl_ssl.plain.sasl.jaas.config="
                                + login("root", "root")
                                        .replace(";", " user_root=\"root\" user_freshet=\"" + PASSWORD + "\";"),
                        "ssl.keystore.location=store.p12",
                        "ssl.keystore.password=changeit",
                        "ssl.truststore.type=PEM",
                        "ssl.truststore.location=cert.pem"),
                kafka("root", "root"));
        broker.admin()
                .createTopics(List.of(new NewTopic("theirs", 1, (short) 1)))
                .all()
                .get();
        broker.admin()
                .createAcls(Stream.of(
                                allow(
                                                ResourceType.TOPIC,
                                                "cards-",
                                                "CREATE DESCRIBE DESCRIBE_CONFIGS READ WRITE DELETE ALTER_CONFIGS"),
                                        allow(ResourceType.TOPIC, "theirs", "DESCRIBE READ"),
                                allow(ResourceType.GROUP, "cards", "DESCRIBE READ DELETE"),
                                        allow(ResourceType.TRANSACTIONAL_ID, "cards-", "DESCRIBE WRITE"))
                        .flatMap(bindings -> bindings)
                        .toList())
                .all()
                .get();
        first = Freshet.startIn(
                        environment(PASSWORD),
                        folder,
                        serve("first")
                                + " --topic payments=theirs --log debug --log-format json --tls-cert cert.pem --tls-key key.pem")
                .ready();
        second = new Instance(
                new InstanceSettings(
                        new Fraud(),
                        Map.of(),
                        "127.0.0.1",
                        0,
                        0,
                        null,
                        null,
                        new Protection(Tokens.parse(TOKEN_LINES, "the test"), tls, false, 16)),
                () -> new RuntimeSettings(
                        new Deployment(
                                broker.address(), "cards", Map.of(), new KafkaSettings(kafka("freshet", PASSWORD))),
                        folder.resolve("second"),
                        null,
                        Tuning.withThreads(1)));
        await().atMost(Freshet.TIMEOUT).until(second.calls().cluster()::isReady);
        http = secure("https://127.0.0.1:" + second.httpPort());
    }

    @AfterAll
    static void stop() {
        Optional.ofNullable(second).ifPresent(Instance::close);
        Optional.ofNullable(first).ifPresent(Freshet::close);
        Optional.ofNullable(broker).ifPresent(Brokers::close);
    }

    @Test
    void everyRouteAndMethodNeedsItsRightAndNoOther() throws Exception {
        ManagedChannel channel = Grpc.newChannelBuilder("127.0.0.1:" + second.grpcPort(), tls.forPeers())
                .build();
        try {
            for (String route : Stream.concat(second.routes().stream(), second.grpc().methods().stream())
                    .toList()) {
                String needed = NEEDED.keySet().stream()
                        .filter(right -> List.of(NEEDED.get(right).split("\\|")).contains(route))
                        .findAny()
                        .orElseThrow(() -> new AssertionError("no right is listed for " + route));
                for (String held : List.of("nothing", "unknown", "read", "write", "policy", "admin")) {
                    String header = held.equals("nothing")
                            ? ""
                            : "Bearer " + TOKENS.getOrDefault(held, TOKENS.get("admin") + "x");
                    int expected = needed.equals("none") || held.equals("admin") || needed.contains(held)
                            ? 0
                            : TOKENS.containsKey(held) ? 403 : 401;
                    assertThat(route.contains(" ") ? refusalOf(route, header) : refusalOf(channel, route, header))
                            .as("%s with %s", route, held)
                            .isEqualTo(expected);
                }
            }
        } finally {
            channel.shutdownNow();
        }
    }

    @Test
    void aChangeNamesTheHolderOfItsToken() throws Exception {
        Http.jsonOf(http.send("PUT", "/v1/lists/cards/7", "{\"by\": \"Ana\"}", as("policy")));
        assertThat(Http.jsonOf(http.get("/v1/lists/cards/7", as("read")))
                        .at("/history/0/by")
                        .asText())
                .isEqualTo("the policy desk, for Ana");
    }

    @Test
    void eitherInstanceAnswersForEveryKeyAndCountsTheWorkOfBoth() throws Exception {
        Files.writeString(
                folder.resolve("payments.jsonl"),
                IntStream.range(0, 20).mapToObj(PAYMENT::formatted).collect(Collectors.joining("\n")));
        try (Freshet load = Freshet.startIn(
                Map.of("FRESHET_TOKEN", TOKENS.get("admin"), "FRESHET_TLS_CA", "cert.pem"),
                folder,
                "load payments payments.jsonl --wait --server " + first.url())) {
            load.succeeded();
        }
        for (Http instance : List.of(http, secure(first.url()))) {
            await().atMost(Freshet.TIMEOUT).untilAsserted(() -> {
                String cards = IntStream.range(0, 20)
                        .mapToObj(card -> "{\"card_id\": " + card + "}")
                        .toList()
                        .toString();
                assertThat(Http.jsonOf(instance.post(
                                        "/v1/features",
                                        "{\"service\": \"card\", \"as_of\": \"2024-05-01T12:01:00Z\", \"entities\": "
                                                + cards + "}",
                                        as("read")))
                                .findValuesAsText("card_count_5m"))
                        .filteredOn("1"::equals)
                        .hasSize(20);
                JsonNode overview = Http.jsonOf(instance.get("/console/overview", as("read")));
                assertThat(overview.at("/cluster/instances").findValuesAsText("reachable"))
                        .containsExactly("true", "true");
                assertThat(overview.get("sources").findValuesAsText("events")).containsExactly("0", "20", "0");
            });
        }
        assertThat(first.stderr()).doesNotContain(PASSWORD).doesNotContain(TOKENS.values());
        assertThat(first.stderr().lines().limit(2000))
                .allMatch(line -> Server.parse(line.getBytes(UTF_8)).has("formattedMessage"));
    }

    @Test
    void recordingAScoreNeedsBothRights() throws Exception {
        assertThat(http.post(
                                "/v1/score/fraud",
                                "{\"record\": true, \"event\": " + PAYMENT.formatted(99) + "}",
                                as("read"))
                        .statusCode())
                .isEqualTo(403);
        Map<String, Object> payment =
                Map.of("id", "p99", "at", "2024-05-01T12:00:00Z", "card_id", 99, "terminal_id", 1, "amount", 5);
        try (FreshetClient reader = FreshetClient.builder(first.grpcAddress())
                .withTls(certificate)
                .withToken(TOKENS.get("read"))
                .connect()) {
            assertThat(reader.score("fraud", payment).score()).isPresent();
            assertThatThrownBy(() -> reader.scoreAndRecord("fraud", payment))
                    .isInstanceOfSatisfying(
                            FreshetException.class,
                            refused -> assertThat(refused.kind()).isEqualTo(FreshetException.Kind.NOT_ALLOWED));
        }
    }

    @Test
    void neitherPlainTextNorAnUntrustedCertificateGetsThrough() throws Exception {
        assertThatThrownBy(() -> new Http("http://127.0.0.1:" + second.httpPort()).get("/health/live"))
                .isInstanceOf(IOException.class);
        try (FreshetClient untrusting = FreshetClient.builder(first.grpcAddress())
                .withTls()
                .withToken(TOKENS.get("read"))
                .connect()) {
            assertThatThrownBy(() -> untrusting.service("card").get(Map.of("card_id", 1)))
                    .hasStackTraceContaining("SSLHandshakeException");
        }
    }

    @Test
    void aWrongPasswordForKafkaIsNotRepeated() throws Exception {
        try (Freshet refused = Freshet.startIn(environment("hunter2"), folder, serve("refused"))) {
            assertThat(refused.exitCode()).isEqualTo(1);
            assertThat(refused.stderr()).contains("Authentication failed").doesNotContain("hunter2");
        }
    }

    private static int refusalOf(String route, String header) throws Exception {
        String path = route.substring(route.indexOf(' ') + 1).replaceAll("\\{\\w+}", "unknown");
        String[] headers = header.isEmpty() ? new String[0] : new String[] {"Authorization", header};
        int status = (route.startsWith("GET")
                        ? http.get(path, headers)
                        : http.send(route.substring(0, route.indexOf(' ')), path, "{}", headers))
                .statusCode();
        return status == 401 || status == 403 ? status : 0;
    }

    private static int refusalOf(ManagedChannel channel, String method, String header) {
        Metadata headers = new Metadata();
        headers.put(Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), header);
        var empty = ProtoUtils.marshaller(Empty.getDefaultInstance());
        try {
            ClientCalls.blockingServerStreamingCall(
                            ClientInterceptors.intercept(channel, MetadataUtils.newAttachHeadersInterceptor(headers)),
                            MethodDescriptor.newBuilder(empty, empty)
                                    .setType(MethodDescriptor.MethodType.SERVER_STREAMING)
                                    .setFullMethodName(method)
                                    .build(),
                            CallOptions.DEFAULT,
                            Empty.getDefaultInstance())
                    .next();
            return 0;
        } catch (StatusRuntimeException failure) {
            return Map.of(Status.Code.UNAUTHENTICATED, 401, Status.Code.PERMISSION_DENIED, 403)
                    .getOrDefault(failure.getStatus().getCode(), 0);
        }
    }

    private static String[] as(String right) {
        return new String[] {"Authorization", "Bearer " + TOKENS.get(right)};
    }

    private static Http secure(String url) {
        return new Http(
                HttpClient.newBuilder().sslContext(Tls.trusting(certificate)).build(), url);
    }

    private static String serve(String name) {
        return "serve --pipeline fraud --name cards --partitions 2 --threads 1 --http-port 0 --grpc-port 0 --data-dir "
                + name + " --bootstrap-servers " + broker.address();
    }

    private static Map<String, String> environment(String password) {
        Map<String, String> variables = new HashMap<>(Map.of("FRESHET_TOKENS", TOKEN_LINES));
        kafka("freshet", password)
                .forEach((name, value) -> variables.put(
                        "FRESHET_KAFKA_" + name.toUpperCase(Locale.ROOT).replace('.', '_'), value));
        return variables;
    }

    private static Map<String, String> kafka(String user, String password) {
        return Map.of(
                "security.protocol",
                "SASL_SSL",
                "sasl.mechanism",
                "PLAIN",
                "sasl.jaas.config",
                login(user, password),
                "ssl.truststore.type",
                "PEM",
                "ssl.truststore.location",
                certificate.toString());
    }

    private static String login(String user, String password) {
        return "org.apache.kafka.common.security.plain.PlainLoginModule required username=\"" + user + "\" password=\""
                + password + "\";";
    }

    private static Stream<AclBinding> allow(ResourceType type, String prefix, String operations) {
        return Stream.of(operations.split(" "))
                .map(operation -> new AclBinding(
                        new ResourcePattern(type, prefix, PatternType.PREFIXED),
                        new AccessControlEntry(
                                "User:freshet", "*", AclOperation.valueOf(operation), AclPermissionType.ALLOW)));
    }
}
