package dev.freshet.kafka.control;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.control.ControlRecord;
import dev.freshet.engine.control.Cut;
import dev.freshet.engine.control.Offsets;
import dev.freshet.engine.control.Version;
import dev.freshet.engine.control.Versions;
import dev.freshet.engine.event.SourceRecord;
import dev.freshet.engine.time.SourceTopics;
import dev.freshet.error.StartupException;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.OwnTopic;
import dev.freshet.kafka.topic.Replication;
import dev.freshet.kafka.topic.TopicCheck;
import dev.freshet.kafka.topic.TopicCreator;
import dev.freshet.kafka.topic.TopicOffsets;
import dev.freshet.kafka.topic.TopicPolicy;
import dev.freshet.kafka.topic.TopicReader;
import dev.freshet.planner.Plan;
import dev.freshet.planner.SourcePlan;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Records the offsets at which a version starts in each user's topic and its archive, and creates the archives. */
record Subscriptions(Admin admin, Replication replication, ControlLog control, Deployment deployment) {
    private static final Logger LOG = LoggerFactory.getLogger(Subscriptions.class);

    void update(Plan plan, TopicPolicy policy) {
        Versions versions = control.state().versions();
        boolean running = new TopicOffsets(admin, deployment).isRunning();
        boolean othersMayRun = running || versions.all().size() > 1;
        control.catchUp();
        Version version = requireNonNull(versions.named(deployment.version()));
        int started = requireNonNull(control.state().assignmentOf(version.id()))
                .standing()
                .started();
        List<ControlRecord> added = new ArrayList<>();
        deployment.userTopics().forEach((topic, sources) -> {
            ControlRecord.Subscribed known = version.topics().get(topic);
            if (known == null || !Set.copyOf(known.sources()).equals(Set.copyOf(sources))) {
                // A new topic and a new source start at a cut. These two have none.
                if (running
                        && known != null
                        && sources.stream()
                                .anyMatch(source -> !known.sources().contains(source)
                                        && plan.liveSource(source).revision() < started)) {
                    throw new StartupException("the running instances read the topic '" + topic + "' for "
                            + known.sources() + ", and have passed over its events for " + sources
                            + "; build those in another --pipeline-version");
                }
                added.add(subscription(version, topic, sources, policy));
            }
            if (policy.archive() != null || versions.isArchived(topic)) {
                keepArchive(topic, plan, policy);
            }
        });
        if (!added.isEmpty()) {
            control.append(added.toArray(ControlRecord[]::new));
        }
        ControlRecord[] starting = deployment.userTopics().keySet().stream()
                .filter(topic -> policy.archive() != null && !versions.isArchived(topic))
                .map(topic -> new ControlRecord.Archiving(topic, deployment.archiveOf(topic)))
                .toArray(ControlRecord[]::new);
        if (starting.length > 0) {
            control.append(starting);
            // Wait until every instance has read this. One that took over a partition sooner would not archive it.
            for (long until = System.nanoTime()
                            + deployment.timing().engine().lease().toNanos();
                    othersMayRun && System.nanoTime() < until; ) {
                LockSupport.parkNanos(until - System.nanoTime());
            }
        }
    }

    private ControlRecord.Subscribed subscription(
            Version version, String topic, List<String> sources, TopicPolicy policy) {
        TopicOffsets offsets = new TopicOffsets(admin, deployment);
        Offsets starts = requireNonNull(offsets.starts(Set.of(topic)).get(topic));
        Map<Integer, Long> firstArchived = control.state().versions().isArchived(topic)
                ? firstArchived(deployment, topic, starts.topicId())
                : Map.of();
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
        return new ControlRecord.Subscribed(
                version.id(),
                topic,
                deployment.archiveOf(topic),
                sources,
                scoredFrom,
                new Offsets(starts.topicId(), below),
                truncated,
                broken);
    }

