package dev.freshet.pipeline.kafka;

import static java.util.Objects.requireNonNull;

import dev.freshet.pipeline.control.Notice;
import dev.freshet.pipeline.control.Offsets;
import dev.freshet.pipeline.control.Version;
import dev.freshet.pipeline.control.Versions;
import dev.freshet.pipeline.error.StartupException;
import dev.freshet.pipeline.plan.Plan;
import dev.freshet.pipeline.plan.SourcePlan;
import dev.freshet.pipeline.stage.SourceRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Fixes how a version begins to read each of the users' topics, and keeps their archives long enough. */
record Subscriptions(Admin admin, Replication replication, ControlLog control, Deployment deployment) {
    private static final Logger LOG = LoggerFactory.getLogger(Subscriptions.class);
    private static final long FOR_EVER = -1;

    /** For a rebuild to run in. */
    private static final Duration SPARE = Duration.ofDays(2);

    void update(Plan plan, TopicPolicy policy) {
        Versions versions = control.ledger().versions();
        boolean running = new TopicOffsets(admin, deployment).isRunning();
        boolean othersMayRun = running || versions.all().size() > 1;
        control.catchUp();
        Version version = requireNonNull(versions.named(deployment.version()));
        List<Notice> added = new ArrayList<>();
        deployment.userTopics().forEach((topic, sources) -> {
            Notice.Subscribed known = version.topics().get(topic);
            if (known == null || !Set.copyOf(known.sources()).equals(Set.copyOf(sources))) {
                if (running) {
                    throw new StartupException("the running instances do not read the topic '" + topic + "' for "
                            + sources + "; stop them all first, or add it in another --pipeline-version");
                }
                added.add(subscription(version, topic, sources, policy));
            }
            if (policy.archive() != null || versions.isArchived(topic)) {
                keepArchive(topic, retentionFor(plan, sources, policy));
            }
        });
        if (!added.isEmpty()) {
            control.append(added.toArray(Notice[]::new));
        }
        Notice[] starting = deployment.userTopics().keySet().stream()
                .filter(topic -> policy.archive() != null && !versions.isArchived(topic))
                .map(topic -> new Notice.Archiving(topic, deployment.archiveOf(topic)))
                .toArray(Notice[]::new);
        if (starting.length > 0) {
            control.append(starting);
            // An instance that took a partition over from this one without having heard would leave a gap.
            for (long until = System.nanoTime() + ControlWatch.LEASE.toNanos();
                    othersMayRun && System.nanoTime() < until; ) {
                LockSupport.parkNanos(until - System.nanoTime());
            }
        }
    }

    private Notice.Subscribed subscription(Version version, String topic, List<String> sources, TopicPolicy policy) {
        TopicOffsets offsets = new TopicOffsets(admin, deployment);
        Offsets starts = requireNonNull(offsets.starts(Set.of(topic)).get(topic));
        Map<Integer, Long> firstArchived =
                control.ledger().versions().isArchived(topic) ? firstArchived(topic, starts.topicId()) : Map.of();
        Offsets archivedTo = firstArchived.isEmpty() ? starts : archivedTo(topic, starts);
        List<Long> below = new ArrayList<>();
        Set<Integer> truncated = new TreeSet<>();
        Set<Integer> broken = new TreeSet<>();
        for (int partition = 0; partition < starts.byPartition().size(); partition++) {
            long start = starts.byPartition().get(partition);
            long first = Math.min(start, firstArchived.getOrDefault(partition, start));
            boolean archived = firstArchived.getOrDefault(partition, Long.MAX_VALUE) <= start;
            below.add(archived ? archivedTo.of(starts.topicId(), partition) : 0);
            if (archived && below.get(partition) < start) {
                broken.add(partition);
                LOG.warn(
                        "Offsets {} to {} of {}-{} are neither in the topic nor in its archive",
                        below.get(partition),
                        start - 1,
                        topic,
                        partition);
            }
            if (first > 0 || broken.contains(partition)) {
                truncated.add(partition);
            }
        }
        Offsets scoredFrom = policy.scoreBacklog()
                ? Offsets.NONE
                : requireNonNull(offsets.ends(Set.of(topic)).get(topic));
        return new Notice.Subscribed(
                version.id(),
                topic,
                deployment.archiveOf(topic),
                sources,
                scoredFrom,
                new Offsets(starts.topicId(), below),
                truncated,
                broken);
    }

    /** All that a publisher has read is archived, or on its way there. */
    private Offsets archivedTo(String topic, Offsets starts) {
        Versions versions = control.ledger().versions();
        Offsets handedOver = versions.lastTurn().from().getOrDefault(topic, starts);
        Version publisher = versions.publisher();
        return publisher == null || publisher.name().equals(deployment.version())
                ? handedOver
                : requireNonNull(new TopicOffsets(admin, deployment.inVersion(publisher.name()))
                        .committed(Map.of(topic, starts))
                        .get(topic));
    }

    /** By partition of the topic, the first offset that its archive still has. */
    private Map<Integer, Long> firstArchived(String topic, long topicId) {
        Map<Integer, Long> first = new HashMap<>();
        try (TopicReader archive = new TopicReader(deployment, deployment.archiveOf(topic))) {
            archive.forEach(record -> {
                SourceRecord original = SourceRecord.read(record.value());
                if (original.topicId() == topicId) {
                    first.merge(original.partition(), original.offset(), Math::min);
                    archive.skip(record.partition());
                }
            });
        }
        return first;
    }

    private static long retentionFor(Plan plan, List<String> sources, TopicPolicy policy) {
        List<SourcePlan> fed = plan.sources().stream()
                .filter(source -> source.roots().anyMatch(root -> sources.contains(root.name())))
                .toList();
        // A source that is made from another needs what that one's events reached back to.
        long needed = fed.stream()
                .collect(Collectors.toMap(SourcePlan::declared, source -> source.reach() + source.history(), Math::max))
                .values()
                .stream()
                .reduce(SPARE.toMillis(), Long::sum);
        return fed.stream().anyMatch(SourcePlan::takesAnyAge)
                ? FOR_EVER
                : Math.max(
                        needed,
                        Objects.requireNonNullElse(policy.archive(), Duration.ZERO)
                                .toMillis());
    }

    /**
     * Creates the archive with the topic's partitions. Its retention only ever grows, since other versions may need it.
     */
    private void keepArchive(String topic, long retention) {
        String archive = deployment.archiveOf(topic);
        int partitions = requireNonNull(new TopicOffsets(admin, deployment)
                        .starts(Set.of(topic))
                        .get(topic))
                .byPartition()
                .size();
        TopicSetup.create(admin, replication, Set.of(), Set.of(archive), partitions, TopicSetup.keeping(retention));
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, archive);
        long kept = Long.parseLong(requireNonNull(
                        Futures.get(admin.describeConfigs(List.of(resource)).all())
                                .get(resource))
                .get(TopicConfig.RETENTION_MS_CONFIG)
                .value());
        if (kept != FOR_EVER && (retention == FOR_EVER || retention > kept)) {
            Futures.get(admin.incrementalAlterConfigs(Map.of(
                            resource,
                            List.of(new AlterConfigOp(
                                    new ConfigEntry(TopicConfig.RETENTION_MS_CONFIG, String.valueOf(retention)),
                                    AlterConfigOp.OpType.SET))))
                    .all());
        }
    }
}
