package dev.freshet.serving.cluster;

import dev.freshet.kafka.streams.StreamsRuntime;
import dev.freshet.nearest.LocalIndexes;
import dev.freshet.serving.settings.ServingTiming;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Keeps an instance's indexes of embeddings up with its stores, so that no stream thread waits for a graph. */
final class IndexThread implements AutoCloseable {
    private final ScheduledExecutorService thread =
            Executors.newSingleThreadScheduledExecutor(task -> new Thread(task, "freshet-nearest"));

    IndexThread(StreamsRuntime runtime, LocalIndexes indexes, ServingTiming timing) {
        if (!runtime.context().plan().indexes().isEmpty()) {
            var unused = thread.scheduleWithFixedDelay(
                    runtime.supervised(() -> {
                        while (!thread.isShutdown() && indexes.maintain()) {
                            // It rests only when there is nothing to do.
                        }
                    }),
                    0,
                    timing.poll().toMillis(),
                    TimeUnit.MILLISECONDS);
        }
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }
}
