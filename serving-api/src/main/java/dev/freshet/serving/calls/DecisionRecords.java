package dev.freshet.serving.calls;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.freshet.decoding.Event;
import dev.freshet.decoding.Times;
import dev.freshet.definition.Warnings;
import dev.freshet.engine.decision.Candidate;
import dev.freshet.engine.decision.Outcome;
import dev.freshet.engine.online.FeatureRow;
import dev.freshet.engine.online.OnlineScorer;
import dev.freshet.store.value.Format;
import dev.freshet.store.value.Values;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** The records of a decisions topic. The value is the response as JSON, and headers have the features with their types, and the event's checksum. */
final class DecisionRecords {
    private static final ObjectMapper JSON = new ObjectMapper().enable(DeserializationFeature.USE_LONG_FOR_INTS);
    private static final String HEADER = "freshet-features";
    private static final String CHECKSUM = "freshet-checksum";

    private DecisionRecords() {}

    static byte[] keyOf(Event event) {
        return String.valueOf(event.id()).getBytes(UTF_8);
    }

    static ProducerRecord<byte[], byte[]> of(String topic, RecordedCall call, Calls.Scored decision) {
        ProducerRecord<byte[], byte[]> record = new ProducerRecord<>(topic, keyOf(call.event), decision.toJson());
        record.headers()
                .add(
                        HEADER,
                        Format.writer(256)
                                .writeSized(Values.encode(decision.score().read()))
                                .toBytes())
                .add(CHECKSUM, call.identity.checksum());
        return record;
    }

    /** No call is answered from these, so they need no headers. */
    static ProducerRecord<byte[], byte[]> ofPrompt(String topic, Event event, OnlineScorer.Scored decision) {
        return new ProducerRecord<>(topic, keyOf(event), decision.score().toJson(out -> {
            decision.features().writeFreshness(out);
            out.writeBooleanField(Outcome.PROMPT, true);
        }));
    }

    /** Whether a record of an event's id is the answer to a call, for its time too. */
    static boolean isFor(Event event, byte[] value) {
        JsonNode json = parse(value);
        return !json.has(Outcome.PROMPT) && json.path("event_time").asText().equals(Times.format(event.time()));
    }

    /** Whether a record is about an event with other content. */
    static boolean conflicts(ConsumerRecord<byte[], byte[]> record, byte[] checksum) {
        Header header = record.headers().lastHeader(CHECKSUM);
        return header != null && !Arrays.equals(header.value(), checksum);
    }

    /** The response that a record holds, or null if it was written without the header. */
    static Calls.@Nullable Scored read(RecordedCall call, ConsumerRecord<byte[], byte[]> record) {
        Event event = call.event;
        Header header = record.headers().lastHeader(HEADER);
        if (header == null) {
            return null;
        }
        JsonNode json = parse(record.value());
        List<String> names = Stream.of("features", "also_read")
                .flatMap(part -> json.path(part).propertyStream())
                .map(Map.Entry::getKey)
                .toList();
        @Nullable Object[] read = Values.decode(Format.reader(header.value()).readSized(), names.size());
        @Nullable Object[] values = Arrays.copyOf(read, json.path("features").size());
        Warnings warnings = Warnings.NONE;
        for (Map.Entry<String, JsonNode> status : json.path("statuses").properties()) {
            warnings = warnings.with(
                    names.indexOf(status.getKey()),
                    Warnings.Kind.valueOf(status.getValue().asText()));
        }
        JsonNode shadow = json.path("shadow");
        return new Calls.Scored(
                new Outcome.Score(
                        new Candidate(
                                event.id(),
                                event.time(),
                                event.cells(),
                                Outcome.Ruling.timeIn(json),
                                JSON.convertValue(
                                        json.path("keys").isObject() ? json.path("keys") : Map.of(),
                                        new TypeReference<>() {}),
                                false,
                                false,
                                values,
                                warnings),
                        call.scorer.fields(),
                        read,
                        scoreIn(json),
                        json.path("decision").textValue(),
                        json.path("model").textValue(),
                        names,
                        json.path("fallback").asBoolean(),
                        json.path("reasons").valueStream().map(JsonNode::asText).toList(),
                        Outcome.Ruling.in(json),
                        shadow.isMissingNode()
                                ? null
                                : new Outcome.Shadow(
                                        shadow.path("model").asText(),
                                        scoreIn(shadow),
                                        shadow.path("decision").textValue(),
                                        shadow.path("error").textValue())),
                new FeatureRow(
                        values,
                        warnings,
                        json.path("stale").asBoolean(),
                        json.path("lag_ms").asLong(FeatureRow.UNKNOWN_LAG)),
                json.path("token").textValue());
    }

    private static @Nullable Double scoreIn(JsonNode json) {
        return json.hasNonNull("score") ? json.path("score").asDouble() : null;
    }

    private static JsonNode parse(byte[] json) {
        try {
            return JSON.readTree(json);
        } catch (IOException foreign) {
            throw new UncheckedIOException(foreign);
        }
    }
}
