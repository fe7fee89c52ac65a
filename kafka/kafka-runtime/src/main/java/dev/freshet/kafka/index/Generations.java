package dev.freshet.kafka.index;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.LongSupplier;
import java.util.stream.Stream;

/**
 * An index with a retention, as a few stores that are written one after another. The oldest is removed whole, which costs nothing for each entry. One thread writes, and any may read.
 */
public final class Generations implements AutoCloseable {
    private static final int PARTS = 4;
    private static final String KEPT_SINCE = "kept since";
    private static final String NEWEST = "newest";

    /** A store, which has the time of its beginning as its name. */
    private record Generation(long begunAt, IndexStore store) {}

    private final Path folder;
    private final long retention;
    private final long mostBytes;
    private final LongSupplier clock;
    private final List<Generation> all = new CopyOnWriteArrayList<>();
    private final Map<String, Long> marks = new ConcurrentHashMap<>();

    public Generations(Path folder, Duration retention, long mostBytes, LongSupplier clock) {
        this.folder = folder;
        this.retention = retention.toMillis();
        this.mostBytes = mostBytes;
        this.clock = clock;
        try {
            Stream.of(Objects.requireNonNullElse(folder.toFile().list(), new String[0]))
                    .filter(name -> name.matches("\\d+"))
                    .map(Long::valueOf)
                    .sorted()
                    .forEach(this::open);
            all.forEach(generation -> marks.putAll(generation.store().marks()));
            if (all.isEmpty()) {
                open(clock.getAsLong());
            }
        } catch (RuntimeException failure) {
            close();
            throw failure;
        }
        marks.putIfAbsent(KEPT_SINCE, clock.getAsLong() - this.retention);
    }

    private void open(long begunAt) {
        all.add(new Generation(begunAt, new IndexStore(folder.resolve(String.valueOf(begunAt)))));
    }

    /** The oldest first. */
    public List<IndexStore> stores() {
        return all.stream().map(Generation::store).toList();
    }

    public Map<String, Long> marks() {
        return Map.copyOf(marks);
    }

    /** It has all that was written to the topics from this time on. Anything earlier may be there in part. */
    public long keptSince() {
        return Math.max(requireNonNull(marks.get(KEPT_SINCE)), clock.getAsLong() - retention);
    }

    /**
     * Writes to the newest store, and lets go of what is past a limit.
     *
     * @param newest when the last of these changes' records was written to its topic
     */
    public void write(IndexStore.Changes changes, Map<String, Long> reached, long newest) {
        Generation current = all.get(all.size() - 1);
        Map<String, Long> next = new HashMap<>(marks);
        next.putAll(reached);
        next.merge(NEWEST, newest, Math::max);
        next.put(KEPT_SINCE, keptSince());
        current.store().write(changes, next);
        marks.putAll(next);
        long now = clock.getAsLong();
        if (now > current.begunAt()
                && (now - current.begunAt() > retention / PARTS
                        || current.store().bytes() > mostBytes / PARTS)) {
            current.store().flush();
            open(now);
        }
        while (all.size() > 1
                && (newestOfOldest() < keptSince()
                        || stores().stream().mapToLong(IndexStore::bytes).sum() > mostBytes)) {
            marks.put(KEPT_SINCE, Math.max(keptSince(), newestOfOldest() + 1));
            IndexStore last = all.get(all.size() - 1).store();
            last.write(new IndexStore.Changes(), marks);
            last.flush();
            all.remove(0).store().destroy();
        }
    }

    private long newestOfOldest() {
        return all.get(0).store().marks().getOrDefault(NEWEST, 0L);
    }

    /** Changes every store for good. */
    public void writeEverywhere(IndexStore.Changes changes) {
        for (IndexStore store : stores()) {
            store.write(changes, store.marks());
            store.flush();
        }
    }

    @Override
    public void close() {
        stores().forEach(IndexStore::close);
    }
}
