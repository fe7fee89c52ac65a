package dev.freshet.engine.online;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.control.InForce;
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
import dev.freshet.store.timeline.Layout;
import dev.freshet.store.timeline.OverBudgetException;
import dev.freshet.store.timeline.Position;
import dev.freshet.store.timeline.ReadBudget;
import dev.freshet.store.timeline.Row;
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
import java.util.function.LongSupplier;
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
    private final LongSupplier passedOverUntil;

    public LocalReplicas(StageContext context, LocalStages local) {
        this(context, local, bytes -> {}, () -> Progress.NEVER);
    }

    /**
     * Those of an instance that has others beside it.
     *
     * @param room hears of the bytes by which the calling thread's response grows, and may refuse them
     * @param passedOverUntil the wall time until which the others may not have told this one of recorded events
     */
    public LocalReplicas(StageContext context, LocalStages local, LongConsumer room, LongSupplier passedOverUntil) {
        this.passedOverUntil = passedOverUntil;
        this.room = room;
        this.context = context;
        this.local = local;
        recorded = new RecordedEvents(context, local::inForce, this::replicaOf);
        costly = new CostlyReads(context.timing().costlyReadWait());
    }

    InForce inForce() {
        return local.inForce();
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

    /** Has the partitions that run here count the events of some requests that they may not have been given. */
    public void remember(List<KeyRequest> requests) {
        for (KeyRequest request : requests) {
            if (request.isRecorded() && runs(request.partition())) {
                recorded.remember(request, requireNonNull(request.event()));
            }
        }
    }

    /** Reads on a network thread, which must not be held up. If the read turns out costly or would wait, every key is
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
                    || local.inForce().isGone(request.reads().get(i).timeline(), context.clock())
                    || (stale && context.now() - caughtUpAt[i] > consistency.maxLagMillis())) {
                return KeyResponse.ABSENT;
            }
        }
        try {
            stale |= request.event() != null
                    && replica instanceof LocalStages.Owned owned
                    && mayLackRecorded(owned, request, caughtUpAt);
        } catch (StoreClosedException moved) {
            return KeyResponse.ABSENT;
        }
        if (stale && replica instanceof LocalStages.Owned && consistency.maxLagMillis() == 0) {
            return KeyResponse.ABSENT;
        }
        return read(replica, request, stale, caughtUpAt, allowance);
    }

    /** What was recorded before an owner took over, or past it, is not in its overlay and may not be in its store. */
    private boolean mayLackRecorded(LocalStages.Owned owned, KeyRequest request, long[] caughtUpAt) {
        long passedOver = Math.max(passedOverUntil.getAsLong(), recorded.refusedAt());
        long startedAt = owned.stage().startedAt();
        for (long time : caughtUpAt) {
            if (time < Math.max(startedAt, passedOver)) {
                return true;
            }
        }
        // Even then, a store does not tell whether an event that is dated later was recorded, and so should count.
        long elsewhereUntil = owned.stage().isInherited() ? Math.max(startedAt, passedOver) : passedOver;
        return request.isRecorded()
                && context.now() - elsewhereUntil
                        < context.timing().recordedHold().toMillis()
                && request.reads().stream()
                        .anyMatch(read -> storesLater(owned, read.timeline().layout(), request));
    }

    private static boolean storesLater(Replica replica, Layout layout, KeyRequest request) {
        return !layout.keepsLatest()
                && !layout.hasBuckets()
                && TimelineReader.newest(
                                replica.committed(), layout.headKey(request.key()), Long.MAX_VALUE, 1, Row::time)
                        .stream()
                        .anyMatch(time -> time > request.time());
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
        return recorded.read(replica, request, event, allowance.budget(), allowance.beforeWaiting());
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
