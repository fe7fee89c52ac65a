package dev.freshet.pipeline.topology;

import static java.util.Objects.requireNonNull;

import dev.freshet.pipeline.kafka.Appender;
import dev.freshet.pipeline.kafka.Deployment;
import dev.freshet.pipeline.stage.AdmitStage;
import dev.freshet.pipeline.stage.KeepStage;
import dev.freshet.pipeline.stage.LocalStages;
import dev.freshet.pipeline.stage.Replica;
import dev.freshet.pipeline.stage.ScoreStage;
import dev.freshet.pipeline.stage.StageContext;
import dev.freshet.store.state.StageStores;
import java.util.Map;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Named;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.processor.WallclockTimestampExtractor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.jspecify.annotations.Nullable;

/**
 * The topology: route, admit, keep and score, joined by repartition topics. Its shape and its names are the same for
 * every pipeline, so task ids never change.
 */
final class FeatureTopology {
    private static final String KEEP = "keep";

    /**
     * Compaction spares the segment being written, so a small one keeps restoring short. It spares what standbys need.
     */
    private static final Map<String, String> CHANGELOG = Map.of(
            TopicConfig.SEGMENT_BYTES_CONFIG,
            String.valueOf(64 << 20),
            TopicConfig.MIN_COMPACTION_LAG_MS_CONFIG,
            String.valueOf(Replica.LONGEST_STANDBY_LAG.plusMinutes(1).toMillis()));

    private final StreamsBuilder builder = new StreamsBuilder();
    private final StageContext context;
    private final Deployment deployment;
    private final LocalStages local;

    private final boolean inMemory;
    private final @Nullable Appender direct;

    private FeatureTopology(
            StageContext context, EngineSettings settings, LocalStages local, @Nullable Appender direct) {
        this.context = context;
        this.direct = direct;
        deployment = settings.deployment();
        inMemory = settings.tuning().inMemory();
        this.local = local;
    }

    /** A topology that publishes its results through {@code direct} if there is one, and else in its transactions. */
    static Topology build(StageContext context, EngineSettings settings, LocalStages local, @Nullable Appender direct) {
        FeatureTopology topology = new FeatureTopology(context, settings, local, direct);
        var admitted = topology.stage(
                "admit",
                topology.route(),
                (partition, store, outlet) -> new AdmitStage(context, partition, store, outlet));
        publish("dead-letters", admitted.filter((address, value) -> address.topic() != null, Named.as("not-admitted")));
        var answers = topology.stage(
                KEEP,
                admitted.filter((address, value) -> address.topic() == null, Named.as("admitted")),
                (partition, store, outlet) -> new KeepStage(context, partition, store, outlet));
        publish(
                "scores",
                topology.stage("score", answers, (partition, store, outlet) -> new ScoreStage(context, store, outlet)));
        return topology.builder.build();
    }

    private KStream<Address, byte[]> route() {
        builder.addStateStore(StageStores.empty(RouteProcessor.NAME));
        // Event time is in the payload. A record's own timestamp may be anything, and must not stop the task.
        Consumed<byte[], byte[]> consumed = Consumed.with(Serdes.ByteArray(), Serdes.ByteArray())
                .withTimestampExtractor(new WallclockTimestampExtractor())
                .withName("sources");
        return builder.stream(deployment.sourceTopics(context.plan()).keySet(), consumed)
                .process(
                        () -> new RouteProcessor(context, this::outletOf),
                        Named.as(RouteProcessor.NAME),
                        RouteProcessor.NAME);
    }

    private KStream<Address, byte[]> stage(
            String name, KStream<Address, byte[]> input, StageProcessor.Factory factory) {
        boolean keep = name.equals(KEEP);
        boolean ticking = keep
                && context.plan().scorers().stream()
                        .anyMatch(scorer -> scorer.spec().longestWait() != null);
        builder.addStateStore(
                StageStores.durable(name, inMemory, CHANGELOG, keep ? local::addStore : StageStores.Listener.NONE));
        Repartitioned<Address, byte[]> hop = Repartitioned.with(Address.serde(), Serdes.ByteArray())
                .withName("to-" + name)
                .withNumberOfPartitions(context.partitions())
                .withStreamPartitioner(new Address.Partitioner());
        return input.repartition(hop)
                .process(() -> new StageProcessor(name, ticking, factory, this::outletOf, local), Named.as(name), name);
    }

    private StreamsOutlet outletOf(ProcessorContext<Address, byte[]> task) {
        return new StreamsOutlet(task, deployment, direct);
    }

    private static void publish(String name, KStream<Address, byte[]> records) {
        records.to(
                (address, value, record) -> requireNonNull(address.topic()),
                Produced.with(Address.serde(), Serdes.ByteArray()).withName(name));
    }
}
