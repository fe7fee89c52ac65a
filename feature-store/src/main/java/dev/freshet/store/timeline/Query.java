package dev.freshet.store.timeline;

import java.util.List;

/**
 * What to read from a timeline. The answer has the values of each window's aggregates in order, then the columns of
 * the latest row.
 */
public record Query(Layout layout, List<Window> windows, List<Integer> latestColumns) {
    /**
     * The rows with {@code t - delay - size < time <= t - delay}, in milliseconds.
     *
     * @param aggregates indexes into the layout's aggregates
     */
    public record Window(long size, long delay, List<Integer> aggregates) {}

    /** The number of values in the answer. */
    public int width() {
        int width = latestColumns.size();
        for (Window window : windows) {
            width += window.aggregates().size();
        }
        return width;
    }
}
