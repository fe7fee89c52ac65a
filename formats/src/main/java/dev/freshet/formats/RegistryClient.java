package dev.freshet.formats;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.freshet.pipeline.error.Messages;
import dev.freshet.pipeline.error.RequestException;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Reads schemas from a Schema Registry. Only its own word that one is absent refuses a record; any other failure is an
 * outage.
 */
final class RegistryClient {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Duration PATIENCE = Duration.ofSeconds(5);
    private static final int MOST_REFERENCES = 1000;

    /** The registry's codes for an unknown subject, version and schema. */
    private static final Set<Integer> ABSENT = Set.of(40_401, 40_402, 40_403);

    /**
     * A schema.
     *
     * @param type AVRO, PROTOBUF or JSON
     * @param references by the name under which it is used, each after those that it uses in turn
     */
    record Registered(String type, String text, Map<String, String> references) {}

    private final RegistrySettings settings;
    private final HttpClient http = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .connectTimeout(PATIENCE)
            .build();

    RegistryClient(RegistrySettings settings) {
        this.settings = settings;
    }

    Registered fetch(int id) throws IOException {
        JsonNode schema = get("/schemas/ids/" + id);
        String type = schema.path("schemaType").asText("AVRO");
        Map<String, String> references = new LinkedHashMap<>();
        // JSON is read without its schema.
        if (!type.equals("JSON")) {
            addReferences(schema, references, new HashSet<>());
        }
        return new Registered(type, schema.path("schema").asText(), references);
    }

    private void addReferences(JsonNode schema, Map<String, String> found, Set<String> seen) throws IOException {
        for (JsonNode reference : schema.path("references")) {
            if (seen.add(reference.path("name").asText()) && seen.size() <= MOST_REFERENCES) {
                // Old records still need a version that has been deleted since.
                JsonNode used = get("/subjects/"
                        + URLEncoder.encode(reference.path("subject").asText(), UTF_8)
                                .replace("+", "%20") + "/versions/"
                        + reference.path("version").asInt() + "?deleted=true");
                addReferences(used, found, seen);
                found.put(reference.path("name").asText(), used.path("schema").asText());
            }
        }
    }

    private JsonNode get(String path) throws IOException {
        IOException last = null;
        for (URI url : settings.urls()) {
            try {
                return get(url, path);
            } catch (IOException failure) {
                last = new IOException(
                        "the Schema Registry at " + url + " does not answer: " + Messages.rootCause(failure));
            }
        }
        throw requireNonNull(last);
    }

    private JsonNode get(URI url, String path) throws IOException {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(url + path))
                .header("Accept", "application/vnd.schemaregistry.v1+json, application/json");
        Optional.ofNullable(settings.authorization()).ifPresent(value -> request.header("Authorization", value));
        CompletableFuture<HttpResponse<byte[]>> call =
                http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofByteArray());
        HttpResponse<byte[]> response;
        try {
            response = call.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
        } catch (ExecutionException | TimeoutException | InterruptedException failure) {
            call.cancel(true);
            throw new IOException(failure);
        }
        JsonNode body = response.statusCode() == 200 || response.statusCode() == 404
                ? JSON.readTree(response.body())
                : JSON.createObjectNode();
        if (ABSENT.contains(body.path("error_code").asInt())) {
            throw RequestException.badInput(
                    "the Schema Registry has no " + Messages.printable(path.replaceAll("\\?.*", "")));
        } else if (!body.path("schema").isTextual()) {
            throw new IOException("status " + response.statusCode()
                    + (response.statusCode() == 401 || response.statusCode() == 403
                            ? "; check its credentials"
                            : ", and no schema"));
        }
        return body;
    }
}
