package dev.freshet.kafka.topic;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.control.Offsets;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;

/** Where some topics start and end, and how far a version has read them. Topics that do not exist are left out. */
public record TopicOffsets(Admin admin, Deployment deployment) {
    public Map<String, Offsets> starts(Set<String> topics) {
        return listed(topics, OffsetSpec.earliest());
    }

    public Map<String, Offsets> ends(Set<String> topics) {
        return listed(topics, OffsetSpec.latest());
    }

    /** The version's committed offsets, or where it has none, the given ones. */
    public Map<String, Offsets> committed(Map<String, Offsets> otherwise) {
        Map<TopicPartition, OffsetAndMetadata> committed = Futures.get(
                admin.listConsumerGroupOffsets(deployment.applicationId()).partitionsToOffsetAndMetadata());
        Map<String, Offsets> all = new TreeMap<>(otherwise);
        all.replaceAll((topic, given) -> new Offsets(
                given.topicId(),
                IntStream.range(0, given.byPartition().size())
                        .mapToObj(number -> {
                            OffsetAndMetadata offset = committed.get(new TopicPartition(topic, number));
                            return offset == null ? given.byPartition().get(number) : Long.valueOf(offset.offset());
                        })
                        .toList()));
        return all;
    }

    /** Whether any instance of the version runs, or has died a moment ago. */
    public boolean isRunning() {
        return !instances().isEmpty();
    }

    /** The ids of those instances. */
    public Set<String> instances() {
        try {
            // Kafka Streams adds each thread's number.
            return Futures.get(admin.describeConsumerGroups(List.of(deployment.applicationId()))
                            .all())
                    .values()
                    .stream()
                    .flatMap(group -> group.members().stream())
                    .map(member -> member.groupInstanceId().orElse("").replaceFirst("-\\d+$", ""))
                    .collect(Collectors.toSet());
        } catch (GroupIdNotFoundException never) {
            return Set.of();
        }
    }

    private Map<String, Offsets> listed(Set<String> topics, OffsetSpec which) {
        Set<String> existing = new HashSet<>(TopicSetup.listTopics(admin, deployment));
        existing.retainAll(topics);
        Map<String, Offsets> all = new TreeMap<>();
        for (TopicDescription topic :
                Futures.get(admin.describeTopics(existing).allTopicNames()).values()) {
            List<TopicPartition> partitions = IntStream.range(
                            0, topic.partitions().size())
                    .mapToObj(number -> new TopicPartition(topic.name(), number))
                    .toList();
            var listed = Futures.get(admin.listOffsets(
                            partitions.stream().collect(Collectors.toMap(partition -> partition, partition -> which)))
                    .all());
            all.put(
                    topic.name(),
                    new Offsets(
                            topic.topicId().getLeastSignificantBits(),
                            partitions.stream()
                                    .map(partition -> requireNonNull(listed.get(partition))
                                            .offset())
                                    .toList()));
        }
        return all;
    }
}
