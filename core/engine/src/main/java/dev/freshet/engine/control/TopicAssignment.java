package dev.freshet.engine.control;

import dev.freshet.engine.time.ProgressTable;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.planner.SourcePlan;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Which records of each source topic one version counts, publishes results for, and archives.
 *
 * @param scoredFrom by user's topic, where it ended when the deployment first read it
 * @param archived the users' topics that are archived
 */
public record TopicAssignment(
        Version version,
        List<Versions.Handover> handovers,
        Map<String, Offsets> scoredFrom,
        Set<String> archived,
        Standing standing) {
    public boolean isArchive(String topic) {
        return !archived.isEmpty()
                && version.topics().values().stream()
                        .anyMatch(own -> own.archive().equals(topic));
    }

    /** The user's topic of which this one is the archive, or else this one. */
    public String originalOf(String topic) {
        for (ControlRecord.Subscribed own : version.topics().values()) {
            if (own.archive().equals(topic)) {
                return own.topic();
            }
        }
        return topic;
    }

    public OffsetRanges rangesOf(SourcePartition partition, long topicId) {
        for (ControlRecord.Subscribed topic : version.topics().values()) {
            if (topic.archive().equals(partition.topic())) {
                // Its records are below every cut that their topic had a part in.
                return new OffsetRanges(
                        new long[0],
                        0,
                        0,
                        false,
                        topic.archivedBelow(),
                        startsOf(cut -> cut.topics().containsKey(topic.topic()) ? Long.MAX_VALUE : 0));
            }
        }
        LongStream.Builder changes = LongStream.builder();
        boolean owning = false;
        long from = 0;
        for (Versions.Handover handover : handovers) {
            from = Math.max(
                    from,
                    handover.from()
                            .getOrDefault(partition.topic(), Offsets.NONE)
                            .of(topicId, partition.partition()));
            if (owning != (handover.version() == version.id())) {
                changes.add(from);
                owning = !owning;
            }
        }
        ControlRecord.Subscribed own = version.topics().get(partition.topic());
        return new OffsetRanges(
                changes.build().toArray(),
                scoredFrom.getOrDefault(partition.topic(), Offsets.NONE).of(topicId, partition.partition()),
                own == null ? 0 : own.archivedBelow().of(topicId, partition.partition()),
                archived.contains(partition.topic()),
                null,
                startsOf(cut -> cut.offsetIn(partition, topicId)));
    }

    private long[] startsOf(ToLongFunction<Cut> offset) {
        return IntStream.range(1, standing.started())
                .mapToObj(standing::cutOf)
                .mapToLong(offset)
                .toArray();
    }

    /**
     * The time from which a source with these partitions is known to have every event: the earliest start of any of its
     * topics.
     */
    public long startOf(SourcePlan source, List<SourcePartition> partitions, ProgressTable progress) {
        Cut begun = standing.cutOf(source.live().revision());
        List<BackfillPart> parts = !source.isBackfill()
                ? List.of()
                : standing.partsOf(source.revision()).stream()
                        .filter(part -> part.topic().sources().contains(source.name()))
                        .toList();
        Map<SourcePartition, Long> backfilled = new HashMap<>();
        parts.forEach(part ->
                backfilled.merge(part.original(), progress.of(part.progress()).firstTime(), Math::min));
        long start = partitions.stream()
                .filter(partition -> !isArchive(partition.topic()))
                .collect(Collectors.groupingBy(SourcePartition::topic))
                .values()
                .stream()
                .mapToLong(ofTopic -> startOfTopic(ofTopic, progress, backfilled))
                .reduce(begun == null ? version.foundedAt() : begun.at(), Math::min);
        // What a backfill has not found is missing, whatever the user has vouched for.
        return parts.stream()
                .mapToLong(part -> progress.of(part.loss()).eventTime())
                .reduce(Objects.requireNonNullElse(source.spec().completeSince(), start), Math::max);
    }

    /** Retention cuts each partition at another time, and the topic is whole only from the latest. */
    private long startOfTopic(
            List<SourcePartition> partitions, ProgressTable progress, Map<SourcePartition, Long> backfilled) {
        ControlRecord.Subscribed topic = version.topics().get(partitions.get(0).topic());
        long earliest = Long.MAX_VALUE;
        long latestCut = Long.MIN_VALUE;
        for (SourcePartition partition : partitions) {
            long first =
                    Math.min(progress.of(partition).firstTime(), backfilled.getOrDefault(partition, Long.MAX_VALUE));
            if (topic != null && !topic.broken().contains(partition.partition())) {
                first = Math.min(
                        first,
                        progress.of(new SourcePartition(topic.archive(), partition.partition()))
                                .firstTime());
            }
            earliest = Math.min(earliest, first);
            if (topic != null && first != Long.MAX_VALUE && topic.truncated().contains(partition.partition())) {
                latestCut = Math.max(latestCut, first);
            }
        }
        return Math.max(earliest, latestCut);
    }
}
