package dev.freshet.kafka.streams;

/**
 * How much an instance's indexes of decisions and of their quality keep.
 *
 * @param days since a decision was written; 0 for no index
 * @param qualityDays for which a decision is in Quality, and can take a label; none without an index
 * @param bytes on disk, of each
 */
public record IndexLimits(int days, int qualityDays, long bytes) {
    public static final IndexLimits DEFAULT = new IndexLimits(30, 180, 8L << 30);
}
