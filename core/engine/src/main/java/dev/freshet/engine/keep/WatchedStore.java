package dev.freshet.engine.keep;

import dev.freshet.planner.IndexPlan;
import dev.freshet.planner.Plan;
import dev.freshet.store.state.Entry;
import dev.freshet.store.state.OrderedStore;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A keep partition's store, which notes whose rows change in the tables that the pipeline's indexes are of. Every change to a
 * timeline writes its head, so that covers new rows, deletes, erasures and pruning alike.
 */
public final class WatchedStore implements OrderedStore {
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    private record Watched(byte[] prefix, String index) {}

    private final OrderedStore store;
    private final List<Watched> watched = new ArrayList<>();
    /** Entity keys by index. */
    private final Map<String, Set<ByteBuffer>> uncommitted = new HashMap<>();

    private final Map<String, Set<ByteBuffer>> untaken = new HashMap<>();

    WatchedStore(Plan plan, OrderedStore store) {
        this.store = store;
        for (IndexPlan index : plan.indexes()) {
            index.reads()
                    .forEach(read ->
                            watched.add(new Watched(read.query().layout().headKey(new byte[0]), index.name())));
        }
    }

    /** The keys of an index whose committed rows may have changed since the last call. It is for any thread. */
    public synchronized Set<ByteBuffer> takeChanges(String index) {
        return Objects.requireNonNullElse(untaken.remove(index), Set.of());
    }

    synchronized void committed() {
        uncommitted.forEach((index, keys) ->
                untaken.computeIfAbsent(index, any -> new HashSet<>()).addAll(keys));
        uncommitted.clear();
    }

    private void note(byte[] key) {
        for (int i = 0; i < watched.size(); i++) {
            byte[] prefix = watched.get(i).prefix();
            if (key.length > prefix.length && Arrays.equals(key, 0, prefix.length, prefix, 0, prefix.length)) {
                uncommitted
                        .computeIfAbsent(watched.get(i).index(), any -> new HashSet<>())
                        .add(ByteBuffer.wrap(Arrays.copyOfRange(key, prefix.length, key.length)));
            }
        }
    }

    @Override
    public void put(byte[] key, byte[] value) {
        note(key);
        store.put(key, value);
    }

    @Override
    public void delete(byte[] key) {
        note(key);
        store.delete(key);
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        return store.get(key);
    }

    @Override
    public List<Entry> scan(byte[] from, byte[] to, int limit) {
        return store.scan(from, to, limit);
    }
}
