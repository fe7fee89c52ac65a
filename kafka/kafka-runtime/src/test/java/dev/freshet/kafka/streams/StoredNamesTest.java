package dev.freshet.kafka.streams;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.api.Windows;
import dev.freshet.decoding.Formats;
import dev.freshet.engine.Engine;
import dev.freshet.engine.control.ControlView;
import dev.freshet.engine.decision.Models;
import dev.freshet.engine.route.PromptScoring;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.stage.WorkLimits;
import dev.freshet.engine.time.Timing;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.KafkaSettings;
import dev.freshet.planner.Plan;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.streams.Topology;
import org.junit.jupiter.api.Test;

/**
 * The golden file has the groups, topics, stores and topologies that the first release gave this pipeline. Task ids and
 * folders follow from the topology. Its lines never change: a failure here means that users' state would be orphaned.
 */
class StoredNamesTest {
    record Payment(Instant at, long card, long amount) {}

    private static final Plan PLAN = Plan.of(define -> {
        var payments = define.source("payments", Payment.class).at(Payment::at);
        var refunds = define.source("refunds", Payment.class)
                .at(Payment::at)
                .fedBy(builder -> builder.stream("their.refunds"));
        var card = define.entity("card", Long.class);
        var service = define.service(
                "card",
                payments,
                payments.by(card, Payment::card).count("paid", Windows.lifetime()),
                refunds.by(card, Payment::card).count("refunded", Windows.lifetime()));
        define.scorer("fraud", service);
        define.publish("cards", service);
        define.forConnect("fraud");
        define.forConnect("cards");
    });

    private static Stream<String> namesIn(String version) {
        Deployment deployment =
                new Deployment("", "shop", Map.of("their.payments", List.of("payments")), KafkaSettings.NONE, version);
        Stream<String> topics = Stream.of(
                        deployment.sharedTopics(PLAN).stream(),
                        deployment.streamsTopics(),
                        Stream.of(
                                deployment.control(),
                                deployment.models(),
                                deployment.deadLetters(),
                                deployment.archiveOf("their.payments")))
                .flatMap(names -> names)
                .sorted();
        return Stream.of(
                        Stream.of("# version " + version),
                        Stream.of(deployment.applicationId(), deployment.feedOf("refunds"))
                                .map("group "::concat),
                        topics.map("topic "::concat),
                        linesOf(topologyOf(deployment)),
                        linesOf(Feeds.topologyOf(PLAN, "refunds", deployment)))
                .flatMap(lines -> lines);
    }

    /** It leaves out what is stored nowhere: whether sources are subscribed to by pattern, and lambdas' classes. */
    private static Stream<String> linesOf(Topology topology) {
        return topology.describe()
                .toString()
                .lines()
                .map(line -> line.strip().replaceFirst("(?<=^Source: sources) .*| \\(extractor class: .*", ""))
                .filter(line -> !line.isEmpty());
    }

    /** Describing a topology starts no stage, so it needs no brokers. */
    private static Topology topologyOf(Deployment deployment) {
        StageContext context = new StageContext(PLAN, null, 4, () -> 0, Timing.DEFAULT, WorkLimits.of(0, 4));
        Engine engine = new Engine(context, new Models(Map.of()), Formats.JSON, ControlView.alone(), true);
        return FeatureTopology.build(new TaskSetup(engine, PromptScoring.NONE, deployment, null, null), false);
    }

    @Test
    void areThoseOfTheFirstRelease() throws IOException {
        try (InputStream golden = getClass().getResourceAsStream("stored-names.txt")) {
            assertThat(Stream.of("1", "2").flatMap(StoredNamesTest::namesIn))
                    .containsExactlyElementsOf(
                            new String(golden.readAllBytes(), UTF_8).lines().toList());
        }
    }
}
