package dev.freshet.cli;

import dev.freshet.formats.RegistrySettings;
import java.io.IOException;
import java.nio.file.Files;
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
        try {
            return urls == null
                    ? null
                    : RegistrySettings.of(
                            urls,
                            credentials == null
                                    ? null
                                    : Files.readString(credentials)
                                            .replaceFirst("^\\uFEFF", "")
                                            .strip());
        } catch (IOException failure) {
            throw new CommandException(
                    "cannot read " + credentials + ": " + failure.getClass().getSimpleName());
        }
    }
}
