package dev.freshet.benchmarks.freshness;

import dev.freshet.benchmarks.Broker;
import java.util.Map;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.KStream;

/**
 * A stateless topology with Freshet's hops, threads and commit interval. Its arguments are the brokers, its name and a
 * folder. It writes each event to {@code NAME-readable} after two hops, and to {@code NAME-scored} after three.
 */
public final class HopsRival {
    private HopsRival() {}

    public static void main(String[] arguments) {
        String name = arguments[1];
        StreamsBuilder builder = new StreamsBuilder();
        KStream<byte[], byte[]> readable = builder.<byte[], byte[]>stream(Broker.inputOf(name))
                .selectKey((key, event) -> event)
                .repartition()
                .repartition();
        readable.to(name + "-readable");
        readable.repartition().to(name + "-scored");
        KafkaStreams streams = new KafkaStreams(
                builder.build(),
                new StreamsConfig(Map.of(
                        StreamsConfig.BOOTSTRAP_SERVERS_CONFIG,
                        arguments[0],
                        StreamsConfig.APPLICATION_ID_CONFIG,
                        name,
                        StreamsConfig.STATE_DIR_CONFIG,
                        arguments[2],
                        StreamsConfig.NUM_STREAM_THREADS_CONFIG,
                        2,
                        StreamsConfig.PROCESSING_GUARANTEE_CONFIG,
                        StreamsConfig.EXACTLY_ONCE_V2,
                        StreamsConfig.POLL_MS_CONFIG,
                        20,
                        StreamsConfig.DEFAULT_KEY_SERDE_CLASS_CONFIG,
                        Serdes.ByteArraySerde.class,
                        StreamsConfig.DEFAULT_VALUE_SERDE_CLASS_CONFIG,
                        Serdes.ByteArraySerde.class)));
        streams.setStateListener((now, before) -> System.out.println(now));
        streams.start();
    }
}
