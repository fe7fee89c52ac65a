package dev.freshet.engine.simulator;

import static java.util.Objects.requireNonNull;

import dev.freshet.decoding.Formats;
import dev.freshet.decoding.Headers;
import dev.freshet.engine.Engine;
import dev.freshet.engine.backfill.Backfills;
import dev.freshet.engine.backfill.Definer;
import dev.freshet.engine.backfill.PartReader;
import dev.freshet.engine.backfill.Settler;
import dev.freshet.engine.control.ControlRecord;
import dev.freshet.engine.control.ControlState;
import dev.freshet.engine.control.ControlView;
import dev.freshet.engine.control.Cut;
import dev.freshet.engine.control.CutOverLease;
import dev.freshet.engine.control.Erasures;
import dev.freshet.engine.control.Offsets;
import dev.freshet.engine.control.RevisionRecord;
import dev.freshet.engine.control.TopicAssignment;
import dev.freshet.engine.decision.Models;
import dev.freshet.engine.event.SourceRecord;
import dev.freshet.engine.online.KeyRequest;
import dev.freshet.engine.online.KeyResponse;
import dev.freshet.engine.online.LocalReplicas;
import dev.freshet.engine.online.ReadConsistency;
import dev.freshet.engine.progress.Hop;
import dev.freshet.engine.progress.LogEntry;
import dev.freshet.engine.progress.Report;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.time.Progress;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.engine.time.SourceTopics;
import dev.freshet.engine.time.Timing;
import dev.freshet.planner.Lookup;
import dev.freshet.planner.Piece;
import dev.freshet.planner.Plan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.StoredIds;
import dev.freshet.planner.TimelinePlan;
import dev.freshet.store.timeline.Query;
import java.time.Duration;
import java.util.ArrayList;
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
    final GeneratedPipeline pipeline;
    final Engine engine;
    final LocalReplicas replicas;
    final ProgressReader progress;
    long skew;

    private final World world;
    private final RunningVersion version;
    private final ControlState control = new ControlState();
    private final CutOverLease lease;
    private final String id;
    private final Backfills backfills;
    private Runnable batch = () -> {};
    private int controlPosition;
    private Runnable heartbeat = () -> {};

    /** By partition and end offset, the latest time at which it was seen to end there. */
    private final Map<SourcePartition, NavigableMap<Long, Long>> ends = new HashMap<>();

    private final Map<SourcePartition, Long> committed = new HashMap<>();
    private final Map<SourcePlan, List<SourcePartition>> progressPartitions = new HashMap<>();

    Instance(World world, RunningVersion version, GeneratedPipeline pipeline) {
        this.world = world;
        this.version = version;
        this.pipeline = pipeline;
        skew = version.randomSkew();
        id = "instance " + world.controlLog.size();
        catchUp();
        Plan plan = join();
        lease = new CutOverLease(
                control.versions(), () -> control.assignmentOf(version.id), Timing.DEFAULT, this::nanos);
        StageContext context = new StageContext(
                plan, this, version.partitions, () -> world.now + this.skew, Timing.DEFAULT, version.limits);
        engine = new Engine(context, modelsOf(plan), Formats.JSON, this, false);
        backfills = new Backfills(engine, world.oneOf(5, 1000));
        replicas = new LocalReplicas(context, engine.local());
        progress = new ProgressReader(
                engine,
                world.broker.progressOf(version.name),
                version.checkpointEntries,
                () -> world.count("progress read from a checkpoint"));
        pollEnds();
    }

    private Plan join() {
        Plan defined = Plan.of(pipeline);
        version.byModel.putIfAbsent(StoredIds.inputsOf(defined.scorer(GeneratedPipeline.SERVICE)), pipeline);
        Plan plan = new Definer(
                        control,
                        control.versions().named(version.name),
                        this::append,
                        (after, manifest, first) -> new RevisionRecord.Defined(
                                version.id,
                                after,
                                manifest,
                                first,
                                defined.topicSources().stream()
                                        .map(SourcePlan::name)
                                        .toList(),
                                List.of(),
                                List.of()),
                        () -> true,
                        () -> world.now,
                        Timing.DEFAULT)
                .define(defined);
        append(new RevisionRecord.Joined(
                version.id, control.versions().revisionsOf(version.id).changedAt(), id, plan.revision(), null));
        return plan;
    }

    /** Each is named after the inputs that it is for. */
    private static Models modelsOf(Plan plan) {
        Models models = new Models(Map.of());
        plan.allScorers().forEach(scorer -> {
            Models.Named model = new Models.Named(StoredIds.inputsOf(scorer), new ConstantModel(() -> {}));
            models.use(scorer, new Models.InUse(model, model));
        });
        return models;
    }

    private void append(ControlRecord record) {
        world.controlLog.add(record);
        world.note(
                record.getClass().getSimpleName(),
                record instanceof RevisionRecord.Defined defined
                        ? defined.manifest().adds().stream().map(Piece::name).toList()
                        : record);
        catchUp();
    }

    /** A peer's reads, whose timelines it knows by their numbers. */
    List<Lookup.Read> asOwn(List<Lookup.Read> reads) {
        return reads.stream()
                .map(read -> {
                    TimelinePlan own = engine.context()
                            .plan()
                            .timelines()
                            .get(read.timeline().index());
                    return new Lookup.Read(
                            own,
                            new Query(
                                    own.layout(),
                                    read.query().windows(),
                                    read.query().latest()));
                })
                .toList();
    }

    KeyResponse answer(KeyRequest request) {
        List<Lookup.Read> reads = asOwn(request.reads());
        return replicas.read(
                        List.of(new KeyRequest(request.partition(), request.key(), request.time(), reads, null)),
                        ReadConsistency.USUAL,
                        Duration.ZERO)
                .get(0);
    }

    /** Reads some of a backfill. A batch may be written only in part, or long after another instance has taken over. */
    void backfill(boolean withFaults) {
        batch.run();
        batch = () -> {};
        List<PartReader> readers = backfills.readers();
        if (readers.isEmpty() || !backfills.hasRoom()) {
            return;
        }
        PartReader reader = world.anyOf(readers);
        List<byte[]> log = world.broker.log(reader.part().partition());
        for (int left = world.oneOf(1, 5, 200); left > 0 && !reader.isDone() && !reader.isFull(); left--) {
            long offset = reader.nextOffset();
            byte[] value = log.get((int) offset);
            if (value == null) {
                reader.passTo(offset + 1);
            } else {
                reader.accept(new SourceRecord(
                        World.TOPIC_ID,
                        reader.part().partition().partition(),
                        offset,
                        world.now,
                        engine.context().now(),
                        null,
                        value,
                        Headers.NONE));
            }
        }
        PartReader.Batch taken = reader.takeBatch();
        boolean fails = withFaults && world.oneIn(8);
        batch = () -> write(taken, fails);
    }

    private void write(PartReader.Batch taken, boolean fails) {
        List<Report> reports = new ArrayList<>(taken.reports());
        taken.envelopes().forEach((partition, envelope) -> {
            if (!fails || world.oneIn(2)) {
                List<byte[]> log = world.broker.log(Task.inputOf(version.name, "admit", partition));
                log.add(envelope);
                reports.add(new Report.Sent(Hop.ADMIT, partition, log.size()));
            }
        });
        world.count(fails ? "backfill batch failed" : "backfill batch");
        if (fails) {
            backfills.failed();
        } else {
            world.broker.progressOf(version.name).append(LogEntry.of(reports));
            backfills.sent(taken);
            world.backfilledAt = taken.records() > 0 ? world.now : world.backfilledAt;
        }
    }

    /** A real one would stop, and be started again. */
    boolean isOutdated() {
        return !assignment().standing().admits(engine.context().plan());
    }

    boolean isBackfilling() {
        return !backfills.readers().isEmpty();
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
            if (control.versions().announced() != null) {
                append(new ControlRecord.CutOver(announcement, world.ends()));
                return;
            }
            Map<String, Cut.Topic> topics = new TreeMap<>();
            world.ends()
                    .forEach((topic, end) -> topics.put(
                            topic, new Cut.Topic(List.of(topic), Offsets.NONE, end, "", Offsets.NONE, false)));
            topics.keySet().removeIf(topic -> sourcesOf(topic).isEmpty());
            append(new RevisionRecord.Settled(
                    version.id, announcement, engine.context().now(), topics));
        });

        if (engine.local().routes(0)) {
            Settler.next(
                            engine,
                            control,
                            () -> version.instances.stream()
                                    .map(instance -> instance.id)
                                    .toList())
                    .ifPresent(this::append);
        }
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
        return engine.context().plan().topicSources().stream()
                .filter(source -> source.name().equals(topic))
                .reduce((earlier, later) -> later)
                .stream()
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
