package dev.freshet.kafka.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.freshet.decoding.Json;
import dev.freshet.engine.control.ControlRecord;
import dev.freshet.engine.control.ModelRegistry;
import dev.freshet.engine.control.RevisionRecord;
import dev.freshet.error.StartupException;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.store.value.Format;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.jspecify.annotations.Nullable;

/** The stored form of a control record. The names of the records' components are part of it. */
final class ControlJson {
    private static final ObjectMapper JSON = new ObjectMapper();

    /** The name in the JSON is released, and stays. */
    private record Versioned(
            int format, @JsonProperty("notice") ControlRecord content) {}

    private static final String HEADER = "freshet.record";

    /** The first release passes over this. */
    private static final ControlRecord NOTHING = new ControlRecord.Finished(-1, -1);

    private ControlJson() {}

    /**
     * The first release stops at a record that it does not know, and may be running another version. So a kind that is newer travels
     * in a header, over a value that changes nothing.
     */
    static ProducerRecord<byte[], byte[]> toKafka(ControlRecord record, Deployment deployment) {
        boolean newer = record instanceof RevisionRecord
                || (record instanceof ControlRecord.ModelChosen chosen
                        && chosen.action() == ModelRegistry.Action.WITHDRAW);
        // No two have the same key, so compaction removes none.
        return new ProducerRecord<>(
                deployment.control(),
                0,
                UUID.randomUUID().toString().getBytes(UTF_8),
                write(newer ? NOTHING : record),
                newer ? List.of(new RecordHeader(HEADER, write(record))) : List.of());
    }

    static ControlRecord fromKafka(ConsumerRecord<byte[], byte[]> record, Deployment deployment) {
        Header newer = record.headers().lastHeader(HEADER);
        return parse(newer == null ? record.value() : newer.value(), deployment);
    }

    static byte[] write(ControlRecord record) {
        return Json.write(out -> JSON.writeValue(out, new Versioned(Format.VERSION, record)));
    }

    /** Parses a value of a deployment's control topic, or throws a {@link StartupException} with the cause. */
    static ControlRecord parse(byte @Nullable [] json, Deployment deployment) {
        try {
            JsonNode tree = JSON.readTree(Objects.requireNonNullElse(json, new byte[0]));
            if (tree.path("format").asInt() > Format.VERSION) {
                throw new StartupException("the deployment '" + deployment.name() + "' is stored in format version "
                        + tree.path("format") + ", but this build of Freshet reads up to version " + Format.VERSION
                        + "; use a newer build");
            }
            ControlRecord record =
                    tree.isObject() ? JSON.treeToValue(tree, Versioned.class).content() : null;
            if (record == null) {
                throw new IOException("it is no control record");
            }
            return record;
        } catch (IOException foreign) {
            throw new StartupException(
                    "the topic '" + deployment.control() + "' holds something that this build of Freshet did not write",
                    foreign);
        }
    }
}
