package dev.freshet.kafka.streams;

import static dev.freshet.engine.time.SourceTopics.NO_ID;
import static java.util.Objects.requireNonNull;

import dev.freshet.engine.control.ControlView;
import dev.freshet.engine.control.Standing;
import dev.freshet.engine.event.OffsetReset;
import dev.freshet.engine.event.OffsetReset.Cause;
import dev.freshet.kafka.topic.KafkaTypes;
import dev.freshet.kafka.topic.TopicWatch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.InvalidOffsetException;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.ClusterResource;
import org.apache.kafka.common.ClusterResourceListener;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;

/**
 * The consumer of a stream thread. Where an offset of a source partition is out of range, or its topic has been
 * recreated, Kafka's own consumer would skip or reread records silently. This one inserts a marker record with an
 * {@link OffsetReset} there, so route sees it in order, and its dead letter is committed with the new offset, once.
 */
class SourceConsumer extends SubscribingConsumer {
    private static final String MARKER = "freshet.reset";

    private final TopicWatch topics;
    private final ControlView control;
    private final Duration resetTimeout;
    private final MetadataListener metadata;
    private final Map<TopicPartition, Long> topicIds = new HashMap<>();
    private final Map<TopicPartition, ConsumerRecord<byte[], byte[]>> pendingMarkers = new HashMap<>();

    /** It never leaves the heap, so no producer can write one. */
    private record Marker(OffsetReset reset) implements Header {
        @Override
        public String key() {
            return MARKER;
        }

        @Override
        public byte[] value() {
            return new byte[0];
        }
    }

    /** A consumer tells its deserializers when it has new metadata. */
    private static final class MetadataListener extends ByteArrayDeserializer implements ClusterResourceListener {
        final AtomicBoolean updated = new AtomicBoolean();

        @Override
        public void onUpdate(ClusterResource cluster) {
            updated.set(true);
        }
    }

    SourceConsumer(Map<String, Object> settings, TopicWatch topics, TaskSetup setup) {
        this(settings, topics, setup, new MetadataListener());
    }

    private SourceConsumer(
            Map<String, Object> settings, TopicWatch topics, TaskSetup setup, MetadataListener metadata) {
        super(withoutResets(settings), metadata, topics::isSource, setup);
        this.topics = topics;
        resetTimeout = setup.deployment().timing().resetTimeout();
        this.metadata = metadata;
        control = setup.engine().control();
    }

