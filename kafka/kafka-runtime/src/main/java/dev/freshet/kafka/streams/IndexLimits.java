package dev.freshet.kafka.streams;

/**
 * How much an instance's index of decisions keeps.
 *
 * @param days since a decision was written; 0 for no index
 * @param bytes on disk
 */
public record IndexLimits(int days, long bytes) {
    public static final IndexLimits DEFAULT = new IndexLimits(30, 8L << 30);
}
