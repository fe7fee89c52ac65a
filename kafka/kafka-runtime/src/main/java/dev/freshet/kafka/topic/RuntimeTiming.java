package dev.freshet.kafka.topic;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import dev.freshet.engine.time.Timing;
import java.time.Duration;

/**
 * The time-outs and intervals of all that talks to Kafka. They travel with the {@link Deployment}. Only tests change
 * them, through {@link TimingProperties}. Where one is a Kafka setting, a user's own setting wins.
 *
 * @param engine those of the stages
 * @param adminTimeout for an admin request, and for the brokers to learn of a new topic; a whole call has twice this
 * @param newTopicRetry between two requests for a topic that the brokers do not know yet
 * @param departure how long a start with changed definitions waits for other instances to leave the group;
 *     longer than {@code sessionTimeout}
 * @param departureRetry between two looks at the group meanwhile
 * @param busyWatchInterval between two requests for the source topics' end offsets, while lookups may be waiting
 * @param idleWatchInterval the same while no event has come lately
 * @param describeInterval how soon a new partition or a deleted topic is noticed
 * @param watchTimeout for a request about the source topics
 * @param longWatchTimeout the same at the start, and after a failure
 * @param resetTimeout for the bounds of a partition whose offset is out of range
 * @param controlInterval between two reads of the control topic; well below the engine's lease
 * @param cutOverInterval the same while a cut-over is announced
 * @param leaseRetry how often a route task looks whether its expired lease has been renewed
 * @param controlTimeout for the control topic's next record
 * @param readerPoll the longest poll of the control topic, or of a topic that is read to its end
 * @param readerTimeout for the next record of a topic that is read to its end
 * @param samplePoll the longest poll for a sample of a topic
 * @param sampleTimeout for such a sample
 * @param decisionPoll the longest poll for the first answer to a repeated Score call
 * @param fetchWait {@code fetch.max.wait.ms} of all those readers
 * @param consumerTimeout their {@code default.api.timeout.ms}
 * @param requestTimeout {@code request.timeout.ms} of the producers outside Kafka Streams
 * @param deliveryTimeout their {@code delivery.timeout.ms}, {@code max.block.ms} and {@code transaction.timeout.ms}
 * @param producerClose for events that are still being sent at a stop
 * @param loadProducerClose the same for the transactional producer of loads
 * @param streamsPoll Kafka Streams' {@code poll.ms}
 * @param pollPace the least time between two of its polls that find few records
 * @param commitInterval from one commit to the next, while there is work and no backlog
 * @param backlogCommitInterval the same during a backlog, which is its {@code commit.interval.ms}
 * @param sessionTimeout its {@code session.timeout.ms}
 * @param heartbeatInterval its {@code heartbeat.interval.ms}
 * @param transactionTimeout its {@code transaction.timeout.ms}
 * @param orphanInterval between two searches for the transactions of failed instances, while the pipeline is stalled
 * @param probingInterval its {@code probing.rebalance.interval.ms}
 * @param streamsClose for Kafka Streams to close
 * @param progressWait the longest poll of the progress log
 * @param failureWindow a stream thread that dies too often within this stops the instance
 * @param membershipCache how long the owners of partitions are cached
 * @param longestAbsence local state that has not run for this long is restored anew;
 *     below the changelogs' {@code delete.retention.ms}
 * @param lastRunInterval how often local state is marked as running
 */
public record RuntimeTiming(
        Timing engine,
        Duration adminTimeout,
        Duration newTopicRetry,
        Duration departure,
        Duration departureRetry,
        Duration busyWatchInterval,
        Duration idleWatchInterval,
        Duration describeInterval,
        Duration watchTimeout,
        Duration longWatchTimeout,
        Duration resetTimeout,
        Duration controlInterval,
        Duration cutOverInterval,
        Duration leaseRetry,
        Duration controlTimeout,
        Duration readerPoll,
        Duration readerTimeout,
        Duration samplePoll,
        Duration sampleTimeout,
        Duration decisionPoll,
        Duration fetchWait,
        Duration consumerTimeout,
        Duration requestTimeout,
        Duration deliveryTimeout,
        Duration producerClose,
        Duration loadProducerClose,
        Duration streamsPoll,
        Duration pollPace,
        Duration commitInterval,
        Duration backlogCommitInterval,
        Duration sessionTimeout,
        Duration heartbeatInterval,
        Duration transactionTimeout,
        Duration orphanInterval,
        Duration probingInterval,
        Duration streamsClose,
        Duration progressWait,
        Duration failureWindow,
        Duration membershipCache,
        Duration longestAbsence,
        Duration lastRunInterval) {
    public static final RuntimeTiming DEFAULT = new RuntimeTiming(
            Timing.DEFAULT,
            /* adminTimeout= */ ofSeconds(10),
            /* newTopicRetry= */ ofMillis(50),
            /* departure= */ ofSeconds(15),
            /* departureRetry= */ ofMillis(500),
            /* busyWatchInterval= */ ofMillis(50),
            /* idleWatchInterval= */ ofMillis(500),
            /* describeInterval= */ ofSeconds(5),
            /* watchTimeout= */ ofSeconds(3),
            /* longWatchTimeout= */ ofSeconds(20),
            /* resetTimeout= */ ofSeconds(2),
            /* controlInterval= */ ofMillis(250),
            /* cutOverInterval= */ ofMillis(50),
            /* leaseRetry= */ ofMillis(10),
            /* controlTimeout= */ ofSeconds(20),
            /* readerPoll= */ ofMillis(200),
            /* readerTimeout= */ ofSeconds(90),
            /* samplePoll= */ ofMillis(100),
            /* sampleTimeout= */ ofSeconds(15),
            /* decisionPoll= */ ofMillis(50),
            /* fetchWait= */ ofMillis(100),
            /* consumerTimeout= */ ofSeconds(20),
            /* requestTimeout= */ ofSeconds(10),
            /* deliveryTimeout= */ ofSeconds(20),
            /* producerClose= */ ofSeconds(5),
            /* loadProducerClose= */ ofSeconds(1),
            /* streamsPoll= */ ofMillis(20),
            /* pollPace= */ ofMillis(10),
            /* commitInterval= */ ofMillis(100),
            /* backlogCommitInterval= */ ofSeconds(1),
            /* sessionTimeout= */ ofSeconds(10),
            /* heartbeatInterval= */ ofSeconds(1),
            /* transactionTimeout= */ ofSeconds(15),
            /* orphanInterval= */ ofMillis(250),
            /* probingInterval= */ ofMinutes(1),
            /* streamsClose= */ ofSeconds(30),
            /* progressWait= */ ofSeconds(1),
            /* failureWindow= */ ofMinutes(5),
            /* membershipCache= */ ofMillis(50),
            /* longestAbsence= */ ofHours(20),
            /* lastRunInterval= */ ofMinutes(1));

    /** A duration as Kafka's settings take it. */
    public static int millis(Duration duration) {
        return Math.toIntExact(duration.toMillis());
    }
}
