package dev.freshet.pipeline.stage;

import dev.freshet.pipeline.time.ProgressTable;
import dev.freshet.store.state.RecordReader;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The keep and score partitions that this instance runs now. Stream threads change it, and any thread reads it. */
public final class LocalStages {
    /** A keep partition, with the view of its store that shows only what is committed. */
    public record Owned(KeepStage stage, RecordReader committed) {}

    private final int partitions;
    private final Map<Integer, Owned> keeping = new ConcurrentHashMap<>();
    private final Map<Integer, ScoreStage> scoring = new ConcurrentHashMap<>();
    private final Object commits = new Object();

    public LocalStages(int partitions) {
        this.partitions = partitions;
    }

    public int partitions() {
        return partitions;
    }

    /** Adds a stage that has started, and returns what removes it. */
    public Runnable add(int partition, Stage stage, RecordReader committed) {
        if (stage instanceof KeepStage keep) {
            Owned owned = new Owned(keep, keep.over(committed));
            keeping.put(partition, owned);
            return () -> keeping.remove(partition, owned);
        } else if (stage instanceof ScoreStage score) {
            scoring.put(partition, score);
            return () -> scoring.remove(partition, score);
        }
        return () -> {};
    }

    public @Nullable Owned keeping(int partition) {
        return keeping.get(partition);
    }

    /** Whether every keep partition runs here and meets a condition. */
    public boolean allKeeping(Predicate<ProgressTable> visible) {
        return IntStream.range(0, partitions)
                .mapToObj(keeping::get)
                .allMatch(owned -> owned != null && visible.test(owned.stage().visible()));
    }

    /** Whether every score partition runs here and meets a condition. */
    public boolean allScoring(Predicate<ProgressTable> scored) {
        return IntStream.range(0, partitions)
                .mapToObj(scoring::get)
                .allMatch(stage -> stage != null && scored.test(stage.scored()));
    }

    /** Wakes those who {@link #await}. */
    public void committed() {
        synchronized (commits) {
            commits.notifyAll();
        }
    }

    /** Waits for a condition that commits bring about, and tells whether it came in time. */
    public boolean await(BooleanSupplier condition, Duration patience) {
        long deadline = System.nanoTime() + patience.toNanos();
        synchronized (commits) {
            while (!condition.getAsBoolean()) {
                long left = deadline - System.nanoTime();
                if (left <= 0) {
                    return false;
                }
                try {
                    TimeUnit.NANOSECONDS.timedWait(commits, left);
                } catch (InterruptedException stopping) {
                    Thread.currentThread().interrupt();
                    return false;
                }
            }
            return true;
        }
    }
}
