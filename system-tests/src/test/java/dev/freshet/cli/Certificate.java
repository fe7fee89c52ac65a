package dev.freshet.cli;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.freshet.serving.guard.Tls;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;

/** A self-signed certificate for loopback. */
final class Certificate {
    private Certificate() {}

    /** Writes {@code store.p12}, {@code cert.pem} and {@code key.pem} to a folder. */
    static Tls makeIn(Path folder) throws Exception {
        Stack.run(folder, (Object[]) (Stack.JAVA.resolveSibling("keytool")
                        + " -genkeypair -alias own -keyalg EC -dname CN=test -ext san=ip:127.0.0.1 -keystore store.p12 -storepass changeit")
                .split(" "));
        KeyStore store = KeyStore.getInstance(folder.resolve("store.p12").toFile(), "changeit".toCharArray());
        return new Tls(
                writePem(
                        folder.resolve("cert.pem"),
                        "CERTIFICATE",
                        store.getCertificate("own").getEncoded()),
                writePem(
                        folder.resolve("key.pem"),
                        "PRIVATE KEY",
                        store.getKey("own", "changeit".toCharArray()).getEncoded()),
                null);
    }

    private static Path writePem(Path file, String kind, byte[] content) throws IOException {
        return Files.writeString(
                file,
                "-----BEGIN %s-----\n%s\n-----END %1$s-----\n"
                        .formatted(kind, Base64.getMimeEncoder().encodeToString(content)),
                US_ASCII);
    }
}
