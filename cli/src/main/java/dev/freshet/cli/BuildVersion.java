package dev.freshet.cli;

import java.io.IOException;
import java.io.InputStream;
import java.util.Objects;
import java.util.Properties;
import picocli.CommandLine;

/** The version that Maven has written into this jar. */
final class BuildVersion implements CommandLine.IVersionProvider {
    static String number() throws IOException {
        Properties built = new Properties();
        try (InputStream in =
                BuildVersion.class.getResourceAsStream("/META-INF/maven/dev.freshet/cli/pom.properties")) {
            built.load(Objects.requireNonNullElseGet(in, InputStream::nullInputStream));
        }
        return built.getProperty("version", "unknown");
    }

    @Override
    public String[] getVersion() throws IOException {
        return new String[] {"freshet " + number()};
    }
}
