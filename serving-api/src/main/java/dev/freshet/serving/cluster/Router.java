package dev.freshet.serving.cluster;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.Engine;
import dev.freshet.engine.admit.RecordedCalls;
import dev.freshet.engine.online.KeyRequest;
import dev.freshet.engine.online.KeyResponse;
import dev.freshet.engine.online.LocalReplicas;
import dev.freshet.engine.online.LocalStages;
import dev.freshet.engine.online.ReadConsistency;
import dev.freshet.engine.progress.Frontier;
import dev.freshet.engine.time.Token;
import dev.freshet.error.RequestException;
import dev.freshet.kafka.streams.Membership;
import dev.freshet.serving.cluster.proto.PeerProto;
import dev.freshet.serving.guard.Admission;
import dev.freshet.serving.settings.ServingTiming;
import dev.freshet.store.value.Values;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sends each read of a key to its partition's owner, or else to a standby. A round makes one call to each instance, all
 * in parallel.
 */
public final class Router {

    /** A read would have to wait or call another instance, on a thread that must do neither. */
    public static final class ElsewhereException extends RuntimeException {
        private static final long serialVersionUID = 1;

        private ElsewhereException() {
            super(null, null, false, false);
        }
    }

    private final String self;
    private final LocalStages local;
    private final LocalReplicas replicas;
    private final ServingTiming timing;
    private final Peers peers;
    private final Engine engine;

    /** For reads whose tokens or partitions may take long, which must leave threads for the others. */
    private final Semaphore stalled;

    Router(String self, Engine engine, LocalReplicas replicas, Peers peers, ServingTiming timing, int mostCalls) {
        this.engine = engine;
        stalled = new Semaphore(Math.max(1, mostCalls / 4));
        this.self = self;
        local = engine.local();
        this.replicas = replicas;
        this.timing = timing;
        this.peers = peers;
    }

    /** Tells the owners of their admit partitions of some recorded calls, and says what came before each. */
    public List<RecordedCalls.Earlier> register(List<RecordedCalls.Call> calls, Duration limit) {
        List<RecordedCalls.Earlier> earlier = new ArrayList<>(calls.size());
        Map<String, List<Integer>> shares = new HashMap<>();
        for (RecordedCalls.Call call : calls) {
            RecordedCalls.Earlier here = local.register(call);
            if (here == null) {
                admitterOf(call.partition(local.partitions()))
                        .ifPresent(owner -> shares.computeIfAbsent(owner, any -> new ArrayList<>())
                                .add(earlier.size()));
            }
            earlier.add(Objects.requireNonNullElse(here, RecordedCalls.Earlier.UNKNOWN));
        }
        Duration timeout = Collections.min(List.of(timing.peerTimeout(), limit.dividedBy(3)));
        Map<List<Integer>, Supplier<Optional<PeerProto.Registered>>> asked = new HashMap<>();
        shares.forEach((owner, indexes) -> asked.put(
                indexes,
                peers.callIfRoom(
                        owner,
                        timeout,
                        peer -> peer.registerCalls(PeerProto.RecordedCalls.newBuilder()
                                .addAllCalls(indexes.stream()
                                        .map(calls::get)
                                        .map(PeerMessages::toMessage)
                                        .toList())
                                .build()))));
        asked.forEach((indexes, response) -> response.get().ifPresent(told -> {
            for (int i = 0; i < indexes.size(); i++) {
                earlier.set(indexes.get(i), PeerMessages.fromMessage(told.getEarlier(i)));
            }
        }));
        return earlier;
    }

    private Optional<String> admitterOf(int partition) {
        return peers.members().stream()
                .filter(member -> member.admitting().contains(partition))
                .map(Membership.Member::address)
                .filter(owner -> !peers.isSuspect(owner))
                .findAny();
    }

    /** Reads without waiting, if this instance owns every key and none is costly to read. */
    public List<KeyResponse> fetchHere(List<KeyRequest> requests, ReadConsistency consistency) {
        List<KeyResponse> responses = readHere(requests, consistency, false);
        if (responses == null) {
            throw new ElsewhereException();
        }
        return responses;
    }

