package dev.freshet.serving.http;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import dev.freshet.pipeline.error.RequestException;
import dev.freshet.serving.Calls;
import dev.freshet.serving.Changes;
import dev.freshet.serving.Metrics;
import dev.freshet.serving.Ports;
import io.javalin.Javalin;
import io.javalin.compression.CompressionStrategy;
import io.javalin.http.HttpResponseException;
import io.javalin.util.JavalinException;

/** The HTTP server. */
public final class HttpApi implements AutoCloseable {
    private static final int DRAIN_MILLIS = 5000;
    static final ObjectMapper JSON = new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);

    private final Javalin server;
    private final TopicRoutes topics;

    public HttpApi(Calls calls, Changes changes, Metrics metrics, String host, int port) {
        TopicRoutes topicRoutes = new TopicRoutes(calls);
        topics = topicRoutes;
        server = Javalin.create(config -> {
            config.startup.showJavalinBanner = false;
            config.startup.showOldJavalinVersionWarning = false;
            config.startup.startupWatcherEnabled = false;
            config.http.compressionStrategy = CompressionStrategy.NONE;
            config.http.defaultContentType = "application/json";
            config.http.prefer405over404 = true;
            config.jetty.modifyServer(jetty -> jetty.setStopTimeout(DRAIN_MILLIS));
            config.routes.exception(Exception.class, Problems::answer);
            config.routes.exception(HttpResponseException.class, Problems::answer);
            config.routes.get("/health/live", http -> http.result("{\"status\":\"live\"}"));
            config.routes.get("/health/ready", http -> {
                if (!calls.cluster().isReady()) {
                    throw RequestException.tryAgain("this instance cannot answer for every key yet");
                }
                http.result("{\"status\":\"ready\"}");
            });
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
