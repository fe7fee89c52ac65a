package dev.freshet.store.aggregate;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import org.jspecify.annotations.Nullable;

/**
 * Another aggregate, over the rows after the last that restarts it. Its column is a list of whether a row does, and of the
 * other's input if that has one. It needs its rows in order.
 */
final class Restarting implements Accumulator {
    private final int column;
    private final Aggregate inner;
    private final Cells items = new Cells();
    private Accumulator since;
    private boolean restarted;

    Restarting(int column, Aggregate inner) {
        this.column = column;
        this.inner = inner;
        since = inner.start();
    }

    @Override
    public void add(Cells row, Place place) {
        if (Boolean.TRUE.equals(Values.read(row.itemsOf(column, items).at(0)))) {
            restart();
        } else {
            since.add(items, place);
        }
    }

    @Override
    public void merge(ByteReader partial) {
        if (partial.readBoolean()) {
            restart();
        }
        since.merge(partial);
    }

    private void restart() {
        restarted = true;
        since = inner.start();
    }

    @Override
    public long heldBytes() {
        return since.heldBytes();
    }

    @Override
    public void writePartial(ByteWriter out) {
        since.writePartial(out.writeBoolean(restarted));
    }

    @Override
    public @Nullable Object finish(long now) {
        return since.finish(now);
    }
}
