package dev.freshet.engine.admit;

import dev.freshet.definition.Names;
import dev.freshet.engine.event.EventTags;
import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.StoredIds;
import dev.freshet.store.state.KeySpace;
import dev.freshet.store.state.OrderedStore;
import dev.freshet.store.state.PagedMap;
import dev.freshet.store.timeline.Ties;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Detects retries. It remembers the id and time of each of a source's events, with a checksum of its content: the same
 * checksum is a retry, and another is a conflict. Beside an event it keeps the times of the recorded Score calls about it,
 * which is where a retried call looks for its first answer.
 */
final class Deduplicator {
    /** How an event relates to those before it. */
    enum Verdict {
        NEW,
        RETRY,
        CONFLICT
    }

    private static final int PAGES_DISCARDED_AT_ONCE = 2000;
    private static final int ENTRIES_DISCARDED_AT_ONCE = 20_000;

    /** Of more calls about one event, the first few and the last are kept. */
    private static final int MOST_CALLS = 4;

    private final SourcePlan source;
    private final PagedMap seen;

    Deduplicator(OrderedStore store, SourcePlan source, long cacheBytes) {
        this.source = source;
        seen = new PagedMap(store, prefixOf(source), cacheBytes);
    }

    /** Remembers an event, unless it is known. */
    Verdict add(long time, byte[] tie, byte[] cells) {
        byte[] checksum = checksumOf(source, cells);
        return verdictOn(checksum, seen.putIfAbsent(keyOf(time, tie), checksum));
    }

    /** What {@link #add} would say. */
    Verdict check(long time, byte[] tie, byte[] cells) {
        return verdictOn(checksumOf(source, cells), seen.get(keyOf(time, tie)));
    }

    private static Verdict verdictOn(byte[] checksum, byte @Nullable [] earlier) {
        return earlier == null ? Verdict.NEW : agree(earlier, checksum) ? Verdict.RETRY : Verdict.CONFLICT;
    }

    /** Whether two checksums are equal in the columns that both are of. */
    static boolean agree(byte[] one, byte[] other) {
        int length = Math.min(one.length, other.length);
        return Arrays.equals(one, 0, length, other, 0, length);
    }

    /** Adds the time of a call. One that records its event again has found no answer to those before. */
    void noteCall(long time, byte[] tie, long stamp) {
        byte[] key = keyOfCall(time, tie, stamp);
        List<Long> times = new ArrayList<>(decodeTimes(Objects.requireNonNullElse(seen.remove(key), new byte[0])));
        if (times.size() == MOST_CALLS) {
            times.remove(MOST_CALLS - 1);
        }
        times.add(EventTags.timeOf(stamp));
        seen.putIfAbsent(key, encodeTimes(times));
    }

    static byte[] prefixOf(SourcePlan source) {
        return KeySpace.DEDUPLICATION.key().writeInt(StoredIds.of(source)).toBytes();
    }

    static byte[] keyOf(long time, byte[] tie) {
        return new ByteWriter(Long.BYTES + tie.length)
                .writeOrderedLong(time)
                .writeRaw(tie)
                .toBytes();
    }

    /** It has a part for the source's first columns, and one for each time that more were added, as far as the event has them. */
    static byte[] checksumOf(SourcePlan source, byte[] cells) {
        ByteWriter out = new ByteWriter(Integer.BYTES * source.widths().size());
        Cells columns = new Cells().moveTo(cells, 0);
        for (int part = 0, start = 0; part < source.widths().size() && start < cells.length; part++) {
            int end = columns.start(source.widths().get(part));
            out.writeInt(Names.hash(cells, start, end));
            start = end;
        }
        return out.toBytes();
    }

    /** It follows its event's key, and is no other event's: no id goes on with the byte of {@link Ties#last}. */
    static byte[] keyOfCall(long time, byte[] tie, long stamp) {
        return new ByteWriter(32)
                .writeRaw(keyOf(time, tie))
                .writeRaw(Ties.last())
                .writeUnsigned(EventTags.scorerOf(stamp))
                .toBytes();
    }

    static byte[] encodeTimes(List<Long> times) {
        ByteWriter out = new ByteWriter(8);
        times.forEach(out::writeUnsigned);
        return out.toBytes();
    }

    static List<Long> decodeTimes(byte[] bytes) {
        List<Long> times = new ArrayList<>();
        for (ByteReader in = new ByteReader(bytes); in.hasMore(); ) {
            times.add(in.readUnsigned());
        }
        return times;
    }

    /** Lets go of some events, whatever their times. */
    void shrink() {
        seen.discardFirst(ENTRIES_DISCARDED_AT_ONCE);
    }

    boolean isEmpty() {
        return seen.first() == null;
    }

    /** Stores what is new, and lets go of events before the given time. */
    void flush(long keptFrom) {
        seen.discardBelow(new ByteWriter(Long.BYTES).writeOrderedLong(keptFrom).toBytes(), PAGES_DISCARDED_AT_ONCE);
        seen.flush();
    }
}
