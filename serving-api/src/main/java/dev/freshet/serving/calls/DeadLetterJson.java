package dev.freshet.serving.calls;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.freshet.decoding.Json;
import dev.freshet.engine.event.DeadLetter;
import dev.freshet.error.RequestException;
import dev.freshet.planner.Plan;
import java.io.IOException;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Reads dead letters, from their topic or from a caller. Numbers keep their exact digits. */
public final class DeadLetterJson {
    private static final ObjectMapper JSON = JsonMapper.builder()
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .build();

    private DeadLetterJson() {}

    /**
     * Refuses a caller's letter that is not about a row of a file, since others can close letters or stand for records.
     */
    static void requireOfRow(Plan plan, byte[] json) {
        ObjectNode letter = parse(json);
        plan.topicSource(letter.path("source").asText());
        if (!letter.path("reason").asText().equals(DeadLetter.Reason.INVALID.name())
                || !letter.propertyStream()
                        .allMatch(
                                field -> field.getKey()
                                        .matches(
                                                "source|reason|detail|reported_at|load|file|line|value(_base64|_truncated)?"))) {
            throw RequestException.badInput("a load reports only INVALID rows of its files");
        }
    }

    /** With its place under {@code letter}. */
    public static ObjectNode letterOf(ConsumerRecord<byte[], byte[]> record) {
        return parse(record.value()).put("letter", record.partition() + "@" + record.offset());
    }

    static ObjectNode parse(byte[] json) {
        try {
            return JSON.readValue(json, ObjectNode.class);
        } catch (IOException malformed) {
            throw RequestException.badInput(Json.complaint(malformed));
        }
    }

    /** What a replay names to close a letter: the place of its event, or else its own. */
    static String identityOf(ObjectNode letter) {
        return letter.path("origin").asText(letter.path("letter").asText());
    }

    /** That, with its source. */
    public static String identityInSource(ObjectNode letter) {
        return letter.path("source").asText() + "/" + identityOf(letter);
    }

    /** The same of the letters that a replay closes. */
    public static String closedBy(ObjectNode replay) {
        return replay.path("source").asText() + "/" + replay.path("replays").asText();
    }
}
