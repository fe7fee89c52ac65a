package dev.freshet.cli;

import dev.freshet.kafka.streams.IndexLimits;
import dev.freshet.kafka.streams.Tuning;
import java.util.Locale;
import picocli.CommandLine.Option;

/** The options of {@code serve} that say what an instance may use. */
final class TuningOptions {
    /** Where stores are kept. */
    enum Stores {
        ROCKSDB,
        MEMORY
    }

    /** How often a result may be published. */
    enum Guarantee {
        EXACTLY_ONCE,
        AT_LEAST_ONCE;
        /** As the option spells it. */
        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    @Option(names = "--threads", paramLabel = "N", description = "Stream threads (default: one a core, up to 4).")
    int threads = Math.min(4, Runtime.getRuntime().availableProcessors());

    @Option(
            names = "--memory",
            paramLabel = "SIZE",
            converter = MemorySize.class,
            description = "For RocksDB, over all partitions (default: 256MiB).")
    long memory = Tuning.DEFAULT_MEMORY;

    @Option(
            names = "--standbys",
            paramLabel = "N",
            description = "Copies of each partition on other instances (default: 1).")
    int standbys = 1;

    @Option(names = "--stores", paramLabel = "KIND", description = "rocksdb (the default), or memory for the heap.")
    Stores stores = Stores.ROCKSDB;

    @Option(
            names = "--guarantee",
            paramLabel = "KIND",
            description = "exactly-once (the default), or at-least-once for results that come sooner and may repeat.")
    Guarantee guarantee = Guarantee.EXACTLY_ONCE;

    @Option(
            names = "--index-days",
            paramLabel = "N",
            description = "How long decisions can be searched here; 0 for no index (default: 30).")
    int indexDays = IndexLimits.DEFAULT.days();

    @Option(
            names = "--quality-days",
            paramLabel = "N",
            description = "How long decisions are in Quality here; 0 for not at all (default: 180).")
    int qualityDays = IndexLimits.DEFAULT.qualityDays();

    @Option(
            names = "--index-size",
            paramLabel = "SIZE",
            converter = MemorySize.class,
            description = "On disk, past which the oldest go sooner (default: 8GiB).")
    long indexSize = IndexLimits.DEFAULT.bytes();

    Tuning toTuning() {
        return new Tuning(
                threads,
                memory,
                standbys,
                stores == Stores.MEMORY,
                guarantee == Guarantee.AT_LEAST_ONCE,
                new IndexLimits(indexDays, qualityDays, indexSize));
    }
}
