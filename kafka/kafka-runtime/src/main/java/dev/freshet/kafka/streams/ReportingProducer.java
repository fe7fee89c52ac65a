package dev.freshet.kafka.streams;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.progress.Hop;
import dev.freshet.engine.progress.LogEntry;
import dev.freshet.engine.progress.Report;
import dev.freshet.kafka.progress.ProgressTopic;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/**
 * Ends each of a stream thread's transactions with one entry in the progress log: what its stages report, and the
 * offsets that their envelopes were given. The entry is written last, since an open transaction holds up the log's
 * readers.
 *
 * <p>It flushes before it ends a transaction, though Kafka's producer promises to. That one's sender first looks for
 * unsent records and then for the request to end, so it can miss a record that came between. The record would then join
 * the next transaction, or block its flush for ever.
 */
class ReportingProducer extends KafkaProducer<byte[], byte[]> {
    private final TaskSetup setup;
    private final Map<String, Hop> hops = new HashMap<>();
    private final Map<TopicPartition, Long> sent = new ConcurrentHashMap<>();

    ReportingProducer(Map<String, Object> settings, TaskSetup setup) {
        super(settings, new ByteArraySerializer(), new ByteArraySerializer());
        this.setup = setup;
        for (Hop hop : Hop.values()) {
            hops.put(setup.deployment().inputOf(hop.stage()), hop);
        }
    }

    @Override
    public Future<RecordMetadata> send(ProducerRecord<byte[], byte[]> record, @Nullable Callback callback) {
        if (!hops.containsKey(record.topic())) {
            return super.send(record, callback);
        }
        return super.send(record, (written, failure) -> {
            if (failure == null) {
                sent.merge(new TopicPartition(written.topic(), written.partition()), written.offset() + 1, Math::max);
            }
            if (callback != null) {
                callback.onCompletion(written, failure);
            }
        });
    }

    @Override
    public void commitTransaction() {
        flush();
        List<Report> reports = setup.groups().get().takeReports();
        sent.forEach((partition, offset) -> reports.add(
                new Report.Sent(requireNonNull(hops.get(partition.topic())), partition.partition(), offset)));
        sent.clear();
        if (!reports.isEmpty()) {
            // If it fails, so does the commit.
            var unused = super.send(ProgressTopic.recordOf(setup.deployment(), LogEntry.of(reports)), null);
            flush();
        }
        super.commitTransaction();
    }

    @Override
    public void abortTransaction() {
        var unused = setup.groups().get().takeReports();
        flush();
        super.abortTransaction();
        sent.clear();
    }
}
