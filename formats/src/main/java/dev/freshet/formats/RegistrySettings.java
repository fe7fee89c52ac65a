package dev.freshet.formats;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.pipeline.error.StartupException;
import java.net.URI;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a Schema Registry is.
 *
 * @param urls of its nodes, without credentials
 * @param authorization the value of that HTTP header, if one is needed
 */
public record RegistrySettings(List<URI> urls, @Nullable String authorization) {
    /**
     * From a list of addresses with commas, and from {@code USER:PASSWORD} or {@code Bearer TOKEN}, which may stand in
     * an address instead.
     */
    public static RegistrySettings of(String addresses, @Nullable String secret) {
        List<URI> urls = new ArrayList<>();
        String credentials = secret;
        for (String address : addresses.split(",", -1)) {
            try {
                URI url = new URI(address.strip().replaceAll("/+$", ""));
                if (url.getHost() == null || !List.of("http", "https").contains(String.valueOf(url.getScheme()))) {
                    throw new java.net.URISyntaxException("", "");
                }
                credentials = credentials != null ? credentials : url.getUserInfo();
                urls.add(new URI(url.getScheme(), null, url.getHost(), url.getPort(), url.getPath(), null, null));
            } catch (java.net.URISyntaxException malformed) {
                // It may hold a password, so it is not repeated.
                throw new StartupException("the Schema Registry's address must be such as https://HOST:PORT");
            }
        }
        if (credentials != null && !credentials.matches("Bearer [!-~]+|\\P{Cntrl}*:\\P{Cntrl}*")) {
            throw new StartupException(
                    "the Schema Registry's credentials must be one line: USER:PASSWORD, or Bearer TOKEN");
        }
        return new RegistrySettings(
                urls,
                credentials == null || credentials.startsWith("Bearer ")
                        ? credentials
                        : "Basic " + Base64.getEncoder().encodeToString(credentials.getBytes(UTF_8)));
    }

    @Override
    public String toString() {
        return urls.toString();
    }
}
