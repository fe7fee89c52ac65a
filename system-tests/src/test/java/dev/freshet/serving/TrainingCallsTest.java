package dev.freshet.serving;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.api.Pipeline;
import dev.freshet.api.Windows;
import dev.freshet.broker.TestBroker;
import dev.freshet.kafka.topic.TopicPolicy;
import dev.freshet.v1.TablePart;
import dev.freshet.v1.TrainingGrpc;
import dev.freshet.v1.TrainingSetRequest;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** What an instance's training set says when retention has been at its topics. The Python package's tests have the rest. */
@ExtendWith(TestBroker.Shared.class)
class TrainingCallsTest {

    record Event(long id, Instant at, long card) {}

    @Test
    void anInboxThatHasLostRecordsIsNamed(@TempDir Path folder) throws Exception {
        Pipeline pipeline = define -> {
            var events = define.source("events", Event.class).at(Event::at).id(Event::id);
            define.service(
                    "card",
                    events,
                    events.by(define.entity("card", Long.class), Event::card)
                            .count("count", Windows.last(Windows.days(7))));
        };
        try (Deployed deployed = new Deployed(folder)) {
            deployed.partitions = 1;
            Instance instance = deployed.start(pipeline, "1", Map.of(), new TopicPolicy(false, null));
            String token = instance.calls()
                    .append(
                            "events",
                            IntStream.rangeClosed(1, 3)
                                    .mapToObj(day -> "{\"id\": %d, \"at\": \"2024-05-0%<d\", \"card\": 7}"
                                            .formatted(day)
                                            .getBytes(UTF_8))
                                    .toList())
                    .token();
            instance.calls().awaitScored(token, Deployed.TIMEOUT);
            TopicPartition inbox = new TopicPartition(deployed.name + "-inbox-events", 0);
            assertThat(outlineOf(instance)).containsExactly("3 rows");

            deployed.admin
                    .deleteRecords(Map.of(inbox, RecordsToDelete.beforeOffset(1)))
                    .all()
                    .get();
            assertThat(outlineOf(instance))
                    .containsExactly(
                            "the topics of 'events' no longer have every event before 2024-05-02T00:00:00Z.", "2 rows");

            deployed.admin
                    .deleteRecords(Map.of(inbox, RecordsToDelete.beforeOffset(-1)))
                    .all()
                    .get();
            assertThat(outlineOf(instance))
                    .contains("a partition of the topic '" + inbox.topic() + "' has lost all its records.");
        }
    }

    /** The warnings of a training set, and the sizes of its parts. */
    private static List<String> outlineOf(Instance instance) throws Exception {
        ManagedChannel channel = ManagedChannelBuilder.forAddress("127.0.0.1", instance.grpcPort())
                .usePlaintext()
                .build();
        try {
            var call = TrainingGrpc.newBlockingV2Stub(channel).trainingSet();
            call.write(TrainingSetRequest.newBuilder()
                    .setStart(TrainingSetRequest.Start.newBuilder().setService("card"))
                    .build());
            List<String> outline = new ArrayList<>();
            for (TablePart part = call.read(); part != null; part = call.read()) {
                if (part.hasWarning() || part.getTable().getRows() > 0) {
                    outline.add(
                            part.hasWarning()
                                    ? part.getWarning()
                                    : part.getTable().getRows() + " rows");
                }
            }
            return outline;
        } finally {
            channel.shutdownNow();
        }
    }
}
