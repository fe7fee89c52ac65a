package dev.freshet.engine.control;

import dev.freshet.planner.FormatOneManifest;
import java.util.Map;
import java.util.TreeMap;

/**
 * One build of a deployment's state.
 *
 * @param partitions of its stages after route
 * @param manifestId the offset of the control record with its manifest
 * @param topics the users' topics that it reads, by name
 */
public record Version(
        long id,
        String name,
        int partitions,
        long foundedAt,
        long manifestId,
        FormatOneManifest manifest,
        Map<String, ControlRecord.Subscribed> topics) {
    Version revised(long offset, FormatOneManifest newer) {
        return new Version(id, name, partitions, foundedAt, offset, newer, topics);
    }

    /** The first subscription to a topic stands, but for its sources. */
    Version subscribed(ControlRecord.Subscribed next) {
        Map<String, ControlRecord.Subscribed> more = new TreeMap<>(topics);
        more.merge(
                next.topic(),
                next,
                (first, any) -> new ControlRecord.Subscribed(
                        id,
                        first.topic(),
                        first.archive(),
                        next.sources(),
                        first.scoredFrom(),
                        first.archivedBelow(),
                        first.truncated(),
                        first.broken()));
        return new Version(id, name, partitions, foundedAt, manifestId, manifest, more);
    }
}
