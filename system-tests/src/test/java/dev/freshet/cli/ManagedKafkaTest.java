package dev.freshet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.engine.decision.Models;
import dev.freshet.examples.fraud.Fraud;
import dev.freshet.kafka.control.Registration;
import dev.freshet.kafka.streams.RuntimeSettings;
import dev.freshet.kafka.streams.StreamsRuntime;
import dev.freshet.kafka.streams.Tuning;
import dev.freshet.kafka.topic.Appender;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.KafkaSettings;
import dev.freshet.kafka.topic.TopicPolicy;
import dev.freshet.planner.Plan;
import dev.freshet.serving.Instance;
import dev.freshet.serving.guard.Protection;
import dev.freshet.serving.settings.InstanceSettings;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A broker as it is run for people: with a topic policy, ACLs, OAUTHBEARER, and topics that others have made. */
@Tag("long")
class ManagedKafkaTest {
    private static final Plan FRAUD = Plan.of(new Fraud());
    private static final String SECRET = "secret-of-the-client";
    private static final String PLAIN = "org.apache.kafka.common.security.plain.PlainLoginModule required ";
    private static final String OAUTH = "org.apache.kafka.common.security.oauthbearer.OAuthBearer";
    private static final Map<String, String> ROOT = Map.of(
            "security.protocol", "SASL_PLAINTEXT",
            "sasl.mechanism", "PLAIN",
            "sasl.jaas.config", PLAIN + "username=root password=root;");

    @TempDir
    static Path folder;

    private static TokenIssuer issuer;
    private static Brokers broker;

    @BeforeAll
    static void start() throws Exception {
        issuer = new TokenIssuer(folder.resolve("keys.json"), "freshet", SECRET);
        compilePlugIn();
        String listener = "listener.name.sasl_plaintext.";
        broker = Brokers.secured(
                folder,
                "SASL_PLAINTEXT",
                List.of(
                        "sasl.enabled.mechanisms=PLAIN,OAUTHBEARER",
                        listener + "plain.sasl.jaas.config=" + PLAIN
                                + "username=root password=root user_root=root user_guest=guest;",
                        listener + "oauthbearer.sasl.jaas.config=" + OAUTH + "LoginModule required;",
                        listener + "oauthbearer.sasl.server.callback.handler.class=" + OAUTH
                                + "ValidatorCallbackHandler",
                        "sasl.oauthbearer.jwks.endpoint.url="
                                + folder.toRealPath().resolve("keys.json").toUri(),
                        "sasl.oauthbearer.expected.audience=kafka",
                        "sasl.oauthbearer.expected.issuer=test",
                        "create.topic.policy.class.name=" + StrictTopicPolicy.class.getName()),
                ROOT);
    }

    @AfterAll
    static void stop() {
        Optional.ofNullable(broker).ifPresent(Brokers::close);
        Optional.ofNullable(issuer).ifPresent(TokenIssuer::close);
    }

