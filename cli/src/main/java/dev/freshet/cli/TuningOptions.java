package dev.freshet.cli;

import dev.freshet.pipeline.kafka.KafkaSettings;
import dev.freshet.pipeline.topology.Tuning;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code serve} that say what an instance may use, and how it talks to Kafka. */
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
            names = "--kafka",
            paramLabel = "NAME=VALUE",
            converter = Assignment.Converter.class,
            description = "A setting for Kafka's clients or Kafka Streams.")
    List<Assignment> kafka = new ArrayList<>();

    @Option(names = "--kafka-config", paramLabel = "FILE", description = "A properties file of such settings.")
    @Nullable
    Path kafkaFile;

    Tuning toTuning() {
        return new Tuning(threads, memory, standbys, stores == Stores.MEMORY, guarantee == Guarantee.AT_LEAST_ONCE);
    }

    KafkaSettings kafkaSettings() {
        Properties file = new Properties();
        if (kafkaFile != null) {
            try {
                file.load(new StringReader(Files.readString(kafkaFile).replaceFirst("^\\uFEFF", "")));
            } catch (IOException | IllegalArgumentException failure) {
                throw new CommandException("cannot read " + kafkaFile + " as Kafka properties in UTF-8: "
                        + failure.getClass().getSimpleName());
            }
        }
        Map<String, String> settings = new HashMap<>();
        file.forEach(
                (name, value) -> settings.put(name.toString(), value.toString().strip()));
        kafka.forEach(setting -> settings.put(setting.name(), setting.value()));
        return new KafkaSettings(settings);
    }
}
