package dev.freshet.pipeline.control;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;

/** An offset for each partition of one topic. */
public record Offsets(long topicId, List<Long> byPartition) {
    public static final Offsets NONE = new Offsets(0, List.of());

    /** That of a partition. One that has been added since, or is of a later topic of the same name, starts at 0. */
    public long of(long id, int partition) {
        return id == topicId && partition < byPartition.size() ? byPartition.get(partition) : 0;
    }

    /** Some topics' offsets, by partition. */
    public static Map<TopicPartition, Long> spelledOut(Map<String, Offsets> byTopic) {
        Map<TopicPartition, Long> all = new HashMap<>();
        byTopic.forEach((topic, offsets) -> IntStream.range(0, offsets.byPartition.size())
                .forEach(number -> all.put(new TopicPartition(topic, number), offsets.byPartition.get(number))));
        return all;
    }
}
