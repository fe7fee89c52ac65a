package dev.freshet.testkit;

import dev.freshet.decoding.Json;
import dev.freshet.definition.Names;
import dev.freshet.engine.Engine;
import dev.freshet.engine.control.ControlView;
import dev.freshet.engine.decision.Models;
import dev.freshet.engine.online.LocalStages;
import dev.freshet.engine.progress.LogEntry;
import dev.freshet.engine.progress.ProgressLog;
import dev.freshet.engine.progress.ProgressTracker;
import dev.freshet.engine.progress.Report;
import dev.freshet.engine.route.PromptScoring;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.stage.WorkLimits;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.engine.time.SourceTopics;
import dev.freshet.engine.time.Timing;
import dev.freshet.formats.WireFormats;
import dev.freshet.kafka.store.CommitGroup;
import dev.freshet.kafka.streams.FeatureTopology;
import dev.freshet.kafka.streams.Feeds;
import dev.freshet.kafka.streams.TaskSetup;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.planner.Plan;
import dev.freshet.planner.SourcePlan;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.UUID;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.TopologyDescription;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.test.TestRecord;

/**
 * Kafka Streams' test drivers for the topology and for the users' feeds, standing in for the brokers between them. Each
 * topic has one partition, and every record is processed as it is written, so all are always caught up.
 */
final class Drivers implements SourceTopics, AutoCloseable {
    /** A driver runs what is due only when its own clock moves. */
    private static final Duration TICK = Duration.ofMillis(1);

    private final Deployment deployment;
    private final Map<String, List<SourcePlan>> sources;
    private final LongSupplier clock;
    private final Map<TopologyTestDriver, Set<String>> topicsRead = new LinkedHashMap<>();
    private final Map<TopologyTestDriver, String> inboxes = new LinkedHashMap<>();
    private final Map<String, List<byte[]>> written = new HashMap<>();
    private final TopologyTestDriver pipeline;
    private final List<Report> reports = new ArrayList<>();
    private final CommitGroup stages = new CommitGroup(reports::addAll);
    private final ProgressTracker progress;
    private final ProgressLog log;

    final StageContext context;
    final LocalStages local;

    Drivers(Plan plan, Models models, Deployment deployment, LongSupplier clock) {
        this.deployment = deployment;
        this.clock = clock;
        sources = deployment.sourceTopics(plan);
        context = new StageContext(plan, this, 1, clock, Timing.DEFAULT, WorkLimits.of(16 << 20, 1));
        Engine engine = new Engine(context, models, new WireFormats(plan, null), ControlView.alone(), true);
        local = engine.local();
        progress = engine.progress();
        log = new ProgressLog(progress, Integer.MAX_VALUE);
        log.startAt(0);
        pipeline = start(
                FeatureTopology.build(new TaskSetup(engine, PromptScoring.NONE, deployment, null, () -> stages), true),
                deployment.name());
        topicsRead.put(pipeline, sources.keySet());
        for (String source : plan.feeds().keySet()) {
            Topology topology = Feeds.topologyOf(plan, source, deployment);
            TopologyTestDriver feed = start(topology, deployment.feedOf(source));
            topicsRead.put(
                    feed,
                    topology.describe().subtopologies().stream()
                            .flatMap(part -> part.nodes().stream())
                            .flatMap(node ->
                                    node instanceof TopologyDescription.Source reader && reader.topicSet() != null
                                            ? reader.topicSet().stream()
                                            : Stream.empty())
                            .collect(Collectors.toSet()));
            inboxes.put(feed, deployment.inbox(plan.source(source)));
        }
        tick(Duration.ZERO);
    }

    void produce(String topic, TestRecord<byte[], byte[]> record) {
        List<TopologyTestDriver> readers = topicsRead.entrySet().stream()
                .filter(reader -> reader.getValue().contains(topic))
                .map(Map.Entry::getKey)
                .toList();
        if (readers.isEmpty()) {
            throw new IllegalArgumentException(
                    "nothing reads the topic '" + topic + "'; give it to a source with withTopic(...)");
        }
        readers.forEach(driver -> driver.createInputTopic(topic, new ByteArraySerializer(), new ByteArraySerializer())
                .pipeInput(record));
        passOnFeeds();
        settle();
    }

    /** Lets everything see that the clock has moved. */
    void tick(Duration moved) {
        inboxes.keySet().forEach(feed -> feed.advanceWallClockTime(moved));
        passOnFeeds();
        settle();
    }

    /** Passes progress round until no stage has anything left to do at this time. */
    private void settle() {
        publishProgress();
        while (stages.wakeDue(input -> true)) {
            pipeline.advanceWallClockTime(TICK);
            publishProgress();
        }
    }

    /** A driver returns only once every envelope has been taken, so none needs to be reported as sent. */
    private void publishProgress() {
        reports.addAll(progress.heartbeat(any -> true));
        log.accept(log.position(), LogEntry.of(reports).toBytes());
        log.publish();
        reports.clear();
    }

    /** All that the topology has written to a topic. */
    List<byte[]> recordsOf(String topic) {
        List<byte[]> records = written.computeIfAbsent(topic, name -> new ArrayList<>());
        drain(pipeline, topic)
                .forEach(
                        record -> records.add(record.value() == null ? Json.deletionOf(record.key()) : record.value()));
        return records;
    }

    private void passOnFeeds() {
        inboxes.forEach((feed, inbox) -> drain(feed, inbox).forEach(record -> produce(inbox, record)));
    }

    private static List<TestRecord<byte[], byte[]>> drain(TopologyTestDriver driver, String topic) {
        return driver.createOutputTopic(topic, new ByteArrayDeserializer(), new ByteArrayDeserializer())
                .readRecordsToList();
    }

    private TopologyTestDriver start(Topology topology, String name) {
        Properties settings = new Properties();
        settings.put(StreamsConfig.APPLICATION_ID_CONFIG, name);
        settings.put(
                StreamsConfig.STATE_DIR_CONFIG,
                Path.of(System.getProperty("java.io.tmpdir"), "freshet-kit-" + UUID.randomUUID())
                        .toString());
        return new TopologyTestDriver(topology, settings, Instant.ofEpochMilli(clock.getAsLong()));
    }

    @Override
    public List<SourcePartition> partitionsOf(SourcePlan source) {
        return sources.keySet().stream()
                .filter(topic -> sourcesOf(topic).contains(source))
                .map(topic -> new SourcePartition(topic, 0))
                .toList();
    }

    @Override
    public List<SourcePlan> sourcesOf(String topic) {
        return sources.getOrDefault(topic, List.of());
    }

    @Override
    public boolean isInbox(String topic) {
        return !deployment.userTopics().containsKey(topic);
    }

    @Override
    public long idOf(String topic, boolean fresh) {
        return Names.hash(topic);
    }

    @Override
    public long caughtUpAt(SourcePartition partition, long nextOffset) {
        return clock.getAsLong();
    }

    @Override
    public void close() {
        topicsRead.keySet().forEach(TopologyTestDriver::close);
    }
}
