package dev.freshet.kafka.streams;

import dev.freshet.engine.progress.Report;
import dev.freshet.engine.stage.StageCounters;
import dev.freshet.engine.stage.StageOutput;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.kafka.store.StoreAccess;
import dev.freshet.kafka.topic.Appender;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.planner.ScorerPlan;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;

/** Hands a stage's output to Kafka Streams. */
final class StreamsOutput implements StageOutput {
    private final ProcessorContext<RecordAddress, byte[]> context;
    private final StoreAccess store;
    private final StageCounters counters;
    private final Deployment deployment;
    private final @Nullable String next;
    private final @Nullable Appender atLeastOnce;
    private final List<Runnable> unacknowledged = new ArrayList<>();

    // Kafka looks a topic up by name several times for each record, and a new string must be hashed again.
    private final Map<String, String> scoreTopics = new HashMap<>();
    private final Map<String, String> publicationTopics = new HashMap<>();

    /**
     * The output of one task.
     *
     * @param next the topic for envelopes, if not that of the next stage in the topology
     *
     */
    StreamsOutput(
            ProcessorContext<RecordAddress, byte[]> context,
            StoreAccess store,
            TaskSetup setup,
            @Nullable String next) {
        this.context = context;
        this.store = store;
        counters = setup.engine().counters();
        deployment = setup.deployment();
        atLeastOnce = setup.atLeastOnce();
        this.next = next;
    }

    @Override
    public void forward(int partition, byte[] envelope) {
        send(
                next == null ? new RecordAddress.NextStage(partition) : new RecordAddress.ByPartition(next, partition),
                envelope);
    }

    @Override
    public void report(Report report) {
        store.report(report);
    }

    @Override
    public void publishScore(ScorerPlan scorer, byte[] key, byte[] json) {
        write(scoreTopics.computeIfAbsent(scorer.name(), any -> deployment.scores(scorer)), key, json);
    }

    @Override
    public void publishDecision(ScorerPlan scorer, byte[] key, byte[] json) {
        write(deployment.decisions(scorer), key, json);
    }

    @Override
    public void archive(SourcePartition from, byte[] record) {
        send(new RecordAddress.ByPartition(deployment.archiveOf(from.topic()), from.partition()), record);
    }

    @Override
    public void publishForConnect(boolean score, String name, byte[] key, byte @Nullable [] json) {
        write(score ? deployment.scoresForConnect(name) : deployment.publishedForConnect(name), key, json);
    }

    @Override
    public void publishDeadLetter(byte[] json) {
        write(deployment.deadLetters(), null, json);
        counters.countLetter(json);
    }

    @Override
    public void publish(String publication, byte[] key, byte @Nullable [] json) {
        write(publicationTopics.computeIfAbsent(publication, deployment::published), key, json);
    }

    /** Waits until Kafka has every result, so that no commit passes one that is lost. */
    void awaitPublished() {
        unacknowledged.forEach(Runnable::run);
        unacknowledged.clear();
    }

    private void write(String topic, byte @Nullable [] key, byte @Nullable [] json) {
        if (atLeastOnce == null) {
            send(new RecordAddress.ByKey(topic, key), json);
        } else {
            unacknowledged.add(atLeastOnce.publish(topic, key, json));
        }
    }

    private void send(RecordAddress address, byte @Nullable [] value) {
        // Retention goes by the timestamp, so it is never an event's time. Streams' own clock is unset in a new task.
        context.forward(new Record<>(address, value, System.currentTimeMillis()));
    }
}
