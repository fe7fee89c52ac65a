package dev.freshet.pipeline.decoding;

import static java.util.Objects.requireNonNull;

import dev.freshet.api.FromPath;
import dev.freshet.pipeline.error.Messages;
import dev.freshet.store.value.Numbers;
import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.RecordComponent;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Between users' Java objects and values. A record's values are its components in order, with those of nested records
 * in their place.
 */
public final class Records {
    private static final ClassValue<List<RecordComponent>> COMPONENTS = new ClassValue<>() {
        @Override
        protected List<RecordComponent> computeValue(Class<?> type) {
            List<RecordComponent> components = List.of(type.getRecordComponents());
            components.forEach(component -> component.getAccessor().setAccessible(true));
            return components;
        }
    };

    private Records() {}

    /** A Java object as a value. A number that is not finite is missing. */
    public static @Nullable Object toValue(@Nullable Object object) {
        if (object instanceof Integer number) {
            return number.longValue();
        } else if (object instanceof Float || object instanceof Double) {
            return Numbers.finite(Double.parseDouble(object.toString()));
        } else if (object instanceof Instant time) {
            return Instant.ofEpochMilli(time.toEpochMilli());
        }
        return object instanceof Enum<?> constant
                ? constant.name()
                : object instanceof UUID ? object.toString() : object;
    }

    /** A value as a Java type that a column may have. */
    public static @Nullable Object toJava(Class<?> wanted, @Nullable Object value) {
        Class<?> type = MethodType.methodType(wanted).wrap().returnType();
        if (value == null || type.isInstance(value)) {
            return value;
        } else if (type == Integer.class) {
            return Math.toIntExact((Long) value);
        } else if (type == Float.class) {
            return ((Number) value).floatValue();
        } else if (type == UUID.class) {
            return UUID.fromString((String) value);
        }
        return type.isEnum()
                ? Stream.of(type.getEnumConstants())
                        .filter(constant -> ((Enum<?>) constant).name().equals(value))
                        .findAny()
                        .orElseThrow()
                : type.cast(value);
    }

    /** The record whose values start a list. */
    public static <T> T build(Class<T> type, List<?> values) {
        return type.cast(requireNonNull(build(type, values.iterator(), true)));
    }

    /** A record's values. */
    public static List<@Nullable Object> flatten(Class<?> type, @Nullable Object record) {
        List<@Nullable Object> values = new ArrayList<>();
        for (RecordComponent component : COMPONENTS.get(type)) {
            Object value = record == null ? null : valueOf(component, record);
            if (component.getType().isRecord()) {
                values.addAll(flatten(component.getType(), value));
            } else {
                values.add(toValue(value));
            }
        }
        return values;
    }

    /** A record or a map, as the JSON that a source would read it from. */
    public static byte[] toJson(Object object) {
        return Json.write(out -> Json.writeValue(out, toTree(object)));
    }

    private static @Nullable Object toTree(@Nullable Object object) {
        Map<Object, @Nullable Object> fields = new LinkedHashMap<>();
        if (object instanceof Map<?, ?> map) {
            map.forEach((name, value) -> fields.put(name, toTree(value)));
            return fields;
        } else if (object instanceof Record) {
            for (RecordComponent component : COMPONENTS.get(object.getClass())) {
                FromPath moved = component.getAnnotation(FromPath.class);
                put(
                        fields,
                        List.of((moved == null ? component.getName() : moved.value()).split("\\.", -1)),
                        toTree(valueOf(component, object)));
            }
            return fields;
        }
        // A number that is not finite stays, so that the decoder refuses it.
        return object instanceof Double || object instanceof Float
                ? Double.valueOf(object.toString())
                : toValue(object);
    }

    @SuppressWarnings("unchecked") // Only these methods make the maps.
    private static void put(Map<Object, @Nullable Object> fields, List<String> path, @Nullable Object value) {
        if (path.size() == 1) {
            fields.put(path.get(0), value);
        } else {
            put(
                    (Map<Object, @Nullable Object>)
                            requireNonNull(fields.computeIfAbsent(path.get(0), name -> new LinkedHashMap<>())),
                    path.subList(1, path.size()),
                    value);
        }
    }

    private static @Nullable Object build(Class<?> type, Iterator<?> values, boolean outermost) {
        List<RecordComponent> components = COMPONENTS.get(type);
        @Nullable Object[] arguments = new Object[components.size()];
        for (int i = 0; i < arguments.length; i++) {
            Class<?> part = components.get(i).getType();
            arguments[i] = part.isRecord() ? build(part, values, false) : toJava(part, values.next());
        }
        if (!outermost && Arrays.stream(arguments).allMatch(Objects::isNull)) {
            return null;
        }
        try {
            Constructor<?> canonical = type.getDeclaredConstructor(
                    components.stream().map(RecordComponent::getType).toArray(Class<?>[]::new));
            canonical.setAccessible(true);
            return canonical.newInstance(arguments);
        } catch (ReflectiveOperationException failure) {
            throw new IllegalArgumentException(
                    "cannot make a " + type.getSimpleName() + ": " + Messages.rootCause(failure), failure);
        }
    }

    private static @Nullable Object valueOf(RecordComponent component, Object record) {
        try {
            return component.getAccessor().invoke(record);
        } catch (ReflectiveOperationException failure) {
            throw new IllegalArgumentException("cannot read " + component, failure);
        }
    }
}
