package dev.freshet.store.timeline;

import dev.freshet.store.aggregate.Accumulator;

/**
 * The row that stands for all that a {@link Layout.Keeps#SUMMARY} timeline has pruned. It comes before every other, and
 * its cells are partials.
 */
final class Base {
    static final long TIME = Long.MIN_VALUE / 4;

    private Base() {}

    static Row of(Accumulator[] accumulators) {
        return new Row(TIME, new byte[0], Item.partialsOf(accumulators));
    }
}
