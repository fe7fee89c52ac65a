package dev.freshet.engine.backfill;

import dev.freshet.engine.Engine;
import dev.freshet.engine.control.BackfillPart;
import dev.freshet.engine.control.InForce;
import dev.freshet.engine.control.Standing;
import dev.freshet.engine.progress.Frontier;
import dev.freshet.engine.time.Progress;
import dev.freshet.engine.time.ProgressTable;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.engine.time.SourceTopics;
import dev.freshet.planner.SourcePlan;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * One instance's share of the backfills: which parts it is to read now, and how much may be on its way. It is for one
 * thread.
 */
public final class Backfills {
    private static final int SLOWER_WHILE_BEHIND = 4;

    private record Sent(SourcePartition place, long nextOffset, int records) {}

    private final Engine engine;
    private final int mostInFlight;
    private final Map<SourcePartition, PartReader> readers = new LinkedHashMap<>();
    private final Deque<Sent> inFlight = new ArrayDeque<>();

    /** @param mostInFlight records that keep has yet to store. A live event may have to wait behind that many. */
    public Backfills(Engine engine, int mostInFlight) {
        this.engine = engine;
        this.mostInFlight = mostInFlight;
    }

    /** The readers of the unfinished parts whose partitions this instance routes. Revisions take turns. */
    public List<PartReader> readers() {
        Standing standing = engine.control().assignment().standing();
        ProgressTable routed = engine.progress().routed();
        Map<SourcePartition, BackfillPart> due = new LinkedHashMap<>();
        underWay(engine).stream()
                .limit(1)
                .forEach(revision -> standing.partsOf(revision).stream()
                        .filter(part -> engine.local().routes(part.original().partition())
                                && !part.isDoneIn(routed)
                                && isPastCut(part))
                        .forEach(part -> due.put(part.progress(), part)));
        readers.keySet().retainAll(due.keySet());
        due.forEach((place, part) -> readers.computeIfAbsent(place, any -> new PartReader(engine, part)));
        return readers.values().stream().filter(reader -> !reader.isDone()).toList();
    }

    /** The revisions that have a backfill to finish. */
    static List<Integer> underWay(Engine engine) {
        InForce inForce = engine.inForce();
        return engine.context().plan().sources().stream()
                .filter(source -> source.isBackfill() && inForce.stateOf(source.piece()) == InForce.State.BACKFILLING)
                .map(SourcePlan::revision)
                .distinct()
                .toList();
    }

    /** A backfill follows how admit has judged each event, so it waits until that has seen all below the cut. */
    private boolean isPastCut(BackfillPart part) {
        Frontier admitted = engine.progress().admitted();
        Progress live = admitted.table().of(part.original());
        boolean recreated = live.topicId() != part.topicId() && live.topicId() != SourceTopics.NO_ID;
        return (recreated
                        || engine.context()
                                .topics()
                                .sourcesOf(part.original().topic())
                                .isEmpty()
                        || live.nextOffset()
                                >= part.topic()
                                        .ends()
                                        .of(part.topicId(), part.original().partition()))
                && part.topic().sources().stream()
                        .map(engine.context().plan()::liveSource)
                        .allMatch(source -> admitted.of(source).caughtUpAt() > part.cutAt());
    }

    /** Whether more may be read now. Live events come first, but a deployment that is always behind gets there too. */
    public boolean hasRoom() {
        Frontier stored = engine.progress().stored();
        inFlight.removeIf(sent -> stored.table().of(sent.place()).nextOffset() >= sent.nextOffset());
        boolean behind = stored.isBehind(
                engine.context().now() - engine.context().timing().backlog().toMillis());
        return inFlight.stream().mapToInt(Sent::records).sum() * (behind ? SLOWER_WHILE_BEHIND : 1) < mostInFlight;
    }

    /** Call it once a batch has been reported. */
    public void sent(PartReader.Batch batch) {
        inFlight.add(new Sent(batch.place(), batch.nextOffset(), batch.records()));
    }

    /** Call it if a batch may not have been written, so that the readers start again from their last reports. */
    public void failed() {
        readers.clear();
        inFlight.clear();
    }
}
