package dev.freshet.kafka.streams;

import static dev.freshet.kafka.topic.RuntimeTiming.millis;

import dev.freshet.engine.stage.StageOutput;
import dev.freshet.error.StartupException;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.Replication;
import dev.freshet.kafka.topic.RuntimeTiming;
import dev.freshet.kafka.topic.TopicPolicy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.streams.StreamsConfig;
import org.jspecify.annotations.Nullable;

/**
 * How one instance runs a pipeline.
 *
 * @param stateFolder holds its local copy of the state, which Kafka can restore
 * @param partitions for a new version; null for what it has already, or else the publishing version's, or the default
 */
public record RuntimeSettings(
        Deployment deployment, Path stateFolder, @Nullable Integer partitions, Tuning tuning, TopicPolicy policy) {
    /** Settings that neither score the backlog of the user's topics nor archive them. */
    public RuntimeSettings(Deployment deployment, Path stateFolder, @Nullable Integer partitions, Tuning tuning) {
        this(deployment, stateFolder, partitions, tuning, new TopicPolicy(false, null));
    }

    static final String STORE_METRICS = "stream-state-metrics";

    /** The heap for recent timelines over all partitions. */
    static long cacheBytes() {
        return Runtime.getRuntime().maxMemory() / 8;
    }

    /** The id that this instance keeps through restarts. */
    String instanceId() {
        Path file = stateFolder.resolve("instance-id");
        try {
            if (!Files.exists(file) || Files.size(file) == 0) {
                Files.createDirectories(stateFolder);
                Files.writeString(file, UUID.randomUUID().toString());
            }
            return Files.readString(file).strip();
        } catch (IOException failure) {
            throw new StartupException("cannot use the folder " + stateFolder, failure);
        }
    }

    /** Its id in the consumer group, which is that one unless the user has set another. */
    String memberId() {
        String setting = ConsumerConfig.GROUP_INSTANCE_ID_CONFIG;
        Map<String, Object> all =
                deployment.kafka().overStreams(Map.of(StreamsConfig.mainConsumerPrefix(setting), instanceId()));
        return Stream.of(StreamsConfig.mainConsumerPrefix(setting), StreamsConfig.consumerPrefix(setting), setting)
                .flatMap(name -> Stream.ofNullable(all.get(name)))
                .findFirst()
                .orElseThrow()
                .toString();
    }

    Map<String, Object> forStreams(
            String instanceId, Path stateDirectory, @Nullable String address, Replication replication, int partitions) {
        RuntimeTiming timing = deployment.timing();
        Map<String, Object> settings = new HashMap<>(Map.of(
                "bootstrap.servers", deployment.bootstrapServers(), "client.id", deployment.name() + "-streams"));
        if (address != null) {
            settings.put(StreamsConfig.APPLICATION_SERVER_CONFIG, address);
        }
        settings.put(StreamsConfig.NUM_STANDBY_REPLICAS_CONFIG, tuning.standbys());
        // A new instance takes over its tasks at the first probing rebalance after it has caught up.
        settings.put(StreamsConfig.PROBING_REBALANCE_INTERVAL_MS_CONFIG, millis(timing.probingInterval()));
        settings.put(StreamsConfig.MAX_WARMUP_REPLICAS_CONFIG, 8);
        settings.put(StreamsConfig.REPLICATION_FACTOR_CONFIG, replication.forStreams());
        replication.topicSettings().forEach((name, value) -> settings.put(StreamsConfig.topicPrefix(name), value));
        settings.put(StreamsConfig.APPLICATION_ID_CONFIG, deployment.applicationId());
        settings.put(StreamsConfig.STATE_DIR_CONFIG, stateDirectory.toString());
        settings.put(StreamsConfig.NUM_STREAM_THREADS_CONFIG, tuning.threads());
        settings.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
        settings.put("enable.transactional.statestores", true);
        settings.put("default.interactive.query.isolation.level", IsolationLevel.READ_COMMITTED.name());
        // The stages order events themselves, and cache for themselves.
        settings.put(StreamsConfig.MAX_TASK_IDLE_MS_CONFIG, StreamsConfig.MAX_TASK_IDLE_MS_DISABLED);
        settings.put(StreamsConfig.STATESTORE_CACHE_MAX_BYTES_CONFIG, 0);
        settings.put(StreamsConfig.POLL_MS_CONFIG, millis(timing.streamsPoll()));
        settings.put(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG, millis(timing.backlogCommitInterval()));
        // A backlog is read one partition's fetch at a time. Small fetches keep partitions close in event time, so few
        // lookups wait and few rows come late.
        settings.put(StreamsConfig.mainConsumerPrefix(ConsumerConfig.MAX_PARTITION_FETCH_BYTES_CONFIG), 256 * 1024);
        settings.put(StreamsConfig.topicPrefix("max.message.bytes"), String.valueOf(StageOutput.LARGEST_RECORD));
        settings.put(StreamsConfig.producerPrefix(ProducerConfig.MAX_REQUEST_SIZE_CONFIG), StageOutput.LARGEST_RECORD);
        // A commit opens a batch for each partition of about eight topics, and all must fit in the producer's 32 MiB.
        settings.put(
                StreamsConfig.producerPrefix(ProducerConfig.BATCH_SIZE_CONFIG),
                Math.max(16 << 10, Math.min(128 << 10, (4 << 20) / partitions)));
        // LZ4 allocates 128 KiB for each batch however small, where Snappy reuses its buffers.
        settings.put(StreamsConfig.producerPrefix(ProducerConfig.COMPRESSION_TYPE_CONFIG), "snappy");
        // A dead instance's open transaction holds up its successor for this long.
        settings.put(
                StreamsConfig.producerPrefix(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG),
                millis(timing.transactionTimeout()));
        // A restarted instance takes its old place at once, instead of waiting for the group to give it up.
        settings.put(StreamsConfig.mainConsumerPrefix(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG), instanceId);
        settings.put(
                StreamsConfig.consumerPrefix(ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG),
                millis(timing.sessionTimeout()));
        settings.put(
                StreamsConfig.consumerPrefix(ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG),
                millis(timing.heartbeatInterval()));
        // Lookups wait for a partition that a user adds, so it must be read soon.
        settings.put(
                StreamsConfig.consumerPrefix(ConsumerConfig.METADATA_MAX_AGE_CONFIG),
                millis(timing.describeInterval()));
        // A JMX agent that read RocksDB's gauges while a store closed would crash the JVM.
        settings.put("metrics.jmx.exclude", "kafka.streams:type=" + STORE_METRICS + ",.*");
        return deployment.kafka().overStreams(settings);
    }

    /** The settings for a user's topology that feeds a source. */
    Map<String, Object> forFeed(String source, Path stateDirectory, Replication replication) {
        return deployment
                .kafka()
                .overStreams(Map.of(
                        StreamsConfig.BOOTSTRAP_SERVERS_CONFIG,
                        deployment.bootstrapServers(),
                        StreamsConfig.APPLICATION_ID_CONFIG,
                        deployment.feedOf(source),
                        StreamsConfig.STATE_DIR_CONFIG,
                        stateDirectory.toString(),
                        StreamsConfig.NUM_STANDBY_REPLICAS_CONFIG,
                        tuning.standbys(),
                        StreamsConfig.consumerPrefix(ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG),
                        millis(deployment.timing().sessionTimeout()),
                        StreamsConfig.REPLICATION_FACTOR_CONFIG,
                        replication.forStreams(),
                        StreamsConfig.PROCESSING_GUARANTEE_CONFIG,
                        StreamsConfig.EXACTLY_ONCE_V2));
    }
}
