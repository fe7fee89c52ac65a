package dev.freshet.store.timeline;

import java.util.List;

/**
 * What to read from a timeline. The answer has the values of each window's aggregates in order, then the columns of the
 * latest row.
 */
public record Query(Layout layout, List<Window> windows, List<Latest> latest) {
    /** Some of the layout's aggregates, by index, over one window. */
    public record Window(WindowSpec windowSpec, List<Integer> aggregates) {}

    /**
     * A cell of the latest row.
     *
     * @param timeToLive the age in milliseconds at which it expires, or 0 for never
     */
    public record Latest(int cell, long timeToLive) {}

    public boolean hasWindowByCount() {
        for (Window window : windows) {
            if (window.windowSpec().most() > 0) {
                return true;
            }
        }
        return false;
    }

    /** The number of values in the answer. */
    public int width() {
        int width = latest.size();
        for (Window window : windows) {
            width += window.aggregates().size();
        }
        return width;
    }
}
