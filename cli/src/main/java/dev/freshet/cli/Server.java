package dev.freshet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.freshet.error.Messages;
import dev.freshet.serving.guard.Tls;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.ConnectException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.function.Supplier;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The instance that a command talks to, over HTTP. */
final class Server {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Duration ANSWER_PATIENCE = Duration.ofSeconds(90);
    private static final Duration RETRY_PAUSE = Duration.ofMillis(250);

    /** A failure that may pass: no connection, or an answer of "try again". */
    static final class UnavailableException extends RuntimeException {
        private static final long serialVersionUID = 1;

        /** Whether an instance was there to answer. */
        final boolean answered;

        UnavailableException(String message, boolean answered) {
            super(message);
            this.answered = answered;
        }
    }

    @Option(
            names = "--server",
            paramLabel = "URL",
            description = "An instance's HTTP address (default: ${DEFAULT-VALUE}).")
    String url = "http://127.0.0.1:8080";

    @Option(
            names = "--token-file",
            paramLabel = "FILE",
            description = "Holds its bearer token (default: FRESHET_TOKEN).")
    @Nullable
    Path tokenFile;

    @Option(
            names = "--tls-ca",
            paramLabel = "FILE",
            description = "The certificates to trust, in PEM (default: the JVM's).")
    @Nullable
    Path authorities;

    private @Nullable HttpClient client;

    /** Text as one step of a path. */
    static String step(String name) {
        return URLEncoder.encode(name, UTF_8).replace("+", "%20");
    }

    static JsonNode parse(byte[] json) {
        return parse(json, JsonNode.class);
    }

    static <T> T parse(byte[] json, Class<T> type) {
        try {
            return JSON.readValue(json, type);
        } catch (IOException foreign) {
            throw new CommandException("the server's answer is not one of this version of Freshet");
        }
    }

    /** Repeats a call that is safe to repeat while it is unavailable, for up to the given time. */
    static <T> T retrying(Duration timeout, Supplier<T> call) {
        long deadline = System.nanoTime() + timeout.toNanos();
        while (true) {
            try {
                return call.get();
            } catch (UnavailableException unavailable) {
                if (System.nanoTime() > deadline) {
                    throw unavailable;
                }
                LockSupport.parkNanos(RETRY_PAUSE.toNanos());
            }
        }
    }

    byte[] get(String path) {
        return bodyOf(send(request(path).GET()));
    }

    byte[] post(String path, byte[] json) {
        return bodyOf(send(request(path)
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofByteArray(json))));
    }

    byte[] post(String path, JsonNode json) {
        return post(path, json.toString().getBytes(UTF_8));
    }

    byte[] put(String path, JsonNode json) {
        return bodyOf(send(request(path)
                .header("Content-Type", "application/json")
                .PUT(HttpRequest.BodyPublishers.ofString(json.toString()))));
    }

    /** A parameter of an address, with the sign that may follow it, or nothing for null. */
    static String parameter(String name, @Nullable Object value) {
        return value == null ? "" : step(name) + "=" + step(value.toString()) + "&";
    }

    /** Passes on each line of a streamed answer until {@code lines} says to stop, and returns the answer's headers. */
    java.net.http.HttpHeaders stream(String path, Predicate<String> lines, Runnable idle) {
        HttpResponse<InputStream> response = send(request(path).GET());
        try (BufferedReader in = new BufferedReader(new InputStreamReader(response.body(), UTF_8), 1 << 16)) {
            for (String line = in.readLine(); line != null && lines.test(line.strip()); line = in.readLine()) {
                if (!hasLine(in)) {
                    idle.run();
                }
            }
            return response.headers();
        } catch (IOException broken) {
            throw lost();
        }
    }

    /** Whether more than the spaces that keep a connection alive has arrived. */
    private static boolean hasLine(BufferedReader in) throws IOException {
        if (!in.ready()) {
            return false;
        }
        in.mark(1);
        boolean more = in.read() != ' ';
        in.reset();
        return more;
    }

    private HttpClient client() {
        if (client == null) {
            HttpClient.Builder builder =
                    HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).connectTimeout(Duration.ofSeconds(5));
            client = (authorities == null ? builder : builder.sslContext(Tls.trusting(authorities))).build();
        }
        return client;
    }

    private HttpRequest.Builder authorized(HttpRequest.Builder request) {
        String token = Settings.secret(tokenFile, Settings.TOKEN_SECRET);
        if (token != null && !token.matches("[!-~]*")) {
            throw new CommandException("the token must be one word, without the rights before it");
        }
        return token == null || token.isEmpty() ? request : request.header("Authorization", "Bearer " + token);
    }

    private HttpRequest.Builder request(String path) {
        try {
            return HttpRequest.newBuilder(
                            URI.create((url.contains("://") ? url : "http://" + url).replaceAll("/+$", "") + path))
                    .timeout(ANSWER_PATIENCE);
        } catch (IllegalArgumentException malformed) {
            throw new CommandException(
                    "--server " + Messages.quote(url) + " is not an HTTP address such as http://127.0.0.1:8080");
        }
    }

    private HttpResponse<InputStream> send(HttpRequest.Builder request) {
        HttpResponse<InputStream> response;
        try {
            response = client().send(authorized(request).build(), HttpResponse.BodyHandlers.ofInputStream());
        } catch (SSLException untrusted) {
            throw new CommandException("TLS with " + url + " failed: " + Messages.rootCause(untrusted)
                    + (authorities == null ? "; --tls-ca names the certificates to trust" : ""));
        } catch (ConnectException refused) {
            throw new UnavailableException("cannot reach " + url + "; is 'freshet serve' running there?", false);
        } catch (IOException | InterruptedException broken) {
            throw lost();
        }
        if (response.statusCode() == 200) {
            return response;
        }
        boolean problem =
                response.headers().firstValue("Content-Type").orElse("").startsWith("application/problem+json");
        String detail = problem
                ? parse(bodyOf(response)).path("detail").asText()
                : url + " answered " + response.statusCode() + "; is it Freshet's HTTP port?";
        if (response.statusCode() == 401) {
            throw new CommandException(detail + "; give one with --token-file or " + Settings.TOKEN_SECRET);
        }
        throw response.statusCode() == 503 ? new UnavailableException(detail, true) : new CommandException(detail);
    }

    private byte[] bodyOf(HttpResponse<InputStream> response) {
        try (InputStream in = response.body()) {
            return in.readAllBytes();
        } catch (IOException broken) {
            throw lost();
        }
    }

    private UnavailableException lost() {
        return new UnavailableException(
                "the connection to " + url + " broke before the answer was complete"
                        + (url.startsWith("https:") ? "" : "; if it has TLS, --server needs https://"),
                false);
    }
}
