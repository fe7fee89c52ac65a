package dev.freshet.kafka.streams;

import dev.freshet.engine.Engine;
import dev.freshet.engine.route.PromptScoring;
import dev.freshet.kafka.store.CommitGroup;
import dev.freshet.kafka.store.StoreAccess;
import dev.freshet.kafka.topic.Appender;
import dev.freshet.kafka.topic.Deployment;
import java.util.function.Supplier;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.jspecify.annotations.Nullable;

/**
 * What each task of the topology is set up with.
 *
 * @param atLeastOnce writes results outside the transactions; null to write them inside
 * @param groups gives that of the calling stream thread
 */
public record TaskSetup(
        Engine engine,
        PromptScoring prompt,
        Deployment deployment,
        @Nullable Appender atLeastOnce,
        Supplier<CommitGroup> groups) {
    StoreAccess storeOf(ProcessorContext<RecordAddress, byte[]> task, String name) {
        return new StoreAccess(task, name, groups.get());
    }
}
