package dev.freshet.serving.grpc;

import com.fasterxml.jackson.core.JsonGenerator;
import com.google.protobuf.Timestamp;
import dev.freshet.decoding.Json;
import dev.freshet.definition.Warnings;
import dev.freshet.engine.decision.Outcome;
import dev.freshet.engine.online.FeatureRow;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.nearest.Neighbours;
import dev.freshet.nearest.Searcher;
import dev.freshet.policy.reasons.Contributions;
import dev.freshet.serving.calls.Calls;
import dev.freshet.serving.cluster.ClusterStatus;
import dev.freshet.serving.desk.Explanation;
import dev.freshet.v1.Fields;
import dev.freshet.v1.GetStatusResponse;
import dev.freshet.v1.InstanceStatus;
import dev.freshet.v1.NearestRequest;
import dev.freshet.v1.NearestResponse;
import dev.freshet.v1.ReplicaStatus;
import dev.freshet.v1.Row;
import dev.freshet.v1.ScoreResponse;
import dev.freshet.v1.Status;
import dev.freshet.v1.Value;
import dev.freshet.v1.Values;
import dev.freshet.v1.Vector;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Between protobuf messages and values. Requests become JSON, so that one decoder checks every way in. */
final class Translation {
    private static final long FIRST_SECOND =
            Instant.parse("0001-01-01T00:00:00Z").getEpochSecond();
    private static final long LAST_SECOND =
            Instant.parse("9999-12-31T23:59:59Z").getEpochSecond();

    private Translation() {}

    static List<byte[]> toJson(List<Fields> objects) {
        List<byte[]> json = new ArrayList<>(objects.size());
        objects.forEach(fields -> json.add(toJson(fields)));
        return json;
    }

    static byte[] toJson(Fields fields) {
        return Json.write(out -> write(out, fields));
    }

    private static void write(JsonGenerator out, Fields fields) throws IOException {
        out.writeStartObject();
        for (Map.Entry<String, Value> field : fields.getFieldsMap().entrySet()) {
            out.writeFieldName(field.getKey());
            write(out, field.getKey(), field.getValue());
        }
        out.writeEndObject();
    }

    private static void write(JsonGenerator out, String name, Value value) throws IOException {
        switch (value.getKindCase()) {
            case BOOLEAN -> out.writeBoolean(value.getBoolean());
            case INTEGER -> out.writeNumber(value.getInteger());
            case NUMBER -> out.writeNumber(value.getNumber());
            case DECIMAL -> out.writeString(value.getDecimal());
            case TEXT -> out.writeString(value.getText());
            case TIME -> out.writeString(toInstant(name, value.getTime()).toString());
            case VECTOR -> {
                out.writeStartArray();
                for (float element : value.getVector().getElementsList()) {
                    out.writeNumber(element);
                }
                out.writeEndArray();
            }
            case OBJECT -> write(out, value.getObject());
            case LIST ->
                throw RequestException.badInput(
                        "field " + Messages.quote(name) + ": a list cannot be sent; an embedding is a vector");
            case KIND_NOT_SET -> out.writeNull();
        }
    }

    /** Unlike other fields, those of a filter may be lists. */
    static byte[] toFilter(Fields filter) {
        return Json.write(out -> {
            out.writeStartObject();
            for (Map.Entry<String, Value> field : filter.getFieldsMap().entrySet()) {
                Value given = field.getValue();
                out.writeArrayFieldStart(field.getKey());
                for (Value value : given.hasList() ? given.getList().getValuesList() : List.of(given)) {
                    write(out, field.getKey(), value);
                }
                out.writeEndArray();
            }
            out.writeEndObject();
        });
    }

    static Searcher.Request toSearch(NearestRequest request) {
        float[] vector = new float[request.getVectorCount()];
        for (int i = 0; i < vector.length; i++) {
            vector[i] = request.getVector(i);
        }
        return new Searcher.Request(
                request.getIndex(),
                vector,
                request.hasTop() ? Long.valueOf(request.getTop()) : null,
                request.hasBreadth() ? Long.valueOf(request.getBreadth()) : null,
                toFilter(request.getFilter()));
    }

    static NearestResponse toMessage(Neighbours found) {
        NearestResponse.Builder response = NearestResponse.newBuilder().setLagMs(found.lagMillis());
        found.nearest()
                .forEach(neighbour -> response.addNeighbours(NearestResponse.Neighbour.newBuilder()
                        .setKey(toFields(neighbour.key()))
                        .setScore(neighbour.score())
                        .build()));
        return response.build();
    }

    static Fields toFields(Map<String, Object> key) {
        Fields.Builder fields = Fields.newBuilder();
        key.forEach((entity, value) -> fields.putFields(entity, toValue(value)));
        return fields.build();
    }

    static Instant toInstant(String field, Timestamp time) {
        if (time.getSeconds() < FIRST_SECOND || time.getSeconds() > LAST_SECOND) {
            throw RequestException.badInput(
                    "field " + Messages.quote(field) + ": the time is not in the years 1 to 9999");
        }
        return Instant.ofEpochSecond(time.getSeconds(), time.getNanos());
    }

    static Timestamp toTimestamp(Instant time) {
        return Timestamp.newBuilder()
                .setSeconds(time.getEpochSecond())
                .setNanos(time.getNano())
                .build();
    }

