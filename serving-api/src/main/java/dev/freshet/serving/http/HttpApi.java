package dev.freshet.serving.http;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import dev.freshet.engine.backfill.RevisionStatus;
import dev.freshet.error.RequestException;
import dev.freshet.serving.calls.Calls;
import dev.freshet.serving.calls.Changes;
import dev.freshet.serving.calls.DeadLetterReplay;
import dev.freshet.serving.calls.DeadLetters;
import dev.freshet.serving.calls.SourceHorizon;
import dev.freshet.serving.cluster.ClusterStatus;
import dev.freshet.serving.cluster.Relay;
import dev.freshet.serving.desk.Desk;
import dev.freshet.serving.feast.FeastCalls;
import dev.freshet.serving.guard.Admission;
import dev.freshet.serving.guard.Protection;
import dev.freshet.serving.guard.Right;
import dev.freshet.serving.guard.Tls;
import dev.freshet.serving.monitor.Monitor;
import dev.freshet.serving.settings.InstanceSettings;
import dev.freshet.serving.settings.Ports;
import io.javalin.Javalin;
import io.javalin.compression.CompressionStrategy;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import io.javalin.util.JavalinException;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.SecureRequestCustomizer;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/** The HTTP server. */
public final class HttpApi implements AutoCloseable {

    /** For the connectors, health checks and refusals too. */
    private static final int SPARE_THREADS = Routes.MOST_STREAMS + Routes.MOST_PROBES + 32;

    private static final ObjectMapper JSON =
            new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);

    private final Javalin server;
    private final TopicRoutes topics;
    private final Set<String> routes = new TreeSet<>();

    record Status(
            int partitions,
            List<ClusterStatus.Member> instances,
            List<SourceHorizon> sources,
            List<RevisionStatus> revisions) {}

    public HttpApi(
            Calls calls,
            Relay relay,
            Changes changes,
            Desk desk,
            DeadLetters letters,
            DeadLetterReplay replay,
            Monitor monitor,
            Admission admission,
            InstanceSettings settings) {
        Protection protection = settings.protection();
        TopicRoutes topicRoutes = new TopicRoutes(calls, letters, replay);
        topics = topicRoutes;
        server = Javalin.create(config -> {
            config.startup.showJavalinBanner = false;
            config.startup.showOldJavalinVersionWarning = false;
            config.startup.startupWatcherEnabled = false;
            config.http.compressionStrategy = CompressionStrategy.NONE;
            config.http.defaultContentType = "application/json";
            config.http.prefer405over404 = true;
            config.jetty.modifyServer(
                    jetty -> jetty.setStopTimeout(settings.timing().drain().toMillis()));
            config.events.handlerAdded(route -> routes.add(route.getHttpMethod().name() + " " + route.getPath()));
            config.routes.exception(Exception.class, Problems::respond);
            config.routes.exception(HttpResponseException.class, Problems::respond);
            QueuedThreadPool threads = new QueuedThreadPool(protection.mostCalls()
                    + SPARE_THREADS
                    + Runtime.getRuntime().availableProcessors());
            config.jetty.threadPool = threads;
            config.jetty.addConnector((jetty, plain) -> connectorFor(jetty, plain, settings));
            Routes guarded = new Routes(config.routes, protection, admission, settings.host(), threads);
            addStatusRoutes(guarded, calls, monitor);
            DataRoutes data = new DataRoutes(calls, desk.explanations(), relay);
            data.addTo(guarded);
            FeastRoutes feast = new FeastRoutes(new FeastCalls(calls), relay);
            feast.addTo(guarded);
            relay.answerWith(call -> call.getRoute().equals(FeastRoutes.READ)
                    ? feast.answer(call.getBody().toByteArray())
                    : data.answer(call));
            new LoadRoutes(calls, letters, topicRoutes).addTo(guarded);
            new ChangeRoutes(changes, desk.policies()).addTo(guarded);
            new DeskRoutes(desk).addTo(guarded);
            new ConsoleRoutes(monitor).addTo(guarded);
            topicRoutes.addTo(guarded);
        });
        try {
            server.start();
        } catch (JavalinException failure) {
            throw Ports.cannotListen("HTTP", settings.host(), settings.httpPort(), failure);
        }
    }

    private static void addStatusRoutes(Routes routes, Calls calls, Monitor monitor) {
        routes.get("/health/live", Right.NONE, http -> http.result("{\"status\":\"live\"}"));
        // The second is Feast's name for it.
        for (String path : List.of("/health/ready", "/health")) {
            routes.get(path, Right.NONE, http -> {
                if (!calls.cluster().isReady()) {
                    throw RequestException.tryAgain(
                            "this instance is not ready: it has yet to catch up, is cut off, or is stopping");
                }
                http.result("{\"status\":\"ready\"}");
            });
        }
        routes.get(
                "/openapi.json",
                Right.READ,
                http -> http.result(requireNonNull(HttpApi.class.getResourceAsStream("openapi.json"))));
        routes.probe("/v1/status", Right.READ, http -> {
            ClusterStatus status = calls.cluster().status();
            respond(http, new Status(status.partitions(), status.instances(), calls.horizons(), monitor.revisions()));
        });
        routes.probe(
                "/metrics",
                Right.READ,
                http -> http.contentType("text/plain; version=0.0.4; charset=utf-8")
                        .result(monitor.scrape()));
    }

    private static ServerConnector connectorFor(Server jetty, HttpConfiguration http, InstanceSettings settings) {
        Tls tls = settings.protection().tls();
        SslContextFactory.Server secure = null;
        if (tls != null) {
            secure = new SslContextFactory.Server();
            secure.setSslContext(tls.forHttp());
            // A probe calls by address, whatever names the certificate has.
            http.addCustomizer(new SecureRequestCustomizer(false));
        }
        ServerConnector connector = new ServerConnector(jetty, secure, new HttpConnectionFactory(http));
        connector.setHost(settings.host());
        connector.setPort(settings.httpPort());
        connector.setAcceptQueueSize(settings.protection().mostCalls() * 4);
        return connector;
    }

    static void respond(Context http, Object response) throws IOException {
        http.result(JSON.writeValueAsBytes(response));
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
