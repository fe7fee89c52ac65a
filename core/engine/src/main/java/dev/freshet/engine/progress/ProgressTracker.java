package dev.freshet.engine.progress;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.control.InForce;
import dev.freshet.engine.control.TopicAssignment;
import dev.freshet.engine.time.Progress;
import dev.freshet.engine.time.ProgressTable;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.engine.time.SourceTopics;
import dev.freshet.engine.time.Token;
import dev.freshet.planner.Plan;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.function.Supplier;

/**
 * Tells an instance's stages what may still come, from the progress log alone.
 *
 * <p>Whenever source partitions have moved, it makes a {@link Frontier}, and notes how far admit's input had been
 * written by then. The frontier holds for an admit partition that has read that far. Once all have reported that they
 * did, it notes how far keep's input has been written, and so on to score. A partition that was sent nothing has
 * nothing to read, so it is passed without a word, and the cost of progress follows the events and not the partitions.
 *
 * <p>The log's reader moves it on, and any thread may ask it.
 */
public final class ProgressTracker {
    private final Plan plan;
    private final SourceTopics topics;
    private final int partitions;
    private final Supplier<TopicAssignment> assignment;
    private final Watermarks watermarks;
    private final Frontier start;
    private final OffsetQueue<Frontier> toAdmit;
    private final OffsetQueue<Frontier> toKeep;
    private final List<TriggerTracker> triggers;
    private final Map<SourcePartition, Progress> mirrors = new HashMap<>();
    private volatile ProgressTable routed = ProgressTable.EMPTY;
    private volatile Frontier admitted;
    private volatile Frontier stored;
    private boolean unpublished;

    public ProgressTracker(Plan plan, SourceTopics topics, int partitions, Supplier<TopicAssignment> assignment) {
        this.plan = plan;
        this.topics = topics;
        this.partitions = partitions;
        this.assignment = assignment;
        watermarks = new Watermarks(plan, topics, assignment);
        start = watermarks.start();
        admitted = start;
        stored = start;
        toAdmit = new OffsetQueue<>(partitions);
        toKeep = new OffsetQueue<>(partitions);
        triggers = plan.triggers().stream()
                .map(trigger -> new TriggerTracker(trigger, partitions))
                .toList();
    }

    public FrontierCursor ofAdmit(int partition) {
        return new FrontierCursor(toAdmit, partition, start);
    }

    public FrontierCursor ofKeep(int partition) {
        return new FrontierCursor(toKeep, partition, start);
    }

    /** What route has committed. */
    public ProgressTable routed() {
        return routed;
    }

    /** The wall time at which any event was last routed. */
    public long lastRouted() {
        return routed.partitions().values().stream()
                .mapToLong(Progress::routedAt)
                .reduce(Progress.NEVER, Math::max);
    }

    /** The newest frontier that every admit partition has passed. */
    public Frontier admitted() {
        return admitted;
    }

    /**
     * The newest frontier whose rows every keep partition has stored. Its owner lets readers see them a moment later.
     */
    public Frontier stored() {
        return stored;
    }

    /** Whether the results for a token's events are all committed, but for those whose time is still to come. */
    public boolean hasScored(Token token) {
        InForce inForce = assignment.get().standing().inForce(plan);
        return plan.triggers().stream()
                .filter(trigger -> inForce.isWhole(trigger.piece()))
                .allMatch(trigger -> triggers.get(trigger.index())
                        .finished()
                        .covers(topics.offsetsIn(trigger.triggeringSources(), token)));
    }

    /**
     * Says when some source partitions were last caught up, where that is news. It rests on committed offsets alone, so
     * it stays true however late it is appended, and needs no transaction or fence.
     *
     * @param chosen by their numbers
     */
    public List<Report> heartbeat(IntPredicate chosen) {
        record Moment(String topic, long time) {}
        ProgressTable table = routed;
        Map<Moment, BitSet> caughtUp = new LinkedHashMap<>();
        plan.topicSources().stream()
                .flatMap(source -> topics.partitionsOf(source).stream())
                .filter(partition -> chosen.test(partition.partition()))
                .forEach(partition -> {
                    Progress known = table.of(partition);
                    boolean sameTopic = known.topicId() == topics.idOf(partition.topic(), false);
                    long time = topics.caughtUpAt(partition, sameTopic ? known.nextOffset() : 0);
                    if (time > known.caughtUpAt()) {
                        caughtUp.computeIfAbsent(new Moment(partition.topic(), time), any -> new BitSet())
                                .set(partition.partition());
                    }
                });
        List<Report> reports = new ArrayList<>();
        caughtUp.forEach((moment, numbers) -> reports.add(new Report.CaughtUp(moment.topic(), moment.time(), numbers)));
        return reports;
    }

    ReportSum newSum() {
        return new ReportSum(partitions, triggers.size());
    }

    /** The offset in the log from which a new instance would find every frontier that a stage still needs. */
    long neededFrom() {
        return stored.position();
    }

    /** Moves on to the sum of the log's entries below an offset. */
    void advance(ReportSum sum, long position) {
        if (sum.takeChange()) {
            routed = new ProgressTable(new HashMap<>(sum.routed()));
            unpublished = true;
        }
        // After an upgrade, each admit partition's first report brings a part of the earlier progress.
        if (!sum.hasEveryAdmit()) {
            return;
        }
        // What a trigger has finished is progress of the source that it makes, which goes round again.
        do {
            if (unpublished) {
                toAdmit.add(watermarks.next(position, withMirrors()), sum.sentTo(Hop.ADMIT));
            }
            unpublished = pass(sum);
        } while (unpublished);
    }

    private ProgressTable withMirrors() {
        if (mirrors.isEmpty()) {
            return routed;
        }
        Map<SourcePartition, Progress> all = new HashMap<>(routed.partitions());
        all.putAll(mirrors);
        return new ProgressTable(all);
    }

    /** Moves each frontier as far as the stages have, and tells whether that has moved a mirror. */
    @SuppressWarnings("ReferenceEquality") // Each frontier is made once.
    private boolean pass(ReportSum sum) {
        Frontier next = admitted.orNewer(toAdmit.pass(sum.readBy(Hop.ADMIT)));
        if (next != admitted) {
            toKeep.add(next, sum.sentTo(Hop.KEEP));
            admitted = next;
        }
        stored = stored.orNewer(toKeep.pass(partition -> sum.keptBy(partition).storedBelow()));
        OffsetQueue.Item<Frontier> arrived = toKeep.newestReached(sum.readBy(Hop.KEEP));
        boolean moved = false;
        for (TriggerTracker trigger : arrived == null ? List.<TriggerTracker>of() : triggers) {
            trigger.advance(requireNonNull(arrived), sum);
            moved |= trigger.mirrorInto(mirrors, topics, watermarks);
        }
        return moved;
    }
}
