package dev.freshet.serving.monitor;

import dev.freshet.engine.online.LocalStages;
import dev.freshet.engine.stage.StageCounters;
import dev.freshet.engine.time.Progress;
import dev.freshet.engine.time.ProgressTable;
import dev.freshet.engine.time.ReleaseRule;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.kafka.streams.StreamsRuntime;
import dev.freshet.planner.Plan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.serving.calls.CallMeters;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** This instance's figures, with a sample of its work every few seconds. */
final class InstanceStats implements AutoCloseable {
    static final long STEP_MILLIS = 5000;
    static final int STEPS_A_MINUTE = 12;
    private static final int STEPS_KEPT = 15 * STEPS_A_MINUTE;

    /**
     * The work of one step.
     *
     * @param events by source, as is the greatest lateness
     * @param calls by kind, the counts of {@link CallMeters}
     */
    record Step(long at, Map<String, Long> events, Map<String, Long> lateness, Map<String, long[]> calls) {}

    /**
     * One source's figures here. Durations are in milliseconds.
     *
     * @param lagMs of the partitions that run here, if any can answer
     * @param heldBackBy the partition of a topic that keeps its watermark from moving, if one does
     */
    record OfSource(
            String name,
            long events,
            long late,
            long lateness,
            long greatestLateness,
            @Nullable Long watermark,
            @Nullable Long lagMs,
            @Nullable String heldBackBy) {}

    record Snapshot(List<OfSource> sources, List<Step> steps) {}

    private final StreamsRuntime runtime;
    private final CallMeters meters;
    private final Deque<Step> steps = new ArrayDeque<>();
    private final Map<String, Long> eventsBefore = new HashMap<>();
    private final Map<CallMeters.Call, long[]> callsBefore = new EnumMap<>(CallMeters.Call.class);
    private final ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();

    @SuppressWarnings("FutureReturnValueIgnored") // It runs until this closes.
    InstanceStats(StreamsRuntime runtime, CallMeters meters) {
        this.runtime = runtime;
        this.meters = meters;
        // Every instance samples at the same times, so that their steps can be added up.
        clock.scheduleAtFixedRate(
                runtime.supervised(this::sample),
                STEP_MILLIS - System.currentTimeMillis() % STEP_MILLIS,
                STEP_MILLIS,
                TimeUnit.MILLISECONDS);
    }

    private synchronized void sample() {
        Step step = new Step(
                (System.currentTimeMillis() + STEP_MILLIS / 2) / STEP_MILLIS * STEP_MILLIS,
                new HashMap<>(),
                new HashMap<>(),
                new HashMap<>());
        for (SourcePlan source : sources()) {
            StageCounters.OfSource counted = runtime.engine().counters().of(source);
            long events = counted.events.sum();
            step.events()
                    .put(
                            source.name(),
                            events - Objects.requireNonNullElse(eventsBefore.put(source.name(), events), 0L));
            step.lateness().put(source.name(), counted.greatestLateness.getThenReset());
        }
        for (CallMeters.Call call : CallMeters.Call.values()) {
            long[] counts = meters.countsOf(call);
            long[] before = Objects.requireNonNullElse(callsBefore.put(call, counts), new long[counts.length]);
            step.calls()
                    .put(
                            call.label(),
                            IntStream.range(0, counts.length)
                                    .mapToLong(bucket -> counts[bucket] - before[bucket])
                                    .toArray());
        }
        steps.addFirst(step);
        if (steps.size() > STEPS_KEPT) {
            steps.removeLast();
        }
    }

    /** With the newest step first. */
    synchronized Snapshot snapshot() {
        return new Snapshot(sources().stream().map(this::figuresOf).toList(), List.copyOf(steps));
    }

    /** Those of its own pipeline that have started. */
    private List<SourcePlan> sources() {
        Plan plan = runtime.context().plan();
        return plan.topicSources().stream()
                .filter(source ->
                        plan.defines(source) && runtime.engine().inForce().isWhole(source))
                .toList();
    }

    private OfSource figuresOf(SourcePlan source) {
        StageCounters.OfSource counted = runtime.engine().counters().of(source);
        long caughtUpAt = running()
                .mapToLong(owned -> owned.caughtUpAt(source.index()))
                .min()
                .orElse(Progress.NEVER);
        long watermark = runtime.engine().progress().admitted().of(source).watermark();
        long now = System.currentTimeMillis();
        // A partition that is caught up holds nothing back for longer than the source's wait.
        long timeout = ReleaseRule.longestQuietPeriod(List.of(source)) + SourcePlan.LEAST_QUIET_PERIOD;
        return new OfSource(
                source.name(),
                counted.events.sum(),
                counted.late.sum(),
                counted.lateness.sum(),
                steps.stream()
                        .limit(STEPS_A_MINUTE)
                        .mapToLong(step -> step.lateness().getOrDefault(source.name(), 0L))
                        .reduce(counted.greatestLateness.get(), Math::max),
                watermark > Progress.NEVER / 2 ? watermark : null,
                caughtUpAt <= Progress.NEVER ? null : Math.max(0, now - caughtUpAt),
                progressOf(source).entrySet().stream()
                        .filter(partition -> now - partition.getValue().caughtUpAt() > timeout)
                        .min(Comparator.comparingLong(
                                partition -> partition.getValue().eventTime()))
                        .map(partition -> partition.getKey().toString())
                        .orElse(null));
    }

    /** How far reads have come in each of a source's partitions. */
    Map<SourcePartition, Progress> progressOf(SourcePlan source) {
        ProgressTable stored = runtime.engine().progress().stored().table();
        return runtime.context().topics().partitionsOf(source).stream()
                .collect(Collectors.toMap(partition -> partition, stored::of));
    }

    private Stream<LocalStages.Owned> running() {
        return IntStream.range(0, runtime.local().partitions())
                .boxed()
                .flatMap(partition -> Stream.ofNullable(runtime.local().keeping(partition)));
    }

    @Override
    public void close() {
        clock.shutdownNow();
    }
}
