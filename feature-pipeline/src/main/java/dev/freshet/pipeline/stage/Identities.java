package dev.freshet.pipeline.stage;

import dev.freshet.pipeline.definition.Names;
import dev.freshet.pipeline.plan.SourcePlan;
import dev.freshet.store.state.KeySpace;
import dev.freshet.store.state.OrderedStore;
import dev.freshet.store.state.PagedMap;
import dev.freshet.store.value.ByteWriter;
import java.util.Arrays;

/** The ids and times of one source's admitted events, each with a checksum of its content. */
final class Identities {
    /** How an event relates to those before it. */
    enum Verdict {
        NEW,
        RETRY,
        CONFLICT
    }

    private static final int PAGES_DISCARDED_AT_ONCE = 2000;

    private final PagedMap seen;

    Identities(OrderedStore store, SourcePlan source, long cacheBytes) {
        seen = new PagedMap(
                store,
                KeySpace.IDENTITIES.key().writeInt(Names.hash(source.name())).toBytes(),
                cacheBytes);
    }

    Verdict admit(long time, byte[] tie, byte[] cells) {
        byte[] checksum =
                new ByteWriter(Integer.BYTES).writeInt(Names.hash(cells)).toBytes();
        byte[] earlier = seen.putIfAbsent(
                new ByteWriter(Long.BYTES + tie.length)
                        .writeOrderedLong(time)
                        .writeRaw(tie)
                        .toBytes(),
                checksum);
        if (earlier == null) {
            return Verdict.NEW;
        }
        return Arrays.equals(earlier, checksum) ? Verdict.RETRY : Verdict.CONFLICT;
    }

    /** Stores what is new, and lets go of events before the given time. */
    void flush(long keptFrom) {
        seen.discardBelow(new ByteWriter(Long.BYTES).writeOrderedLong(keptFrom).toBytes(), PAGES_DISCARDED_AT_ONCE);
        seen.flush();
    }
}
