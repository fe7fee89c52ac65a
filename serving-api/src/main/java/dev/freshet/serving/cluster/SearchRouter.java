package dev.freshet.serving.cluster;

import dev.freshet.engine.Engine;
import dev.freshet.engine.online.LocalStages;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.time.Token;
import dev.freshet.error.RequestException;
import dev.freshet.kafka.streams.Membership;
import dev.freshet.nearest.LocalIndexes;
import dev.freshet.nearest.Search;
import dev.freshet.serving.cluster.proto.PeerProto;
import dev.freshet.serving.settings.ServingTiming;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Sends a search of neighbours to the owners of all its table's partitions, in parallel. If one partition has none that answers in time, the
 * search is refused, since the nearest row may be there.
 */
public final class SearchRouter {
    private final StageContext context;
    private final LocalStages local;
    private final LocalIndexes indexes;
    private final Router router;
    private final Peers peers;
    private final ServingTiming timing;

    SearchRouter(Engine engine, LocalIndexes indexes, Router router, Peers peers, ServingTiming timing) {
        context = engine.context();
        local = engine.local();
        this.indexes = indexes;
        this.router = router;
        this.peers = peers;
        this.timing = timing;
    }

    /** Answers that have each partition once, by a deadline in {@link System#nanoTime}. */
    public List<Search.Answer> ask(Search search, Token after, long deadline) {
        List<Search.Answer> answers = new ArrayList<>();
        List<Integer> missing = new ArrayList<>(search.partitionsOf(context.partitions()));
        if (!router.mayStall(after)) {
            askOwners(search, after, deadline, missing, answers);
        }
        if (missing.isEmpty()) {
            return answers;
        } else if (!router.stalled().tryAcquire()) {
            throw unanswered(search, after, missing);
        }
        try {
            while (!missing.isEmpty()) {
                if (deadline - System.nanoTime() < timing.readRetry().toNanos()
                        || Thread.currentThread().isInterrupted()) {
                    throw unanswered(search, after, missing);
                }
                LockSupport.parkNanos(timing.readRetry().toNanos());
                askOwners(search, after, deadline, missing, answers);
            }
            return answers;
        } finally {
            router.stalled().release();
        }
    }

    private static RequestException unanswered(Search search, Token after, List<Integer> missing) {
        return RequestException.tryAgain("no instance can search "
                + (search.table().isReplicated() ? "the table" : "the partitions " + missing)
                + (after.isEmpty() ? " now" : " with the token's events yet")
                + "; try again");
    }

    /** One round, which moves partitions from {@code missing} to {@code answers}. None is asked of two instances at once. */
    private void askOwners(
            Search search, Token after, long deadline, List<Integer> missing, List<Search.Answer> answers) {
        Duration left = Duration.ofNanos(deadline - System.nanoTime());
        Duration wait =
                after.isEmpty() ? Duration.ZERO : Collections.min(List.of(timing.peerTimeout(), left.dividedBy(4)));
        Duration timeout = Collections.min(List.of(wait.plus(timing.broadcastTimeout()), left));
        Consumer<Search.Answer> take = answer -> {
            if (!answer.refusal().isEmpty()) {
                throw RequestException.tryAgain(answer.refusal());
            }
            missing.removeAll(answer.partitions());
            answers.add(answer);
        };
        if (search.table().isReplicated()) {
            take.accept(indexes.search(search, List.copyOf(missing), after, wait, context.now()));
            if (!missing.isEmpty()) {
                PeerProto.NearestRequest request = SearchMessages.toMessage(search, after, wait, context.now());
                peers.firstOf(timeout, peer -> peer.searchNearest(request), answer -> answer.getPartitionsCount() > 0)
                        .map(SearchMessages::fromMessage)
                        .ifPresent(take);
            }
            return;
        }
        List<Integer> here = new ArrayList<>();
        List<Integer> elsewhere = new ArrayList<>();
        missing.forEach(partition -> (local.keeping(partition) != null ? here : elsewhere).add(partition));
        List<Supplier<Optional<PeerProto.NearestResponse>>> calls = new ArrayList<>();
        for (Membership.Member member : elsewhere.isEmpty() ? List.<Membership.Member>of() : peers.members()) {
            List<Integer> share =
                    elsewhere.stream().filter(member.active()::contains).toList();
            if (elsewhere.removeAll(share)) {
                PeerProto.NearestRequest request =
                        SearchMessages.toMessage(search, after, wait, context.now()).toBuilder()
                                .addAllPartitions(share)
                                .build();
                calls.add(peers.callIfRoom(member.address(), timeout, peer -> peer.searchNearest(request)));
            }
        }
        if (!here.isEmpty()) {
            take.accept(indexes.search(search, here, after, wait, context.now()));
        }
        calls.forEach(call -> call.get().map(SearchMessages::fromMessage).ifPresent(take));
    }

    /** This instance's part of another's search. */
    PeerProto.NearestResponse answer(PeerProto.NearestRequest request) {
        return SearchMessages.toMessage(indexes.search(
                SearchMessages.fromMessage(context.plan(), request),
                request.getPartitionsList(),
                Token.decode(request.getAfter()),
                Duration.ofMillis(request.getWaitMs()),
                request.getTime()));
    }
}
