package dev.freshet.engine.online;

import dev.freshet.engine.keep.Replica;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.time.Progress;
import dev.freshet.engine.time.Token;
import dev.freshet.error.RequestException;
import dev.freshet.planner.Lookup;
import dev.freshet.planner.ReadLimits;
import dev.freshet.planner.SourcePlan;
import dev.freshet.store.state.StoreClosedException;
import dev.freshet.store.timeline.ChunkGoneException;
import dev.freshet.store.timeline.OverBudgetException;
import dev.freshet.store.timeline.Position;
import dev.freshet.store.timeline.ReadBudget;
import dev.freshet.store.timeline.TimelineReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads from the keep partitions that this instance runs or has a standby of. It never calls another instance, so calls
 * cannot loop.
 */
public final class LocalReplicas {
    /** A response reserves heap in steps of this many bytes, so a small one never does. */
    private static final long ROOM_STEP = 256 << 10;

    /** Ends a read that has turned out costly, or would wait, on a thread that cannot afford that. */
    private static final class NotAtOnceException extends RuntimeException {
        private static final long serialVersionUID = 1;

        NotAtOnceException() {
            super(null, null, false, false);
        }
    }

    /** What one call may spend. {@code beforeWaiting} throws if its thread must not wait for another call. */
    private record Allowance(ReadBudget budget, Runnable beforeWaiting) {}

    private final CostlyReads costly;
    private final LongConsumer room;
    private final StageContext context;
    private final LocalStages local;
    private final RecordedEvents recorded;

    public LocalReplicas(StageContext context, LocalStages local) {
        this(context, local, bytes -> {});
    }

    /** {@code room} hears of the bytes by which the calling thread's response grows, and may refuse them. */
    public LocalReplicas(StageContext context, LocalStages local, LongConsumer room) {
        this.room = room;
        this.context = context;
        this.local = local;
        recorded = new RecordedEvents(context);
        costly = new CostlyReads(context.timing().costlyReadWait());
    }

    public boolean runs(int partition) {
        return local.keeping(partition) != null;
    }

    /** A partition that runs here, or the given one if none does. */
    int anyRunning(int otherwise) {
        return runs(otherwise)
                ? otherwise
                : IntStream.range(0, local.partitions())
                        .filter(this::runs)
                        .findFirst()
                        .orElse(otherwise);
    }

    /** The partition's running stage, or else a whole copy, or else null. */
    public @Nullable Replica replicaOf(int partition) {
        Replica owned = local.keeping(partition);
        try {
            return owned != null ? owned : local.standby(partition);
        } catch (StoreClosedException moved) {
            return null;
        }
    }

    /**
     * Reads in order. It first waits up to {@code wait} for the running partitions to show the events of the
     * consistency's token.
     */
    public List<KeyResponse> read(List<KeyRequest> requests, ReadConsistency consistency, Duration wait) {
        if (!consistency.after().isEmpty()) {
            Map<Integer, Set<SourcePlan>> sources = new HashMap<>();
            requests.forEach(request -> sources.computeIfAbsent(request.partition(), partition -> new HashSet<>())
                    .addAll(request.sources()));
            local.await(
                    () -> sources.entrySet().stream().allMatch(partition -> {
                        Replica owned = local.keeping(partition.getKey());
                        return owned == null || shows(owned, List.copyOf(partition.getValue()), consistency.after());
                    }),
                    wait);
        }
        try (CostlyReads.Turn turn = costly.turn()) {
            return read(requests, consistency, new Allowance(ReadBudget.limited(turn::take), () -> {}));
        }
    }

    /**
     * Reads on a network thread, which must not be held up. If the read turns out costly or would wait, every key is
     * absent.
     */
    public List<KeyResponse> readAtOnce(List<KeyRequest> requests, ReadConsistency consistency) {
        Runnable giveUp = () -> {
            throw new NotAtOnceException();
        };
        try {
            return read(requests, consistency, new Allowance(ReadBudget.limited(giveUp), giveUp));
        } catch (NotAtOnceException tooCostly) {
            return Collections.nCopies(requests.size(), KeyResponse.ABSENT);
        }
    }