    /**
     * Reads by a deadline in {@link System#nanoTime}. A key that no replica can serve is absent; with a token, the
     * whole call is refused instead.
     */
    public List<KeyResponse> fetch(List<KeyRequest> requests, ReadConsistency consistency, long deadline) {
        List<KeyResponse> here = consistency.after().isEmpty() ? readHere(requests, consistency, true) : null;
        if (here != null) {
            tellOwners(requests, here);
            return here;
        }
        if (!mayStall(consistency.after())) {
            return fetchAnywhere(requests, consistency, deadline);
        } else if (!stalled.tryAcquire()) {
            throw RequestException.tryAgain(
                    "the token's events are not visible yet, and the pipeline is behind; try again");
        }
        try {
            return fetchAnywhere(requests, consistency, deadline);
        } finally {
            stalled.release();
        }
    }

    /** Searches that must wait take their turns from it too. */
    Semaphore stalled() {
        return stalled;
    }

    boolean mayStall(Token token) {
        if (token.isEmpty()) {
            return false;
        }
        Frontier stored = engine.progress().stored();
        long recent = engine.context().now() - timing.stall().toMillis();
        return !stored.table().covers(token.nextOffsets()) && stored.isBehind(recent);
    }

    private List<KeyResponse> fetchAnywhere(List<KeyRequest> requests, ReadConsistency consistency, long deadline) {
        List<KeyResponse> responses = new ArrayList<>(Collections.nCopies(requests.size(), KeyResponse.ABSENT));
        boolean moving = tryReplicasInTurn(requests, responses, consistency, deadline);
        while (!consistency.after().isEmpty() && responses.contains(KeyResponse.ABSENT)) {
            if (deadline - System.nanoTime() < timing.readRetry().toNanos()
                    || Thread.currentThread().isInterrupted()) {
                throw RequestException.tryAgain("the token's events are not visible yet; try again");
            }
            LockSupport.parkNanos(timing.readRetry().toNanos());
            moving = tryReplicasInTurn(requests, responses, consistency, deadline);
        }
        if (moving) {
            awaitMoves(requests, responses, consistency, deadline);
        }
        tellOwners(requests, responses);
        return responses;
    }

    /**
     * For a moment nobody can answer for a partition that a running instance has given up, and a read does better to
     * wait than to report an outage. An instance that has died gives up nothing, and its restore may take long.
     */
    private void awaitMoves(
            List<KeyRequest> requests, List<KeyResponse> responses, ReadConsistency consistency, long deadline) {
        if (!stalled.tryAcquire()) {
            return;
        }
        try {
            boolean moving = true;
            while (moving
                    && deadline - System.nanoTime() > timing.readRetry().toNanos()
                    && !Thread.currentThread().isInterrupted()) {
                LockSupport.parkNanos(timing.readRetry().toNanos());
                moving = tryReplicasInTurn(requests, responses, consistency, deadline);
            }
        } finally {
            stalled.release();
        }
    }

    /**
     * An owner counts every acknowledged event. So one whose answer is stale or absent is first shown to all
     * instances: the owner may have been slow or too busy, or have taken over a moment ago. One that is passed over for
     * hanging knows that from its {@link Pauses}.
     */
    private void tellOwners(List<KeyRequest> requests, List<KeyResponse> responses) {
        List<KeyRequest> untold = new ArrayList<>();
        for (int i = 0; i < requests.size(); i++) {
            if (requests.get(i).isRecorded()
                    && !(responses.get(i) instanceof KeyResponse.Found found && !found.stale())) {
                untold.add(requests.get(i));
            }
        }
        if (untold.isEmpty()) {
            return;
        }
        PeerProto.FetchRequest message = FetchMessages.toMessage(untold, ReadConsistency.USUAL, Duration.ZERO);
        List<Supplier<Optional<PeerProto.Empty>>> awaited = new ArrayList<>();
        for (Membership.Member member : peers.members()) {
            var told = peers.call(member.address(), timing.peerTimeout(), peer -> peer.remember(message));
            if (!peers.isSuspect(member.address())) {
                awaited.add(told);
            }
        }
        replicas.remember(untold);
        for (Supplier<Optional<PeerProto.Empty>> told : awaited) {
            var unused = told.get();
        }
    }

    private @Nullable List<KeyResponse> readHere(
            List<KeyRequest> requests, ReadConsistency consistency, boolean mayWait) {
        for (KeyRequest request : requests) {
            if (!replicas.runs(request.partition())) {
                return null;
            }
        }
        List<KeyResponse> responses = mayWait
                ? replicas.read(requests, consistency, Duration.ZERO)
                : replicas.readAtOnce(requests, consistency);
        return responses.contains(KeyResponse.ABSENT) ? null : responses;
    }

