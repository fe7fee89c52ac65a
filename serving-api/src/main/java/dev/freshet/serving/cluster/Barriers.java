package dev.freshet.serving.cluster;

import dev.freshet.engine.Engine;
import dev.freshet.engine.online.LocalStages;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.engine.time.Token;
import dev.freshet.error.RequestException;
import dev.freshet.serving.cluster.proto.PeerProto.Barrier;
import dev.freshet.serving.settings.ServingTiming;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/**
 * Waits until every partition of a stage, on whichever instance, has come to some point. The progress log tells when,
 * and then the owners are asked, since they let readers see a commit a moment later.
 */
public final class Barriers {
    private final LocalStages local;
    private final Engine engine;
    private final Peers peers;
    private final ServingTiming timing;

    Barriers(Engine engine, Peers peers, ServingTiming timing) {
        this.engine = engine;
        local = engine.local();
        this.peers = peers;
        this.timing = timing;
    }

    /** Waits until each of a token's events has been counted or refused, or says to try again. */
    public void requireAdmitted(Token token, Duration timeout) {
        if (!awaitAdmitted(token, timeout)) {
            throw RequestException.tryAgain("the token's events are not visible yet; try again");
        }
    }

    /** Waits until each of a token's events has been counted or refused, and tells whether it has. */
    public boolean awaitAdmitted(Token token, Duration timeout) {
        return await(
                () -> engine.progress().admitted().table().covers(token.nextOffsets()),
                Barrier.newBuilder().setAdmitted(token.encode()).build(),
                timeout);
    }

    /** Waits until a token's events are readable, and tells whether they are. */
    public boolean awaitVisible(Token token, Duration timeout) {
        Map<SourcePartition, Long> offsets =
                engine.context().topics().offsetsIn(engine.inForce().wholeSources(), token);
        return await(
                () -> engine.progress().stored().table().covers(offsets),
                Barrier.newBuilder().setVisible(token.encode()).build(),
                timeout);
    }

    /** Waits until a token's events are readable and scored, or says to try again. */
    public void awaitScored(Token token, Duration timeout) {
        long start = System.nanoTime();
        if (!awaitVisible(token, timeout)) {
            boolean admitted = engine.progress().admitted().table().covers(token.nextOffsets());
            throw RequestException.tryAgain(
                    "the token's events are not " + (admitted ? "readable" : "counted") + " yet; try again");
        } else if (!local.await(() -> local.hasScored(token), timeout.minusNanos(System.nanoTime() - start))) {
            throw RequestException.tryAgain("the token's events are not scored yet; try again");
        }
    }

    /** Waits until this many erasures have been carried out, and tells whether they have. */
    public boolean awaitErased(int count, Duration timeout) {
        return await(() -> true, Barrier.newBuilder().setErased(count).build(), timeout);
    }

    /** This instance's partitions that have reached a barrier. */
    List<Integer> reachedHere(Barrier barrier) {
        return switch (barrier.getKindCase()) {
            case ADMITTED -> local.havingAdmitted(Token.decode(barrier.getAdmitted()));
            case VISIBLE -> local.showing(Token.decode(barrier.getVisible()));

            case ERASED -> local.havingErased(barrier.getErased());
            case KIND_NOT_SET -> List.of();
        };
    }

    /** Checks at least once, however short the time-out. */
    private boolean await(BooleanSupplier logged, Barrier barrier, Duration timeout) {
        long deadline = System.nanoTime() + timeout.toNanos();
        if (!local.await(logged, timeout)) {
            return false;
        }
        Set<Integer> reached = new HashSet<>();
        BooleanSupplier allReached = () -> {
            reached.addAll(reachedHere(barrier));
            return IntStream.range(0, local.partitions()).allMatch(reached::contains);
        };
        do {
            peers.broadcast(peer -> peer.checkBarrier(barrier))
                    .forEach(theirs -> reached.addAll(theirs.getNumbersList()));
            if (local.await(allReached, timing.poll())) {
                return true;
            }
        } while (System.nanoTime() < deadline && !Thread.currentThread().isInterrupted());
        return false;
    }
}
