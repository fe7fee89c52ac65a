package dev.freshet.store.aggregate;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import org.jspecify.annotations.Nullable;

/**
 * The running state of one aggregate. Only those that {@linkplain Aggregate#needsOrder say so} can count on getting rows and partials in timeline order.
 *
 * <p>The law: for any split of a run of rows, merging the partials written for the parts finishes with the same value
 * as adding the rows one by one. A partial is never empty.
 */
public interface Accumulator {
    void add(Cells row, Place place);

    /** Takes in what {@link #writePartial} wrote for the rows that come next. */
    void merge(ByteReader partial);

    void writePartial(ByteWriter out);

    /** About how much heap it holds, if that depends on its rows. */
    default long heldBytes() {
        return 0;
    }

    /** The aggregate's value for a read at some time, or null if it has none. */
    @Nullable
    Object finish(long now);
}
