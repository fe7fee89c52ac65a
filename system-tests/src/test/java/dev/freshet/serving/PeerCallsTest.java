package dev.freshet.serving;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.api.Pipeline;
import dev.freshet.api.Windows;
import dev.freshet.kafka.topic.TopicPolicy;
import dev.freshet.serving.cluster.Peers;
import dev.freshet.serving.cluster.proto.PeerGrpc;
import io.grpc.CallOptions;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ClientCalls;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Two instances that each own a partition, so that each needs the other for some keys. */
@ExtendWith(RunningInstance.class)
class PeerCallsTest {
    private static final int LANES = 8;

    record Tick(long id, Instant at, long lane) {}

    private static Deployed deployed;
    private static List<Instance> instances;
    private static ManagedChannel channel;
    private static Instant now;
    private static String token;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        Pipeline ticks = define -> {
            var events = define.source("events", Tick.class).at(Tick::at).id(Tick::id);
            var perLane = events.by(define.entity("lane", Long.class), Tick::lane);
            define.service(
                    "lane",
                    perLane.count("count", Windows.last(Windows.days(1))).named("ticks"),
                    perLane.latest().get(Tick::id).named("last"));
            var restarting =
                    Windows.last(Windows.days(1)).since(events.field(Tick::id).atLeast(104));
            define.service(
                    "more",
                    perLane.sum("since", Tick::lane, restarting),
                    perLane.of(Tick::id).distinct("ids", Windows.last(Windows.days(1))));
        };
        deployed = new Deployed(folder);
        TopicPolicy policy = new TopicPolicy(false, null);
        instances = List.of(deployed.start(ticks, "1", Map.of(), policy), deployed.start(ticks, "1", Map.of(), policy));
        await().atMost(Deployed.TIMEOUT)
                .until(() -> instances.stream()
                        .allMatch(instance -> IntStream.range(0, Deployed.PARTITIONS)
                                        .filter(instance.calls().cluster().replicas()::runs)
                                        .count()
                                == 1));
        channel = Grpc.newChannelBuilder(
                        "127.0.0.1:" + instances.get(0).grpcPort(), InsecureChannelCredentials.create())
                .build();
        now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
        List<byte[]> events = IntStream.range(0, LANES)
                .mapToObj(lane -> "{\"id\":%d,\"at\":\"%s\",\"lane\":%d}"
                        .formatted(100 + lane, now.minusSeconds(lane), lane)
                        .getBytes(UTF_8))
                .toList();
        token = instances.get(0).calls().append("events", events).token();
        instances.get(1).calls().awaitScored(token, Deployed.TIMEOUT);
    }

    @AfterAll
    static void stop() throws Exception {
        channel.shutdownNow();
        deployed.close();
    }

    @Test
    void eitherInstanceReadsEveryKeyAndShowsItsEvents() throws Exception {
        for (Instance instance : instances) {
            for (int lane = 0; lane < LANES; lane++) {
                JsonNode read = Deployed.post(
                                instance,
                                "/v1/features",
                                "{\"service\":\"lane\",\"after\":\"%s\",\"entities\":[{\"lane\":%d}]}"
                                        .formatted(token, lane))
                        .json();
                assertThat(read.findValue("values")).hasToString("{\"ticks\":1,\"last\":" + (100 + lane) + "}");
                JsonNode view = Deployed.post(instance, "/console/entity", "{\"keys\":{\"lane\":" + lane + "}}")
                        .json();
                assertThat(view.at("/timelines/0/events/0/0").asLong())
                        .isEqualTo(now.minusSeconds(lane).toEpochMilli());
                assertOnlySinceRestarts(view, lane >= 4);
            }
        }
    }

    /** A window with since is drawn apart, from the last event for which its column is true. An id is not drawn as a quantity. */
    private static void assertOnlySinceRestarts(JsonNode view, boolean restarted) {
        JsonNode timeline = view.get("timelines")
                .valueStream()
                .filter(one -> !one.get("windows").isEmpty())
                .findAny()
                .orElseThrow();
        List<String> columns =
                timeline.get("columns").valueStream().map(JsonNode::asText).toList();
        int since = columns.indexOf("(id >= 104)");
        assertThat(columns).containsExactlyInAnyOrder("id", "(id >= 104)", "lane");
        assertThat(timeline.get("windows"))
                .map(window -> window.get("since") + " "
                        + window.get("features")
                                .valueStream()
                                .map(JsonNode::asText)
                                .sorted()
                                .toList())
                .containsExactlyInAnyOrder("null [count_1d, ids_1d, ticks]", since + " [since_1d]");
        assertThat(timeline.at("/events/0/" + (2 + since))).hasToString(String.valueOf(restarted));
        assertThat(timeline.get("categories")).hasToString("[" + columns.indexOf("id") + "]");
    }

    @Test
    void eitherInstanceNamesTheNewestEventAndRefusesAReadBeforeTheHorizon() throws Exception {
        for (Instance instance : instances) {
            assertThat(instance.calls().horizons().get(0).newestEvent()).isEqualTo("100");
            for (int lane = 0; lane < LANES; lane++) {
                String read = "{\"service\":\"lane\",\"as_of\":\"2001-01-01T00:00:00Z\",\"entities\":[{\"lane\":" + lane
                        + "}]}";
                await().atMost(Deployed.TIMEOUT)
                        .untilAsserted(() -> assertThat(Deployed.post(instance, "/v1/features", read)
                                        .detail())
                                .contains("are no longer kept"));
            }
        }
    }

    @Test
    void anErasureIsCompleteOnceBothHaveCarriedItOut() {
        assertThat(instances
                        .get(0)
                        .changes()
                        .erase("lane", List.of("{\"lane\":99}".getBytes(UTF_8)))
                        .complete())
                .isTrue();
    }

    @Test
    void aCallerThatIsNotOfTheDeploymentIsRefused() {
        assertThatThrownBy(() -> PeerGrpc.newBlockingStub(channel).getMember(Peers.EMPTY))
                .hasMessage("UNAVAILABLE: this instance belongs to another deployment, or to another version");
    }

    @Test
    void theMethodOfTheFirstReleaseIsNotServed() {
        var call = PeerGrpc.getGetMemberMethod().toBuilder()
                .setFullMethodName("freshet.internal.Peer/Call")
                .build();
        assertThatThrownBy(() -> ClientCalls.blockingUnaryCall(channel, call, CallOptions.DEFAULT, Peers.EMPTY))
                .isInstanceOfSatisfying(
                        StatusRuntimeException.class,
                        refused -> assertThat(refused.getStatus().getCode()).isEqualTo(Status.Code.UNIMPLEMENTED));
    }
}
