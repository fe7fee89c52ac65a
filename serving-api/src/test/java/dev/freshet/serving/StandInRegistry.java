package dev.freshet.serving;

import com.sun.net.httpserver.HttpServer;
import dev.freshet.formats.RegistrySettings;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** A Schema Registry on loopback that answers what it is given, to those who have the password. */
final class StandInRegistry implements AutoCloseable {
    final Map<String, Object> answers = new ConcurrentHashMap<>();
    final AtomicInteger requests = new AtomicInteger();
    volatile boolean down;

    private final HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

    StandInRegistry() throws IOException {
        server.createContext("/", exchange -> {
            requests.incrementAndGet();
            Object answer = answers.get(exchange.getRequestURI().getPath());
            int status = down
                    ? 503
                    : !"Basic dXNlcjpwYXNzOndvcmQ="
                                    .equals(exchange.getRequestHeaders().getFirst("Authorization"))
                            ? 401
                            : answer == null ? 404 : 200;
            byte[] body = RunningInstance.JSON.writeValueAsBytes(
                    status == 200 ? answer : Map.of("error_code", 100 * status + 3));
            exchange.sendResponseHeaders(status, body.length);
            try (OutputStream out = exchange.getResponseBody()) {
                out.write(body);
            }
        });
        server.start();
    }

    RegistrySettings settings() {
        return RegistrySettings.of("http://127.0.0.1:" + server.getAddress().getPort(), "user:pass:word");
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
