package dev.freshet.kafka.streams;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.Engine;
import dev.freshet.engine.progress.Hop;
import dev.freshet.kafka.store.StageStores;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.OwnTopic;
import dev.freshet.planner.SourcePlan;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Named;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Repartitioned;

/**
 * The topology: route, admit, keep and score, joined by repartition topics. Its shape and its names are the same for
 * every pipeline, so task ids never change. Events that the pipeline makes itself, such as the pairs of
 * a join, go from score back to admit.
 */
public final class FeatureTopology {

    private final StreamsBuilder builder = new StreamsBuilder();
    private final Engine engine;
    private final Deployment deployment;

    private final boolean inMemory;
    private final TaskSetup setup;

    private FeatureTopology(TaskSetup setup, boolean inMemory) {
        this.setup = setup;
        engine = setup.engine();
        deployment = setup.deployment();
        this.inMemory = inMemory;
    }

    /**
     * Builds it.
     *
     * @param inMemory whether the stores are on the heap, and not in RocksDB
     *
     */
    public static Topology build(TaskSetup setup, boolean inMemory) {
        Engine engine = setup.engine();
        FeatureTopology topology = new FeatureTopology(setup, inMemory);
        var admitted = topology.stage(Hop.ADMIT, topology.route(), engine::startAdmit);
        publish(
                "dead-letters",
                admitted.filter(
                        (address, value) -> address instanceof RecordAddress.InTopic, Named.as("not-admitted")));
        var answers = topology.stage(
                Hop.KEEP,
                admitted.filter((address, value) -> address instanceof RecordAddress.NextStage, Named.as("admitted")),
                engine::startKeep);
        publish("scores", topology.stage(Hop.SCORE, answers, engine::startScore));
        return topology.builder.build();
    }

    private KStream<RecordAddress, byte[]> route() {
        builder.addStateStore(StageStores.empty(RouteProcessor.NAME));
        Map<String, List<SourcePlan>> topics =
                deployment.sourceTopics(engine.context().plan());
        Set<String> usingTimestamps = topics.keySet().stream()
                .filter(topic -> requireNonNull(topics.get(topic)).stream()
                        .map(SourcePlan::spec)
                        .anyMatch(source -> source.deletes() != null
                                || !source.columns().get(source.timeColumn()).required()))
                .collect(Collectors.toSet());
        // A record's timestamp may be negative, which must not stop the task. It is passed on only where a source uses
        // it, or where the record is archived for a later version that may.
        Consumed<byte[], byte[]> consumed = Consumed.with(Serdes.ByteArray(), Serdes.ByteArray())
                .withTimestampExtractor((record, before) -> (usingTimestamps.contains(record.topic())
                                || engine.control().assignment().archived().contains(record.topic()))
                        ? Math.max(0, record.timestamp())
                        : System.currentTimeMillis())
                .withName("sources");
        // Streams stops if a topic that it was given by name is deleted, but goes on without one that a pattern
        // matched.
        Pattern named =
                Pattern.compile(topics.keySet().stream().map(Pattern::quote).collect(Collectors.joining("|")));
        return builder.stream(named, consumed)
                .process(() -> new RouteProcessor(setup), Named.as(RouteProcessor.NAME), RouteProcessor.NAME);
    }

    private KStream<RecordAddress, byte[]> stage(
            Hop hop, KStream<RecordAddress, byte[]> input, StageProcessor.Factory factory) {
        String name = hop.stage();
        builder.addStateStore(StageStores.durable(
                name,
                inMemory,
                OwnTopic.CHANGELOG,
                hop == Hop.KEEP ? engine.local()::addStore : StageStores.Listener.NONE));
        Repartitioned<RecordAddress, byte[]> topic = Repartitioned.with(RecordAddress.serde(), Serdes.ByteArray())
                .withName("to-" + name)
                .withNumberOfPartitions(engine.context().partitions())
                .withStreamPartitioner(new RecordAddress.Partitioner());
        return input.repartition(topic).process(() -> new StageProcessor(hop, factory, setup), Named.as(name), name);
    }

    private static void publish(String name, KStream<RecordAddress, byte[]> records) {
        records.to(
                (address, value, record) -> ((RecordAddress.InTopic) address).topic(),
                Produced.with(RecordAddress.serde(), Serdes.ByteArray())
                        .withName(name)
                        .withStreamPartitioner(new RecordAddress.Partitioner()));
    }
}
