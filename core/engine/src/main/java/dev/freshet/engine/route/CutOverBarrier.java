package dev.freshet.engine.route;

import dev.freshet.engine.control.Offsets;
import dev.freshet.engine.control.TopicAssignment;
import dev.freshet.engine.control.Versions;
import dev.freshet.engine.progress.ProgressTracker;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.time.ProgressTable;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.planner.SourcePlan;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Holds a source's records from a cut-over's offsets on until all those below have been routed. An event and its retry may lie on
 * either side, in different partitions. Both versions then admit the one below first, so the old one decides it and the new does not.
 * It is for one thread.
 */
public final class CutOverBarrier {
    private final StageContext context;
    private final ProgressTracker progress;
    private final Set<Long> passed = new HashSet<>();

    public CutOverBarrier(StageContext context, ProgressTracker progress) {
        this.context = context;
        this.progress = progress;
    }

    /** Whether it holds no partition. */
    public boolean isOpen(TopicAssignment assignment) {
        List<Versions.Handover> ahead = ahead(assignment);
        ahead.stream()
                .filter(handover ->
                        context.plan().topicSources().stream().allMatch(source -> hasReached(source, handover)))
                .forEach(handover -> passed.add(handover.id()));
        return ahead.stream().allMatch(handover -> passed.contains(handover.id()));
    }

    /** The first offset of a partition that must wait, or the greatest long. */
    public long holdsFrom(TopicAssignment assignment, SourcePartition partition) {
        List<SourcePlan> sources = context.topics().sourcesOf(partition.topic());
        // An archive has only records from before the version.
        return sources.isEmpty() || assignment.isArchive(partition.topic())
                ? Long.MAX_VALUE
                : ahead(assignment).stream()
                        .filter(handover -> !sources.stream().allMatch(source -> hasReached(source, handover)))
                        .mapToLong(handover -> offsetOf(handover, partition))
                        .min()
                        .orElse(Long.MAX_VALUE);
    }

    /** Those by which the version begins or ends to publish. */
    private List<Versions.Handover> ahead(TopicAssignment assignment) {
        List<Versions.Handover> all = assignment.handovers();
        long own = assignment.version().id();
        return all.size() == 1
                ? List.of()
                : IntStream.range(1, all.size())
                        .filter(index -> all.get(index - 1).version() == own
                                || all.get(index).version() == own)
                        .mapToObj(all::get)
                        .filter(handover -> !passed.contains(handover.id()))
                        .toList();
    }

    private boolean hasReached(SourcePlan source, Versions.Handover handover) {
        ProgressTable routed = progress.routed();
        return source.spec().idColumn() == null
                || context.topics().partitionsOf(source).stream()
                        .allMatch(partition -> routed.of(partition).nextOffset() >= offsetOf(handover, partition)
                                || context.topics().isGone(partition));
    }

    private long offsetOf(Versions.Handover handover, SourcePartition partition) {
        return handover.from()
                .getOrDefault(partition.topic(), Offsets.NONE)
                .of(context.topics().idOf(partition.topic(), false), partition.partition());
    }
}
