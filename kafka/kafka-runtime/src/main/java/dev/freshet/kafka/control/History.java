package dev.freshet.kafka.control;

import dev.freshet.engine.control.Offsets;
import dev.freshet.engine.event.SourceRecord;
import dev.freshet.kafka.topic.TopicOffsets;
import dev.freshet.kafka.topic.TopicReader;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a backfill would find in one topic.
 *
 * @param records about how many, with those in its archive that it has lost
 * @param lostBefore if it has lost records that no archive has, the latest timestamp among its partitions' first records
 */
public record History(String topic, long records, @Nullable Instant lostBefore) {
    static History of(String topic, TopicOffsets offsets, Map<Integer, Long> firstArchived) {
        Offsets starts = offsets.starts(Set.of(topic)).getOrDefault(topic, Offsets.NONE);
        Offsets ends = offsets.ends(Set.of(topic)).getOrDefault(topic, Offsets.NONE);
        long records = 0;
        Map<Integer, Long> cutAt = new HashMap<>();
        for (int partition = 0; partition < starts.byPartition().size(); partition++) {
            long first = Math.min(
                    starts.byPartition().get(partition), firstArchived.getOrDefault(partition, Long.MAX_VALUE));
            records += ends.of(starts.topicId(), partition) - first;
            if (first > 0) {
                cutAt.put(partition, System.currentTimeMillis());
            }
        }
        for (String read : cutAt.isEmpty()
                ? List.<String>of()
                : firstArchived.isEmpty()
                        ? List.of(topic)
                        : List.of(topic, offsets.deployment().archiveOf(topic))) {
            try (TopicReader reader = new TopicReader(offsets.deployment(), read)) {
                reader.forEach(record -> {
                    long stamp = read.equals(topic)
                            ? record.timestamp()
                            : SourceRecord.read(record.value()).timestamp();
                    cutAt.computeIfPresent(record.partition(), (partition, known) -> Math.min(known, stamp));
                    reader.skip(record.partition());
                });
            }
        }
        return new History(
                topic,
                records,
                cutAt.values().stream()
                        .max(Comparator.naturalOrder())
                        .map(Instant::ofEpochMilli)
                        .orElse(null));
    }
}
