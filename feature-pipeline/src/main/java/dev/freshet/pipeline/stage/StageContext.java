package dev.freshet.pipeline.stage;

import dev.freshet.pipeline.model.Models;
import dev.freshet.pipeline.plan.Plan;
import dev.freshet.pipeline.time.SourceTopics;
import java.util.function.LongSupplier;

/**
 * What all stages of an instance share.
 *
 * @param partitions of each stage after route
 * @param clock the wall clock, in epoch milliseconds
 * @param cacheBytes the heap that one partition may use for timelines; each stage's pages get half as much
 */
public record StageContext(
        Plan plan, Models models, SourceTopics topics, int partitions, LongSupplier clock, long cacheBytes) {}
