package dev.freshet.serving.settings;

import dev.freshet.api.Pipeline;
import dev.freshet.error.StartupException;
import dev.freshet.formats.RegistrySettings;
import dev.freshet.serving.guard.Protection;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How to run one instance.
 *
 * @param models by scorer, files that take the place of the models in the definitions
 * @param prompt the scorers that decide the events of the user's topics as soon as they are read
 * @param host the address that both APIs listen on
 * @param httpPort 0 for a free one, as for gRPC
 * @param advertised where other instances and clients reach gRPC, as HOST or HOST:PORT; null for where it listens
 * @param registry null if there is no Schema Registry
 */
public record InstanceSettings(
        Pipeline pipeline,
        Map<String, Path> models,
        List<String> prompt,
        String host,
        int httpPort,
        int grpcPort,
        @Nullable String advertised,
        @Nullable RegistrySettings registry,
        Protection protection,
        ServingTiming timing) {
    /** Those with the default timing, and no prompt scoring. */
    public InstanceSettings(
            Pipeline pipeline,
            Map<String, Path> models,
            String host,
            int httpPort,
            int grpcPort,
            @Nullable String advertised,
            @Nullable RegistrySettings registry,
            Protection protection) {
        this(
                pipeline,
                models,
                List.of(),
                host,
                httpPort,
                grpcPort,
                advertised,
                registry,
                protection,
                ServingTiming.DEFAULT);
    }

    /** Those for loopback, without a Schema Registry. */
    public InstanceSettings(
            Pipeline pipeline,
            Map<String, Path> models,
            String host,
            int httpPort,
            int grpcPort,
            @Nullable String advertised) {
        this(pipeline, models, host, httpPort, grpcPort, advertised, null, Protection.LOOPBACK);
    }

    /** The advertised address, once the gRPC port is known. */
    public String addressFor(int boundPort) {
        if (advertised != null) {
            return advertised.matches(".*:\\d+") ? advertised : advertised + ":" + boundPort;
        }
        try {
            String name = InetAddress.getByName(host).isAnyLocalAddress()
                    ? InetAddress.getLocalHost().getHostName()
                    : host;
            return (name.contains(":") ? "[" + name + "]" : name) + ":" + boundPort;
        } catch (UnknownHostException nameless) {
            throw new StartupException("cannot tell this machine's name; give one with --advertise", nameless);
        }
    }
}
