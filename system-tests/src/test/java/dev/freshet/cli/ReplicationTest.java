package dev.freshet.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.examples.fraud.Fraud;
import dev.freshet.kafka.control.Registration;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.TopicPolicy;
import dev.freshet.planner.Plan;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A first start while one of three brokers is down. */
@Tag("faults")
@Tag("alone")
@Timeout(value = 15, unit = TimeUnit.MINUTES)
class ReplicationTest {
    @TempDir
    Path folder;

    @ParameterizedTest(name = "a default of {0} gives {1}")
    @CsvSource({"1, 3", "3, 3"})
    void topicsGetTheReplicasOfTheWholeCluster(int usual, int replicas) throws Exception {
        try (Brokers brokers =
                new Brokers(folder, 3, "PLAINTEXT", List.of("default.replication.factor=" + usual), Map.of())) {
            Admin admin = brokers.admin();
            brokers.kill(2);
            await().atMost(Freshet.TIMEOUT)
                    .ignoreExceptions()
                    .until(() -> admin.describeCluster().nodes().get().size() == 2);

            new Registration(
                            new Deployment(brokers.address(), "cards", Map.of()),
                            Plan.of(new Fraud()),
                            2,
                            new TopicPolicy(false, null),
                            "test",
                            null)
                    .close();

            assertThat(admin.describeTopics(List.of("cards-control", "cards-inbox-payments", "cards-models"))
                            .allTopicNames()
                            .get()
                            .values())
                    .flatMap(topic -> topic.partitions())
                    .allSatisfy(partition -> assertThat(partition.replicas()).hasSize(replicas));
        }
    }
}
