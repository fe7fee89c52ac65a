package dev.freshet.serving.http;

import static java.util.Objects.requireNonNull;

import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.serving.guard.Right;
import dev.freshet.serving.monitor.Monitor;
import io.javalin.http.Context;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;

/** The console's page, its scripts, and what they fetch. Only the routes under /v1 are for other callers too. */
record ConsoleRoutes(Monitor monitor) {
    private static final String WEBJARS = "/META-INF/resources/webjars/";
    private static final Map<String, String> LIBRARIES = Map.of(
            "echarts.js",
            WEBJARS + "echarts/5.3.1/dist/echarts.common.min.js",
            "preact.js",
            WEBJARS + "preact/10.26.4/dist/preact.module.js",
            "hooks.js",
            WEBJARS + "preact/10.26.4/hooks/dist/hooks.module.js");
    private static final Map<String, String> TYPES =
            Map.of("js", "text/javascript", "css", "text/css", "svg", "image/svg+xml", "html", "text/html");

    /** No script runs but its own, whatever an event holds, and nothing is fetched from another host. The hash is that of the import map in index.html. */
    private static final String POLICY =
            "default-src 'self'; script-src 'self' 'sha256-Q2yTFOMWtDvPRY5+p126T8L4WFkGTHOTs1cS6MlIxDA=';"
                    + " base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

    void addTo(Routes routes) {
        // A browser cannot send a token for a page. So the page, which holds no data, comes with the refusal and asks
        // for one.
        routes.get("/", Right.NONE, http -> {
            try {
                routes.require(http, Right.READ);
            } catch (RequestException refused) {
                Problems.setStatus(http, refused);
            }
            sendAsset(http, "index.html");
        });
        routes.get("/console/assets/{file}", Right.NONE, http -> sendAsset(http, http.pathParam("file")));
        routes.get("/console/overview", Right.READ, http -> HttpApi.respond(http, monitor.overview()));
        routes.get("/console/catalog", Right.READ, http -> HttpApi.respond(http, monitor.catalog()));
        routes.get(
                "/console/dead-letters",
                Right.READ,
                http -> HttpApi.respond(
                        http,
                        monitor.indexes()
                                .letters(
                                        Objects.requireNonNullElse(http.queryParam("reason"), ""),
                                        http.queryParam("before"))));
        routes.get(
                "/console/sample/{scorer}",
                Right.READ,
                http -> HttpApi.respond(http, monitor.scores().latest(http.pathParam("scorer"))));
        routes.get(
                "/v1/scores/{scorer}/search",
                Right.READ,
                http -> http.result(monitor.indexes().search(http.pathParam("scorer"), http.queryParamMap())));
        routes.post("/console/entity", Right.READ, http -> {
            Body body = new Body(http, "keys", "as_of");
            http.result(monitor.entities()
                    .of(body.object("keys"), Objects.requireNonNullElseGet(body.time("as_of"), Instant::now)));
        });
        routes.get(
                "/v1/drift/{scorer}",
                Right.READ,
                http -> HttpApi.respond(http, monitor.drift().of(http.pathParam("scorer"))));
        routes.post("/v1/drift/{scorer}/reference", Right.ADMIN, this::setReference);
        routes.post(
                "/v1/drift/{scorer}/reference/undo",
                Right.ADMIN,
                http -> HttpApi.respond(http, monitor.drift().undo(http.pathParam("scorer"))));
    }

    private void setReference(Context http) throws IOException {
        Body body = new Body(http, "from", "to", "origin", "columns");
        Instant from = body.time("from");
        String origin = body.text("origin");
        if ((from == null) == (origin == null)) {
            throw RequestException.badInput("give either 'from', with an optional 'to', or 'origin' and 'columns'");
        }
        String scorer = http.pathParam("scorer");
        HttpApi.respond(
                http,
                from == null
                        ? monitor.drift().referToColumns(scorer, requireNonNull(origin), body.object("columns"))
                        : monitor.drift()
                                .referToPeriod(
                                        scorer,
                                        from,
                                        Objects.requireNonNullElseGet(
                                                body.time("to"),
                                                () -> Instant.ofEpochMilli(System.currentTimeMillis()))));
    }

    private static void sendAsset(Context http, String name) {
        InputStream content = name.matches("[a-z-]+\\.(js|css|svg|html)")
                ? ConsoleRoutes.class.getResourceAsStream(LIBRARIES.getOrDefault(name, "/dev/freshet/console/" + name))
                : null;
        if (content == null) {
            throw new RequestException(
                    RequestException.Kind.UNKNOWN_NAME, "the console has no file " + Messages.quote(name));
        }
        http.contentType(TYPES.get(name.substring(name.indexOf('.') + 1)) + "; charset=utf-8")
                .header("Content-Security-Policy", POLICY)
                .header("X-Content-Type-Options", "nosniff")
                .header("Cache-Control", "no-cache")
                .result(content);
    }
}
