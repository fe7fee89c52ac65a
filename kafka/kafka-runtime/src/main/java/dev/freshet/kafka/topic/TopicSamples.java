package dev.freshet.kafka.topic;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/** Reads small parts of one of the deployment's topics, however long it is. It sees what is committed as it opens. */
public final class TopicSamples implements AutoCloseable {
    private static final int RUNS = 20;

    private record Timed<T>(long at, T item) {}

    private final RuntimeTiming timing;
    private final KafkaConsumer<byte[], byte[]> consumer;
    private final List<TopicPartition> partitions;
    private final Map<TopicPartition, Long> starts;
    private final Map<TopicPartition, Long> ends;

    public TopicSamples(Deployment deployment, String topic) {
        timing = deployment.timing();
        consumer = TopicReader.consumer(deployment, IsolationLevel.READ_COMMITTED);
        try {
            partitions = IntStream.range(
                            0,
                            consumer.partitionsFor(topic, timing.sampleTimeout())
                                    .size())
                    .mapToObj(number -> new TopicPartition(topic, number))
                    .toList();
            starts = consumer.beginningOffsets(partitions, timing.sampleTimeout());
            ends = consumer.endOffsets(partitions, timing.sampleTimeout());
            consumer.assign(partitions);
        } catch (RuntimeException failure) {
            consumer.close();
            throw failure;
        }
    }

    /** Up to so many of the latest records, the newest first. */
    public <T> List<T> latest(int count, Function<ConsumerRecord<byte[], byte[]>, T> convert) {
        // A slow topic has a transaction's marker after each record.
        long share = 2L * count / partitions.size() + RUNS;
        List<Timed<T>> read = new ArrayList<>();
        read(
                partitions,
                partition -> endOf(partition) - share,
                this::endOf,
                record -> read.add(new Timed<>(record.timestamp(), convert.apply(record))));
        Collections.reverse(read);
        return read.stream()
                .sorted(Comparator.comparingLong(timed -> -timed.at()))
                .limit(count)
                .map(Timed::item)
                .toList();
    }

    /** About so many of the records that were written from one time up to another, in runs that are spread evenly. */
    public <T> List<T> between(long from, long to, int count, Function<ConsumerRecord<byte[], byte[]>, T> convert) {
        ToLongFunction<TopicPartition> first = offsetsAt(from);
        ToLongFunction<TopicPartition> last = offsetsAt(to);
        long length = Math.max(2, count / RUNS / partitions.size());
        List<T> read = new ArrayList<>();
        IntFunction<ToLongFunction<TopicPartition>> startOfRun = run -> partition -> first.applyAsLong(partition)
                + (last.applyAsLong(partition) - first.applyAsLong(partition)) * run / RUNS;
        IntStream.range(0, RUNS)
                .forEach(run -> read(
                        partitions,
                        startOfRun.apply(run),
                        partition -> Math.min(
                                startOfRun.apply(run).applyAsLong(partition) + length,
                                startOfRun.apply(run + 1).applyAsLong(partition)),
                        record -> read.add(convert.apply(record))));
        return read;
    }

    private ToLongFunction<TopicPartition> offsetsAt(long time) {
        var found = consumer.offsetsForTimes(
                partitions.stream().collect(Collectors.toMap(partition -> partition, partition -> Math.max(0, time))),
                timing.sampleTimeout());
        return partition -> Math.min(
                endOf(partition),
                Optional.ofNullable(found.get(partition)).map(at -> at.offset()).orElse(Long.MAX_VALUE));
    }

    private long endOf(TopicPartition partition) {
        return requireNonNull(ends.get(partition));
    }

    private void read(
            List<TopicPartition> chosen,
            ToLongFunction<TopicPartition> from,
            ToLongFunction<TopicPartition> to,
            Consumer<ConsumerRecord<byte[], byte[]>> receiver) {
        chosen.forEach(partition ->
                consumer.seek(partition, Math.max(requireNonNull(starts.get(partition)), from.applyAsLong(partition))));
        List<TopicPartition> left = new ArrayList<>(chosen);
        for (long deadline = System.nanoTime() + timing.sampleTimeout().toNanos(); System.nanoTime() < deadline; ) {
            left.removeIf(partition -> consumer.position(partition) >= to.applyAsLong(partition));
            if (left.isEmpty()) {
                return;
            }
            consumer.pause(partitions);
            consumer.resume(left);
            var polled = consumer.poll(timing.samplePoll());
            polled.partitions()
                    .forEach(partition -> polled.records(partition).stream()
                            .filter(record -> record.offset() < to.applyAsLong(partition))
                            .forEach(receiver));
        }
        throw new KafkaException("the topic '" + chosen.get(0).topic() + "' could not be read in time");
    }

    @Override
    public void close() {
        consumer.close();
    }
}
