package dev.freshet.kafka.topic;

import static dev.freshet.kafka.topic.RuntimeTiming.millis;
import static java.util.Objects.requireNonNull;

import dev.freshet.error.Messages;
import dev.freshet.error.StartupException;
import dev.freshet.planner.Plan;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.TimeoutException;

/** Reaches the brokers, and checks the user's topics. */
public final class TopicSetup {

    private TopicSetup() {}

    /** An admin client, which the caller closes. */
    public static Admin connect(Deployment deployment) {
        Map<String, Object> settings = deployment.clientSettings(
                "admin",
                KafkaSettings.Client.ADMIN,
                Map.of(
                        "request.timeout.ms",
                        millis(deployment.timing().adminTimeout()),
                        "default.api.timeout.ms",
                        2 * millis(deployment.timing().adminTimeout())));
        try {
            return Admin.create(settings);
        } catch (KafkaException unusable) {
            // Kafka tells of a missing class only in words.
            String hint = Messages.rootCause(unusable).matches(".*(No LoginModule found|could not be found).*")
                    ? " without a plug-in's jar in --classpath"
                    : "";
            throw new StartupException("cannot reach Kafka at " + deployment.bootstrapServers() + hint, unusable);
        }
    }

    public static void requireUserTopics(Set<String> existing, Deployment deployment, Plan plan) {
        for (String topic : deployment.userTopics().keySet()) {
            if (deployment.sharedTopics(plan).contains(topic)
                    || topic.startsWith(deployment.archiveOf(""))
                    || List.of(
                                    deployment.control(),
                                    deployment.deadLetters(),
                                    deployment.progress(),
                                    deployment.policies(),
                                    deployment.models())
                            .contains(topic)) {
                throw new StartupException("the topic '" + topic
                        + "' is one of this deployment's own, so it cannot be given with --topic");
            } else if (!existing.contains(topic)) {
                throw new StartupException("the topic " + Messages.quote(topic) + " does not exist at "
                        + deployment.bootstrapServers() + "; create it first, since Freshet only reads your topics");
            }
        }
    }

    /** An id that differs between deployments of one name, on other brokers or after its topics were deleted. */
    public static String incarnation(Admin admin, Deployment deployment) {
        Map<String, TopicDescription> topics =
                Futures.get(admin.describeTopics(Set.of(deployment.control())).allTopicNames());
        return Long.toHexString(
                requireNonNull(topics.get(deployment.control())).topicId().getLeastSignificantBits());
    }

    public static Set<String> listTopics(Admin admin, Deployment deployment) {
        try {
            return Futures.get(admin.listTopics(new ListTopicsOptions()
                            .timeoutMs(millis(deployment.timing().adminTimeout())))
                    .names());
        } catch (TimeoutException silence) {
            throw new StartupException(
                    "cannot reach Kafka at " + deployment.bootstrapServers() + ": no broker answered in "
                            + deployment.timing().adminTimeout().toSeconds() + " s");
        } catch (KafkaException failure) {
            throw new StartupException("cannot reach Kafka at " + deployment.bootstrapServers(), failure);
        }
    }
}
