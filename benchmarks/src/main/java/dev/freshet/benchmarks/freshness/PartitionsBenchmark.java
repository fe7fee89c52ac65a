package dev.freshet.benchmarks.freshness;

import dev.freshet.benchmarks.Broker;
import dev.freshet.benchmarks.Ratio;
import dev.freshet.benchmarks.ingest.IngestBenchmark;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.TopicPartition;

/** What many partitions cost, beside few, and beside a stateless topology that shows what they cost in Kafka itself. */
public final class PartitionsBenchmark {
    private static final int WIDE = 64;
    private static final int BUSY = 2000;
    private static final int LIGHT = 200;
    private static final int WARM_UP_SECONDS = 150;
    private static final int SECONDS = 20;

    /** An idle keep partition writes once in this time. */
    private static final Duration IDLE = Duration.ofSeconds(61);

    /** @param readable the 99th percentile, in milliseconds */
    private record Costs(double readable, double eventBytes, double idleBytes, double idleCores) {}

    private PartitionsBenchmark() {}

    public static List<Ratio> run() throws Exception {
        List<Ratio> ratios = new ArrayList<>(live());
        ratios.addAll(IngestBenchmark.atWidth(WIDE));
        return ratios;
    }

    private static List<Ratio> live() throws Exception {
        Costs ours = measure(true, WIDE);
        Costs theirs = measure(false, WIDE);
        double narrowBytes;
        try (Broker broker = new Broker();
                LiveTraffic traffic = new LiveTraffic(broker, LiveTraffic.Side.OURS, true)) {
            traffic.send(BUSY, SECONDS);
            narrowBytes = eventBytes(broker, traffic);
        }
        String at = " at " + WIDE + " partitions";
        String bytes = "Written for each event of " + LIGHT + " a second" + at;
        return List.of(
                Ratio.atMost(3, bytes, Broker.PARTITIONS + " partitions", "bytes", ours.eventBytes(), narrowBytes),
                Ratio.atMost(2, bytes, LiveTraffic.RIVAL, "bytes", ours.eventBytes(), theirs.eventBytes()),
                Ratio.atMost(
                        1,
                        "Written while idle" + at,
                        "1 kB/s a partition",
                        "bytes/s a partition",
                        ours.idleBytes() / WIDE,
                        1000),
                Ratio.atMost(
                        2,
                        "Idle" + at,
                        LiveTraffic.RIVAL,
                        "% of a core",
                        100 * ours.idleCores(),
                        100 * theirs.idleCores()),
                Ratio.atMost(
                        2,
                        "Event to readable at " + BUSY + " events/s" + at,
                        LiveTraffic.RIVAL,
                        "p99 ms",
                        ours.readable(),
                        theirs.readable()));
    }

    private static Costs measure(boolean ours, int partitions) throws Exception {
        try (Broker broker = new Broker(partitions);
                LiveTraffic traffic =
                        new LiveTraffic(broker, ours ? LiveTraffic.Side.OURS : LiveTraffic.Side.THEIRS, true)) {
            traffic.send(BUSY, WARM_UP_SECONDS);
            double readable = traffic.send(BUSY, SECONDS).readable();
            double eventBytes = eventBytes(broker, traffic);
            // The JIT works off its queue, and the end offsets come to be polled less often.
            Thread.sleep(Duration.ofSeconds(SECONDS).toMillis());
            Map<TopicPartition, Long> before = broker.logSizes();
            Duration cpu = traffic.process().cpu();
            Thread.sleep(IDLE.toMillis());
            Costs costs = new Costs(
                    readable,
                    eventBytes,
                    writtenSince(before, broker) / (double) IDLE.toSeconds(),
                    (double) traffic.process().cpu().minus(cpu).toMillis() / (double) IDLE.toMillis());
            System.err.printf(Locale.ROOT, "%s: %s%n", ours ? "Freshet" : "Stateless", costs);
            return costs;
        }
    }

    private static double eventBytes(Broker broker, LiveTraffic traffic) throws Exception {
        Map<TopicPartition, Long> before = broker.logSizes();
        traffic.send(LIGHT, SECONDS);
        return writtenSince(before, broker) / (LIGHT * SECONDS);
    }

    /** It fails if a log has been cleaned meanwhile, which would hide what was written. */
    private static double writtenSince(Map<TopicPartition, Long> before, Broker broker) throws Exception {
        Map<String, Long> byTopic = new TreeMap<>();
        broker.logSizes().forEach((partition, size) -> {
            long written = size - before.getOrDefault(partition, 0L);
            if (written < 0) {
                throw new IllegalStateException(
                        "the broker has deleted a part of " + partition + " while it was measured");
            }
            byTopic.merge(partition.topic(), written, Long::sum);
        });
        byTopic.remove(LiveTraffic.RIVALS_READS);
        System.err.println("Bytes written: " + byTopic);
        return byTopic.values().stream().mapToLong(Long::longValue).sum();
    }
}
