package dev.freshet.store.aggregate;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Numbers;
import dev.freshet.store.value.Values;
import org.jspecify.annotations.Nullable;

/** The least or the greatest number. */
final class Extreme implements Accumulator {
    private final int column;
    private final int direction;
    private @Nullable Number best;

    Extreme(int column, boolean greatest) {
        this.column = column;
        this.direction = greatest ? 1 : -1;
    }

    @Override
    public void add(Cells row, Place place) {
        merge(row.at(column));
    }

    @Override
    public void merge(ByteReader partial) {
        if (Values.read(partial) instanceof Number next
                && (best == null || Numbers.compare(next, best) * direction > 0)) {
            best = next;
        }
    }

    @Override
    public void writePartial(ByteWriter out) {
        Values.write(out, best);
    }

    @Override
    public @Nullable Object finish(long now) {
        return best;
    }
}
