package dev.freshet.serving.calls;

import dev.freshet.decoding.Event;
import dev.freshet.engine.admit.RecordedCalls;
import dev.freshet.engine.decision.Policies;
import dev.freshet.engine.event.EventTags;
import dev.freshet.engine.online.ReadConsistency;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.planner.SourcePlan;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A recorded Score call on its way. One thread at a time has it. */
final class RecordedCall {
    final ScorerPlan scorer;
    final Event event;
    final byte[] json;
    final ReadConsistency consistency;
    final Duration limit;
    final long calledAt;
    final EventTags tags;
    final RecordedCalls.Call identity;
    final CompletableFuture<Calls.Scored> answer = new CompletableFuture<>();

    /** By {@link System#nanoTime}. */
    final long deadline;

    /** The wall times of the calls that came before it for the same event. */
    List<Long> earlier = List.of();

    /** Refuses an event that lacks an id or a time of its own, since a retry of it could not be deduplicated. */
    RecordedCall(ScorerPlan scorer, byte[] json, ReadConsistency consistency, Duration limit, Policies policies) {
        this.scorer = scorer;
        this.json = json;
        this.consistency = consistency;
        this.limit = limit;
        calledAt = System.currentTimeMillis();
        deadline = System.nanoTime() + limit.toNanos();
        SourcePlan source = source();
        event = source.decoder().decode(json, calledAt);
        if (event.id() == null) {
            throw RequestException.badInput("recording needs an id, so that a retry counts once, but the source '"
                    + source.name() + "' has none");
        }
        // An event without a time is given the time of decoding. Only if it has just that time must it be decoded again
        // to tell.
        if (event.time() == calledAt
                && source.decoder().decode(json, calledAt + 1, calledAt).time() != calledAt) {
            throw RequestException.badInput(
                    "recording needs the event's own 'event_time', so that a retry counts once");
        }
        tags = EventTags.ofCall(scorer, calledAt).asOf(policies.at(calledAt));
        identity = RecordedCalls.Call.of(source, event, tags.call());
    }

    SourcePlan source() {
        return scorer.source().declared();
    }

    RequestException conflict() {
        return new RequestException(
                RequestException.Kind.CONFLICT,
                "an earlier event has the id " + Messages.quote(String.valueOf(event.id()))
                        + " and the same time but other content, and stands; this one is not scored");
    }
}
