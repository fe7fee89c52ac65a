package dev.freshet.serving;

import dev.freshet.pipeline.plan.Trigger;
import dev.freshet.pipeline.stage.LocalStages;
import dev.freshet.pipeline.topology.Engine;
import dev.freshet.pipeline.topology.Restores;
import dev.freshet.serving.cluster.Cluster;
import dev.freshet.serving.cluster.ClusterStatus;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Tag;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;

/** One instance's metrics. Partitions and Kafka's clients come and go, so each scrape registers those of the moment. */
public final class Metrics {
    private final Engine engine;
    private final Cluster cluster;

    Metrics(Engine engine, Cluster cluster) {
        this.engine = engine;
        this.cluster = cluster;
    }

    /** All of them, as Prometheus text. */
    public String scrape() {
        PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        try {
            addReplicas(registry);
            addMissed(registry);
            addKafka(registry);
            return registry.scrape();
        } finally {
            registry.close();
        }
    }

    private void addReplicas(PrometheusMeterRegistry registry) {
        ClusterStatus.Member self = cluster.report();
        for (ClusterStatus.Copy copy : self.replicas()) {
            Long lag = copy.lagMs();
            Gauge.builder("freshet.replica.lag", () -> lag == null ? Double.POSITIVE_INFINITY : (double) lag / 1000)
                    .baseUnit("seconds")
                    .description("How long ago this copy of a partition was last known to be caught up")
                    .tags("partition", String.valueOf(copy.partition()), "role", copy.role())
                    .register(registry);
        }
        for (Restores.Restore restore : self.restores()) {
            Gauge.builder("freshet.restore.remaining", () -> restore.total() - restore.restored())
                    .baseUnit("records")
                    .description("What a store has still to read from its changelog")
                    .tags("stage", restore.stage(), "partition", String.valueOf(restore.partition()))
                    .register(registry);
        }
    }

    private void addMissed(PrometheusMeterRegistry registry) {
        for (int partition = 0; partition < engine.local().partitions(); partition++) {
            LocalStages.Owned owned = engine.local().keeping(partition);
            for (Trigger trigger : engine.context().plan().triggers()) {
                if (owned != null && trigger.missedAs() != null) {
                    Counter.builder("freshet.missed.events")
                            .description("Events that came after a final result or a join that should have had them")
                            .tags("result", trigger.missedAs(), "partition", String.valueOf(partition))
                            .register(registry)
                            .increment((double) owned.stage().missed(trigger));
                }
            }
        }
    }

    private void addKafka(PrometheusMeterRegistry registry) {
        Map<String, List<Metric>> byName =
                engine.kafkaMetrics().stream().collect(Collectors.groupingBy(metric -> nameOf(metric.metricName())));
        byName.forEach((name, metrics) -> {
            // Kafka gives some both in detail and summed up, and Prometheus wants one set of labels for a name.
            Set<String> labels = metrics.stream()
                    .map(metric -> metric.metricName().tags().keySet())
                    .max(Comparator.comparingInt(Set::size))
                    .orElseThrow();
            for (Metric metric : metrics) {
                if (metric.metricName().tags().keySet().equals(labels)
                        && metric.metricValue() instanceof Number value) {
                    add(registry, name, metric.metricName(), value);
                }
            }
        });
    }

    private static void add(PrometheusMeterRegistry registry, String name, MetricName kafka, Number value) {
        List<Tag> tags = kafka.tags().entrySet().stream()
                .map(tag -> Tag.of(tag.getKey().replace('-', '.'), tag.getValue()))
                .toList();
        if (name.endsWith(".total")) {
            registry.counter(name, tags).increment(value.doubleValue());
        } else {
            Gauge.builder(name, () -> value).tags(tags).register(registry);
        }
    }

    private static String nameOf(MetricName kafka) {
        return ("kafka." + kafka.group().replace("-metrics", "") + "." + kafka.name()).replace('-', '.');
    }
}