    @Test
    void topicSettingsGoToTheTopicsThatCanBearThem() throws Exception {
        create("theirs-tuned", 1, Map.of());
        Deployment deployment = new Deployment(
                broker.address(),
                "tuned",
                Map.of("theirs-tuned", List.of("profiles")),
                asRoot(Map.of(
                        "topic.retention.ms", "3600000",
                        "topic.max.compaction.lag.ms", "7200000",
                        "topic.max.message.bytes", "9000000")));
        new Registration(deployment, FRAUD, 2, new TopicPolicy(false, Duration.ZERO), "test", null).close();

        assertThat(Stream.of("inbox-payments", "scores-fraud", "decisions-fraud", "dead-letters"))
                .allSatisfy(topic -> assertThat(settingsOf("tuned-" + topic)).containsEntry("retention.ms", "3600000"));
        assertThat(Stream.of("models", "to-keep-repartition", "archive-theirs-tuned"))
                .allSatisfy(topic -> assertThat(settingsOf("tuned-" + topic))
                        .containsEntry("retention.ms", "-1")
                        .containsEntry("max.message.bytes", "9000000"));
        assertThat(settingsOf("tuned-keep-changelog"))
                .containsEntry("max.compaction.lag.ms", "7200000")
                .containsEntry("min.compaction.lag.ms", "240000")
                .doesNotContainKey("retention.ms");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        a | keep-changelog      | 2 | cleanup.policy=delete                        | cleanup.policy=compact
        b | admit-changelog     | 2 | cleanup.policy=compact,delete                | cleanup.policy=compact
        c | keep-changelog      | 2 | cleanup.policy=compact delete.retention.ms=9 | delete.retention.ms=86400000
        d | control             | 1 | retention.ms=1000000                         | cleanup.policy=compact
        e | models              | 1 | retention.ms=-1 retention.bytes=1000         | retention.bytes=-1
        f | to-keep-repartition | 2 | cleanup.policy=delete                        | retention.ms=-1
        g | inbox-payments      | 2 | cleanup.policy=compact                       | cleanup.policy=delete
        h | inbox-payments      | 3 | cleanup.policy=delete                        | --partitions 3
        """)
    void aTopicThatWouldLoseDataIsRefusedWithTheRemedy(
            String name, String suffix, int partitions, String settings, String remedy) throws Exception {
        String topic = name + "-" + suffix;
        create(topic, partitions, pairsIn(settings, "([\\w.]+)=(\\S+)"));

        assertThatThrownBy(() -> enrol(name, 2)).hasMessageContainingAll("'" + topic + "'", remedy);

        if (remedy.startsWith("--")) {
            enrol(name, partitions);
        } else {
            alter(topic, remedy);
            enrol(name, 2);
        }
    }

    @Test
    void everyStartChecksAndWhatUsersMayChangeStillStarts() throws Exception {
        enrol("again", 2);
        alter("again-inbox-payments", "retention.ms=3600000");
        alter("again-scores-fraud", "retention.bytes=1000000");
        // The first release gave the user's topic.retention.ms to these.
        alter("again-to-keep-repartition", "retention.ms=3600000");

        enrol("again", null);

        assertThat(settingsOf("again-inbox-payments")).containsEntry("retention.ms", "3600000");
        await().untilAsserted(() ->
                assertThat(settingsOf("again-to-keep-repartition")).containsEntry("retention.ms", "-1"));
        alter("again-keep-changelog", "cleanup.policy=delete");
        assertThatThrownBy(() -> enrol("again", null)).hasMessageContaining("'again-keep-changelog'");
    }

    @Test
    void aVersionThatHasRunAndLostAChangelogIsRefused() throws Exception {
        enrol("lost", 2);
        broker.admin()
                .alterConsumerGroupOffsets(
                        "lost", Map.of(new TopicPartition("lost-inbox-payments", 0), new OffsetAndMetadata(5)))
                .all()
                .get();
        broker.admin().deleteTopics(List.of("lost-keep-changelog")).all().get();
        await().until(() -> !broker.admin().listTopics().names().get().contains("lost-keep-changelog"));

        assertThatThrownBy(() -> enrol("lost", 2)).hasMessageContainingAll("[lost-keep-changelog]", "freshet reset");
    }

    @Test
    void itRunsUnderAStrictPolicyWhereNoStandbyAnswers() throws Exception {
        try (StreamsRuntime runtime = StreamsRuntime.start(FRAUD, new Models(Map.of()), settings("strict"))) {
            await().atMost(Freshet.TIMEOUT)
                    .ignoreException(NullPointerException.class)
                    .until(() -> runtime.local().keeping(0).caughtUpAt(0) > 0);

            assertThat(settingsOf("strict-keep-changelog")).containsEntry("max.message.bytes", "8388608");
            // An owner's store is offered as a standby's is.
            assertThat(runtime.local().standby(0)).isNull();
        }
    }

    @Test
    void itRunsOnAScoresTopicThatAConsumerHadMade() throws Exception {
        try (var consumer = new KafkaConsumer<>(
                asRoot(Map.of()).overStreams(Map.of("bootstrap.servers", broker.address())),
                new StringDeserializer(),
                new StringDeserializer())) {
            consumer.partitionsFor("early-scores-fraud");
        }
        awaitListed("early-scores-fraud");

        try (Instance instance = new Instance(
                new InstanceSettings(new Fraud(), Map.of(), "127.0.0.1", 0, 0, null, null, Protection.LOOPBACK),
                () -> settings("early"))) {
            await().atMost(Freshet.TIMEOUT).until(instance.calls().cluster()::isReady);
            assertCountsAndScores(new Http("http://127.0.0.1:" + instance.httpPort()));
        }
    }

    @Test
    void aSettingOfTheUsersThatThePolicyRefusesIsNotDropped() {
        assertThatThrownBy(() -> new Registration(
                        deployment("strict-tuned", Map.of("topic.segment.ms", "600000")),
                        FRAUD,
                        2,
                        new TopicPolicy(false, null),
                        "test",
                        null))
                .hasMessageContainingAll("'strict-tuned-control'", "segment.ms=600000", "against the rules");
    }

    @Test
    void withOauthItRunsOnTheTopicsAndAclsThatItPrintsForAnOperator() throws Exception {
        create("theirs", 1, Map.of());
        Files.writeString(
                folder.resolve("secrets.properties"), "jaas=" + OAUTH + "LoginModule required;\nurl=" + issuer.url());
        Files.writeString(folder.resolve("oauth.properties"), """
                config.providers=env,file
                config.providers.env.class=org.apache.kafka.common.config.provider.EnvVarConfigProvider
                config.providers.file.class=org.apache.kafka.common.config.provider.FileConfigProvider
                security.protocol=SASL_PLAINTEXT
                sasl.mechanism=OAUTHBEARER
                sasl.jaas.config=${file:secrets.properties:jaas}
                sasl.login.callback.handler.class=acme.Login$Tokens
                sasl.oauthbearer.token.endpoint.url=${file:secrets.properties:url}
                sasl.oauthbearer.client.credentials.client.id=freshet
                """);
        String what = " --pipeline fraud --name strict-made --partitions 2 --topic payments=theirs --archive 30";
        String script = Freshet.run(folder, "topics" + what + " --minimal --kafka replication.factor=1")
                .succeeded()
                .stdout();
        actAsOperator(script);

        try (Freshet server = Freshet.startIn(
                        Map.of("CLIENT_SECRET", SECRET, "JAVA_TOOL_OPTIONS", "-Dlogback.configurationFile=logback.xml"),
                        folder,
                        "serve" + what
                                + " --threads 1 --http-port 0 --grpc-port 0 --kafka-config oauth.properties --classpath plug-in"
                                + " --kafka sasl.oauthbearer.client.credentials.client.secret=${env:CLIENT_SECRET}"
                                + " --bootstrap-servers " + broker.address())
                .ready()) {
            assertCountsAndScores(new Http(server.url()));
            assertThat(server.stderr())
                    .contains("standbys answer no reads")
                    .doesNotContain(SECRET)
                    .doesNotContain("ERROR");
        }
    }

    @Test
    void aPlaceholderThatNothingFillsIsRefused() {
        assertThatThrownBy(() -> asRoot(Map.of("ssl.key.password", "${env:KEY_PASSWORD}")))
                .hasMessageContainingAll("'ssl.key.password'", "config.providers");
    }

    @Test
    void aWrongPasswordIsNamedAsTheCause() {
        assertThatThrownBy(() -> new Registration(
                        deployment("guest", Map.of("sasl.jaas.config", PLAIN + "username=guest password=wrong;")),
                        FRAUD,
                        2,
                        new TopicPolicy(false, null),
                        "test",
                        null))
                .hasMessageContaining("Authentication failed");
    }

    @Test
    void whoMayNotCreateTopicsIsToldOfTheCommand() throws Exception {
        actAsOperator("kafka-acls.sh --allow-principal User:guest --topic guest- --resource-pattern-type prefixed"
                + " --operation Describe");
        assertThatThrownBy(() -> new Registration(
                        deployment("guest", Map.of("sasl.jaas.config", PLAIN + "username=guest password=guest;")),
                        FRAUD,
                        2,
                        new TopicPolicy(false, null),
                        "test",
                        null))
                .hasMessageContainingAll("'guest-control'", "'freshet topics'");
    }

    @Test
    void aLoginPlugInIsFoundOnTheClassPathThatIsGiven() throws Exception {
        enrol("plugged", 2);
        String words = "reset --all --yes --name plugged --bootstrap-servers " + broker.address()
                + " --kafka security.protocol=SASL_PLAINTEXT --kafka sasl.mechanism=PLAIN"
                + " --kafka sasl.client.callback.handler.class=acme.Login$Handler --kafka";
        String jaas = "sasl.jaas.config=acme.Login required;";

        assertThat(Freshet.run(folder, words, jaas).stderr()).contains("acme.Login", "--classpath");
        assertThat(Freshet.run(folder, words, jaas, "--classpath", "plug-in")
                        .succeeded()
                        .stdout())
                .contains("Removed.");
    }

    @Test
    void anAppendToAPausedBrokerSaysThatItDoesNotAnswer() throws Exception {
        enrol("paused", 2);
        try (Appender appender = new Appender(deployment("paused", Map.of()), 2, "first");
                Appender hasty = new Appender(deployment("paused", Map.of("max.block.ms", "3000")), 2, "second")) {
            broker.signal(0, "STOP");
            try {
                assertThatThrownBy(() -> hasty.append(
                                List.of(new ProducerRecord<>("paused-inbox-payments", "{}".getBytes(UTF_8)))))
                        .hasMessageContaining("the brokers at " + broker.address() + " did not answer");
            } finally {
                broker.signal(0, "CONT");
            }
            appender.append(List.of(new ProducerRecord<>("paused-inbox-payments", "{}".getBytes(UTF_8))));
        }
    }

    /** It has the shape of MSK's: a login module without options, and callback handlers. */
    private static void compilePlugIn() throws Exception {
        Path login = Files.writeString(folder.resolve("Login.java"), """
                package acme;
                import java.util.Map;
                import javax.security.auth.Subject;
                import javax.security.auth.callback.CallbackHandler;
                public class Login extends org.apache.kafka.common.security.plain.PlainLoginModule {
                    public void initialize(Subject who, CallbackHandler by, Map<String, ?> state, Map<String, ?> any) {
                        super.initialize(who, by, state, Map.of("username", "root", "password", "root"));
                    }
                    public static class Handler
                            extends org.apache.kafka.common.security.authenticator.SaslClientCallbackHandler {}
                    public static class Tokens
                            extends org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler {}
                }
                """);
        String classes = folder.resolve("plug-in").toString();
        assertThat(ToolProvider.getSystemJavaCompiler()
                        .run(null, null, null, "-proc:none", "-d", classes, login.toString()))
                .isZero();
    }

    private static RuntimeSettings settings(String name) {
        return new RuntimeSettings(deployment(name, Map.of()), folder.resolve(name), 2, Tuning.withThreads(1));
    }

    private static void assertCountsAndScores(Http http) throws Exception {
        String payment =
                "{\"id\": \"%s\", \"at\": \"2024-05-01T12:00:00Z\", \"card_id\": 7, \"terminal_id\": 1, \"amount\": 5}";
        Http.jsonOf(http.post("/v1/events/payments", payment.formatted("a") + payment.formatted("b")));
        await().atMost(Freshet.TIMEOUT).untilAsserted(() -> {
            JsonNode read = Http.jsonOf(http.post(
                    "/v1/features",
                    "{\"service\": \"card\", \"as_of\": \"2024-05-01T12:01:00Z\", \"entities\": [{\"card_id\": 7}]}"));
            assertThat(read.at("/rows/0/values/card_count_5m").asInt()).isEqualTo(2);
            assertThat(http.get("/v1/scores/fraud").body().lines().filter(line -> line.contains("decision")))
                    .hasSize(2);
        });
    }

    /** Does through the Admin API what Kafka's scripts would. */
    private static void actAsOperator(String script) throws Exception {
        List<AclBinding> acls = new ArrayList<>();
        for (String line : script.lines().toList()) {
            Map<String, String> flags = pairsIn(line, "--([a-z-]+) '?([^-'\\s][^'\\s]*)");
            if (line.startsWith("kafka-topics.sh")) {
                create(
                        flags.get("topic"),
                        Integer.parseInt(flags.get("partitions")),
                        pairsIn(line, "--config ([\\w.]+)=(\\S+)"));
            } else if (line.startsWith("kafka-acls.sh")) {
                String kind = Stream.of("topic", "group", "transactional-id")
                        .filter(flags::containsKey)
                        .findAny()
                        .orElseThrow();
                ResourcePattern resource = new ResourcePattern(
                        ResourceType.fromString(kind.replace('-', '_')),
                        flags.get(kind),
                        flags.get("resource-pattern-type").equals("prefixed")
                                ? PatternType.PREFIXED
                                : PatternType.LITERAL);
                Pattern.compile("--operation (\\w+)")
                        .matcher(line)
                        .results()
                        .map(found -> AclOperation.fromString(found.group(1).replaceAll("\\B([A-Z])", "_$1")))
                        .forEach(operation -> acls.add(new AclBinding(
                                resource,
                                new AccessControlEntry(
                                        flags.get("allow-principal"), "*", operation, AclPermissionType.ALLOW))));
            }
        }
        assertThat(acls).noneMatch(acl -> acl.entry().operation() == AclOperation.CREATE);
        broker.admin().createAcls(acls).all().get();
    }

    private static Map<String, String> pairsIn(String text, String pattern) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .collect(Collectors.toMap(pair -> pair.group(1), pair -> pair.group(2), (first, later) -> first));
    }

    private static void enrol(String name, Integer partitions) {
        new Registration(deployment(name, Map.of()), FRAUD, partitions, new TopicPolicy(false, null), "test", null)
                .close();
    }

    private static Deployment deployment(String name, Map<String, String> more) {
        return new Deployment(broker.address(), name, Map.of(), asRoot(more));
    }

    private static KafkaSettings asRoot(Map<String, String> more) {
        Map<String, String> settings = new HashMap<>(ROOT);
        settings.putAll(more);
        return new KafkaSettings(settings);
    }

    private static void create(String topic, int partitions, Map<String, String> settings) throws Exception {
        broker.admin()
                .createTopics(List.of(new NewTopic(topic, partitions, (short) 1).configs(settings)))
                .all()
                .get();
        awaitListed(topic);
    }

    private static void awaitListed(String topic) {
        await().pollDelay(Duration.ZERO)
                .until(() -> broker.admin().listTopics().names().get().contains(topic));
    }

    private static void alter(String topic, String setting) throws Exception {
        String[] pair = setting.split("=", 2);
        broker.admin()
                .incrementalAlterConfigs(Map.of(
                        new ConfigResource(ConfigResource.Type.TOPIC, topic),
                        List.of(new AlterConfigOp(new ConfigEntry(pair[0], pair[1]), AlterConfigOp.OpType.SET))))
                .all()
                .get();
        await().pollDelay(Duration.ZERO)
                .until(() -> pair[1].equals(settingsOf(topic).get(pair[0])));
    }

    /** Those that are set on the topic itself. */
    private static Map<String, String> settingsOf(String topic) throws Exception {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        return broker.admin().describeConfigs(List.of(resource)).all().get().get(resource).entries().stream()
                .filter(entry -> entry.source() == ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG)
                .collect(Collectors.toMap(ConfigEntry::name, ConfigEntry::value));
    }
}
