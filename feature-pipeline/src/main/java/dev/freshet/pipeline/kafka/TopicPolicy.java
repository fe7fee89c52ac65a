package dev.freshet.pipeline.kafka;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What is done with the users' topics.
 *
 * @param scoreBacklog whether the records that a topic holds when the deployment first reads it are published as
 *     decisions
 * @param archive how long to archive them at least, or null not to start an archive
 */
public record TopicPolicy(boolean scoreBacklog, @Nullable Duration archive) {}