    /** Fills in absent responses, and tells whether one is still absent because its partition moves. */
    private boolean tryReplicasInTurn(
            List<KeyRequest> requests, List<KeyResponse> responses, ReadConsistency consistency, long deadline) {
        Map<Integer, List<String>> candidates = new HashMap<>();
        Set<Integer> released = new HashSet<>();
        for (int turn = 0; System.nanoTime() < deadline; turn++) {
            Map<String, List<Integer>> shares = new HashMap<>();
            for (int i = 0; i < requests.size(); i++) {
                List<String> instances =
                        candidates.computeIfAbsent(requests.get(i).partition(), this::candidatesFor);
                if (responses.get(i) instanceof KeyResponse.Absent && turn < instances.size()) {
                    shares.computeIfAbsent(instances.get(turn), instance -> new ArrayList<>())
                            .add(i);
                }
            }
            if (shares.isEmpty()) {
                break;
            }
            released.addAll(fetchInParallel(
                    requests, shares, responses, consistency, Duration.ofNanos(deadline - System.nanoTime())));
        }
        released.addAll(local.releasedWithin(timing.move()));
        return IntStream.range(0, requests.size())
                .anyMatch(i -> responses.get(i) instanceof KeyResponse.Absent
                        && released.contains(requests.get(i).partition()));
    }

    /** Fills in responses, and returns the partitions that other instances say they have just given up. */
    private Set<Integer> fetchInParallel(
            List<KeyRequest> requests,
            Map<String, List<Integer>> shares,
            List<KeyResponse> responses,
            ReadConsistency consistency,
            Duration left) {
        Duration wait = consistency.after().isEmpty()
                ? Duration.ZERO
                : Collections.min(List.of(timing.peerTimeout(), left.dividedBy(4)));
        Set<Integer> released = new HashSet<>();
        Map<String, Supplier<Optional<List<KeyResponse>>>> calls = new HashMap<>();
        shares.forEach((instance, indexes) -> {
            List<KeyRequest> share = indexes.stream().map(requests::get).toList();
            if (instance.equals(self)) {
                calls.put(instance, () -> Optional.of(replicas.read(share, consistency, wait)));
                return;
            }
            // Time is left for a standby, unless this is a last resort.
            Duration timeout = peers.isSuspect(instance)
                    ? left.dividedBy(2)
                    : Collections.min(List.of(wait.plus(timing.peerTimeout()), left.dividedBy(2)));
            Supplier<Optional<PeerProto.FetchResponse>> call = peers.callIfRoom(
                    instance, timeout, peer -> peer.fetch(FetchMessages.toMessage(share, consistency, wait)));
            calls.put(
                    instance,
                    () -> call.get().map(fetched -> {
                        released.addAll(fetched.getReleasedList());
                        return fetched.getKeysList().stream()
                                .map(Router::decodeWithinLimit)
                                .toList();
                    }));
        });
        shares.forEach((instance, indexes) -> requireNonNull(calls.get(instance))
                .get()
                .ifPresent(given -> {
                    for (int i = 0; i < indexes.size(); i++) {
                        responses.set(indexes.get(i), given.get(i));
                    }
                }));
        return released;
    }

    private static KeyResponse decodeWithinLimit(PeerProto.KeyResponse message) {
        KeyResponse response = FetchMessages.fromMessage(message);
        if (response instanceof KeyResponse.Found found) {
            Admission.growResponse(
                    Stream.of(found.values()).mapToLong(Values::roughSize).sum());
        }
        return response;
    }

    /**
     * The owner, then this instance, then the standbys, then the rest, one of which may have just taken over. Those
     * that have just failed come after all that have not, and a holder that fails now gets a second chance at the end.
     */
    private List<String> candidatesFor(int partition) {
        List<Membership.Member> others = peers.members();
        List<String> owners = others.stream()
                .filter(member -> member.active().contains(partition))
                .map(Membership.Member::address)
                .toList();
        List<String> standbys = others.stream()
                .filter(member -> member.standby().contains(partition))
                .map(Membership.Member::address)
                .toList();
        Stream<String> first = Stream.of(
                        replicas.runs(partition) ? List.<String>of() : owners,
                        List.of(self),
                        owners,
                        standbys,
                        others.stream().map(Membership.Member::address).toList())
                .flatMap(List::stream)
                .distinct()
                .filter(address -> !peers.isSuspect(address));
        return Stream.of(first, owners.stream(), standbys.stream())
                .flatMap(addresses -> addresses)
                .toList();
    }
}
