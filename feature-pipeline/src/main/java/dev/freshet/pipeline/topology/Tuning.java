package dev.freshet.pipeline.topology;

/**
 * What an instance may use.
 *
 * @param threads stream threads
 * @param memoryBytes for RocksDB's cache and write buffers, over all partitions
 */
public record Tuning(int threads, long memoryBytes) {
    public static final long DEFAULT_MEMORY = 256L << 20;

    /** The defaults, but for the number of threads. */
    public static Tuning withThreads(int threads) {
        return new Tuning(threads, DEFAULT_MEMORY);
    }
}
