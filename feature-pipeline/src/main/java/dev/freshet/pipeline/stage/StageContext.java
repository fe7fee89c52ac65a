package dev.freshet.pipeline.stage;

import dev.freshet.pipeline.model.Models;
import dev.freshet.pipeline.plan.Plan;
import dev.freshet.pipeline.time.ProgressTable;
import dev.freshet.pipeline.time.SourceTopics;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * What all stages of an instance share.
 *
 * @param partitions of each stage after route
 * @param clock the wall clock, in epoch milliseconds
 * @param cacheBytes the heap that one partition may use for timelines; each stage's pages get half as much
 */
public record StageContext(
        Plan plan, Models models, SourceTopics topics, int partitions, LongSupplier clock, long cacheBytes) {
    /** For each source, the latest wall time at which all its partitions were caught up. */
    List<Long> caughtUpBySource(ProgressTable progress) {
        return plan.sources().stream()
                .map(source -> topics.partitionsOf(source).stream()
                        .mapToLong(partition -> progress.of(partition).caughtUpAt())
                        .min()
                        .orElseThrow())
                .toList();
    }
}