    /** Where each topic that a plan reads ends now, and which of its records a backfill is to take from the archive. */
    Map<String, Cut.Topic> cut(Plan plan) {
        Versions versions = control.state().versions();
        Version version = requireNonNull(versions.named(deployment.version()));
        Map<String, List<SourcePlan>> read = new TreeMap<>(deployment.sourceTopics(plan));
        version.topics().values().forEach(topic -> read.remove(topic.archive()));
        TopicOffsets offsets = new TopicOffsets(admin, deployment);
        Map<String, Offsets> starts = offsets.starts(read.keySet());
        Map<String, Cut.Topic> cut = new TreeMap<>();
        offsets.ends(starts.keySet()).forEach((topic, ends) -> {
            ControlRecord.Subscribed known = version.topics().get(topic);
            Offsets first = requireNonNull(starts.get(topic));
            cut.put(
                    topic,
                    new Cut.Topic(
                            requireNonNull(read.get(topic)).stream()
                                    .map(SourcePlan::name)
                                    .toList(),
                            first,
                            ends,
                            deployment.archiveOf(topic),
                            archivedBelow(version, topic, first, ends),
                            known != null
                                    && known.archivedBelow().topicId() != ends.topicId()
                                    && known.archivedBelow().topicId() != SourceTopics.NO_ID));
        });
        // One that has been deleted is there to say what is missing.
        version.topics().forEach((topic, known) -> {
            Offsets none = new Offsets(
                    SourceTopics.NO_ID,
                    Collections.nCopies(known.archivedBelow().byPartition().size(), 0L));
            cut.putIfAbsent(topic, new Cut.Topic(known.sources(), none, none, known.archive(), Offsets.NONE, true));
        });
        return cut;
    }

    /** The archive is preferred if it reaches as far back, since retention may take the topic's oldest records meanwhile. */
    private Offsets archivedBelow(Version version, String topic, Offsets starts, Offsets ends) {
        Versions versions = control.state().versions();
        if (!versions.isArchived(topic)) {
            return Offsets.NONE;
        }
        Map<Integer, Long> first = firstArchived(deployment, topic, starts.topicId());
        Offsets archived = versions.lastHandover().version() == version.id() ? ends : archivedTo(topic, starts);
        return new Offsets(
                starts.topicId(),
                IntStream.range(0, starts.byPartition().size())
                        .mapToObj(partition -> first.getOrDefault(partition, Long.MAX_VALUE)
                                        <= starts.byPartition().get(partition)
                                ? Math.min(
                                        archived.of(starts.topicId(), partition), ends.of(starts.topicId(), partition))
                                : 0L)
                        .toList());
    }

    /** Where the archive ends. All that the publishing version has read is archived, or on its way there. */
    private Offsets archivedTo(String topic, Offsets starts) {
        Versions versions = control.state().versions();
        Offsets handedOver = versions.lastHandover().from().getOrDefault(topic, starts);
        Version publisher = versions.publisher();
        return publisher == null || publisher.name().equals(deployment.version())
                ? handedOver
                : requireNonNull(new TopicOffsets(admin, deployment.inVersion(publisher.name()))
                        .committed(Map.of(topic, starts))
                        .get(topic));
    }

    /** By partition of the topic, the first offset that its archive still has. */
    static Map<Integer, Long> firstArchived(Deployment deployment, String topic, long topicId) {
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

    /**
     * Creates the archive with the topic's partitions. Its retention only ever grows, since other versions may need it.
     */
    private void keepArchive(String topic, Plan plan, TopicPolicy policy) {
        int partitions = requireNonNull(new TopicOffsets(admin, deployment)
                        .starts(Set.of(topic))
                        .get(topic))
                .byPartition()
                .size();
        List<OwnTopic> archive = List.of(OwnTopic.archive(deployment, plan, topic, partitions, policy));
        new TopicCreator(admin, replication, deployment).create(archive);
        new TopicCheck(admin, deployment.timing(), archive).repairOrRequire().warn(replication, deployment.kafka());
    }
}
