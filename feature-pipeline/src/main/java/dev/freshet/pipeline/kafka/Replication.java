package dev.freshet.pipeline.kafka;

import dev.freshet.pipeline.error.Messages;
import dev.freshet.pipeline.error.StartupException;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.config.TopicConfig;

/**
 * How the deployment's topics are created: with three replicas, two of them in sync, where there are brokers enough.
 */
public record Replication(short factor, Map<String, String> topicSettings) {
    private static final int USUAL_FACTOR = 3;

    public static Replication of(Admin admin, Deployment deployment) {
        String given = deployment.kafka().given().get("replication.factor");
        if (given != null && !given.matches("[1-9]\\d?")) {
            throw new StartupException(
                    "the Kafka setting 'replication.factor' must be from 1 to 99, not " + Messages.quote(given));
        }
        int factor = given != null
                ? Integer.parseInt(given)
                : Math.min(USUAL_FACTOR, TopicSetup.countBrokers(admin, deployment));
        Map<String, String> settings = new HashMap<>(Map.of(
                TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG,
                factor >= USUAL_FACTOR ? "2" : "1",
                TopicConfig.UNCLEAN_LEADER_ELECTION_ENABLE_CONFIG,
                "false"));
        settings.putAll(deployment.kafka().under("topic."));
        return new Replication((short) factor, settings);
    }
}
