package dev.freshet.serving.http;

import dev.freshet.pipeline.kafka.TopicReader;
import dev.freshet.serving.Calls;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import org.apache.kafka.common.KafkaException;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;

/**
 * The scores, the decisions, the publications and the dead letters, streamed as JSON Lines from the start of their
 * topics.
 */
final class TopicRoutes {
    /** The response header that names the topic of the dead letters. */
    private static final String TOPIC_HEADER = "Freshet-Topic";

    private final Calls calls;
    private volatile boolean stopping;

    TopicRoutes(Calls calls) {
        this.calls = calls;
    }

    void addTo(RoutesConfig routes) {
        routes.get("/v1/scores/{scorer}", http -> stream(http, calls.scores(http.pathParam("scorer"))));
        routes.get("/v1/published/{name}", http -> stream(http, calls.published(http.pathParam("name"))));
        routes.get("/v1/decisions/{scorer}", http -> stream(http, calls.decisions(http.pathParam("scorer"))));
        routes.get(
                "/v1/dead-letters",
                http -> stream(http.header(TOPIC_HEADER, calls.deadLetterTopic()), calls.deadLetters()));
    }

    void stop() {
        stopping = true;
    }

    private void stream(Context http, TopicReader topic) {
        boolean follow = "true".equals(http.queryParam("follow"));
        try (topic) {
            http.contentType("application/x-ndjson");
            OutputStream out = http.res().getOutputStream();
            while (follow || !topic.atEnd()) {
                if (stopping) {
                    throw new IOException("the instance is stopping");
                }
                List<byte[]> records = topic.poll();
                for (byte[] record : records) {
                    out.write(record);
                    out.write('\n');
                }
                if (follow && records.isEmpty()) {
                    // Only a write shows that a follower has gone. JSON allows a space before the next value.
                    out.write(' ');
                }
                out.flush();
            }
        } catch (IOException | KafkaException failure) {
            // Breaking the connection keeps a part from passing for the whole.
            ServletContextRequest.getServletContextRequest(http.req())
                    .getServletChannel()
                    .abort(failure);
        }
    }
}