    static List<Value> toValues(@Nullable Object[] values) {
        List<Value> converted = new ArrayList<>(values.length);
        for (Object value : values) {
            converted.add(toValue(value));
        }
        return converted;
    }

    static Value toValue(@Nullable Object value) {
        Value.Builder out = Value.newBuilder();
        if (value instanceof Long number) {
            out.setInteger(number);
        } else if (value instanceof Double number) {
            out.setNumber(number);
        } else if (value instanceof BigDecimal number) {
            out.setDecimal(number.toPlainString());
        } else if (value instanceof Boolean flag) {
            out.setBoolean(flag);
        } else if (value instanceof String text) {
            out.setText(text);
        } else if (value instanceof Instant time) {
            out.setTime(toTimestamp(time));
        } else if (value instanceof float[] elements) {
            Vector.Builder vector = out.getVectorBuilder();
            for (float element : elements) {
                vector.addElements(element);
            }
        } else if (value instanceof List<?> items) {
            Values.Builder list = out.getListBuilder();
            items.forEach(item -> list.addValues(toValue(item)));
        } else if (value instanceof Map<?, ?> counts) {
            Fields.Builder fields = out.getObjectBuilder();
            counts.forEach((name, count) -> fields.putFields(String.valueOf(name), toValue(count)));
        }
        return out.build();
    }

    static Row toRow(List<String> names, FeatureRow row) {
        return Row.newBuilder()
                .addAllValues(toValues(row.values()))
                .putAllStatuses(statuses(names, row))
                .setStale(row.stale())
                .setLagMs(row.lagMillis())
                .build();
    }

    static Map<String, Status> statuses(List<String> names, FeatureRow row) {
        Map<String, Status> statuses = new HashMap<>();
        for (int i = 0; i < names.size(); i++) {
            Warnings.Kind status = row.warnings().statusOf(i, row.values()[i]);
            if (status != null) {
                statuses.put(names.get(i), Status.valueOf(status.name()));
            }
        }
        return statuses;
    }

    static GetStatusResponse toMessage(ClusterStatus status) {
        GetStatusResponse.Builder message = GetStatusResponse.newBuilder().setPartitions(status.partitions());
        for (ClusterStatus.Member member : status.instances()) {
            InstanceStatus.Builder instance =
                    message.addInstancesBuilder().setAddress(member.address()).setReachable(member.reachable());
            for (ClusterStatus.Copy copy : member.replicas()) {
                ReplicaStatus.Builder replica = instance.addReplicasBuilder()
                        .setPartition(copy.partition())
                        .setRole(copy.role());
                Optional.ofNullable(copy.lagMs()).ifPresent(replica::setLagMs);
            }
            member.restores()
                    .forEach(restore -> instance.addRestoresBuilder()
                            .setStage(restore.stage())
                            .setPartition(restore.partition())
                            .setRestored(restore.restored())
                            .setTotal(restore.total()));
        }
        return message.build();
    }

    static ScoreResponse.Shadow toMessage(Outcome.Shadow shadow) {
        ScoreResponse.Shadow.Builder message = ScoreResponse.Shadow.newBuilder().setModel(shadow.model());
        Optional.ofNullable(shadow.score()).ifPresent(message::setScore);
        Optional.ofNullable(shadow.decision()).ifPresent(message::setDecision);
        Optional.ofNullable(shadow.error()).ifPresent(message::setError);
        return message.build();
    }

    static ScoreResponse.Explanation toMessage(Explanation explanation) {
        ScoreResponse.Explanation.Builder message = ScoreResponse.Explanation.newBuilder();
        Contributions parts = explanation.parts();
        return parts == null
                ? message.setUnexplained(explanation.remark()).build()
                : message.setBaseline(parts.baseline())
                        .addAllContributions(
                                Arrays.stream(parts.parts()).boxed().toList())
                        .addAllBaselineValues(toValues(explanation.baseline()))
                        .setBaselineOrigin(explanation.remark())
                        .setError(parts.standardError())
                        .build();
    }

    static ScoreResponse toMessage(Calls.Scored scored) {
        Outcome.Score score = scored.score();
        List<String> names = score.names().subList(0, score.event().features().length);
        ScoreResponse.Builder response = ScoreResponse.newBuilder();
        Optional.ofNullable(score.score()).ifPresent(response::setScore);
        Optional.ofNullable(score.shadow()).map(Translation::toMessage).ifPresent(response::setShadow);
        return response.setId(toValue(score.event().id()))
                .setEventTime(toTimestamp(Instant.ofEpochMilli(score.event().time())))
                .setFallback(score.fallback())
                .addAllReasons(score.reasons())
                .setPolicy(score.ruling().policy())
                .addAllRules(score.ruling().rules())
                .addAllShadowRules(score.ruling().shadowRules())
                .addAllUndecidedRules(score.ruling().undecidedRules())
                .setRollout(score.ruling().rollout())
                .setStale(scored.features().stale())
                .setDecision(Objects.requireNonNullElse(score.decision(), ""))
                .setModel(score.model())
                .setLate(score.event().late())
                .setLagMs(scored.features().lagMillis())
                .addAllNames(names)
                .addAllValues(toValues(score.event().features()))
                .putAllStatuses(statuses(names, scored.features()))
                .setToken(Objects.requireNonNullElse(scored.token(), ""))
                .build();
    }
}
