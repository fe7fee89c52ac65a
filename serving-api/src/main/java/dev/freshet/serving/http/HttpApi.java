package dev.freshet.serving.http;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import dev.freshet.pipeline.error.RequestException;
import dev.freshet.serving.Calls;
import dev.freshet.serving.Changes;
import dev.freshet.serving.DeadLetters;
import dev.freshet.serving.Metrics;
import dev.freshet.serving.Ports;
import dev.freshet.serving.feast.FeastCalls;
import io.javalin.Javalin;
import io.javalin.compression.CompressionStrategy;
import io.javalin.http.Handler;
import io.javalin.http.HttpResponseException;
import io.javalin.util.JavalinException;
import java.util.Set;
import java.util.TreeSet;

/** The HTTP server. */
public final class HttpApi implements AutoCloseable {
    private static final int DRAIN_MILLIS = 5000;
    static final ObjectMapper JSON = new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);

    private final Javalin server;
    private final TopicRoutes topics;
    private final Set<String> routes = new TreeSet<>();

    public HttpApi(Calls calls, Changes changes, DeadLetters letters, Metrics metrics, String host, int port) {
        TopicRoutes topicRoutes = new TopicRoutes(calls, letters);
        topics = topicRoutes;
        server = Javalin.create(config -> {
            config.startup.showJavalinBanner = false;
            config.startup.showOldJavalinVersionWarning = false;
            config.startup.startupWatcherEnabled = false;
            config.http.compressionStrategy = CompressionStrategy.NONE;
            config.http.defaultContentType = "application/json";
            config.http.prefer405over404 = true;
            config.jetty.modifyServer(jetty -> jetty.setStopTimeout(DRAIN_MILLIS));
            config.events.handlerAdded(route -> routes.add(route.getHttpMethod().name() + " " + route.getPath()));
            config.routes.exception(Exception.class, Problems::answer);
            config.routes.exception(HttpResponseException.class, Problems::answer);
            config.routes.get("/health/live", http -> http.result("{\"status\":\"live\"}"));
            Handler ready = http -> {
                if (!calls.cluster().isReady()) {
                    throw RequestException.tryAgain("this instance cannot answer for every key yet");
                }
                http.result("{\"status\":\"ready\"}");
            };
            config.routes.get("/health/ready", ready);
            // Feast's name for it.
            config.routes.get("/health", ready);
            config.routes.get(
                    "/openapi.json",
                    http -> http.result(requireNonNull(HttpApi.class.getResourceAsStream("openapi.json"))));
            new FeastRoutes(new FeastCalls(calls)).addTo(config.routes);
            config.routes.get(
                    "/v1/status",
                    http -> http.result(JSON.writeValueAsBytes(calls.cluster().status())));
            config.routes.get(
                    "/metrics",
                    http -> http.contentType("text/plain; version=0.0.4; charset=utf-8")
                            .result(metrics.scrape()));
            new DataRoutes(calls).addTo(config.routes);
            new LoadRoutes(calls).addTo(config.routes);
            new ChangeRoutes(changes).addTo(config.routes);
            topicRoutes.addTo(config.routes);
        });
        try {
            server.start(host, port);
        } catch (JavalinException failure) {
            throw Ports.cannotListen("HTTP", host, port, failure);
        }
    }

    public Set<String> routes() {
        return Set.copyOf(routes);
    }

    public int port() {
        return server.port();
    }

    @Override
    public void close() {
        topics.stop();
        try {
            server.stop();
        } catch (JavalinException outlasted) {
            // Calls that outlast the drain have been cut off.
        }
    }
}
