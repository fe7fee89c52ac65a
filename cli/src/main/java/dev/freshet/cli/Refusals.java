package dev.freshet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.pipeline.stage.DeadLetter;
import dev.freshet.store.value.ByteWriter;
import java.nio.file.Path;

/** The rows of one load that were not counted, or not scored. All are kept on the dead-letter topic. */
final class Refusals {

    private static final int BATCH_BYTES = 1 << 20;

    private final Server server;
    private final long load;
    private final ByteWriter unsent = new ByteWriter(1024);
    private final RefusalTally tally = new RefusalTally();
    private String topic = "";

    Refusals(Server server, long load) {
        this.server = server;
        this.load = load;
    }

    /** Notes a row that cannot be sent. */
    void add(String source, Path file, long line, byte[] row, String reason) {
        tally.count(DeadLetter.Reason.INVALID.name(), file + " line " + line + ": " + reason);
        byte[] letter = new DeadLetter(source, DeadLetter.Reason.INVALID, reason, load)
                .toJson(System.currentTimeMillis(), out -> DeadLetter.writeRow(out, file, line, row));
        unsent.writeByte(unsent.size() == 0 ? '[' : ',').writeRaw(letter);
        if (unsent.size() > BATCH_BYTES) {
            flush();
        }
    }

    void flush() {
        if (unsent.size() > 0) {
            byte[] body = ("{\"letters\":" + new String(unsent.toBytes(), UTF_8) + "]}").getBytes(UTF_8);
            topic = Server.parse(server.post("/internal/refusals", body))
                    .path("topic")
                    .asText();
            unsent.clear();
        }
    }

    /** Adds what the pipeline itself has reported on this load's rows. */
    void collectFromPipeline() {
        String mark = "\"load\":" + load;
        topic = server.stream(
                        "/v1/dead-letters",
                        line -> {
                            JsonNode letter = line.contains(mark) ? Server.parse(line.getBytes(UTF_8)) : null;
                            if (letter != null && letter.path("load").asLong() == load && !letter.has("file")) {
                                tally.count(
                                        letter.path("reason").asText(),
                                        letter.path("detail").asText() + ": "
                                                + (letter.has("event")
                                                        ? letter.path("event")
                                                        : "id " + letter.path("id")));
                            }
                            return true;
                        },
                        () -> {})
                .firstValue("Freshet-Topic")
                .orElse(topic);
    }

    /** Says how many there were, why and where they are, and tells whether there were any. */
    boolean report() {
        return tally.report(
                "kept in the topic " + topic + "; 'freshet dead-letters' prints them, marked with load " + load);
    }
}
