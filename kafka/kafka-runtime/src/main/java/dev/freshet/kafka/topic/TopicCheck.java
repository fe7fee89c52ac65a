package dev.freshet.kafka.topic;

import static java.util.Objects.requireNonNull;
import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MESSAGE_TIMESTAMP_TYPE_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.SEGMENT_BYTES_CONFIG;

import dev.freshet.error.StartupException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiPredicate;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Compares a deployment's topics with what they should be, whoever made them. */
public final class TopicCheck {
    private static final Logger LOG = LoggerFactory.getLogger(TopicCheck.class);

    /** Another value of these is not worth a warning. */
    private static final Set<String> MINOR = Set.of(SEGMENT_BYTES_CONFIG, MESSAGE_TIMESTAMP_TYPE_CONFIG);

    private final Admin admin;
    private final RuntimeTiming timing;
    private final List<OwnTopic> topics;
    private final Map<String, TopicDescription> descriptions;
    private final Map<ConfigResource, Config> settings;

    /** Asks the brokers about topics that exist. */
    public TopicCheck(Admin admin, RuntimeTiming timing, List<OwnTopic> topics) {
        this.admin = admin;
        this.timing = timing;
        this.topics = topics;
        List<String> names = topics.stream().map(OwnTopic::name).toList();
        descriptions = onceKnown(() -> admin.describeTopics(names).allTopicNames());
        try {
            settings = onceKnown(() -> admin.describeConfigs(
                            names.stream().map(TopicCheck::resourceOf).toList())
                    .all());
        } catch (TopicAuthorizationException denied) {
            throw new StartupException("cannot read the settings of " + names + "; allow DescribeConfigs on them");
        }
    }

    /** Refuses a topic that would lose or misplace data. */
    public TopicCheck require() {
        return require((topic, unmet) -> false);
    }

    /** The same, but it first tries to lengthen a retention that is too short. */
    public TopicCheck repairOrRequire() {
        return require((topic, unmet) -> !unmet.containsKey(CLEANUP_POLICY_CONFIG) && alter(topic, unmet));
    }

    private TopicCheck require(BiPredicate<OwnTopic, Map<String, String>> repair) {
        for (OwnTopic topic : topics) {
            int partitions = partitionsOf(topic).size();
            if (topic.exactPartitions() && partitions != topic.partitions()) {
                throw new StartupException(
                        "the topic '" + topic.name() + "' has " + partitions
                                + " partitions, but the deployment's keys and ids are spread over " + topic.partitions()
                                + "; if it is new, make it again with that number, or before a first start give --partitions "
                                + partitions
                                + "; otherwise start a new deployment with another --name, and add partitions only to your own topics");
            }
            Map<String, String> unmet = new TreeMap<>(topic.required());
            unmet.entrySet().removeIf(wanted -> !fallsShort(topic, wanted.getKey(), wanted.getValue()));
            if (!unmet.isEmpty() && !repair.test(topic, unmet)) {
                List<String> found = new ArrayList<>();
                List<String> remedy = new ArrayList<>();
                unmet.forEach((setting, wanted) -> {
                    found.add(setting + "=" + valueOf(topic.name(), setting));
                    remedy.add(setting + "=" + wanted);
                });
                throw new StartupException("the topic '" + topic.name() + "' would lose data with "
                        + String.join(" and ", found)
                        + "; create it as 'freshet topics' prints, or run kafka-configs.sh"
                        + " --alter --topic " + topic.name() + " --add-config " + String.join(",", remedy));
            }
        }
        return this;
    }

    /** Logs what is not as advised or as the user asked, in one line for each kind of difference. */
    public TopicCheck warn(Replication replication, KafkaSettings kafka) {
        Map<String, List<String>> topicsByDifference = new TreeMap<>();
        for (OwnTopic topic : topics) {
            List<String> differences = new ArrayList<>();
            if (partitionsOf(topic).size() < topic.partitions()) {
                differences.add(partitionsOf(topic).size() + " partitions, not " + topic.partitions());
            }
            int replicas = partitionsOf(topic).get(0).replicas().size();
            replication
                    .factor()
                    .filter(wanted -> replicas < wanted)
                    .ifPresent(wanted -> differences.add("a replication factor of " + replicas + ", not " + wanted));
            Map<String, String> chosen = topic.chosen(kafka);
            topic.settings(replication, kafka).forEach((setting, wanted) -> {
                String value = valueOf(topic.name(), setting);
                if (chosen.containsKey(setting)
                        ? value != null && !wanted.equalsIgnoreCase(value)
                        : fallsShort(topic, setting, wanted) && isWorthAWarning(topic, setting)) {
                    differences.add(setting + "=" + value + ", not " + wanted);
                }
            });
            differences.forEach(difference -> topicsByDifference
                    .computeIfAbsent(difference, any -> new ArrayList<>())
                    .add(topic.name()));
        }
        topicsByDifference.forEach((difference, names) -> LOG.warn("The topics {} have {}", names, difference));
        return this;
    }

    /** Null if the brokers do not tell it. */
    @Nullable
    public String valueOf(String topic, String setting) {
        ConfigEntry entry = entryOf(topic, setting);
        return entry == null ? null : entry.value();
    }

    private boolean isWorthAWarning(OwnTopic topic, String setting) {
        // Users may shorten a retention, but nobody chose the brokers' default for this topic.
        boolean shortened = setting.startsWith("retention.")
                && requireNonNull(entryOf(topic.name(), setting)).source()
                        == ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG;
        return !shortened && !MINOR.contains(setting) && !topic.required().containsKey(setting);
    }

    private boolean fallsShort(OwnTopic topic, String setting, String wanted) {
        String value = valueOf(topic.name(), setting);
        return value != null && !OwnTopic.meets(setting, value, wanted);
    }

    private boolean alter(OwnTopic topic, Map<String, String> wanted) {
        List<AlterConfigOp> changes = wanted.entrySet().stream()
                .map(setting -> new AlterConfigOp(
                        new ConfigEntry(setting.getKey(), setting.getValue()), AlterConfigOp.OpType.SET))
                .toList();
        try {
            Futures.get(admin.incrementalAlterConfigs(Map.of(resourceOf(topic.name()), changes))
                    .all());
            LOG.info("The topic '{}' kept too little, and now has {}", topic.name(), wanted);
            return true;
        } catch (ApiException refused) {
            return false;
        }
    }

    private List<TopicPartitionInfo> partitionsOf(OwnTopic topic) {
        return requireNonNull(descriptions.get(topic.name())).partitions();
    }

    private @Nullable ConfigEntry entryOf(String topic, String setting) {
        return requireNonNull(settings.get(resourceOf(topic))).get(setting);
    }

    private static ConfigResource resourceOf(String topic) {
        return new ConfigResource(ConfigResource.Type.TOPIC, topic);
    }

    /** Brokers learn of a new topic a moment after the controller has made it. */
    private <T> T onceKnown(Supplier<Future<T>> question) {
        long deadline = System.nanoTime() + timing.adminTimeout().toNanos();
        while (true) {
            try {
                return Futures.get(question.get());
            } catch (UnknownTopicOrPartitionException notYet) {
                if (System.nanoTime() > deadline) {
                    throw notYet;
                }
                LockSupport.parkNanos(timing.newTopicRetry().toNanos());
            }
        }
    }
}
