package dev.freshet.engine.control;

import dev.freshet.engine.time.SourcePartition;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The offsets at which the pieces of some revisions start. Route feeds them the records from there on, and a backfill those below.
 *
 * @param revisions how many have started with it or before it
 * @param at a wall time after the offsets were read
 */
public record Cut(int revisions, long at, Map<String, Topic> topics) {
    /**
     * One topic's part in it.
     *
     * @param sources the names of those that read it
     * @param starts of the records that it still had
     * @param archivedBelow a backfill takes the records below these from the archive
     * @param recreated whether a topic of its name was read that has been deleted since
     */
    public record Topic(
            List<String> sources,
            Offsets starts,
            Offsets ends,
            String archive,
            Offsets archivedBelow,
            boolean recreated) {}

    /** The first offset of a partition that is past it. A topic that came later is past it from its start. */
    public long offsetIn(SourcePartition partition, long topicId) {
        Topic topic = topics.get(partition.topic());
        return topic == null ? 0 : topic.ends().of(topicId, partition.partition());
    }

    /** What there is to read below it for some sources. */
    List<BackfillPart> partsFor(int revision, List<String> sources) {
        List<BackfillPart> parts = new ArrayList<>();
        new TreeMap<>(topics).forEach((name, topic) -> {
            for (int number = 0;
                    !Collections.disjoint(sources, topic.sources())
                            && number < topic.ends().byPartition().size();
                    number++) {
                BackfillPart part = new BackfillPart(revision, new SourcePartition(name, number), topic, at, false);
                if (part.from() > 0) {
                    parts.add(new BackfillPart(revision, part.original(), topic, at, true));
                }
                if (part.from() < part.below() || topic.recreated()) {
                    parts.add(part);
                }
            }
        });
        return parts;
    }
}
