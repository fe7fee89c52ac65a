package dev.freshet.serving.calls;

import dev.freshet.error.RequestException;
import dev.freshet.kafka.topic.DecisionLog;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.serving.settings.ServingTiming;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Finds the answer that an earlier call was given for an event. The event's admit partition remembers when that call
 * was made, which tells where to look in the decisions topic. Each method waits, and returns null if there is none.
 */
final class FirstAnswers implements AutoCloseable {
    private final Deployment deployment;
    private final ServingTiming timing;
    private final DecisionLog log;

    FirstAnswers(Deployment deployment, ServingTiming timing) {
        this.deployment = deployment;
        this.timing = timing;
        log = new DecisionLog(deployment);
    }

    /** The answer of the calls that came before. It waits a while, since the last may be under way. */
    Calls.@Nullable Scored awaiting(RecordedCall call) {
        while (!call.earlier.isEmpty()) {
            boolean overdue = Math.abs(System.currentTimeMillis() - call.earlier.get(call.earlier.size() - 1))
                    > timing.firstCall().toMillis();
            Calls.Scored found = after(call, call.earlier, call.deadline);
            if (found != null || overdue) {
                return found;
            }
            LockSupport.parkNanos(timing.decisionPoll().toNanos());
        }
        return null;
    }

    /**
     * For when no partition can tell of earlier calls. Every call must search then, so the search is short, and starts
     * no earlier than the event's time.
     */
    Calls.@Nullable Scored withoutHint(RecordedCall call) {
        long since = Math.min(call.calledAt, Math.max(call.event.time(), call.calledAt - DecisionLog.CALL_MILLIS));
        try {
            return after(
                    call,
                    List.of(since),
                    System.nanoTime() + timing.blindSearch().toNanos());
        } catch (RequestException refused) {
            if (refused.kind() == RequestException.Kind.CONFLICT) {
                throw refused;
            }
            return null;
        }
    }

    /** Whether a retry may have stopped waiting for a call, and made a decision of its own. */
    boolean mayHaveRival(RecordedCall call) {
        return !call.earlier.isEmpty()
                || System.currentTimeMillis() - call.calledAt
                        >= timing.firstCall().toMillis() / 2;
    }

    /** The first in the topic, once the call has written its own. */
    Calls.@Nullable Scored winnerFor(RecordedCall call) {
        return after(
                call,
                Stream.concat(call.earlier.stream(), Stream.of(call.calledAt)).toList(),
                System.nanoTime() + call.limit.toNanos());
    }

    private Calls.@Nullable Scored after(RecordedCall call, List<Long> calledAt, long deadline) {
        for (long time : calledAt) {
            ConsumerRecord<byte[], byte[]> found = log.find(
                    deployment.decisions(call.scorer),
                    DecisionRecords.keyOf(call.event),
                    value -> DecisionRecords.isFor(call.event, value),
                    time,
                    deadline);
            if (found != null && DecisionRecords.conflicts(found, call.identity.checksum())) {
                throw call.conflict();
            } else if (found != null) {
                return DecisionRecords.read(call, found);
            }
        }
        return null;
    }

    @Override
    public void close() {
        log.close();
    }
}
