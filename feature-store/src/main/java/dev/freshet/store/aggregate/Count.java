package dev.freshet.store.aggregate;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;

/** The number of rows. */
public final class Count implements Accumulator {
    private long rows;

    @Override
    public void add(Cells row, Place place) {
        rows++;
    }

    @Override
    public void merge(ByteReader partial) {
        rows += partial.readUnsigned();
    }

    @Override
    public void writePartial(ByteWriter out) {
        out.writeUnsigned(rows);
    }

    @Override
    public Object finish(long now) {
        return rows;
    }
}
