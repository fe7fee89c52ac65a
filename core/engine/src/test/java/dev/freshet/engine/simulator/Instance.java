package dev.freshet.engine.simulator;

import static java.util.Objects.requireNonNull;

import dev.freshet.decoding.Formats;
import dev.freshet.engine.Engine;
import dev.freshet.engine.control.ControlRecord;
import dev.freshet.engine.control.ControlState;
import dev.freshet.engine.control.ControlView;
import dev.freshet.engine.control.CutOverLease;
import dev.freshet.engine.control.Erasures;
import dev.freshet.engine.control.TopicAssignment;
import dev.freshet.engine.online.LocalReplicas;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.time.Progress;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.engine.time.SourceTopics;
import dev.freshet.engine.time.Timing;
import dev.freshet.planner.SourcePlan;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * One process, from its start to its crash. It has a clock of its own, and knows of the topics' ends, the progress log
 * and the control log only what it last read.
 */
final class Instance implements SourceTopics, ControlView {
    final Engine engine;
    final LocalReplicas replicas;
    final ProgressReader progress;
    long skew;

    private final World world;
    private final RunningVersion version;
    private final ControlState control = new ControlState();
    private final CutOverLease lease;
    private int controlPosition;
    private Runnable heartbeat = () -> {};

    /** By partition and end offset, the latest time at which it was seen to end there. */
    private final Map<SourcePartition, NavigableMap<Long, Long>> ends = new HashMap<>();

    private final Map<SourcePartition, Long> committed = new HashMap<>();
    private final Map<SourcePlan, List<SourcePartition>> progressPartitions = new HashMap<>();

    Instance(World world, RunningVersion version, long skew) {
        this.world = world;
        this.version = version;
        this.skew = skew;
        catchUp();
        lease = new CutOverLease(
                control.versions(), () -> control.versions().assignmentOf(version.id), Timing.DEFAULT, this::nanos);
        StageContext context = new StageContext(
                version.plan, this, version.partitions, () -> world.now + this.skew, Timing.DEFAULT, version.limits);
        engine = new Engine(context, ConstantModel.forEachScorer(version.plan, () -> {}), Formats.JSON, this, false);
        replicas = new LocalReplicas(context, engine.local());
        progress = new ProgressReader(
                engine,
                world.broker.progressOf(version.name),
                version.checkpointEntries,
                () -> world.count("progress read from a checkpoint"));
        pollEnds();
    }

    void pollEnds() {
        for (Task task : version.tasks) {
            for (SourcePartition partition : task.isRoute() ? task.inputs : List.<SourcePartition>of()) {
                ends.computeIfAbsent(partition, any -> new TreeMap<>())
                        .put(
                                (long) world.broker.log(partition).size(),
                                engine.context().now());
                committed.put(partition, task.committedOffset(partition));
            }
        }
        // The heartbeat before may have been on its way all this time.
        heartbeat.run();
        heartbeat = progress.heartbeat(any -> true);
        if (!world.oneIn(10)) {
            heartbeat.run();
            heartbeat = () -> {};
        }
    }

    void pollControl() {
        catchUp();
        lease.renew(nanos(), controlPosition).ifPresent(announcement -> {
            world.controlLog.add(new ControlRecord.CutOver(announcement, world.ends()));
            world.note("cut-over fixed", world.ends());
            catchUp();
        });
    }

    /** Without it, a real route task would block. */
    boolean holdsLease() {
        return lease.confirmed() != null;
    }

    private void catchUp() {
        for (; controlPosition < world.controlLog.size(); controlPosition++) {
            control.apply(controlPosition, world.now, world.controlLog.get(controlPosition));
        }
    }

    private long nanos() {
        return world.now * 1_000_000;
    }

    @Override
    public TopicAssignment assignment() {
        return lease.latest();
    }

    @Override
    public TopicAssignment confirmedAssignment() {
        return requireNonNull(lease.confirmed());
    }

    @Override
    public Erasures erasures() {
        return control.erasures();
    }

    @Override
    public List<SourcePartition> partitionsOf(SourcePlan source) {
        return world.partitionsOf(source.name());
    }

    /** The engine asks for every frontier. */
    @Override
    public List<SourcePartition> progressPartitionsOf(SourcePlan source) {
        if (!progressPartitions.containsKey(source)) {
            progressPartitions.put(source, SourceTopics.super.progressPartitionsOf(source));
        }
        return progressPartitions.get(source);
    }

    @Override
    public List<SourcePlan> sourcesOf(String topic) {
        return version.plan.topicSources().stream()
                .filter(source -> source.name().equals(topic))
                .toList();
    }

    @Override
    public boolean isInbox(String topic) {
        return false;
    }

    @Override
    public long idOf(String topic, boolean fresh) {
        return World.TOPIC_ID;
    }

    @Override
    public boolean hasUnread(SourcePartition partition, long nextOffset) {
        return ends.get(partition).lastKey() > Math.max(nextOffset, readBelow(partition));
    }

    @Override
    public long readBelow(SourcePartition partition) {
        return committed.get(partition);
    }

    @Override
    public long caughtUpAt(SourcePartition partition, long nextOffset) {
        Map.Entry<Long, Long> reached = ends.get(partition).floorEntry(Math.max(nextOffset, readBelow(partition)));
        return reached == null ? Progress.NEVER : reached.getValue();
    }
}
