package dev.freshet.benchmarks.ingest;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.KGroupedStream;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.kstream.SlidingWindows;

/**
 * Plain Kafka Streams. It sends each transaction to its customer and its terminal through one repartition. The variant
 * "stateless" stops there, and "windows" keeps each key's count and sum in the DSL's sliding windows.
 */
public final class StreamsRival {
    /** A transaction at one of its keys, with the number that this key averages. */
    private record Keyed(long id, long time, double value) {}

    private record Total(long count, double sum) {}

    private static final Serde<Keyed> KEYED = Serdes.serdeFrom(
            (topic, keyed) -> ByteBuffer.allocate(24)
                    .putLong(keyed.id())
                    .putLong(keyed.time())
                    .putDouble(keyed.value())
                    .array(),
            (topic, bytes) -> {
                ByteBuffer in = ByteBuffer.wrap(bytes);
                return new Keyed(in.getLong(), in.getLong(), in.getDouble());
            });
    private static final Serde<Total> TOTAL = Serdes.serdeFrom(
            (topic, total) -> total == null
                    ? null
                    : ByteBuffer.allocate(16)
                            .putLong(total.count())
                            .putDouble(total.sum())
                            .array(),
            (topic, bytes) -> bytes == null
                    ? null
                    : new Total(
                            ByteBuffer.wrap(bytes).getLong(),
                            ByteBuffer.wrap(bytes).getDouble(8)));

    private StreamsRival() {}

    public static void main(String[] arguments) {
        Tally tally = new Tally(arguments);
        boolean windows = tally.variant.equals("windows");
        StreamsBuilder builder = new StreamsBuilder();
        Serde<Transaction> json = Serdes.serdeFrom(
                (topic, transaction) -> transaction.toJson(), (topic, bytes) -> Transaction.parse(bytes));
        AtomicLong arrived = new AtomicLong();
        // Terminals take the negative keys.
        KStream<Long, Keyed> keyed = builder.stream(
                        tally.topic,
                        Consumed.with(Serdes.ByteArray(), json)
                                .withTimestampExtractor(
                                        (record, partitionTime) -> ((Transaction) record.value()).time()))
                .flatMap((key, at) -> List.of(
                        KeyValue.pair(at.customer(), new Keyed(at.id(), at.time(), at.amount())),
                        KeyValue.pair(-1 - at.terminal(), new Keyed(at.id(), at.time(), at.fraud()))))
                .repartition(Repartitioned.with(Serdes.Long(), KEYED))
                .peek((key, at) -> tally.done.add(arrived.incrementAndGet() % 2));
        if (windows) {
            keepWindows(keyed, tally);
        } else {
            keyed.filter((key, at) -> tally.isChecked(at.id()))
                    .foreach((key, at) -> tally.answers.put(List.of(key, at.id()), at.value()));
        }
        KafkaStreams streams = new KafkaStreams(builder.build(), new StreamsConfig(settings(tally)));
        streams.start();
        while (streams.state() == KafkaStreams.State.REBALANCING) {
            LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
        }
        tally.report(() -> streams.state().isRunningOrRebalancing());
    }

    private static void keepWindows(KStream<Long, Keyed> keyed, Tally tally) {
        Map<List<Long>, Set<Long>> checkedAt = new ConcurrentHashMap<>();
        KGroupedStream<Long, Keyed> grouped = keyed.peek((key, at) -> {
                    if (tally.isChecked(at.id())) {
                        checkedAt
                                .computeIfAbsent(List.of(key, at.time()), place -> ConcurrentHashMap.newKeySet())
                                .add(at.id());
                    }
                })
                .groupByKey(Grouped.with(Serdes.Long(), KEYED));
        for (int days : Transaction.WINDOW_DAYS) {
            // These windows include both ends. The grace covers partitions that run apart, whose records would be
            // dropped.
            grouped.windowedBy(SlidingWindows.ofTimeDifferenceAndGrace(
                            Duration.ofDays(days).minusMillis(1), Duration.ofDays(30)))
                    .aggregate(
                            () -> new Total(0, 0),
                            (key, at, total) -> new Total(total.count() + 1, total.sum() + at.value()),
                            Materialized.with(Serdes.Long(), TOTAL))
                    .toStream()
                    .foreach((window, total) -> checkedAt
                            .getOrDefault(List.of(window.key(), window.window().end()), Set.of())
                            .forEach(id -> tally.answers.put(
                                    List.of(window.key(), id, days),
                                    (double) total.count() + total.sum() / (double) total.count())));
        }
    }

    private static Map<String, Object> settings(Tally tally) {
        return Map.of(
                StreamsConfig.APPLICATION_ID_CONFIG,
                tally.name,
                StreamsConfig.BOOTSTRAP_SERVERS_CONFIG,
                tally.brokers,
                StreamsConfig.STATE_DIR_CONFIG,
                tally.folder,
                StreamsConfig.NUM_STREAM_THREADS_CONFIG,
                2,
                StreamsConfig.PROCESSING_GUARANTEE_CONFIG,
                StreamsConfig.EXACTLY_ONCE_V2,
                StreamsConfig.STATESTORE_CACHE_MAX_BYTES_CONFIG,
                512L << 20,
                // Records carry times from 2018, which retention would delete at once.
                StreamsConfig.WINDOW_STORE_CHANGE_LOG_ADDITIONAL_RETENTION_MS_CONFIG,
                Duration.ofDays(36_500).toMillis(),
                StreamsConfig.producerPrefix(ProducerConfig.BATCH_SIZE_CONFIG),
                128 * 1024,
                StreamsConfig.producerPrefix(ProducerConfig.COMPRESSION_TYPE_CONFIG),
                "lz4",
                StreamsConfig.producerPrefix(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG),
                60_000);
    }
}
