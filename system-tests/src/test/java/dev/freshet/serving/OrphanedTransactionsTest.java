package dev.freshet.serving;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.api.Definitions;
import dev.freshet.api.Windows;
import dev.freshet.broker.TestBroker;
import dev.freshet.kafka.topic.TopicPolicy;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** The open transaction of an instance that is not in the group holds nothing up for long. */
@ExtendWith(TestBroker.Shared.class)
class OrphanedTransactionsTest {
    record Tick(long id, Instant at, long key) {}

    @TempDir
    Path folder;

    private static void define(Definitions define) {
        var events = define.source("events", Tick.class).at(Tick::at).id(Tick::id);
        define.service(
                "key", events.by(define.entity("key", Long.class), Tick::key).count("count", Windows.lifetime()));
    }

    @Test
    void itIsAbortedAndNoOtherApplicationsIs() {
        try (Deployed deployed = new Deployed(folder)) {
            Instance instance =
                    deployed.start(OrphanedTransactionsTest::define, "1", Map.of(), new TopicPolicy(false, null));
            String gone = "-instance-" + UUID.randomUUID() + ".1";
            TestBroker.shared().createTopic(deployed.name + ".other", 1);
            try (var orphan = begin(deployed.name + gone, instance.deployment().progress());
                    var other = begin(deployed.name + "-instance-b" + gone, deployed.name + ".other")) {
                byte[] tick = ("{\"id\": 1, \"at\": \"" + RunningInstance.T + "\", \"key\": 1}").getBytes(UTF_8);
                instance.calls()
                        .awaitScored(
                                instance.calls().append("events", List.of(tick)).token(), Deployed.TIMEOUT);

                assertThatThrownBy(orphan::commitTransaction).isInstanceOf(KafkaException.class);
                other.commitTransaction();
            }
        }
    }

    /** The brokers would leave it open for longer than the test waits. */
    private static KafkaProducer<byte[], byte[]> begin(String id, String topic) {
        var producer = new KafkaProducer<>(
                Map.of(
                        "bootstrap.servers",
                        TestBroker.shared().address(),
                        "transactional.id",
                        id,
                        "transaction.timeout.ms",
                        600_000),
                new ByteArraySerializer(),
                new ByteArraySerializer());
        producer.initTransactions();
        producer.beginTransaction();
        var unused = producer.send(new ProducerRecord<>(topic, 0, null, new byte[0]));
        producer.flush();
        return producer;
    }
}
