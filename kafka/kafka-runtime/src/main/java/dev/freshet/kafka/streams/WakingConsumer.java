package dev.freshet.kafka.streams;

import dev.freshet.engine.stage.StageContext;
import dev.freshet.kafka.store.CommitGroup;
import dev.freshet.kafka.topic.Deployment;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.InvalidOffsetException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.streams.StreamsConfig;

/**
 * A stream thread's consumer is the one place where that thread passes by without input, so it wakes the stages that
 * have work, and asks for commits. Streams' own interval is the longer one, for a backlog: a commit costs the same for
 * few events as for many.
 */
class WakingConsumer extends FairConsumer {
    private final TaskSetup setup;
    private final long commitNanos;
    private final long paceNanos;
    private long nextPoll = System.nanoTime();

    WakingConsumer(
            Map<String, Object> settings, Deserializer<byte[]> keys, Predicate<String> isSource, TaskSetup setup) {
        super(settings, keys, isSource);
        this.setup = setup;
        Deployment deployment = setup.deployment();
        boolean usersOwn =
                deployment.kafka().overStreams(Map.of()).containsKey(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG);
        commitNanos =
                usersOwn ? Long.MAX_VALUE : deployment.timing().commitInterval().toNanos();
        boolean prompt = setup.engine().context().plan().scorers().stream().anyMatch(setup.prompt()::covers);
        paceNanos = prompt ? 0 : deployment.timing().pollPace().toNanos();
    }

    @Override
    public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
        ConsumerRecords<byte[], byte[]> polled = pollAtPace(timeout);
        Map<TopicPartition, OffsetAndMetadata> woken = new HashMap<>();
        CommitGroup group = setup.groups().get();
        var unused = group.wakeDue(input -> addPosition(input, woken));
        if (group.nanosSinceCommit() > commitNanos && (polled.isEmpty() || !hasBacklog())) {
            group.requestCommit();
        }
        if (woken.isEmpty()) {
            return polled;
        }
        // Streams commits no offset for a task that has never had a record, unless a poll has named one.
        woken.putAll(polled.nextOffsets());
        return new ConsumerRecords<>(
                polled.partitions().stream().collect(Collectors.toMap(partition -> partition, polled::records)), woken);
    }

    /**
     * Under light traffic each record would have a fetch and a round of the thread's loop to itself. Nothing leaves
     * before the next commit, so they may as well come together. Only prompt decisions cannot wait.
     */
    private ConsumerRecords<byte[], byte[]> pollAtPace(Duration timeout) {
        LockSupport.parkNanos(Math.min(timeout.toNanos(), nextPoll - System.nanoTime()));
        ConsumerRecords<byte[], byte[]> polled = super.poll(timeout);
        boolean trickle = !polled.isEmpty() && !isFull(polled) && !hasBacklog();
        nextPoll = System.nanoTime() + (trickle ? paceNanos : 0);
        return polled;
    }

    private boolean hasBacklog() {
        StageContext context = setup.engine().context();
        return setup.engine()
                .progress()
                .stored()
                .isBehind(context.now() - context.timing().backlog().toMillis());
    }

    private boolean addPosition(TopicPartition input, Map<TopicPartition, OffsetAndMetadata> positions) {
        OptionalLong position = knownPosition(input);
        position.ifPresent(offset -> positions.put(input, new OffsetAndMetadata(offset)));
        return position.isPresent();
    }

    /**
     * Streams asks this of every partition that an idle task has ever read, to see whether it has moved. Kafka's own
     * answer would kill the thread if the topic has been deleted since, and hold it up if the partition has no leader.
     */
    @Override
    public long position(TopicPartition partition) {
        return knownPosition(partition).orElse(0);
    }

    private OptionalLong knownPosition(TopicPartition partition) {
        try {
            return OptionalLong.of(position(partition, Duration.ZERO));
        } catch (TimeoutException | InvalidOffsetException | IllegalStateException unknown) {
            // It has been taken away, or a later poll settles it.
            return OptionalLong.empty();
        }
    }
}
