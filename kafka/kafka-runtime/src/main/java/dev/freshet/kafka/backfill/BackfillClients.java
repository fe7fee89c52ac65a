package dev.freshet.kafka.backfill;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.backfill.Backfills;
import dev.freshet.engine.backfill.PartReader;
import dev.freshet.engine.control.BackfillPart;
import dev.freshet.engine.control.Offsets;
import dev.freshet.engine.event.SourceRecord;
import dev.freshet.engine.progress.Hop;
import dev.freshet.engine.progress.Report;
import dev.freshet.kafka.control.Registration;
import dev.freshet.kafka.progress.ProgressTopic;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.Futures;
import dev.freshet.kafka.topic.KafkaTypes;
import dev.freshet.kafka.topic.Producers;
import dev.freshet.kafka.topic.TopicOffsets;
import dev.freshet.kafka.topic.TopicReader;
import dev.freshet.kafka.topic.TopicWatch;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;

/** Moves records from the topics through some {@link PartReader}s to admit. It exists only while there are any, and is for one thread. */
final class BackfillClients implements AutoCloseable {
    private final Deployment deployment;
    private final TopicOffsets offsets;
    private final TopicWatch topics;
    private final ProgressTopic progress;
    private final Backfills backfills;
    private final KafkaConsumer<byte[], byte[]> consumer;
    private final KafkaProducer<byte[], byte[]> producer;
    private final Map<PartReader, Long> archiveEnds = new HashMap<>();
    private Map<TopicPartition, PartReader> readers = Map.of();

    BackfillClients(Registration registration, TopicWatch topics, ProgressTopic progress, Backfills backfills) {
        deployment = registration.deployment();
        offsets = new TopicOffsets(registration.admin(), deployment);
        this.topics = topics;
        this.progress = progress;
        this.backfills = backfills;
        // Small fetches keep the partitions close in event time.
        consumer = TopicReader.consumer(
                deployment,
                IsolationLevel.READ_COMMITTED,
                Map.of(
                        ConsumerConfig.AUTO_OFFSET_RESET_CONFIG,
                        "none",
                        ConsumerConfig.MAX_PARTITION_FETCH_BYTES_CONFIG,
                        128 << 10));
        producer = Producers.create(deployment, "backfill", Map.of(ProducerConfig.LINGER_MS_CONFIG, 0));
    }

    /** Reads one poll's records, and reports them once Kafka has their envelopes. It tells whether it has got further. */
    boolean step(List<PartReader> due) {
        follow(due);
        Map<PartReader, Long> before = due.stream().collect(Collectors.toMap(reader -> reader, PartReader::nextOffset));
        try {
            ConsumerRecords<byte[], byte[]> polled =
                    consumer.poll(deployment.timing().readerPoll());
            readers.forEach((partition, reader) -> take(partition, reader, polled.records(partition)));
        } catch (OffsetOutOfRangeException outside) {
            consumer.beginningOffsets(outside.partitions())
                    .forEach((partition, start) -> skipLost(partition, requireNonNull(readers.get(partition)), start));
        }
        List<PartReader> moved = due.stream()
                .filter(reader -> reader.isDone() || reader.nextOffset() > requireNonNull(before.get(reader)))
                .toList();
        send(moved);
        return !moved.isEmpty();
    }

    private void follow(List<PartReader> due) {
        Map<TopicPartition, PartReader> next = due.stream()
                .collect(Collectors.toMap(
                        reader -> KafkaTypes.toKafka(reader.part().partition()), reader -> reader));
        if (!next.equals(readers)) {
            consumer.assign(next.keySet());
            next.forEach((partition, reader) -> consumer.seek(partition, reader.nextOffset()));
            readers = next;
        }
    }

    private void take(TopicPartition partition, PartReader reader, List<ConsumerRecord<byte[], byte[]>> records) {
        BackfillPart part = reader.part();
        if (!part.ofArchive()
                && (!topics.isSource(partition.topic())
                        || topics.isGone(partition)
                        || topics.idOf(partition.topic(), false) != part.topicId())) {
            reader.finish(true);
            return;
        }
        for (ConsumerRecord<byte[], byte[]> record : records) {
            SourceRecord read = new SourceRecord(
                    part.topicId(),
                    record.partition(),
                    record.offset(),
                    Math.max(0, record.timestamp()),
                    System.currentTimeMillis(),
                    record.key(),
                    record.value(),
                    KafkaTypes.fromKafka(record.headers()));
            if (!reader.isReady(read)) {
                consumer.seek(partition, record.offset());
                return;
            }
            reader.accept(read);
            if (reader.isFull()) {
                send(List.of(reader));
            }
        }
        reader.passTo(consumer.position(partition));
        if (part.ofArchive() && reader.nextOffset() >= archiveEnds.computeIfAbsent(reader, any -> endOf(partition))) {
            reader.finish(false);
        }
    }

    private long endOf(TopicPartition partition) {
        Offsets ends = offsets.ends(Set.of(partition.topic())).getOrDefault(partition.topic(), Offsets.NONE);
        return ends.of(ends.topicId(), partition.partition());
    }

    private void skipLost(TopicPartition partition, PartReader reader, long start) {
        if (start > reader.nextOffset()) {
            reader.lose(start);
            consumer.seek(partition, start);
        } else {
            reader.finish(true);
        }
    }

    private void send(List<PartReader> moved) {
        List<PartReader.Batch> batches =
                moved.stream().map(PartReader::takeBatch).toList();
        List<Future<RecordMetadata>> written = batches.stream()
                .flatMap(batch -> batch.envelopes().entrySet().stream())
                .map(envelope -> producer.send(new ProducerRecord<>(
                        deployment.inputOf(Hop.ADMIT.stage()), envelope.getKey(), null, envelope.getValue())))
                .toList();
        List<Report> reports = Stream.concat(
                        written.stream()
                                .map(Futures::get)
                                .map(sent -> new Report.Sent(Hop.ADMIT, sent.partition(), sent.offset() + 1)),
                        batches.stream().flatMap(batch -> batch.reports().stream()))
                .toList();
        if (!reports.isEmpty()) {
            progress.append(reports);
        }
        batches.forEach(backfills::sent);
    }

    @Override
    public void close() {
        consumer.close(CloseOptions.timeout(Duration.ZERO));
        producer.close(Duration.ZERO);
    }
}
