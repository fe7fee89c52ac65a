package dev.freshet.store.timeline;

import dev.freshet.store.aggregate.Accumulator;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import java.util.List;

/**
 * The rows of a timeline with a coarser resolution. Each holds the partial aggregates of one step, and is dated at the
 * step's last millisecond. Events join it in the order of their arrival, so its aggregates must not depend on order.
 */
final class Buckets {
    private static final byte[] NO_TIE = {};

    private Buckets() {}

    /** The bucket that holds just this row. */
    static Row of(Layout layout, Row row) {
        Accumulator[] accumulators = layout.start();
        Cells cells = new Cells().moveTo(row.cells(), 0);
        for (Accumulator accumulator : accumulators) {
            accumulator.add(cells, row);
        }
        return bucket(lastCompleteAt(layout, row.time()) + layout.resolution(), accumulators);
    }

    /** A stored bucket, with another of the same step. */
    static Row merged(Layout layout, Cells stored, Row more) {
        Accumulator[] accumulators = layout.start();
        for (Cells partials : List.of(stored, new Cells().moveTo(more.cells(), 0))) {
            for (int i = 0; i < accumulators.length; i++) {
                accumulators[i].merge(Values.enterGroup(partials.at(i)));
            }
        }
        return bucket(more.time(), accumulators);
    }

    /** The last millisecond before the step that a time is in. */
    static long lastCompleteAt(Layout layout, long time) {
        return time - Math.floorMod(time, layout.resolution()) - 1;
    }

    private static Row bucket(long time, Accumulator[] accumulators) {
        return new Row(time, NO_TIE, Item.partialsOf(accumulators));
    }
}
