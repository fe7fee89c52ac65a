package dev.freshet.kafka.streams;

/**
 * What an instance may use.
 *
 * @param threads stream threads
 * @param memoryBytes for RocksDB's cache and write buffers, over all partitions
 * @param standbys how many copies of each partition other instances keep
 * @param inMemory whether the stores are on the heap instead
 * @param atLeastOnce whether results are published outside the transactions, so that a failure may repeat some
 * @param index of decisions
 */
public record Tuning(
        int threads, long memoryBytes, int standbys, boolean inMemory, boolean atLeastOnce, IndexLimits index) {
    /** With the default index. */
    public Tuning(int threads, long memoryBytes, int standbys, boolean inMemory, boolean atLeastOnce) {
        this(threads, memoryBytes, standbys, inMemory, atLeastOnce, IndexLimits.DEFAULT);
    }

    public static final long DEFAULT_MEMORY = 256L << 20;

    /** The defaults, but for the number of threads. */
    public static Tuning withThreads(int threads) {
        return new Tuning(threads, DEFAULT_MEMORY, 1, false, false);
    }
}
