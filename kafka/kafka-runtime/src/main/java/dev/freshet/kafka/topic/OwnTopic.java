package dev.freshet.kafka.topic;

import static java.util.Objects.requireNonNull;
import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_COMPACT;
import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_DELETE;
import static org.apache.kafka.common.config.TopicConfig.DELETE_RETENTION_MS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MAX_COMPACTION_LAG_MS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MAX_MESSAGE_BYTES_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MESSAGE_TIMESTAMP_TYPE_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MIN_COMPACTION_LAG_MS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.RETENTION_BYTES_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.RETENTION_MS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.SEGMENT_BYTES_CONFIG;

import dev.freshet.engine.keep.Replica;
import dev.freshet.engine.stage.StageOutput;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * A topic that a deployment owns, as it should be.
 *
 * @param exactPartitions whether another number of partitions would put events in the wrong place
 * @param required the settings without which data would be lost or wrong
 * @param advised those that it can run without
 */
public record OwnTopic(
        String name,
        int partitions,
        boolean exactPartitions,
        Map<String, String> required,
        Map<String, String> advised) {
    private static final String FOR_EVER = "-1";
    private static final Map<String, String> COMPACTED = Map.of(CLEANUP_POLICY_CONFIG, CLEANUP_POLICY_COMPACT);
    private static final Map<String, String> UNCOMPACTED = Map.of(CLEANUP_POLICY_CONFIG, CLEANUP_POLICY_DELETE);
    private static final Map<String, String> KEPT_FOR_EVER = keeping(FOR_EVER);
    private static final Set<String> AT_LEAST = Set.of(
            RETENTION_MS_CONFIG,
            RETENTION_BYTES_CONFIG,
            DELETE_RETENTION_MS_CONFIG,
            MIN_COMPACTION_LAG_MS_CONFIG,
            MIN_IN_SYNC_REPLICAS_CONFIG,
            MAX_MESSAGE_BYTES_CONFIG);

    /** What is advised for a changelog. */
    public static final Map<String, String> CHANGELOG = Map.of(
            // Compaction spares the segment being written, so a small one keeps restoring short.
            SEGMENT_BYTES_CONFIG,
            String.valueOf(64 << 20),
            MIN_COMPACTION_LAG_MS_CONFIG,
            String.valueOf(Replica.LONGEST_STANDBY_LAG.plusMinutes(1).toMillis()),
            // This bounds how long an erased value stays.
            MAX_COMPACTION_LAG_MS_CONFIG,
            String.valueOf(Duration.ofHours(12).toMillis()));

    /**
     * All but the control topic and the archives. It includes Kafka Streams' internal topics, since the brokers' policy
     * may refuse the settings that Streams would create them with.
     *
     * @param sharedPartitions those of the topics that all versions write
     */
    public static List<OwnTopic> allOf(Deployment deployment, Plan plan, int partitions, int sharedPartitions) {
        List<String> inboxes =
                plan.topicSources().stream().map(deployment::inbox).toList();
        List<String> histories = plan.scorers().stream()
                .filter(ScorerPlan::hasEvents)
                .flatMap(scorer -> Stream.of(deployment.scores(scorer), deployment.decisions(scorer)))
                .toList();
        List<OwnTopic> topics = new ArrayList<>();
        for (String topic : deployment.sharedTopics(plan)) {
            // The readers of other results may want only the latest of each key.
            boolean everyRecord = inboxes.contains(topic) || histories.contains(topic);
            topics.add(new OwnTopic(
                    topic,
                    sharedPartitions,
                    inboxes.contains(topic),
                    everyRecord ? UNCOMPACTED : Map.of(),
                    KEPT_FOR_EVER));
        }
        topics.add(new OwnTopic(deployment.deadLetters(), partitions, false, UNCOMPACTED, KEPT_FOR_EVER));
        topics.add(new OwnTopic(deployment.models(), 1, false, KEPT_FOR_EVER, Map.of()));
        // The one partition of each settles the order of changes and corrections.
        topics.add(new OwnTopic(deployment.policies(), 1, true, KEPT_FOR_EVER, Map.of()));
        plan.scorers().stream()
                .filter(ScorerPlan::hasEvents)
                .forEach(scorer -> topics.add(
                        new OwnTopic(deployment.labels(scorer.name()), 1, false, UNCOMPACTED, KEPT_FOR_EVER)));
        // Used records are purged by whole segments.
        Map<String, String> purged = Map.of(SEGMENT_BYTES_CONFIG, String.valueOf(50 << 20));
        topics.add(new OwnTopic(deployment.progress(), 1, false, KEPT_FOR_EVER, purged));
        for (String stage : Deployment.STAGES) {
            topics.add(new OwnTopic(deployment.inputOf(stage), partitions, true, KEPT_FOR_EVER, purged));
            // The state of an instance that was away for less than a day must still learn of every delete.
            Map<String, String> deletesKept = Map.of(
                    CLEANUP_POLICY_CONFIG,
                    CLEANUP_POLICY_COMPACT,
                    DELETE_RETENTION_MS_CONFIG,
                    String.valueOf(Duration.ofDays(1).toMillis()));
            topics.add(new OwnTopic(deployment.changelogOf(stage), partitions, true, deletesKept, CHANGELOG));
        }
        return topics;
    }

    public static OwnTopic control(Deployment deployment) {
        return new OwnTopic(deployment.control(), 1, false, COMPACTED, Map.of());
    }

    /** The archive of a topic that the deployment reads. */
    public static OwnTopic archive(
            Deployment deployment, Plan plan, String userTopic, int partitions, TopicPolicy policy) {
        long millis =
                policy.retentionFor(plan, requireNonNull(deployment.userTopics().get(userTopic)));
        return new OwnTopic(
                deployment.archiveOf(userTopic), partitions, false, keeping(String.valueOf(millis)), Map.of());
    }

    private static Map<String, String> keeping(String millis) {
        return Map.of(
                CLEANUP_POLICY_CONFIG,
                CLEANUP_POLICY_DELETE,
                RETENTION_MS_CONFIG,
                millis,
                RETENTION_BYTES_CONFIG,
                FOR_EVER);
    }

    /** Every setting that it is created with. */
    public SortedMap<String, String> settings(Replication replication, KafkaSettings kafka) {
        SortedMap<String, String> settings = new TreeMap<>(replication.topicSettings());
        settings.put(MAX_MESSAGE_BYTES_CONFIG, String.valueOf(StageOutput.LARGEST_RECORD));
        settings.put(MESSAGE_TIMESTAMP_TYPE_CONFIG, "CreateTime");
        settings.putAll(advised);
        settings.putAll(required);
        settings.putAll(chosen(kafka));
        return settings;
    }

    /** The user's {@code topic.} settings, without those that would break what this topic requires. */
    public Map<String, String> chosen(KafkaSettings kafka) {
        Map<String, String> chosen = new TreeMap<>(kafka.under("topic."));
        boolean compacted = CLEANUP_POLICY_COMPACT.equals(required.get(CLEANUP_POLICY_CONFIG));
        chosen.keySet().removeIf(setting -> compacted && setting.matches("(local\\.)?retention\\..*|remote\\..*"));
        required.forEach((setting, least) ->
                chosen.computeIfPresent(setting, (same, value) -> meets(setting, value, least) ? value : null));
        return chosen;
    }

    /** Whether a setting's value is as good as the wanted one. */
    public static boolean meets(String setting, String value, String wanted) {
        if (value.equalsIgnoreCase(wanted) || !(value + " " + wanted).matches("-?\\d+ -?\\d+")) {
            return value.equalsIgnoreCase(wanted);
        }
        int order = Comparator.comparingDouble(
                        (String text) -> text.equals(FOR_EVER) ? Double.POSITIVE_INFINITY : Double.parseDouble(text))
                .compare(value, wanted);
        return setting.equals(MAX_COMPACTION_LAG_MS_CONFIG) ? order <= 0 : AT_LEAST.contains(setting) && order >= 0;
    }
}
