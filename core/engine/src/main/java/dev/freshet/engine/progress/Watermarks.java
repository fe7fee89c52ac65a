package dev.freshet.engine.progress;

import dev.freshet.engine.control.BackfillPart;
import dev.freshet.engine.control.InForce;
import dev.freshet.engine.control.Standing;
import dev.freshet.engine.control.TopicAssignment;
import dev.freshet.engine.time.Progress;
import dev.freshet.engine.time.ProgressTable;
import dev.freshet.engine.time.SourceProgress;
import dev.freshet.engine.time.SourceTopics;
import dev.freshet.engine.time.Watermark;
import dev.freshet.planner.Plan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.Trigger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * Makes each next {@link Frontier}. A trigger's watermark tells which events are late for it. A source's gives its
 * <i>horizon</i>: the watermark less the source's history, before which nothing is read, so that rows can be pruned.
 */
final class Watermarks {
    private final Plan plan;
    private final SourceTopics topics;
    private final Supplier<TopicAssignment> assignment;
    private final List<Watermark> ofSources = new ArrayList<>();
    private final List<Watermark> ofTriggers = new ArrayList<>();
    private final long[] caughtUpAt;
    private long made;

    Watermarks(Plan plan, SourceTopics topics, Supplier<TopicAssignment> assignment) {
        this.plan = plan;
        this.topics = topics;
        this.assignment = assignment;
        for (SourcePlan source : plan.sources()) {
            // The horizon also waits for the sources that have yet to look this one up.
            Stream<SourcePlan> readers = plan.triggers().stream()
                    .filter(trigger -> trigger.awaitedSources().contains(source))
                    .flatMap(trigger -> trigger.triggeringSources().stream());
            ofSources.add(new Watermark(
                    List.of(source),
                    Stream.concat(Stream.of(source), readers).distinct().toList()));
        }
        plan.triggers()
                .forEach(trigger ->
                        ofTriggers.add(new Watermark(trigger.triggeringSources(), trigger.awaitedSources())));
        caughtUpAt = new long[plan.sources().size()];
        Arrays.fill(caughtUpAt, Progress.NEVER);
    }

    /** The one that stands for knowing nothing. It must be the first. */
    Frontier start() {
        return next(0, ProgressTable.EMPTY, source -> List.of(Progress.SILENT), source -> Progress.NEVER);
    }

    Frontier next(long position, ProgressTable table) {
        return next(
                position,
                table,
                source -> Stream.concat(
                                topics.progressPartitionsOf(source).stream().map(table::of), backfillOf(source, table))
                        .toList(),
                source -> !plan.topicSources().contains(source)
                        ? Progress.NEVER
                        : topics.partitionsOf(source).stream()
                                .filter(partition -> topics.isInbox(partition.topic()))
                                .mapToLong(partition -> table.of(partition).caughtUpAt())
                                .min()
                                .orElse(Progress.NEVER));
    }

    /** The parts of a source's backfill that are not done. They hold its watermark back as any partition with a backlog does. */
    private Stream<Progress> backfillOf(SourcePlan source, ProgressTable table) {
        if (!source.parents().isEmpty()) {
            return source.parents().stream().flatMap(parent -> backfillOf(parent, table));
        }
        return !source.isBackfill()
                ? Stream.empty()
                : unfinished(
                        source.revision(),
                        source.piece(),
                        table,
                        part -> part.topic().sources().contains(source.name()));
    }

    /** Whether a trigger has been sent every event from before its revision. */
    boolean hasHistory(Trigger trigger, ProgressTable table) {
        return trigger.revision() == 0
                || unfinished(trigger.revision(), trigger.piece(), table, any -> true)
                        .findAny()
                        .isEmpty();
    }

    /** Only the log tells that a part is done: a frontier may be older than the control topic's news. */
    private Stream<Progress> unfinished(
            int revision, String piece, ProgressTable table, Predicate<BackfillPart> wanted) {
        Standing standing = assignment.get().standing();
        if (standing.inForce(plan).stateOf(piece) == InForce.State.DROPPED) {
            return Stream.empty();
        }
        return revision >= standing.started()
                ? Stream.of(Progress.SILENT)
                : standing.partsOf(revision).stream()
                        .filter(wanted)
                        .filter(part -> !part.isDoneIn(table))
                        .map(part -> table.of(part.progress()));
    }

    private Frontier next(
            long position,
            ProgressTable table,
            Function<SourcePlan, List<Progress>> partitions,
            ToLongFunction<SourcePlan> inboxes) {
        List<SourceProgress> progress = plan.sources().stream()
                .map(source -> new SourceProgress(source, partitions.apply(source)))
                .toList();
        List<Frontier.Source> sources = new ArrayList<>();
        for (SourcePlan source : plan.sources()) {
            int index = source.index();
            long watermark = ofSources.get(index).advance(progress).time();
            // A partition that a user has just added has said nothing yet.
            caughtUpAt[index] = Math.max(caughtUpAt[index], progress.get(index).caughtUpAt());
            sources.add(new Frontier.Source(
                    watermark,
                    Math.max(Progress.NEVER, watermark - 1 - source.retention().history()),
                    caughtUpAt[index],
                    inboxes.applyAsLong(source)));
        }
        return new Frontier(
                made++,
                position,
                assignment.get().standing().inForce(plan).wholeSources().stream()
                        .filter(source -> source.readsTopics() && !source.isBackfill())
                        .mapToLong(source -> caughtUpAt[source.index()])
                        .min()
                        .orElse(Long.MAX_VALUE),
                table,
                sources,
                ofTriggers.stream()
                        .map(watermark -> watermark.advance(progress))
                        .toList(),
                this::coverageOf);
    }

    private Coverage coverageOf(Frontier frontier) {
        return new Coverage(
                frontier.table(),
                plan.sources().stream()
                        .map(source -> frontier.of(source).caughtUpAt())
                        .toList(),
                Coverage.completeSince(frontier.table(), plan, topics, assignment.get()));
    }
}
