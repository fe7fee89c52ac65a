package dev.freshet.engine.online;

import dev.freshet.engine.admit.AdmitStage;
import dev.freshet.engine.admit.Horizon;
import dev.freshet.engine.admit.RecordedCalls;
import dev.freshet.engine.control.ControlView;
import dev.freshet.engine.control.InForce;
import dev.freshet.engine.keep.KeepStage;
import dev.freshet.engine.keep.Replica;
import dev.freshet.engine.keep.Standby;
import dev.freshet.engine.progress.Coverage;
import dev.freshet.engine.progress.ProgressTracker;
import dev.freshet.engine.route.RouteStage;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.engine.time.Token;
import dev.freshet.planner.SourcePlan;
import dev.freshet.store.state.OrderedReader;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.state.StoreClosedException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The partitions of the stages that this instance runs now. Stream threads change it, and any thread reads it. */
public final class LocalStages {
    /**
     * A keep partition, with the view of its store that shows only what is committed.
     *
     * @param uncached the same view, for scans
     */
    public record Owned(KeepStage stage, RecordReader committed, OrderedReader uncached) implements Replica {
        @Override
        public Coverage coverage() {
            return stage.coverage();
        }

        @Override
        public long horizonOf(int source) {
            return stage.horizonOf(source);
        }
    }

    private record Admitting(AdmitStage stage, OrderedReader committed) {}

    private final StageContext context;
    private final ControlView control;
    private final ProgressTracker progress;
    private final boolean standbysAnswer;
    private final Map<Integer, RouteStage> routing = new ConcurrentHashMap<>();
    private final Map<Integer, Admitting> admitting = new ConcurrentHashMap<>();
    private final Map<Integer, Owned> keeping = new ConcurrentHashMap<>();

    private final Map<Integer, Long> releasedAt = new ConcurrentHashMap<>();
    private final Map<Integer, RecordReader> stores = new ConcurrentHashMap<>();
    private final Object commits = new Object();

    public LocalStages(StageContext context, ControlView control, ProgressTracker progress, boolean standbysAnswer) {
        this.progress = progress;
        this.context = context;
        this.control = control;
        this.standbysAnswer = standbysAnswer;
    }

    public InForce inForce() {
        return control.inForce(context.plan());
    }

    public int partitions() {
        return context.partitions();
    }

    /** Adds a stage that has started, and returns what removes it. */
    public Runnable add(int partition, AdmitStage stage, OrderedReader committed) {
        return add(admitting, partition, new Admitting(stage, committed));
    }

    public Runnable add(int partition, KeepStage stage, OrderedReader committed) {
        Runnable remove = add(keeping, partition, new Owned(stage, stage.over(committed), committed));
        return () -> {
            releasedAt.put(partition, context.now());
            remove.run();
        };
    }

    public Runnable add(int partition, RouteStage stage) {
        return add(routing, partition, stage);
    }

    private static <T> Runnable add(Map<Integer, T> running, int partition, T one) {
        running.put(partition, one);
        return () -> running.remove(partition, one);
    }

    /** Tells an admit partition of a recorded call, and says what came before; null if the partition is not here. */
    public RecordedCalls.@Nullable Earlier register(RecordedCalls.Call call) {
        Admitting admit = admitting.get(call.partition(partitions()));
        try {
            return admit == null ? null : admit.stage().register(admit.committed(), call);
        } catch (StoreClosedException moved) {
            return null;
        }
    }

    /** The partitions here that have counted or refused each of a token's events. */
    public List<Integer> havingAdmitted(Token token) {
        return partitionsWhere(admitting, admit -> admit.stage().hasAdmitted(token));
    }

    /** A source's horizon, as far as the partitions here know it. */
    public Horizon horizonOf(SourcePlan source) {
        return admitting.values().stream()
                .map(admit -> admit.stage().horizonOf(source))
                .reduce(Horizon.NONE, Horizon::and);
    }

    /** Whether the source partitions of this number are read here. */
    public boolean routes(int partition) {
        return routing.containsKey(partition);
    }

    public @Nullable Owned keeping(int partition) {
        return keeping.get(partition);
    }

    /**
     * The keep partitions that stopped running here within some time, as when an instance joins. The group's metadata
     * cannot tell: Kafka Streams closes a task before it updates that.
     */
    public List<Integer> releasedWithin(Duration time) {
        return partitionsWhere(releasedAt, at -> context.now() - at < time.toMillis());
    }

    /** Adds a keep partition's store that has opened, whatever its task does, and returns what removes it. */
    public Runnable addStore(int partition, RecordReader committed) {
        return add(stores, partition, committed);
    }

    /** What this instance has of a keep partition that it may not run, if it can vouch for that. */
    public @Nullable Replica standby(int partition) {
        RecordReader store = stores.get(partition);
        return store == null || !standbysAnswer
                ? null
                : Standby.of(context, control.assignment(), progress.ofKeep(partition), store);
    }

    /** The keep partitions here in which a token's events can be read. */
    public List<Integer> showing(Token token) {
        Map<SourcePartition, Long> offsets =
                context.topics().offsetsIn(inForce().wholeSources(), token);
        return partitionsWhere(keeping, keep -> keep.visible().covers(offsets));
    }

    /** Whether a token's events have been scored, on whichever instances. */
    public boolean hasScored(Token token) {
        return progress.hasScored(token);
    }

    /** The partitions here that have carried out this many erasures. */
    public List<Integer> havingErased(int count) {
        return partitionsWhere(keeping, keep -> keep.stage().erased() >= count);
    }

    private static <T> List<Integer> partitionsWhere(Map<Integer, T> running, Predicate<T> test) {
        return running.entrySet().stream()
                .filter(one -> test.test(one.getValue()))
                .map(Map.Entry::getKey)
                .toList();
    }

    /** Wakes those who {@link #await}, after a commit or news of progress. */
    public void committed() {
        synchronized (commits) {
            commits.notifyAll();
        }
    }

    /** Waits for a condition that commits or progress bring about, and tells whether it came in time. */
    public boolean await(BooleanSupplier condition, Duration timeout) {
        long deadline = System.nanoTime() + timeout.toNanos();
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
