package dev.freshet.kafka.streams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.broker.TestBroker;
import dev.freshet.engine.progress.Hop;
import dev.freshet.kafka.store.CommitGroup;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.TopicReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.internals.PreemptedSender;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** A transaction has its own records and no others, however the producer's threads are scheduled. */
@ExtendWith(TestBroker.Shared.class)
class ReportingProducerTest {
    private final TestBroker broker = TestBroker.shared();
    private final Deployment deployment = new Deployment(broker.address(), TestBroker.newName("reporting"), Map.of());
    private final String envelopes = deployment.inputOf(Hop.KEEP.stage());
    private ReportingProducer producer;
    private PreemptedSender sender;

    @BeforeEach
    void open() throws Exception {
        broker.createTopic(envelopes, 1);
        broker.createTopic(deployment.progress(), 1);
        CommitGroup group = new CommitGroup(reports -> {});
        producer = new ReportingProducer(
                Map.of("bootstrap.servers", broker.address(), "transactional.id", deployment.name()),
                new TaskSetup(null, null, deployment, null, () -> group));
        sender = PreemptedSender.installIn(producer);
        producer.initTransactions();
    }

    @AfterEach
    void close() {
        producer.close(Duration.ZERO);
    }

    @Test
    void aCommitHasItsEntry() {
        for (int commits = 1; commits <= 3; commits++) {
            beginWith(commits);
            producer.commitTransaction();
            assertThat(committedIn(deployment.progress())).hasSize(commits);
        }
    }

    @Test
    void anAbortLeavesNothingForTheNextTransaction() {
        beginWith(1);
        producer.commitTransaction();
        await().pollInterval(Duration.ofMillis(1)).until(() -> {
            // This wakes the sender.
            producer.flush();
            return sender.isHeld();
        });
        beginWith(2);
        producer.abortTransaction();
        beginWith(3);
        producer.commitTransaction();
        assertThat(committedIn(envelopes)).containsExactly(new byte[] {1}, new byte[] {3});
    }

    private void beginWith(int envelope) {
        producer.beginTransaction();
        var unused = producer.send(new ProducerRecord<>(envelopes, new byte[] {(byte) envelope}));
    }

    private List<byte[]> committedIn(String topic) {
        List<byte[]> values = new ArrayList<>();
        try (TopicReader reader = new TopicReader(deployment, topic)) {
            reader.forEach(record -> values.add(record.value()));
        }
        return values;
    }
}
