package dev.freshet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.definition.SourceSpec;
import dev.freshet.files.EventSorter;
import dev.freshet.store.value.ByteWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * Sends sorted events in batches, each of which the server writes whole or not at all. A batch ends between two times
 * where it can, so the inboxes always hold all of the load up to some time.
 */
final class Upload {
    private static final int BATCH_BYTES = 4 << 20;
    private static final int BATCH_ROWS = 100_000;
    private static final int LARGEST_BATCH = 24 << 20;

    /** Long enough for an instance to restart. */
    private static final Duration TIMEOUT = Duration.ofSeconds(60);

    /** Each waits five seconds. */
    private static final int TRIES_TO_A_WORD = 6;

    private record Sent(int rows, String token) {}

    private final Server server;
    private final String path;
    private final List<SourceSpec> sources;
    private final List<ByteWriter> batch = new ArrayList<>();
    private final List<Sent> sent = new ArrayList<>();
    private int rows;
    private int bytes;
    private long lastTime;

    Upload(Server server, long load, boolean scored, List<SourceSpec> sources) {
        this.server = server;
        this.sources = sources;
        path = "/internal/loads/" + load + "?score=" + scored;
        sources.forEach(source -> batch.add(new ByteWriter(1024)));
    }

    void send(EventSorter events) {
        try (ProgressBar progress = new ProgressBar("Sending", events.size(), "events")) {
            events.forEach(event -> {
                if (bytes > LARGEST_BATCH
                        || rows == 2 * BATCH_ROWS
                        || ((bytes > BATCH_BYTES || rows >= BATCH_ROWS) && event.time() != lastTime)) {
                    progress.advance(flush());
                }
                ByteWriter ofSource = batch.get(event.source());
                ofSource.writeByte(ofSource.size() == 0 ? '[' : ',').writeRaw(event.content());
                rows++;
                bytes += event.content().length + 1;
                lastTime = event.time();
            });
            progress.advance(flush());
        }
    }

    /** Returns once every event sent has been counted or refused, or if wanted, is also readable and scored. */
    void await(boolean scored) {
        try (ProgressBar progress = new ProgressBar("Waiting", acknowledged(), "events")) {
            for (Sent part : sent) {
                byte[] request = ("{\"token\":\"" + part.token() + "\",\"unscored\":" + !scored + "}").getBytes(UTF_8);
                for (int tries = 1; !isDone(request, tries % TRIES_TO_A_WORD == 0); tries++) {
                    progress.advance(0);
                }
                progress.advance(part.rows());
            }
        } catch (Server.UnavailableException gone) {
            throw new CommandException(
                    gone.getMessage() + " (Kafka has all the events, and they will be counted when it runs again)");
        }
    }

    private boolean isDone(byte[] request, boolean saysWhyNot) {
        return Server.retrying(TIMEOUT, () -> ask(request, saysWhyNot));
    }

    private boolean ask(byte[] request, boolean saysWhyNot) {
        try {
            server.post("/internal/wait", request);
            return true;
        } catch (Server.UnavailableException unavailable) {
            if (!unavailable.answered) {
                throw unavailable;
            }
            if (saysWhyNot) {
                System.err.println("Still waiting: " + unavailable.getMessage());
            }
            return false;
        }
    }

    private int flush() {
        if (rows == 0) {
            return 0;
        }
        ByteWriter body = new ByteWriter(bytes + 1024);
        for (int source = 0; source < sources.size(); source++) {
            if (batch.get(source).size() > 0) {
                body.writeRaw(((body.size() == 0 ? "{\"" : ",\"")
                                + sources.get(source).name() + "\":")
                        .getBytes(UTF_8));
                body.writeRaw(batch.get(source).toBytes()).writeByte(']');
                batch.get(source).clear();
            }
        }
        Sent part = new Sent(rows, post(body.writeByte('}').toBytes()));
        sent.add(part);
        rows = 0;
        bytes = 0;
        return part.rows();
    }

    private String post(byte[] body) {
        // Without ids, a batch that was written though its answer was lost would count twice.
        boolean repeatable = sources.stream().allMatch(source -> source.idColumn() != null);
        try {
            return Server.parse(Server.retrying(repeatable ? TIMEOUT : Duration.ZERO, () -> server.post(path, body)))
                    .path("token")
                    .asText();
        } catch (Server.UnavailableException | CommandException failure) {
            throw new CommandException(failure.getMessage() + " (the first " + acknowledged()
                    + " events in time order were acknowledged, and the next " + rows
                    + " were written either all or not at all; "
                    + (repeatable
                            ? "loading again counts none twice)"
                            : "without ids, loading them again counts them again)"));
        }
    }

    private long acknowledged() {
        return sent.stream().mapToLong(Sent::rows).sum();
    }
}
