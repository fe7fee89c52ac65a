package dev.freshet.serving.calls;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.decoding.Event;
import dev.freshet.engine.decision.Models;
import dev.freshet.engine.time.ProgressTable;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.engine.time.SourceTopics;
import dev.freshet.error.RequestException;
import dev.freshet.kafka.streams.StreamsRuntime;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.TopicReader;
import dev.freshet.planner.Action;
import dev.freshet.planner.KnownTime;
import dev.freshet.planner.Plan;
import dev.freshet.planner.SourcePlan;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * What {@code freshet load} needs for a backfill besides appending: checks for overlap with the users' topics and for
 * point-in-time correctness, and a place for the rows that it refuses.
 */
public final class Loads {
    /** For clocks that differ, and events that are sent a little ahead. */
    private static final Duration SLACK = Duration.ofHours(1);

    private final StreamsRuntime runtime;

    private final Plan plan;
    private final Models models;
    private final Deployment deployment;

    Loads(StreamsRuntime runtime, Deployment deployment) {
        this.runtime = runtime;

        plan = runtime.context().plan();
        models = runtime.engine().models();
        this.deployment = deployment;
    }

    /** The time of the earliest event that a source has read from a user's topic, or the greatest long. */
    public long firstOfUserTopics(String name) {
        SourceTopics topics = runtime.context().topics();
        List<SourcePartition> partitions = topics.partitionsOf(plan.topicSource(name)).stream()
                .filter(partition -> !topics.isInbox(partition.topic()))
                .toList();
        ProgressTable routed = runtime.engine().progress().routed();
        if (!partitions.isEmpty() && !runtime.engine().progress().admitted().hasBegun()) {
            throw RequestException.tryAgain(
                    "this instance has yet to hear how far the topics have been read; try again");
        }
        return partitions.stream()
                .mapToLong(partition -> routed.of(partition).firstTime())
                .reduce(Long.MAX_VALUE, Math::min);
    }

    /** Keeps reports on rows that a load could not send. */
    public void keepDeadLetters(List<byte[]> letters) {
        letters.forEach(letter -> DeadLetterJson.requireOfRow(plan, letter));
        runtime.appender().keepDeadLetters(letters);
        letters.forEach(runtime.engine().counters()::countLetter);
    }

    /**
     * The sources with {@code knownAt} that are read for the scores and the published features of a source's events.
     */
    public List<String> knownLaterFor(String name) {
        SourcePlan source = plan.topicSource(name);
        return plan.triggers().stream()
                .filter(trigger -> trigger.action() instanceof Action.Score score
                        ? models.has(score.scorer())
                        : trigger.action() instanceof Action.PublishEvent)
                .filter(trigger -> trigger.source().roots().anyMatch(source::equals))
                .flatMap(trigger -> Stream.concat(
                        trigger.selection().sourcesRead(),
                        trigger.source().isMadeByTriggers() ? Stream.of(trigger.source()) : Stream.empty()))
                .flatMap(SourcePlan::topicSources)
                .filter(read -> read.spec().knownColumn() != null)
                .map(SourcePlan::name)
                .distinct()
                .toList();
    }

    /** A reader of what an inbox has been given since a wall time, which the caller closes. */
    public TopicReader inboxSince(String source, long time) {
        TopicReader reader = new TopicReader(deployment, deployment.inbox(plan.topicSource(source)));
        reader.seekToTime(time - SLACK.toMillis());
        return reader;
    }

    /** For the next events of such a reader that became known after their time: the two times, with a space between. */
    public List<byte[]> knownLater(String source, TopicReader inbox) {
        return inbox.records().stream()
                .flatMap(record -> spanOf(plan.topicSource(source), record))
                .toList();
    }

    private static Stream<byte[]> spanOf(SourcePlan source, ConsumerRecord<byte[], byte[]> record) {
        try {
            Event event = source.decoder().decode(record.value(), record.timestamp());
            long known = KnownTime.of(source.spec(), event.time(), event.cells());
            return known > event.time() ? Stream.of((event.time() + " " + known).getBytes(UTF_8)) : Stream.empty();
        } catch (RequestException neverCounted) {
            return Stream.empty();
        }
    }
}