    private static Map<String, Object> withoutResets(Map<String, Object> settings) {
        Map<String, Object> all = new HashMap<>(settings);
        all.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "none");
        return all;
    }

    /** The reset that a record with these headers stands for, if it is no record of the topic. */
    static @Nullable OffsetReset resetIn(Headers headers) {
        return headers.lastHeader(MARKER) instanceof Marker marker ? marker.reset() : null;
    }

    @Override
    public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
        ConsumerRecords<byte[], byte[]> polled = ConsumerRecords.empty();
        InvalidOffsetException invalid = null;
        try {
            polled = super.poll(timeout);
        } catch (InvalidOffsetException failure) {
            invalid = failure;
        }
        Set<TopicPartition> recreated = rewindRecreated();
        if (invalid != null) {
            Set<TopicPartition> lost = new HashSet<>(invalid.partitions());
            lost.removeAll(recreated);
            reset(lost, invalid);
        }
        return pendingMarkers.isEmpty() ? polled : withResets(polled, recreated);
    }

    /** A consumer keeps its offset when a topic is recreated, but needs new metadata to fetch from the new one. */
    private Set<TopicPartition> rewindRecreated() {
        if (!metadata.updated.getAndSet(false) && topicIds.keySet().equals(assignment())) {
            return Set.of();
        }
        topics.refresh();
        topicIds.keySet().retainAll(assignment());
        pendingMarkers.keySet().retainAll(assignment());
        Set<TopicPartition> recreated = new HashSet<>();
        for (TopicPartition partition : assignment()) {
            long id = topics.isSource(partition.topic()) ? topics.idOf(partition.topic(), false) : NO_ID;
            Long earlier = topicIds.put(partition, id);
            // Brokers that are upgraded begin to give ids for the same topics.
            if (earlier != null && earlier != id && earlier != NO_ID && id != NO_ID) {
                recreated.add(partition);
                move(partition, new OffsetReset(Cause.UNREAD, 0, 0, 0), Optional.empty());
            }
        }
        return recreated;
    }

    private void reset(Set<TopicPartition> partitions, InvalidOffsetException invalid) {
        Map<TopicPartition, Long> positions =
                invalid instanceof OffsetOutOfRangeException outside ? outside.offsetOutOfRangePartitions() : Map.of();
        Map<TopicPartition, OffsetAndMetadata> divergent =
                invalid instanceof LogTruncationException truncated ? truncated.divergentOffsets() : Map.of();
        Set<TopicPartition> unplaced = new HashSet<>();
        for (TopicPartition partition : partitions) {
            Long from = positions.get(partition);
            OffsetAndMetadata to = divergent.get(partition);
            if (!topics.isSource(partition.topic())) {
                seekToBeginning(Set.of(partition));
            } else if (from != null && to != null) {
                move(partition, new OffsetReset(Cause.DIVERGED, from, to.offset(), to.offset()), to.leaderEpoch());
            } else {
                unplaced.add(partition);
            }
        }
        try {
            Map<TopicPartition, Long> starts = beginningOffsets(unplaced, resetTimeout);
            endOffsets(unplaced, resetTimeout)
                    .forEach((partition, end) -> move(
                            partition,
                            within(
                                    starts.getOrDefault(partition, 0L),
                                    end,
                                    positions.get(partition),
                                    firstWanted(partition)),
                            Optional.empty()));
        } catch (TimeoutException silence) {
            // A later poll fails in the same way.
        }
    }

    /** The history of a new source is its backfill's. Read here, it would be a backlog that holds up all others. */
    private long firstWanted(TopicPartition partition) {
        Standing standing = control.assignment().standing();
        long id = topics.idOf(partition.topic(), false);
        return topics.sourcesOf(partition.topic()).stream()
                .map(source -> standing.cutOf(source.revision()))
                .mapToLong(cut -> cut == null ? 0 : cut.offsetIn(KafkaTypes.fromKafka(partition), id))
                .min()
                .orElse(0);
    }

    private static OffsetReset within(long start, long end, @Nullable Long position, long firstWanted) {
        if (position == null) {
            long first = Math.max(start, Math.min(firstWanted, end));
            return new OffsetReset(Cause.UNREAD, first, first, end);
        }
        return position < start
                ? new OffsetReset(Cause.DELETED, position, start, end)
                : new OffsetReset(Cause.SHORTENED, position, Math.min(position, end), end);
    }

    private void move(TopicPartition partition, OffsetReset reset, Optional<Integer> epoch) {
        seek(partition, reset.to());
        // Streams commits a queued record's offset and epoch. From these, a successor would find the same reset.
        pendingMarkers.put(
                partition,
                new ConsumerRecord<>(
                        partition.topic(),
                        partition.partition(),
                        reset.from(),
                        ConsumerRecord.NO_TIMESTAMP,
                        TimestampType.NO_TIMESTAMP_TYPE,
                        ConsumerRecord.NULL_SIZE,
                        ConsumerRecord.NULL_SIZE,
                        null,
                        null,
                        new RecordHeaders(List.of(new Marker(reset))),
                        epoch));
    }

    private ConsumerRecords<byte[], byte[]> withResets(
            ConsumerRecords<byte[], byte[]> polled, Set<TopicPartition> recreated) {
        Map<TopicPartition, List<ConsumerRecord<byte[], byte[]>>> records = new HashMap<>();
        polled.partitions().forEach(partition -> records.put(partition, polled.records(partition)));
        Map<TopicPartition, OffsetAndMetadata> next = new HashMap<>(polled.nextOffsets());
        records.keySet().removeAll(recreated);
        next.keySet().removeAll(recreated);
        // A task that is still restoring has its partitions paused, and can take no record.
        Set<TopicPartition> paused = paused();
        pendingMarkers.forEach((partition, marker) -> {
            if (!paused.contains(partition)) {
                List<ConsumerRecord<byte[], byte[]>> all = new ArrayList<>(List.of(marker));
                all.addAll(records.getOrDefault(partition, List.of()));
                records.put(partition, all);
                next.putIfAbsent(
                        partition,
                        new OffsetAndMetadata(
                                requireNonNull(resetIn(marker.headers())).to()));
            }
        });
        pendingMarkers.keySet().retainAll(paused);
        return new ConsumerRecords<>(records, next);
    }
}
