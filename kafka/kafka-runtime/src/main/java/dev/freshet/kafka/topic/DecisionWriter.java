package dev.freshet.kafka.topic;

import dev.freshet.engine.time.SourcePartition;
import dev.freshet.engine.time.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.TimeoutException;

/**
 * Writes what a decision waits for: its event and its own record. It has a producer to itself, so that these never
 * queue behind a bulk append.
 */
public final class DecisionWriter implements AutoCloseable {
    private final Deployment deployment;
    private final KafkaProducer<byte[], byte[]> producer;

    public DecisionWriter(Deployment deployment) {
        this.deployment = deployment;
        // LZ4 allocates 128 KiB for each batch however small, where Snappy reuses its buffers.
        producer = Producers.create(
                deployment,
                "decide",
                Map.of(
                        ProducerConfig.LINGER_MS_CONFIG,
                        0,
                        ProducerConfig.COMPRESSION_TYPE_CONFIG,
                        "snappy",
                        ProducerConfig.BATCH_SIZE_CONFIG,
                        32 * 1024));
    }

    /**
     * Starts writing records, each for itself.
     *
     * @return for each, what waits until Kafka has it and gives its token, or says to try again
     */
    public List<Supplier<Token>> write(List<ProducerRecord<byte[], byte[]>> records) {
        List<Supplier<Token>> tokens = new ArrayList<>(records.size());
        Future<RecordMetadata> timedOut = null;
        for (ProducerRecord<byte[], byte[]> record : records) {
            // Without this, each record would wait out the time limit in turn while the brokers are down.
            Future<RecordMetadata> sent = timedOut != null ? timedOut : producer.send(record);
            timedOut = hasTimedOut(sent) ? sent : null;
            tokens.add(() -> tokenOf(sent));
        }
        return tokens;
    }

    private static boolean hasTimedOut(Future<RecordMetadata> sent) {
        try {
            if (sent.isDone()) {
                Futures.get(sent);
            }
            return false;
        } catch (KafkaException failure) {
            return failure instanceof TimeoutException;
        }
    }

    private Token tokenOf(Future<RecordMetadata> sent) {
        try {
            RecordMetadata written = Futures.get(sent);
            return Token.of(new SourcePartition(written.topic(), written.partition()), written.offset());
        } catch (KafkaException failure) {
            throw Appender.unacknowledged(deployment, failure);
        }
    }

    @Override
    public void close() {
        producer.close(deployment.timing().producerClose());
    }
}
