package dev.freshet.client;

import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * What a search of an index has found.
 *
 * @param nearest the nearest first
 * @param lag how long ago the state that answered was last known to hold every event
 */
public record Neighbours(List<Neighbour> nearest, Duration lag) {
    /**
     * A row of the table.
     *
     * @param key by entity, a {@code Long} or a {@code String}
     * @param score the cosine, the dot product or the distance
     */
    public record Neighbour(Map<String, Object> key, double score) {}
}
