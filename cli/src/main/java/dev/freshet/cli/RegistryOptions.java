package dev.freshet.cli;

import dev.freshet.formats.RegistrySettings;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say where a Schema Registry is. */
final class RegistryOptions {
    @Option(
            names = "--schema-registry",
            paramLabel = "URL",
            description = "For Avro, Protobuf and JSON Schema values in your topics. Several are joined by commas.")
    @Nullable
    String urls;

    @Option(
            names = "--schema-registry-auth",
            paramLabel = "FILE",
            description = "Holds USER:PASSWORD, or Bearer TOKEN.")
    @Nullable
    Path credentials;

    @Nullable
    RegistrySettings toSettings() {
        return urls == null ? null : RegistrySettings.of(urls, Settings.secret(credentials, Settings.REGISTRY_SECRET));
    }
}
