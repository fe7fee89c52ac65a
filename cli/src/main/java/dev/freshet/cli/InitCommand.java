package dev.freshet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.net.JarURLConnection;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "init", description = "Write a small Maven project with a pipeline, a model and a test.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class InitCommand implements Callable<Integer> {
    private static final String MAVEN = "/META-INF/maven/dev.freshet/";

    /** What a project's pipeline, its tests and its callers ask for. */
    private static final List<String> LIBRARIES = List.of("feature-pipeline", "test-kit", "client");

    private static final Pattern OUR_DEPENDENCY =
            Pattern.compile("<dependency>\\s*<groupId>dev\\.freshet</groupId>\\s*<artifactId>([^<]+)");

    /** By their names among the resources. */
    private static final Map<String, String> FILES = Map.of(
            "Cards.java.txt", "src/main/java/example/Cards.java",
            "risk.onnx", "src/main/resources/example/risk.onnx",
            "CardsTest.java.txt", "src/test/java/example/CardsTest.java",
            "payments.csv", "payments.csv",
            "freshet.properties", "freshet.properties",
            "gitignore", ".gitignore",
            "README.md", "README.md");

    @Parameters(
            arity = "0..1",
            paramLabel = "DIR",
            defaultValue = "cards",
            description = "A new or empty folder (default: ${DEFAULT-VALUE}).")
    Path folder;

    @Override
    public Integer call() throws URISyntaxException {
        try {
            requireEmpty();
            String version = BuildVersion.number();
            write(
                    "pom.xml",
                    new String(read("scaffold/pom.xml.txt"), UTF_8)
                            .replace("@version@", version)
                            .getBytes(UTF_8));
            for (Map.Entry<String, String> file : FILES.entrySet()) {
                write(file.getValue(), read("scaffold/" + file.getKey()));
            }
            install("freshet", version, "pom", read(MAVEN + "freshet/pom.xml"));
            for (String library : withDependencies(LIBRARIES)) {
                install(library, version, "pom", read(MAVEN + library + "/pom.xml"));
                install(
                        library,
                        version,
                        "jar",
                        Files.readAllBytes(Path.of(((JarURLConnection)
                                        find(MAVEN + library + "/pom.xml").openConnection())
                                .getJarFileURL()
                                .toURI())));
            }
        } catch (IOException failure) {
            throw new CommandException("cannot write to " + folder + ": "
                    + failure.getClass().getSimpleName() + " " + failure.getMessage());
        }
        System.out.println("Wrote a project to " + folder + ". Its README.md goes on from here:\n\n  cd " + folder
                + "\n  mvn package\n  freshet serve --config freshet.properties");
        return 0;
    }

    private static Set<String> withDependencies(List<String> libraries) throws IOException {
        Set<String> all = new TreeSet<>(libraries);
        for (String library : libraries) {
            all.addAll(withDependencies(OUR_DEPENDENCY
                    .matcher(new String(read(MAVEN + library + "/pom.xml"), UTF_8))
                    .results()
                    .map(found -> found.group(1))
                    .toList()));
        }
        return all;
    }

    private void requireEmpty() throws IOException {
        try (Stream<Path> inside = Files.list(Files.createDirectories(folder))) {
            if (inside.anyMatch(path -> !path.endsWith(".git"))) {
                throw new CommandException(folder + " is not empty, so nothing was written");
            }
        }
    }

    private void install(String artifact, String version, String kind, byte[] content) throws IOException {
        String path = "lib/dev/freshet/" + artifact + "/" + version + "/" + artifact + "-" + version + "." + kind;
        write(path, content);
        try {
            // Maven warns of a file without one.
            write(
                    path + ".sha1",
                    HexFormat.of()
                            .formatHex(MessageDigest.getInstance("SHA-1").digest(content))
                            .getBytes(UTF_8));
        } catch (NoSuchAlgorithmException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    private void write(String path, byte[] content) throws IOException {
        Files.createDirectories(
                requireNonNull(folder.resolve(path).toAbsolutePath().getParent()));
        Files.write(folder.resolve(path), content);
    }

    private static URL find(String resource) {
        URL found = InitCommand.class.getResource(resource);
        if (found == null) {
            throw new CommandException("init needs Freshet's jars; run it through the freshet script");
        }
        return found;
    }

    private static byte[] read(String resource) throws IOException {
        try (InputStream in = find(resource).openStream()) {
            return in.readAllBytes();
        }
    }
}
