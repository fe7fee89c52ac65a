package dev.freshet.store.value;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The binary form of a value: a tag, then its content. Each value shows where it ends, so the parts of a composite key
 * can never run into each other.
 */
public final class Values {
    private static final int NULL = 0;
    private static final int FALSE = 1;
    private static final int TRUE = 2;
    private static final int INT64 = 3;
    private static final int DOUBLE = 4;
    private static final int DECIMAL = 5;
    private static final int STRING = 6;
    private static final int TIME = 7;
    private static final int VECTOR = 8;
    private static final int GROUP = 9;
    private static final int LIST = 10;
    private static final int COUNTS = 11;
    private static final int PROBLEM = 12;
    private static final int NUMBERS = 13;

    private Values() {}

    public static byte[] encode(@Nullable Object[] values) {
        ByteWriter out = new ByteWriter(16 + 10 * values.length);
        for (Object value : values) {
            write(out, value);
        }
        return out.toBytes();
    }

    public static @Nullable Object[] decode(byte[] encoded, int count) {
        ByteReader in = new ByteReader(encoded);
        @Nullable Object[] values = new Object[count];
        for (int i = 0; i < count; i++) {
            values[i] = read(in);
        }
        return values;
    }

    /** The same, with nulls for any that lie beyond the end. */
    public static @Nullable Object[] decodeUpTo(byte[] encoded, int count) {
        ByteReader in = new ByteReader(encoded);
        @Nullable Object[] values = new Object[count];
        for (int i = 0; i < count && in.hasMore(); i++) {
            values[i] = read(in);
        }
        return values;
    }

    public static void write(ByteWriter out, @Nullable Object value) {
        if (value == null) {
            out.writeByte(NULL);
        } else if (value instanceof Long number) {
            out.writeByte(INT64).writeSigned(number);
        } else if (value instanceof Double number) {
            out.writeByte(DOUBLE).writeDouble(number);
        } else if (value instanceof String text) {
            out.writeByte(STRING).writeString(text);
        } else if (value instanceof Instant time) {
            out.writeByte(TIME).writeSigned(time.toEpochMilli());
        } else if (value instanceof Boolean flag) {
            out.writeByte(flag ? TRUE : FALSE);
        } else if (value instanceof BigDecimal number) {
            out.writeByte(DECIMAL)
                    .writeSigned(number.scale())
                    .writeSized(number.unscaledValue().toByteArray());
        } else if (value instanceof float[] vector) {
            out.writeByte(VECTOR).writeUnsigned(vector.length);
            for (float element : vector) {
                out.writeInt(Float.floatToRawIntBits(element));
            }
        } else if (value instanceof List<?> items) {
            out.writeByte(LIST).writeUnsigned(items.size());
            items.forEach(item -> write(out, item));
        } else if (value instanceof Map<?, ?> numbers
                && !numbers.values().stream().allMatch(number -> number instanceof Long count && count >= 0)) {
            out.writeByte(NUMBERS).writeUnsigned(numbers.size());
            numbers.forEach((name, number) -> write(out.writeString((String) name), number));
        } else if (value instanceof Map<?, ?> counts) {
            out.writeByte(COUNTS).writeUnsigned(counts.size());
            counts.forEach((name, count) -> out.writeString((String) name).writeUnsigned((Long) count));
        } else if (value instanceof Problem problem) {
            out.writeByte(PROBLEM).writeString(problem.failure());
        } else {
            throw new IllegalArgumentException("not a value: " + value.getClass());
        }
    }

    /** Writes any bytes so that they are skipped like one value. */
    public static void writeGroup(ByteWriter out, ByteWriter content) {
        out.writeByte(GROUP).writeSized(content);
    }

    /** Moves from the start of a group to its content. */
    public static ByteReader enterGroup(ByteReader in) {
        in.skip(1);
        in.readCount();
        return in;
    }

    /** Whether the group that the reader is at has no content. */
    public static boolean isEmptyGroup(ByteReader in) {
        in.skip(1);
        return in.readCount() == 0;
    }

