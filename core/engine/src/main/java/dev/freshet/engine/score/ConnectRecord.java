package dev.freshet.engine.score;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.freshet.decoding.ConnectTypes;
import dev.freshet.decoding.Json;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.SourceSpec;
import dev.freshet.engine.decision.Candidate;
import dev.freshet.engine.decision.Outcome;
import dev.freshet.planner.Action;
import dev.freshet.planner.Selection;
import dev.freshet.planner.Trigger;
import dev.freshet.store.value.Numbers;
import dev.freshet.store.value.ValueType;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A result as Kafka Connect's JSON converter reads it: a flat struct with its schema, for the key and for the value.
 *
 * @param value null for a tombstone
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
record ConnectRecord(byte[] key, byte @Nullable [] value) {
    /** A sink makes its column by the first record's scale, so it does not go by the value. */
    private static final int LEAST_SCALE = 18;

    private record Field(
            String name,
            ValueType type,
            boolean optional,
            @Nullable Object value) {}

    static ConnectRecord ofEvent(Trigger trigger, Candidate event) {
        return ofEvent(trigger, event, Stream.empty());
    }

    static ConnectRecord ofScore(Trigger trigger, Outcome.Score score) {
        Optional<Outcome.Shadow> shadow = Optional.ofNullable(score.shadow());
        return ofEvent(
                trigger,
                score.event(),
                Stream.of(
                        new Field("score", ValueType.DOUBLE, true, score.score()),
                        new Field("decision", ValueType.STRING, true, score.decision()),
                        new Field("model", ValueType.STRING, false, score.model()),
                        new Field("fallback", ValueType.BOOLEAN, false, score.fallback()),
                        new Field(
                                "timed_out",
                                ValueType.BOOLEAN,
                                false,
                                score.event().timedOut()),
                        new Field("reasons", ValueType.LIST, false, score.reasons()),
                        new Field(
                                "shadow_model",
                                ValueType.STRING,
                                true,
                                shadow.map(Outcome.Shadow::model).orElse(null)),
                        new Field(
                                "shadow_score",
                                ValueType.DOUBLE,
                                true,
                                shadow.map(Outcome.Shadow::score).orElse(null))));
    }

    private static ConnectRecord ofEvent(Trigger trigger, Candidate event, Stream<Field> more) {
        SourceSpec source = trigger.source().declared().spec();
        boolean numbered = source.idColumn() != null
                && source.columns().get(source.idColumn()).type() == ValueType.INT64;
        List<Field> key = List.of(
                numbered
                        ? new Field("id", ValueType.INT64, false, event.id())
                        : new Field("id", ValueType.STRING, false, String.valueOf(event.id())),
                time("event_time", event.time()));
        return new ConnectRecord(
                struct(key),
                struct(withFeatures(
                        Stream.concat(key.stream(), more),
                        trigger.selection().features().subList(0, event.features().length),
                        event)));
    }

    /** For a key's update or final result, or without one, for its delete. */
    static ConnectRecord ofKey(
            Action.PublishKey publish,
            Selection selection,
            Map<String, @Nullable Object> keys,
            @Nullable Candidate read) {
        List<Field> parts = keys.entrySet().stream()
                .map(key -> new Field(
                        key.getKey(),
                        key.getValue() instanceof Long ? ValueType.INT64 : ValueType.STRING,
                        false,
                        key.getValue()))
                .toList();
        if (read == null) {
            return new ConnectRecord(struct(parts), null);
        }
        List<Field> timed = Stream.concat(
                        parts.stream(),
                        Publications.timesOf(publish, read).entrySet().stream()
                                .map(time -> time(time.getKey(), time.getValue())))
                .toList();
        return new ConnectRecord(
                struct(publish.closing() == null ? parts : timed),
                struct(withFeatures(timed.stream(), selection.features().subList(0, publish.shown()), read)));
    }

    private static Field time(String name, long time) {
        return new Field(name, ValueType.TIME, false, Instant.ofEpochMilli(time));
    }

    private static List<Field> withFeatures(Stream<Field> first, List<FeatureSpec> features, Candidate read) {
        Map<String, String> statuses = new LinkedHashMap<>();
        List<Field> all = new ArrayList<>(Stream.concat(
                        first,
                        Stream.of(
                                new Field("late", ValueType.BOOLEAN, false, read.late()),
                                new Field("statuses", ValueType.COUNTS, false, statuses)))
                .toList());
        List<String> own = all.stream().map(Field::name).toList();
        for (int i = 0; i < features.size(); i++) {
            String name = features.get(i).name();
            ValueType type = features.get(i).expression().type();
            Object value = read.features()[i];
            boolean overflows = type == ValueType.INT64 && value instanceof BigDecimal;
            (overflows
                            ? Optional.of("TOO_LARGE")
                            : Optional.ofNullable(read.warnings().statusOf(i, value))
                                    .map(Enum::name))
                    .ifPresent(status -> statuses.put(name, status));
            all.add(new Field(
                    own.contains(name.toLowerCase(Locale.ROOT)) ? "feature_" + name : name,
                    type,
                    true,
                    overflows ? null : value));
        }
        return all;
    }

    private static byte[] struct(List<Field> fields) {
        Map<String, @Nullable Object> payload = new LinkedHashMap<>();
        fields.forEach(field -> payload.put(field.name(), encoded(field)));
        return Json.write(out -> {
            out.writeStartObject();
            out.writeObjectFieldStart("schema");
            out.writeStringField("type", "struct");
            out.writeArrayFieldStart("fields");
            for (Field field : fields) {
                writeSchema(out, field);
            }
            out.writeEndArray();
            out.writeEndObject();
            out.writeFieldName("payload");
            Json.writeValue(out, payload);
            out.writeEndObject();
        });
    }

    private static void writeSchema(JsonGenerator out, Field field) throws IOException {
        out.writeStartObject();
        out.writeStringField("field", field.name());
        out.writeStringField(
                "type",
                switch (field.type()) {
                    case BOOLEAN -> "boolean";
                    case INT64, TIME -> "int64";
                    case DOUBLE -> "double";
                    case DECIMAL -> "bytes";
                    case STRING, VECTOR, LIST, COUNTS, NUMBERS -> "string";
                });
        out.writeBooleanField("optional", field.optional());
        if (field.type() == ValueType.TIME || field.type() == ValueType.DECIMAL) {
            out.writeStringField(
                    "name", field.type() == ValueType.TIME ? ConnectTypes.TIMESTAMP : ConnectTypes.DECIMAL);
            out.writeNumberField("version", 1);
        }
        if (field.type() == ValueType.DECIMAL) {
            out.writeFieldName("parameters");
            Json.writeValue(out, Map.of("scale", String.valueOf(scaleOf(field.value()))));
        }
        out.writeEndObject();
    }

    private static @Nullable Object encoded(Field field) {
        Object value = field.value();
        return value == null
                ? null
                : switch (field.type()) {
                    case TIME -> ((Instant) value).toEpochMilli();
                    case DECIMAL ->
                        Base64.getEncoder()
                                .encodeToString(Numbers.decimal((Number) value)
                                        .setScale(scaleOf(value))
                                        .unscaledValue()
                                        .toByteArray());
                    case VECTOR, LIST, COUNTS, NUMBERS ->
                        new String(Json.write(out -> Json.writeValue(out, value)), UTF_8);
                    default -> value;
                };
    }

    private static int scaleOf(@Nullable Object value) {
        return value instanceof BigDecimal number ? Math.max(LEAST_SCALE, number.scale()) : LEAST_SCALE;
    }
}
