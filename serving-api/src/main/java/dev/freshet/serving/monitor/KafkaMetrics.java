package dev.freshet.serving.monitor;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;

/** Those of Kafka Streams and its clients. */
final class KafkaMetrics {
    private KafkaMetrics() {}

    static void addTo(MeterRegistry registry, List<Metric> all) {
        all.stream()
                .collect(Collectors.groupingBy(metric -> nameOf(metric.metricName())))
                .forEach((name, metrics) -> {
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

    private static void add(MeterRegistry registry, String name, MetricName kafka, Number value) {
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
