package dev.freshet.serving.settings;

import java.time.Duration;

/**
 * The time-outs and intervals of serving.
 *
 * @param peerTimeout how long an instance has to serve a read, and to wait for a token, before the next is tried
 * @param broadcastTimeout of a call to all other instances
 * @param suspicion how long an instance that has failed a call is tried last
 * @param move how long reads wait for a partition that passes from one running instance to another
 * @param readRetry between two tries of a read whose token is not visible yet, or whose partition moves
 * @param readTimeout of a read, and of a Feast write's wait to become readable
 * @param tokenTimeout of a read that waits for a token
 * @param stall once the pipeline is this far behind, only a quarter of all calls may wait for tokens
 * @param firstCall how long a retried Score call waits for the decision of a first call that may be under way
 * @param decisionPoll between two searches for that decision
 * @param blindSearch the limit of such a search when no partition can say whether there was a first call
 * @param promptLimit how long route waits for a prompt decision, before it leaves that to the stream
 * @param changeTimeout how long a model change, cut-over, erasure or replay waits to take effect
 * @param loadWait how long one call of {@code freshet load} waits for its events
 * @param registryRetry before a replay tries the Schema Registry again
 * @param poll between two checks of any other condition that is waited for
 * @param readinessPoll between two checks of readiness, which call all other instances until it is first ready
 * @param handOverPoll between two checks of whether this version has finished after a cut-over
 * @param drain how long calls under way may take once the instance stops
 */
public record ServingTiming(
        Duration peerTimeout,
        Duration broadcastTimeout,
        Duration suspicion,
        Duration move,
        Duration readRetry,
        Duration readTimeout,
        Duration tokenTimeout,
        Duration stall,
        Duration firstCall,
        Duration decisionPoll,
        Duration blindSearch,
        Duration promptLimit,
        Duration changeTimeout,
        Duration loadWait,
        Duration registryRetry,
        Duration poll,
        Duration readinessPoll,
        Duration handOverPoll,
        Duration drain) {
    public static final ServingTiming DEFAULT = new ServingTiming(
            Duration.ofSeconds(1),
            Duration.ofSeconds(2),
            Duration.ofSeconds(3),
            Duration.ofSeconds(10),
            Duration.ofMillis(50),
            Duration.ofSeconds(10),
            Duration.ofSeconds(30),
            Duration.ofSeconds(3),
            Duration.ofSeconds(2),
            Duration.ofMillis(20),
            Duration.ofMillis(500),
            Duration.ofSeconds(3),
            Duration.ofSeconds(60),
            Duration.ofSeconds(5),
            Duration.ofSeconds(1),
            Duration.ofMillis(100),
            Duration.ofMillis(300),
            Duration.ofMillis(500),
            Duration.ofSeconds(5));
}
