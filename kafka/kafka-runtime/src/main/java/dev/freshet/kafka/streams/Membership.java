package dev.freshet.kafka.streams;

import dev.freshet.kafka.topic.Deployment;
import java.util.Comparator;
import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.errors.InvalidStateStoreException;

/**
 * Which instance owns which partition, as of the last rebalance. Asking Kafka Streams takes a lock, so answers
 * are cached briefly.
 */
public final class Membership {

    /** An instance, by its advertised address, with its keep partitions and the admit partitions that it runs. */
    public record Member(String address, Set<Integer> active, Set<Integer> standby, Set<Integer> admitting) {}

    private record Known(List<Member> members, long at) {}

    private final KafkaStreams streams;
    private final String keepTopic;
    private final String admitTopic;
    private final long cacheNanos;
    private volatile Known known;

    Membership(KafkaStreams streams, Deployment deployment) {
        this.streams = streams;
        cacheNanos = deployment.timing().membershipCache().toNanos();
        known = new Known(List.of(), System.nanoTime() - 2 * cacheNanos);
        keepTopic = deployment.inputOf("keep");
        admitTopic = deployment.inputOf("admit");
    }

    public List<Member> members() {
        if (System.nanoTime() - known.at() > cacheNanos) {
            known = new Known(ask(), System.nanoTime());
        }
        return known.members();
    }

    private List<Member> ask() {
        try {
            return streams.metadataForAllStreamsClients().stream()
                    .map(member -> new Member(
                            (member.host().contains(":") ? "[" + member.host() + "]" : member.host()) + ":"
                                    + member.port(),
                            numbersOf(keepTopic, member.topicPartitions()),
                            numbersOf(keepTopic, member.standbyTopicPartitions()),
                            numbersOf(admitTopic, member.topicPartitions())))
                    .sorted(Comparator.comparing(Member::address))
                    .toList();
        } catch (IllegalStateException | InvalidStateStoreException | ConcurrentModificationException notRunning) {
            return known.members();
        }
    }

    private static Set<Integer> numbersOf(String topic, Set<TopicPartition> partitions) {
        return partitions.stream()
                .filter(partition -> partition.topic().equals(topic))
                .map(TopicPartition::partition)
                .collect(Collectors.toSet());
    }
}
