package dev.freshet.kafka.store;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Map;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.Cache;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.WriteBufferManager;

/** One memory budget for all of an instance's RocksDB stores, which would otherwise take about 98 MiB each. */
public final class RocksMemory implements AutoCloseable {
    private static final String SETTING = "freshet.rocksdb.memory";

    /** Of a write buffer's bytes, for its Bloom filter. */
    private static final double FILTER_RATIO = 0.02;

    private final long share;
    private final Cache cache;
    private final WriteBufferManager writeBuffers;

    /** A budget that the stores of so many partitions may share. */
    public RocksMemory(long bytes, int partitions) {
        share = bytes / 2 / partitions;
        RocksDB.loadLibrary();
        cache = new LRUCache(bytes, -1, false, 0.1);
        writeBuffers = new WriteBufferManager(bytes / 2, cache);
    }

    /** The Kafka Streams settings that put every store under this budget. */
    public Map<String, Object> streamsSettings() {
        return Map.of(StreamsConfig.ROCKSDB_CONFIG_SETTER_CLASS_CONFIG, Setter.class, SETTING, this);
    }

    /** Call it after the stores have closed. */
    @Override
    public void close() {
        writeBuffers.close();
        cache.close();
    }

    /** Kafka Streams creates one for each store. */
    public static final class Setter implements RocksDBConfigSetter {
        @Override
        public void setConfig(String storeName, Options options, Map<String, Object> settings) {
            RocksMemory memory = (RocksMemory) requireNonNull(settings.get(SETTING));
            BlockBasedTableConfig table = (BlockBasedTableConfig) options.tableFormatConfig();
            table.setBlockCache(memory.cache);
            table.setCacheIndexAndFilterBlocks(true);
            table.setCacheIndexAndFilterBlocksWithHighPriority(true);
            options.setTableFormatConfig(table);
            options.setWriteBufferManager(memory.writeBuffers);
            // Even an empty write buffer takes its filter and a block. At their usual sizes, those of a hundred
            // stores would fill the budget, and every write would bring a flush.
            long size = Math.min(options.writeBufferSize(), memory.share);
            options.setArenaBlockSize(Math.max(4096, size / 64));
            // Most reads miss the write buffers, and a search of one costs as much as that of a file.
            options.setMemtablePrefixBloomSizeRatio(FILTER_RATIO * size / options.writeBufferSize())
                    .setMemtableWholeKeyFiltering(true);
            // New keys are looked up before they are written, so misses need the filters too.
            options.setOptimizeFiltersForHits(false);
            // Otherwise an erased value could stay in a quiet file for ever.
            options.setPeriodicCompactionSeconds(Duration.ofDays(1).toSeconds());
        }

        @Override
        public void close(String storeName, Options options) {}
    }
}
