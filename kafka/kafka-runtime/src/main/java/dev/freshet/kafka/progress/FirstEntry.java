package dev.freshet.kafka.progress;

import dev.freshet.engine.progress.Hop;
import dev.freshet.engine.progress.LogEntry;
import dev.freshet.engine.progress.Report;
import dev.freshet.engine.stage.Stage;
import dev.freshet.error.StartupException;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.Futures;
import dev.freshet.kafka.topic.TopicOffsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;

/**
 * Begins a progress log. Envelopes of format 1 may be in flight, of which no entry tells. So it writes an empty
 * envelope behind them in every partition, and reports those as sent: no frontier holds until they have been read.
 */
record FirstEntry(Admin admin, Deployment deployment, int partitions, KafkaProducer<byte[], byte[]> producer) {
    /** Of instances that start together several may write one, which does no harm. */
    void writeUnless(BooleanSupplier begun) {
        long deadline = System.nanoTime() + deployment.timing().departure().toNanos();
        while (true) {
            // This release joins the group only once the log has begun, so the group is asked first.
            boolean running = new TopicOffsets(admin, deployment).isRunning();
            if (begun.getAsBoolean()) {
                return;
            } else if (!running) {
                write();
                return;
            } else if (System.nanoTime() > deadline) {
                throw new StartupException("instances of an earlier release run version " + deployment.version()
                        + " of '" + deployment.name()
                        + "', and this one cannot work beside them; stop them all once, and it goes on from their state,"
                        + " or build it beside them with another --pipeline-version");
            }
            LockSupport.parkNanos(deployment.timing().departureRetry().toNanos());
        }
    }

    private void write() {
        List<Report> sent = new ArrayList<>();
        for (Hop hop : Hop.values()) {
            List<Future<RecordMetadata>> envelopes = IntStream.range(0, partitions)
                    .mapToObj(partition -> producer.send(new ProducerRecord<>(
                            deployment.inputOf(hop.stage()), partition, null, Stage.emptyEnvelope())))
                    .toList();
            envelopes.stream()
                    .map(Futures::get)
                    .forEach(written -> sent.add(new Report.Sent(hop, written.partition(), written.offset() + 1)));
        }
        Futures.get(producer.send(ProgressTopic.recordOf(deployment, LogEntry.of(sent))));
    }
}
