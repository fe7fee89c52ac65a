package dev.freshet.serving.monitor;

import dev.freshet.engine.backfill.RevisionStatus;
import dev.freshet.engine.control.ChangeHistory;
import dev.freshet.kafka.index.TopicFollower;
import dev.freshet.kafka.streams.StreamsRuntime;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.planner.SourcePlan;
import dev.freshet.serving.calls.CallMeters;
import dev.freshet.serving.cluster.ClusterStatus;
import dev.freshet.serving.index.Indexes;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A deployment's figures, over all instances that answer. Rates are for a second, and with latencies are those of the
 * last minute.
 *
 * @param moments the last quarter of an hour, the oldest first
 * @param deadLetters the open ones, by reason
 */
public record Overview(
        String name,
        String version,
        long now,
        boolean kafkaAnswers,
        List<OfSource> sources,
        Map<String, Speed> calls,
        List<Moment> moments,
        ClusterStatus cluster,
        Map<String, Long> deadLetters,
        TopicFollower.Lag deadLetterIndex,
        List<RevisionStatus> revisions,
        List<ChangeHistory.Entry> changes) {
    /** One source. Its counts are since each instance started. */
    public record OfSource(
            String name,
            double rate,
            long events,
            long late,
            long meanLatenessMs,
            long greatestLatenessMs,
            @Nullable Long watermark,
            @Nullable Long lagMs,
            long maxLagMs,
            @Nullable String heldBackBy) {}

    /** One kind of call. */
    public record Speed(
            double rate,
            @Nullable Double medianMs,
            @Nullable Double tailMs) {}

    /** The rates of events by source, and the calls, in one step. */
    public record Moment(long at, Map<String, Double> events, Map<String, Speed> calls) {}

    static Overview of(
            StreamsRuntime runtime, ClusterStatus cluster, Indexes indexes, List<InstanceStats.Snapshot> instances) {
        long now = System.currentTimeMillis();
        NavigableMap<Long, List<InstanceStats.Step>> steps = instances.stream()
                .flatMap(snapshot -> snapshot.steps().stream())
                .collect(Collectors.groupingBy(InstanceStats.Step::at, TreeMap::new, Collectors.toList()));
        Moment minute = momentOf(
                now,
                steps.descendingMap().values().stream()
                        .limit(InstanceStats.STEPS_A_MINUTE)
                        .toList());
        Deployment deployment = runtime.registration().deployment();
        return new Overview(
                deployment.name(),
                deployment.version(),
                now,
                runtime.kafkaAnswers(),
                runtime.context().plan().topicSources().stream()
                        .filter(runtime.context().plan()::defines)
                        .map(source -> merged(
                                source,
                                minute,
                                instances.stream()
                                        .flatMap(snapshot -> snapshot.sources().stream())
                                        .filter(figures -> figures.name().equals(source.name()))
                                        .toList()))
                        .toList(),
                minute.calls(),
                steps.entrySet().stream()
                        .map(step -> momentOf(step.getKey(), List.of(step.getValue())))
                        .toList(),
                cluster,
                indexes.letterCounts(),
                indexes.letterLag(),
                runtime.revisions(),
                runtime.registration().control().state().history().latest());
    }

    private static OfSource merged(SourcePlan source, Moment minute, List<InstanceStats.OfSource> all) {
        long events = all.stream().mapToLong(InstanceStats.OfSource::events).sum();
        return new OfSource(
                source.name(),
                minute.events().getOrDefault(source.name(), 0.0),
                events,
                all.stream().mapToLong(InstanceStats.OfSource::late).sum(),
                all.stream().mapToLong(InstanceStats.OfSource::lateness).sum() / Math.max(1, events),
                all.stream()
                        .mapToLong(InstanceStats.OfSource::greatestLateness)
                        .max()
                        .orElse(0),
                greatest(all, InstanceStats.OfSource::watermark),
                greatest(all, InstanceStats.OfSource::lagMs),
                source.maxLag(),
                greatest(all, InstanceStats.OfSource::heldBackBy));
    }

    private static <T extends Comparable<T>> @Nullable T greatest(
            List<InstanceStats.OfSource> all, Function<InstanceStats.OfSource, @Nullable T> figure) {
        return all.stream()
                .flatMap(one -> Stream.ofNullable(figure.apply(one)))
                .max(Comparator.naturalOrder())
                .orElse(null);
    }

    /** For some steps, each with the samples of all instances. */
    private static Moment momentOf(long at, List<List<InstanceStats.Step>> steps) {
        double seconds = (double) (steps.size() * InstanceStats.STEP_MILLIS) / 1000;
        Map<String, Double> events = new TreeMap<>();
        Map<String, long[]> counts = new HashMap<>();
        steps.stream().flatMap(List::stream).forEach(step -> {
            step.events().forEach((source, count) -> events.merge(source, (double) count / seconds, Double::sum));
            step.calls()
                    .forEach((call, more) -> counts.merge(
                            call,
                            more,
                            (one, other) -> IntStream.range(0, one.length)
                                    .mapToLong(bucket -> one[bucket] + other[bucket])
                                    .toArray()));
        });
        Map<String, Speed> calls = new TreeMap<>();
        counts.forEach((call, all) -> calls.put(
                call,
                new Speed(
                        (double) all[all.length - 1] / seconds,
                        CallMeters.quantileOf(all, 0.5),
                        CallMeters.quantileOf(all, 0.99))));
        return new Moment(at, events, calls);
    }
}
