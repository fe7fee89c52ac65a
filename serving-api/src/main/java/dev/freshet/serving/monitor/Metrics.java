package dev.freshet.serving.monitor;

import dev.freshet.engine.online.LocalStages;
import dev.freshet.engine.stage.StageCounters;
import dev.freshet.engine.time.Progress;
import dev.freshet.kafka.streams.Restores;
import dev.freshet.kafka.streams.StreamsRuntime;
import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.Trigger;
import dev.freshet.serving.calls.CallMeters;
import dev.freshet.serving.cluster.Cluster;
import dev.freshet.serving.cluster.ClusterStatus;
import dev.freshet.serving.guard.Admission;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One instance's metrics. Partitions and Kafka's clients come and go, so each scrape registers those of the moment. */
record Metrics(
        StreamsRuntime runtime,
        Cluster cluster,
        InstanceStats stats,
        CallMeters calls,
        SampleMetrics samples,
        Admission admission) {
    Metrics {
        new JvmMemoryMetrics().bindTo(calls.registry());
    }

    String scrape() {
        PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        try {
            addInstance(registry);
            stats.snapshot().sources().forEach(source -> addSource(registry, source));
            addResults(registry);
            samples.addTo(registry);
            KafkaMetrics.addTo(registry, runtime.kafkaMetrics());
            return calls.registry().scrape() + registry.scrape();
        } finally {
            registry.close();
        }
    }

    private void addInstance(MeterRegistry registry) {
        gauge(registry, "ready", "1 if this instance should be sent calls", cluster.isReady() ? 1 : 0);
        gauge(
                registry,
                "instances",
                "The instances in the deployment's group",
                runtime.membership().members().size());
        gauge(registry, "state.bytes", "The size of the stores on disk", runtime.stateBytes());
        count(registry, "shed.calls", "Calls that were turned away for lack of room", admission.shed());
        ClusterStatus.Member self = cluster.report();
        self.replicas()
                .forEach(copy -> gauge(
                        registry,
                        "replica.lag.seconds",
                        "How long ago this copy of a partition was last known to be caught up",
                        secondsOrInfinity(copy.lagMs()),
                        "partition",
                        String.valueOf(copy.partition()),
                        "role",
                        copy.role()));
        // Without a restore under way, the sum of these is 0 and not absent.
        Stream.concat(
                        self.restores().stream(),
                        self.replicas().stream().map(copy -> new Restores.Restore("keep", copy.partition(), 0, 0)))
                .collect(Collectors.toMap(
                        restore -> List.of(restore.stage(), String.valueOf(restore.partition())),
                        restore -> restore.total() - restore.restored(),
                        Long::sum))
                .forEach((store, left) -> gauge(
                        registry,
                        "restore.remaining.records",
                        "What a store has still to read from its changelog",
                        left,
                        "stage",
                        store.get(0),
                        "partition",
                        store.get(1)));
        self.models()
                .forEach(used -> gauge(
                        registry,
                        "model.live",
                        "1 for each scorer's live model",
                        1,
                        "scorer",
                        used.scorer(),
                        "model",
                        used.live()));
    }

    private void addSource(MeterRegistry registry, InstanceStats.OfSource figures) {
        String name = figures.name();
        SourcePlan source = runtime.context().plan().source(name);
        count(registry, "events", "Events that were counted", figures.events(), "source", name);
        count(registry, "late.events", "Those of them that were behind the watermark", figures.late(), "source", name);
        count(
                registry,
                "lateness.seconds",
                "How far they were behind the newest before them, summed up",
                seconds(figures.lateness()),
                "source",
                name);
        gauge(
                registry,
                "lateness.max.seconds",
                "The greatest lateness of the last minute",
                seconds(figures.greatestLateness()),
                "source",
                name);
        gauge(
                registry,
                "watermark.seconds",
                "The event time before which the source is settled",
                figures.watermark() == null ? null : seconds(figures.watermark()),
                "source",
                name);
        gauge(
                registry,
                "source.lag.limit.seconds",
                "The lag past which the source's features are LAGGING",
                seconds(source.maxLag()),
                "source",
                name);
        long now = System.currentTimeMillis();
        stats.progressOf(source)
                .forEach((partition, progress) -> gauge(
                        registry,
                        "source.lag.seconds",
                        "How long ago reads here last had all of a topic's partition",
                        secondsOrInfinity(
                                progress.caughtUpAt() <= Progress.NEVER
                                        ? null
                                        : Math.max(0, now - progress.caughtUpAt())),
                        "source",
                        name,
                        "topic",
                        partition.topic(),
                        "partition",
                        String.valueOf(partition.partition())));
    }

    private void addResults(MeterRegistry registry) {
        StageCounters counters = runtime.engine().counters();
        counters.letters()
                .forEach((kind, count) -> count(
                        registry,
                        "dead.letters",
                        "Events that were refused, or have no result",
                        count,
                        "source",
                        kind.subject(),
                        "reason",
                        kind.outcome()));
        counters.scores()
                .forEach((kind, count) -> count(
                        registry,
                        "scores",
                        "Scores in the stream",
                        count,
                        "scorer",
                        kind.subject(),
                        "decision",
                        kind.outcome()));
        for (int partition = 0; partition < runtime.local().partitions(); partition++) {
            LocalStages.Owned owned = runtime.local().keeping(partition);
            for (Trigger trigger : runtime.context().plan().triggers()) {
                if (owned != null && trigger.action().missedAs() != null) {
                    count(
                            registry,
                            "missed.events",
                            "Events that came after a final result or a join that should have had them",
                            owned.stage().missed(trigger),
                            "result",
                            trigger.action().missedAs(),
                            "partition",
                            String.valueOf(partition));
                }
            }
        }
    }

    /** A null value gives no series. */
    static void gauge(MeterRegistry registry, String name, String help, @Nullable Number value, String... labels) {
        if (value != null) {
            Gauge.builder("freshet." + name, () -> value)
                    .description(help)
                    .tags(labels)
                    .register(registry);
        }
    }

    private static void count(MeterRegistry registry, String name, String help, Number value, String... labels) {
        Counter.builder("freshet." + name)
                .description(help)
                .tags(labels)
                .register(registry)
                .increment(value.doubleValue());
    }

    private static double seconds(long millis) {
        return (double) millis / 1000;
    }

    private static double secondsOrInfinity(@Nullable Long millis) {
        return millis == null ? Double.POSITIVE_INFINITY : seconds(millis);
    }
}