    /** About how many bytes a value takes, with what a list or a map spends on each of its items. */
    public static long roughSize(@Nullable Object value) {
        if (value instanceof Number || value == null) {
            return Long.BYTES;
        } else if (value instanceof String text) {
            return text.length();
        } else if (value instanceof float[] vector) {
            return (long) vector.length * Float.BYTES;
        } else if (value instanceof Map<?, ?> counts) {
            return counts.keySet().stream()
                    .mapToLong(name -> 64 + roughSize(name))
                    .sum();
        }
        return value instanceof List<?> items
                ? items.stream().mapToLong(item -> 16 + roughSize(item)).sum()
                : Long.BYTES;
    }

    /** The one form of a value that can be written in several, so that equal values are equal objects. */
    public static Object canonical(Object value) {
        if (value instanceof Double number) {
            return number + 0.0;
        }
        return value instanceof BigDecimal number ? number.stripTrailingZeros() : value;
    }

    /** The order of two scalars of one type. */
    @SuppressWarnings("unchecked") // Every scalar's class is comparable with itself.
    public static int compare(Object left, Object right) {
        return left instanceof Number a && right instanceof Number b
                ? Numbers.compare(a, b)
                : ((Comparable<Object>) left).compareTo(right);
    }

    /** A scalar as the name of a category. */
    public static String text(Object value) {
        return value instanceof BigDecimal number
                ? number.stripTrailingZeros().toPlainString()
                : canonical(value).toString();
    }

    /** Moves past the tag of a 64-bit integer, and tells whether it is one. If not, the reader stays. */
    public static boolean enterInteger(ByteReader in) {
        if (in.readByte() == INT64) {
            return true;
        }
        in.skip(-1);
        return false;
    }

    /** Moves past the tag, and tells whether content follows. It lets a caller read a number without boxing it. */
    public static boolean enter(ByteReader in) {
        return in.readByte() != NULL;
    }

    public static @Nullable Object read(ByteReader in) {
        int tag = in.readByte();
        return switch (tag) {
            case NULL -> null;
            case FALSE -> false;
            case TRUE -> true;
            case INT64 -> in.readSigned();
            case DOUBLE -> in.readDouble();
            case DECIMAL -> {
                int scale = (int) in.readSigned();
                yield new BigDecimal(new BigInteger(in.readSized()), scale);
            }
            case STRING -> in.readString();
            case TIME -> Instant.ofEpochMilli(in.readSigned());
            case VECTOR -> {
                float[] vector = new float[in.readCount()];
                for (int i = 0; i < vector.length; i++) {
                    vector[i] = Float.intBitsToFloat(in.readInt());
                }
                yield vector;
            }
            case LIST -> in.<@Nullable Object>readList(() -> read(in));
            case COUNTS, NUMBERS -> {
                Map<String, @Nullable Object> counts = new LinkedHashMap<>();
                for (int left = in.readCount(); left > 0; left--) {
                    counts.put(in.readString(), tag == COUNTS ? (Object) in.readUnsigned() : read(in));
                }
                yield counts;
            }
            case PROBLEM -> new Problem(in.readString());
            default -> throw unknown(tag);
        };
    }

    static void skip(ByteReader in) {
        int tag = in.readByte();
        switch (tag) {
            case NULL, FALSE, TRUE -> {}
            case INT64, TIME -> in.readUnsigned();
            case DOUBLE -> in.skip(Double.BYTES);
            case DECIMAL -> {
                in.readUnsigned();
                in.skip(in.readCount());
            }
            case STRING, GROUP, PROBLEM -> in.skip(in.readCount());
            case VECTOR -> in.skip(in.readCount() * Float.BYTES);
            case LIST -> {
                for (int left = in.readCount(); left > 0; left--) {
                    skip(in);
                }
            }
            case COUNTS -> {
                for (int left = in.readCount(); left > 0; left--) {
                    in.skip(in.readCount());
                    in.readUnsigned();
                }
            }
            case NUMBERS -> {
                for (int left = in.readCount(); left > 0; left--) {
                    in.skip(in.readCount());
                    skip(in);
                }
            }
            default -> throw unknown(tag);
        }
    }

    private static IllegalStateException unknown(int tag) {
        return new IllegalStateException("a stored value has the unknown tag " + tag);
    }
}
