package dev.freshet.client;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.Timestamp;
import dev.freshet.v1.Fields;
import dev.freshet.v1.Row;
import dev.freshet.v1.Value;
import dev.freshet.v1.Vector;
import java.lang.annotation.Annotation;
import java.lang.reflect.RecordComponent;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Between Java objects and protobuf messages. */
final class Wire {
    private Wire() {}

    static Fields toFields(Object object) {
        Fields.Builder fields = Fields.newBuilder();
        if (object instanceof Map<?, ?> map) {
            map.forEach((name, value) -> fields.putFields(String.valueOf(name), toValue(value)));
        } else if (object instanceof Record) {
            for (RecordComponent component : object.getClass().getRecordComponents()) {
                put(fields, List.of(pathOf(component).split("\\.", -1)), toValue(valueOf(component, object)));
            }
        } else {
            throw new IllegalArgumentException(
                    "expected a record or a map, but got a " + object.getClass().getName());
        }
        return fields.build();
    }

    /** Unlike other fields, those of a filter may be collections. */
    static Fields toFilter(Map<String, ?> filter) {
        Fields.Builder fields = Fields.newBuilder();
        filter.forEach((name, given) -> {
            Value.Builder list = Value.newBuilder();
            if (given instanceof Collection<?> values) {
                list.getListBuilder()
                        .addAllValues(values.stream().map(Wire::toValue).toList());
            }
            fields.putFields(name, list.hasList() ? list.build() : toValue(given));
        });
        return fields.build();
    }

    static Map<String, Object> toKey(Fields key) {
        Map<String, Object> parts = new HashMap<>();
        key.getFieldsMap().forEach((entity, value) -> parts.put(entity, requireNonNull(fromValue(value))));
        return Collections.unmodifiableMap(parts);
    }

    private static void put(Fields.Builder fields, List<String> path, Value value) {
        if (path.size() == 1) {
            fields.putFields(path.get(0), value);
        } else {
            Fields.Builder inner =
                    fields.getFieldsOrDefault(path.get(0), Value.getDefaultInstance()).getObject().toBuilder();
            put(inner, path.subList(1, path.size()), value);
            fields.putFields(path.get(0), Value.newBuilder().setObject(inner).build());
        }
    }

    /**
     * A pipeline's own records can be sent. Their annotation is found by name, since the client does not depend on it.
     */
    private static String pathOf(RecordComponent component) {
        for (Annotation annotation : component.getAnnotations()) {
            if (annotation.annotationType().getName().equals("dev.freshet.api.FromPath")) {
                try {
                    return (String)
                            annotation.annotationType().getMethod("value").invoke(annotation);
                } catch (ReflectiveOperationException failure) {
                    throw new IllegalArgumentException("cannot read the path of " + component, failure);
                }
            }
        }
        return component.getName();
    }

    private static @Nullable Object valueOf(RecordComponent component, Object record) {
        try {
            java.lang.reflect.Method accessor = component.getAccessor();
            accessor.setAccessible(true);
            return accessor.invoke(record);
        } catch (ReflectiveOperationException failure) {
            throw new IllegalArgumentException("cannot read " + component, failure);
        }
    }

    private static Value toValue(@Nullable Object value) {
        Value.Builder out = Value.newBuilder();
        if (value instanceof Long || value instanceof Integer || value instanceof Short || value instanceof Byte) {
            out.setInteger(((Number) value).longValue());
        } else if (value instanceof Double || value instanceof Float) {
            // Through text, so that 0.1f arrives as 0.1, as it would in JSON.
            out.setNumber(value instanceof Double number ? number : Double.parseDouble(value.toString()));
        } else if (value instanceof BigDecimal number) {
            out.setDecimal(number.toPlainString());
        } else if (value instanceof Boolean flag) {
            out.setBoolean(flag);
        } else if (value instanceof Enum<?> constant) {
            out.setText(constant.name());
        } else if (value instanceof CharSequence || value instanceof UUID) {
            out.setText(value.toString());
        } else if (value instanceof Instant time) {
            out.setTime(toTimestamp(time));
        } else if (value instanceof float[] elements) {
            Vector.Builder vector = out.getVectorBuilder();
            IntStream.range(0, elements.length).forEach(i -> vector.addElements(elements[i]));
        } else if (value != null) {
            out.setObject(toFields(value));
        }
        return out.build();
    }

    static @Nullable Object fromValue(Value value) {
        return switch (value.getKindCase()) {
            case BOOLEAN -> value.getBoolean();
            case INTEGER -> value.getInteger();
            case NUMBER -> value.getNumber();
            case DECIMAL -> new BigDecimal(value.getDecimal());
            case TEXT -> value.getText();
            case TIME -> toInstant(value.getTime());
            case VECTOR -> {
                float[] elements = new float[value.getVector().getElementsCount()];
                IntStream.range(0, elements.length)
                        .forEach(i -> elements[i] = value.getVector().getElements(i));
                yield elements;
            }
            case LIST ->
                value.getList().getValuesList().stream().map(Wire::fromValue).toList();
            case OBJECT ->
                value.getObject().getFieldsMap().entrySet().stream()
                        .collect(Collectors.toUnmodifiableMap(
                                Map.Entry::getKey, count -> count.getValue().getInteger()));
            case KIND_NOT_SET -> null;
        };
    }

    static EntityRow toRow(List<String> names, Row row) {
        return new EntityRow(
                new FeatureValues(names, row.getValuesList(), row.getStatusesMap()),
                row.getStale(),
                Duration.ofMillis(row.getLagMs()));
    }

    static Timestamp toTimestamp(Instant time) {
        return Timestamp.newBuilder()
                .setSeconds(time.getEpochSecond())
                .setNanos(time.getNano())
                .build();
    }

    static Instant toInstant(Timestamp time) {
        return Instant.ofEpochSecond(time.getSeconds(), time.getNanos());
    }
}
