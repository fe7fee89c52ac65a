package dev.freshet.store.aggregate;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import org.jspecify.annotations.Nullable;

/** The milliseconds since the newest row. */
final class SinceLast implements Accumulator {
    private long newest = Long.MIN_VALUE;

    @Override
    public void add(Cells row, Place place) {
        newest = Math.max(newest, place.time());
    }

    @Override
    public void merge(ByteReader partial) {
        newest = Math.max(newest, partial.readLong());
    }

    @Override
    public void writePartial(ByteWriter out) {
        out.writeLong(newest);
    }

    @Override
    public @Nullable Object finish(long now) {
        return newest == Long.MIN_VALUE ? null : now - newest;
    }
}
