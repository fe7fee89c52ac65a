package dev.freshet.store.state;

import java.util.Map;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.state.KeyValueBytesStoreSupplier;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.Stores;

/** Builds the Kafka Streams stores that {@link StoreAccess} works on. */
public final class StageStores {
    private StageStores() {}

    /** A RocksDB store with a changelog of the given topic settings. */
    public static StoreBuilder<?> durable(String name, Map<String, String> changelog) {
        return builder(Stores.persistentKeyValueStore(name)).withLoggingEnabled(changelog);
    }

    /** A store that holds nothing, for a stage that only needs to hear of commits. */
    public static StoreBuilder<?> empty(String name) {
        return builder(Stores.inMemoryKeyValueStore(name)).withLoggingDisabled();
    }

    private static StoreBuilder<?> builder(KeyValueBytesStoreSupplier inner) {
        KeyValueBytesStoreSupplier supplier = new KeyValueBytesStoreSupplier() {
            @Override
            public String name() {
                return inner.name();
            }

            @Override
            public KeyValueStore<Bytes, byte[]> get() {
                return new PartitionStore(inner.get());
            }

            @Override
            public String metricsScope() {
                return inner.metricsScope();
            }
        };
        return Stores.keyValueStoreBuilder(supplier, Serdes.Bytes(), Serdes.ByteArray());
    }
}
