package dev.freshet.nearest;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.keep.Replica;
import dev.freshet.engine.online.LocalStages;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.time.Progress;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.engine.time.Token;
import dev.freshet.nearest.graph.VectorSet;
import dev.freshet.planner.IndexPlan;
import dev.freshet.planner.Lookup;
import dev.freshet.store.state.StoreClosedException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Searches the keep partitions that this instance runs. A standby never answers, since it may not have seen a delete. It never calls
 * another instance, and is safe for many threads.
 */
public final class LocalIndexes {
    /**
     * What an index holds here.
     *
     * @param unlinked the vectors that every search must scan, since they are not in the graph yet
     */
    public record Size(int rows, int unlinked, long bytes) {}

    private final StageContext context;
    private final LocalStages local;
    private final Map<String, TableIndex> indexes = new LinkedHashMap<>();
    private final Semaphore storeScans = new Semaphore(1, true);

    /** The indexes share a quarter of the heap. */
    public LocalIndexes(StageContext context, LocalStages local) {
        this(context, local, Runtime.getRuntime().maxMemory() / 4);
    }

    /** The indexes get equal parts of so many bytes. */
    public LocalIndexes(StageContext context, LocalStages local, long mostBytes) {
        this.context = context;
        this.local = local;
        Collection<IndexPlan> all = context.plan().indexes();
        all.forEach(index ->
                indexes.put(index.name(), new TableIndex(index, local, context.clock(), mostBytes / all.size())));
    }

    /** Does a little of the indexes' work, and tells whether there is more. One thread must call it again and again. */
    public boolean maintain() {
        boolean more = false;
        for (TableIndex index : indexes.values()) {
            // Loading comes first, since no search is answered until it is done.
            more |= index.follow() || index.improve();
        }
        return more;
    }

    public Size sizeOf(String index) {
        VectorSet<?, ?> vectors = requireNonNull(indexes.get(index)).vectors();
        return new Size(vectors.size(), vectors.unlinked(), vectors.bytes());
    }

    /**
     * Answers for those of some partitions that it can. It first waits up to {@code wait} for them to show a token's events.
     *
     * @param callersTime so that a delete which the caller's clock has passed counts here too
     */
    public Search.Answer search(Search search, List<Integer> partitions, Token after, Duration wait, long callersTime) {
        TableIndex index = indexes.values().stream()
                .filter(own -> own.table().equals(search.table()))
                .findAny()
                .orElse(null);
        if (index != null && !index.refusal().isEmpty()) {
            return Search.Answer.refused(index.refusal());
        }
        Map<Integer, LocalStages.Owned> running = running(search, partitions, index);
        if (!after.isEmpty()) {
            Map<SourcePartition, Long> offsets =
                    context.topics().offsetsIn(search.table().sources(), after);
            local.await(
                    () -> running.values().stream()
                            .allMatch(owned -> owned.visible().covers(offsets)),
                    wait);
            running.values().removeIf(owned -> !owned.visible().covers(offsets));
        }
        running.values().removeIf(owned -> caughtUpAt(search.table(), owned) <= Progress.NEVER);
        if (index != null) {
            if (!after.isEmpty()) {
                var unused = index.follow();
            }
            running.entrySet().removeIf(partition -> !index.has(partition.getKey(), partition.getValue()));
        }
        try {
            return running.isEmpty()
                    ? Search.Answer.NONE
                    : answer(search, index, running, Math.max(callersTime, context.now()));
        } catch (StoreClosedException moved) {
            return Search.Answer.NONE;
        }
    }

    private Map<Integer, LocalStages.Owned> running(
            Search search, List<Integer> partitions, @Nullable TableIndex index) {
        List<Integer> numbers = partitions;
        if (search.table().isReplicated()) {
            Optional<Integer> any = index != null
                    ? index.anyPartition()
                    : IntStream.range(0, local.partitions())
                            .filter(number -> local.keeping(number) != null)
                            .boxed()
                            .findFirst();
            numbers = any.stream().toList();
        }
        Map<Integer, LocalStages.Owned> running = new HashMap<>();
        for (int number : numbers) {
            LocalStages.Owned owned = local.keeping(number);
            if (owned != null) {
                running.put(number, owned);
            }
        }
        return running;
    }

    private Search.Answer answer(
            Search search, @Nullable TableIndex index, Map<Integer, LocalStages.Owned> running, long time) {
        // This is taken before the search, so that it never claims more than the store had.
        long caughtUpAt = Long.MAX_VALUE;
        for (LocalStages.Owned owned : running.values()) {
            caughtUpAt = Math.min(caughtUpAt, caughtUpAt(search.table(), owned));
        }
        List<Search.Hit> hits =
                index != null ? index.search(search, running, time) : scanStores(search, running.values(), time);
        if (hits == null
                || running.entrySet().stream()
                        .anyMatch(partition ->
                                !isWhole(search.table(), partition.getKey(), partition.getValue(), time))) {
            return Search.Answer.NONE;
        }
        return new Search.Answer(
                search.table().isReplicated() ? List.of(Search.ANY_PARTITION) : List.copyOf(running.keySet()),
                hits,
                caughtUpAt,
                "");
    }

    private static long caughtUpAt(IndexedTable table, Replica replica) {
        long time = Long.MAX_VALUE;
        for (Lookup.Read read : table.reads()) {
            time = Math.min(time, replica.caughtUpAt(read.timeline().source().index()));
        }
        return time;
    }

    /** Whether a partition that has been read still runs here, and had pruned nothing that was needed. */
    private boolean isWhole(IndexedTable table, int number, LocalStages.Owned owned, long time) {
        for (Lookup.Read read : table.reads()) {
            if (time < owned.horizonOf(read.timeline().source().index())
                    || local.inForce().isGone(read.timeline(), context.clock())) {
                return false;
            }
        }
        return owned.equals(local.keeping(number));
    }

    /** For another revision's index, during a rolling restart. It is exact and slow, so only one runs at a time. */
    private @Nullable List<Search.Hit> scanStores(Search search, Collection<LocalStages.Owned> partitions, long time) {
        if (!storeScans.tryAcquire()) {
            return null;
        }
        try {
            List<Search.Hit> best = List.of();
            for (LocalStages.Owned owned : partitions) {
                List<byte[]> keys = search.table().keysAfter(owned.uncached(), null);
                for (; !keys.isEmpty(); keys = search.table().keysAfter(owned.uncached(), keys.get(keys.size() - 1))) {
                    best = search.bestOf(Stream.concat(
                                    best.stream(),
                                    keys.stream()
                                            .flatMap(key ->
                                                    Stream.ofNullable(search.check(owned.committed(), key, time))))
                            .toList());
                }
            }
            return best;
        } finally {
            storeScans.release();
        }
    }
}