    private List<KeyResponse> read(List<KeyRequest> requests, ReadConsistency consistency, Allowance allowance) {
        List<KeyResponse> responses = new ArrayList<>(requests.size());
        long size = 0;
        long granted = 0;
        for (KeyRequest request : requests) {
            KeyResponse response = read(request, consistency, allowance);
            if (response instanceof KeyResponse.Found found) {
                size = FeatureRow.grow(size, found.values());
            }
            if (size - granted > ROOM_STEP) {
                room.accept(size - granted);
                granted = size;
            }
            responses.add(response);
        }
        return responses;
    }

    private KeyResponse read(KeyRequest request, ReadConsistency consistency, Allowance allowance) {
        Replica replica = replicaOf(request.partition());
        if (replica == null
                || (!consistency.after().isEmpty() && !shows(replica, request.sources(), consistency.after()))) {
            return KeyResponse.ABSENT;
        }
        boolean stale = !(replica instanceof LocalStages.Owned);
        // These are taken before the read, so that they never claim more than the values reflect.
        long[] caughtUpAt = new long[request.reads().size()];
        for (int i = 0; i < caughtUpAt.length; i++) {
            caughtUpAt[i] = replica.caughtUpAt(
                    request.reads().get(i).timeline().source().index());
            if (caughtUpAt[i] <= Progress.NEVER
                    || (stale && context.now() - caughtUpAt[i] > consistency.maxLagMillis())) {
                return KeyResponse.ABSENT;
            }
        }
        // Events that the previous owner recorded were on its heap only. Until the new owner has caught up to its own
        // start, it may lack them.
        if (request.event() != null
                && replica instanceof LocalStages.Owned owned
                && Arrays.stream(caughtUpAt)
                        .anyMatch(time -> time < owned.stage().startedAt())) {
            if (consistency.maxLagMillis() == 0) {
                return KeyResponse.ABSENT;
            }
            stale = true;
        }
        return read(replica, request, stale, caughtUpAt, allowance);
    }

    private KeyResponse read(
            Replica replica, KeyRequest request, boolean stale, long[] caughtUpAt, Allowance allowance) {
        try {
            @Nullable Object[] values = valuesOf(replica, request, allowance);
            long horizon = Progress.NEVER;
            for (Lookup.Read read : request.reads()) {
                horizon = Math.max(
                        horizon, replica.horizonOf(read.timeline().source().index()));
            }
            return request.time() < horizon
                    ? new KeyResponse.TooEarly(horizon)
                    : new KeyResponse.Found(values, stale, caughtUpAt, startsOf(replica, request));
        } catch (StoreClosedException moved) {
            return KeyResponse.ABSENT;
        } catch (OverBudgetException over) {
            throw new RequestException(RequestException.Kind.TOO_LARGE, ReadLimits.explain(context.plan(), over));
        } catch (ChunkGoneException halfApplied) {
            // A standby applies a transaction in pieces.
            if (!(replica instanceof LocalStages.Owned)) {
                return KeyResponse.ABSENT;
            }
            throw halfApplied;
        }
    }

    private static long[] startsOf(Replica replica, KeyRequest request) {
        long[] starts = new long[request.reads().size()];
        for (int i = 0; i < starts.length; i++) {
            starts[i] =
                    replica.startOf(request.reads().get(i).timeline().source().index());
        }
        return starts;
    }

    private @Nullable Object[] valuesOf(Replica replica, KeyRequest request, Allowance allowance) {
        KeyRequest.ScoredEvent event = request.event();
        if (event == null) {
            return Lookup.join(
                    request.reads(),
                    read -> TimelineReader.read(
                            replica.committed(),
                            read.query(),
                            request.key(),
                            List.of(),
                            Position.after(request.time()),
                            allowance.budget()));
        }
        long now = context.now();
        recorded.expire(now, (partition, offsets) -> {
            Replica holder = replicaOf(partition);
            return holder == null || holder.visible().covers(offsets);
        });
        return recorded.read(replica, request, event, now, allowance.budget(), allowance.beforeWaiting());
    }

    private boolean shows(Replica replica, List<SourcePlan> sources, Token token) {
        return replica.visible().covers(context.topics().offsetsIn(sources, token));
    }

    /** The latest of the running partitions' horizons for some sources. */
    long horizonOf(int[] sources) {
        return IntStream.range(0, local.partitions())
                .mapToObj(local::keeping)
                .filter(Objects::nonNull)
                .flatMapToLong(owned -> Arrays.stream(sources).mapToLong(owned::horizonOf))
                .max()
                .orElse(Progress.NEVER);
    }
}
